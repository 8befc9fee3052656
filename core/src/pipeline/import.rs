//! Runs an importer, and checks what it has made.

use std::sync::Arc;

use crate::Result;
use crate::input::{Observer, Repairs, Source};
use crate::model::Profile;
use crate::plugin::{Context, Importer};

pub(super) fn import_checked(
    importer: &dyn Importer,
    source: Source,
    observer: Arc<dyn Observer>,
    cx: &mut Context,
) -> Result<Profile> {
    let repairs = Repairs::default();
    let mut profile = importer.import(source.into_input(repairs.clone(), observer)?, cx)?;
    if repairs.any() {
        cx.warn("some text is not valid UTF-8 or UTF-16, and was replaced by U+FFFD");
    }
    profile.finish_import().map(|()| profile)
}
