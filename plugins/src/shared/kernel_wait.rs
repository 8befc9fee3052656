//! The kernel's frames of a thread that is blocked. They make its sample idle, but it is the code
//! above them that tells what it waits for.

use profpipe_core::model::{Category, Profile, StackId};

const SUBCATEGORY: &str = "Kernel";

pub(crate) fn category() -> Category {
    let mut category = Category::idle();
    category.subcategory = SUBCATEGORY.into();
    category
}

/// The stack without such frames at its end; none if it has no others.
pub(crate) fn caller(profile: &Profile, stack: StackId) -> Option<StackId> {
    let mut stacks = std::iter::successors(Some(stack), |&it| profile.stacks.get(it).parent);
    stacks.find(|&it| {
        let category = profile.frames.get(profile.stacks.get(it).frame).category;
        !category
            .map(|id| &profile.categories[id])
            .is_some_and(|category| category.idle && category.subcategory == SUBCATEGORY)
    })
}
