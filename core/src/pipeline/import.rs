//! Reads one input, and checks what the importer has made.

use std::sync::Arc;

use super::detect::importer_for;
use super::plan::Amendment;
use super::{Plan, RunOptions, Setup, Stage};
use crate::Result;
use crate::import::finish;
use crate::input::{Observer, Source};
use crate::model::{Profile, Provenance};
use crate::plugin::{Context, Importer};
use crate::text::Repairs;

impl Plan<'_> {
    pub(super) fn reader(&self) -> Reader<'_> {
        Reader {
            setup: self.setup,
            transforms: self.pipeline.all_transforms().collect(),
            title: self.input_title.as_deref(),
            amendment: self.amendment.as_deref(),
        }
    }
}

impl Setup {
    /// The importer that would read an input, with its options.
    pub fn importer_of(&self, input: &Stage) -> Result<Box<dyn Importer>> {
        let mut source = Source::open(input.input_path().as_deref(), u64::MAX)?;
        self.importer(importer_for(self, input, &mut source)?, input)
    }
}

/// The part of a plan that threads can share.
pub(super) struct Reader<'a> {
    setup: &'a Setup,
    transforms: Vec<&'a Stage>,
    title: Option<&'a str>,
    amendment: Option<&'a Amendment>,
}

impl Reader<'_> {
    pub(super) fn read(
        &self,
        input: &Stage,
        options: &RunOptions,
        cx: &mut Context,
    ) -> Result<Profile> {
        let (path, label) = (input.input_path(), self.label_of(input));
        cx.about(Some(label.clone()), |cx| {
            let mut source = Source::open(path.as_deref(), options.max_input_bytes)?;
            options.observed(&format!("read {label}"), source.size(), || {
                let plugin = importer_for(self.setup, input, &mut source)?;
                let mut stage = input.clone();
                for option in plugin.options.iter().filter(|option| option.shared_with.is_some()) {
                    let mut sharing =
                        (input.transforms.iter().chain(self.transforms.iter().copied()))
                            .filter(|it| it.plugin.as_deref() == option.shared_with);
                    if let Some(setting) = sharing.find_map(|it| it.options.get(option.name())) {
                        stage
                            .options
                            .entry(option.name().into())
                            .or_insert_with(|| setting.clone());
                    }
                }
                let importer = self.setup.importer(plugin, &stage)?;
                let mut profile = import_checked(&*importer, source, options.observer.clone(), cx)?;
                if let Some(amend) = self.amendment {
                    amend(&mut profile);
                }
                profile.meta.provenance = Provenance {
                    files: Vec::from_iter(path),
                    is_joined: false,
                    title: self.title.map(String::from),
                    format: Some(plugin.name),
                    side: input.side,
                    left_out: std::mem::take(&mut profile.meta.provenance.left_out),
                };
                Ok(profile)
            })
        })
    }

    pub(super) fn label_of(&self, input: &Stage) -> String {
        let path = || input.input_path().map(|path| path.display().to_string());
        self.title.map(String::from).or_else(path).unwrap_or("standard input".into())
    }
}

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
    let weighs_nothing = profile.sample_tables().all(|table| {
        table.weights.iter().flat_map(|weights| &weights.values).all(|&weight| weight == 0.0)
    });
    if weighs_nothing && profile.sample_count() > 0 {
        cx.warn("the file has samples, but all of them weigh nothing");
    }
    cx.attach_caveats(std::slice::from_mut(&mut profile));
    finish(&mut profile).map(|()| profile)
}
