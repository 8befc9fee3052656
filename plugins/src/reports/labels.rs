//! Frames grouped by the cleaned name of their function.

use std::borrow::Cow;

use indexmap::IndexSet;
use profpipe_core::model::{Frame, FrameId, Profile};
use rustc_hash::FxBuildHasher;

use super::names;

/// A position in [`Labels`].
pub(super) type Label = u32;

/// Stands in for the leaf of a sample that has no stack.
pub(super) const NO_STACK: Label = 0;

pub(super) struct Labels<'a> {
    names: IndexSet<Cow<'a, str>, FxBuildHasher>,
    /// By frame.
    labels: Vec<Label>,
}

impl<'a> Labels<'a> {
    pub(super) fn new(profile: &'a Profile) -> Self {
        let mut names = IndexSet::from_iter([Cow::Borrowed("(no stack)")]);
        let mut intern = |name| names.insert_full(name).0 as Label;
        let mut by_func = vec![None; profile.funcs.len()];
        let mut unresolved_by_lib = vec![None; profile.libs.len()];
        let label_of = |frame: Frame| {
            if let Some(label) = by_func[frame.func.index()] {
                return label;
            }
            let name = profile.func_name(frame.func);
            if !profile.is_unresolved(frame.func) && name != "???" {
                // A script's names are its author's own, brackets and all.
                let is_js = profile.funcs.get(frame.func).is_js && !name.is_empty();
                let label = intern(if is_js { name.into() } else { names::cleaned(name) });
                return *by_func[frame.func.index()].insert(label);
            }
            let mut unresolved = || {
                let library = library_of(profile, &frame).unwrap_or("<unknown binary>");
                intern(format!("??? (in {library})").into())
            };
            match frame.lib {
                Some(lib) => *unresolved_by_lib[lib.index()].get_or_insert_with(unresolved),
                None => unresolved(),
            }
        };
        let labels = profile.frames.iter().map(label_of).collect();
        Self { names, labels }
    }

    pub(super) fn len(&self) -> usize {
        self.names.len()
    }

    #[inline]
    pub(super) fn of(&self, frame: FrameId) -> Label {
        self.labels[frame.index()]
    }

    pub(super) fn name(&self, label: Label) -> &str {
        &self.names[label as usize]
    }

    /// In the order of their labels.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }
}

pub(super) fn library_of<'a>(profile: &'a Profile, frame: &Frame) -> Option<&'a str> {
    let of_func = || {
        let resource = profile.funcs.get(frame.func).resource?;
        Some(&profile.strings[profile.resources[resource].name])
    };
    frame.lib.map(|lib| &*profile.libs[lib].name).or_else(of_func).filter(|name| !name.is_empty())
}
