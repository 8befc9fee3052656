//! A pipeline with every stage built, and so checked, before any input is read.

use std::sync::Arc;

use super::setup::check_settings;
use super::{Pipeline, Setup, Skipped, Stage};
use crate::input::Compression;
use crate::model::{Profile, Side};
use crate::output::Destination;
use crate::plugin::{Exporter, IdleLists, Kind, Plugin, ProfileCount, Transform};
use crate::wording::count;
use crate::{Error, Result};

pub(super) struct Output<'a> {
    pub plugin: &'a Plugin,
    pub exporter: Box<dyn Exporter>,
    pub destination: Destination,
    pub is_gzipped: bool,
}

pub(super) type Amendment = dyn Fn(&mut Profile) + Sync;

pub struct Plan<'a> {
    pub(super) setup: &'a Setup,
    pub(super) inputs: &'a [Stage],
    /// What reports call the input, in place of its path.
    pub(super) input_title: Option<String>,
    pub(super) amendment: Option<Box<Amendment>>,
    pub(super) transform_stages: &'a [Stage],
    pub(super) skipped: &'a Skipped,
    pub(super) idle_lists: Arc<IdleLists>,
    pub(super) transforms: Vec<(&'a Plugin, Box<dyn Transform>)>,
    pub(super) outputs: Vec<Output<'a>>,
}

impl Setup {
    /// Names the exporter of each output that leaves it to its path. A pipeline without outputs
    /// gets one to standard output.
    pub fn name_exporters(&self, pipeline: &mut Pipeline) -> Result<()> {
        if pipeline.outputs.is_empty() {
            pipeline.outputs.push(Stage::default());
        }
        let first_input = pipeline.inputs.first().and_then(Stage::input_path);
        for output in pipeline.outputs.iter_mut().filter(|output| output.plugin.is_none()) {
            let name = match Destination::at(output.output_path(first_input.as_deref())?.as_deref())
            {
                Destination::Stdout | Destination::Memory => self.default_exporter,
                Destination::Device(path) => {
                    self.registry.exporter_for(&path).map_or(self.default_exporter, Plugin::name)
                }
                Destination::File(path) => {
                    self.registry.exporter_for(&path).map_err(|e| output.origin.mistake(e))?.name
                }
            };
            output.plugin = Some(name.into());
        }
        Ok(())
    }

    /// How many profiles a pipeline's transforms leave of its inputs.
    pub fn profiles_left(&self, pipeline: &Pipeline) -> Result<usize> {
        pipeline.transforms.iter().try_fold(pipeline.inputs.len(), |profiles, stage| {
            Ok(self
                .transform(self.plugin_of(Kind::Transform, stage)?, stage)?
                .profiles_from(profiles))
        })
    }

    /// How many profiles an output takes, given its options.
    pub fn profile_count(&self, output: &Stage) -> Result<ProfileCount> {
        Ok(self.exporter(self.plugin_of(Kind::Exporter, output)?, output)?.profile_count())
    }
}

impl<'a> Plan<'a> {
    /// Builds a pipeline whose exporters have been named.
    pub fn new(setup: &'a Setup, pipeline: &'a Pipeline) -> Result<Self> {
        for input in &pipeline.inputs {
            if input.plugin.is_some() {
                setup.importer(setup.plugin_of(Kind::Importer, input)?, input)?;
            } else {
                let importers: Vec<&Plugin> = setup.registry.of_kind(Kind::Importer).collect();
                check_settings("input", &importers, &input.options)?;
            }
        }
        let mut plan = Self {
            setup,
            inputs: &pipeline.inputs,
            input_title: None,
            amendment: None,
            transform_stages: &pipeline.transforms,
            skipped: &pipeline.skipped,
            idle_lists: Arc::new(setup.idle_lists(&pipeline.idle)?),
            transforms: Vec::new(),
            outputs: Vec::new(),
        };
        for stage in &pipeline.transforms {
            let plugin = setup.plugin_of(Kind::Transform, stage)?;
            plan.transforms.push((plugin, setup.transform(plugin, stage)?));
        }
        let first_input = pipeline.inputs.first().and_then(Stage::input_path);
        for stage in &pipeline.outputs {
            let plugin = setup.plugin_of(Kind::Exporter, stage)?;
            let path = stage.output_path(first_input.as_deref())?;
            let ending = path.as_ref().and_then(|path| path.extension()?.to_str());
            let compression = ending.and_then(Compression::by_ending);
            if let (Some(path), Some(Compression::Zstd | Compression::Xz)) = (&path, compression) {
                let cause = "outputs are compressed only with gzip; end the name in .gz";
                return Err(Error::usage(cause).at(path.display()));
            }
            plan.outputs.push(Output {
                plugin,
                exporter: setup.exporter(plugin, stage)?,
                is_gzipped: plugin.is_gzipped || compression.is_some(),
                destination: Destination::at(path.as_deref()),
            });
        }
        Ok(plan)
    }

    /// For an input that is a temporary file, whose path would tell the user nothing.
    pub fn call_input(&mut self, title: String) {
        self.input_title = Some(title);
    }

    /// For what the caller knows of an input and its file does not. It is applied after the import.
    pub fn amend_input(&mut self, amend: impl Fn(&mut Profile) + Sync + 'static) {
        self.amendment = Some(Box::new(amend));
    }

    /// Has the run return its last output, gzipped, instead of writing it.
    pub fn capture_last_output(&mut self) {
        if let Some(output) = self.outputs.last_mut() {
            (output.destination, output.is_gzipped) = (Destination::Memory, true);
        }
    }

    /// The exporters that write to standard output, a device or a pipe, and whether they write
    /// plain text, which can follow other text.
    pub fn streamed_outputs(&self) -> Vec<(&'static str, bool)> {
        let streamed = self
            .outputs
            .iter()
            .filter(|output| !matches!(output.destination, Destination::File(_)));
        streamed.map(|output| (output.plugin.name, output.plugin.is_plain_text)).collect()
    }

    /// Checks what depends on the inputs, once their globs have been expanded.
    pub fn check_inputs(&self) -> Result<()> {
        if self.inputs.is_empty() {
            return Err(Error::usage("there is no input; name a file, or `-` for standard input"));
        }
        if self.inputs.iter().filter(|input| input.input_path().is_none()).count() > 1 {
            return Err(Error::usage("standard input can be read only once"));
        }
        let transforms = self.transforms.iter().map(|(_, transform)| transform);
        self.check_profile_count(transforms.fold(self.inputs.len(), |n, t| t.profiles_from(n)))
    }

    pub(super) fn check_profile_count(&self, profiles: usize) -> Result<()> {
        for output in &self.outputs {
            if output.exporter.profile_count() == ProfileCount::TwoSides {
                let sides =
                    self.inputs.iter().map(|input| input.side).chain(std::iter::repeat(None));
                let sides: Vec<Option<Side>> = sides.take(profiles).collect();
                if Side::assign(&sides).is_none() {
                    let cause = match sides.iter().all(Option::is_none) {
                        true => format!(
                            "would be given {}, but takes two profiles, or runs that each have a `side`",
                            count(profiles, "profile")
                        ),
                        false => "needs a `side` on every input, and a profile on each side".into(),
                    };
                    return Err(Error::usage(format!("`{}` {cause}", output.plugin.name)));
                }
            }
            let wanted = match output.exporter.profile_count() {
                ProfileCount::One if profiles > 1 => "one profile (merge or sum them first)",
                ProfileCount::One if profiles == 0 => "one profile",
                ProfileCount::Two if profiles != 2 => "two profiles",
                _ => continue,
            };
            let (name, given) = (output.plugin.name, count(profiles, "profile"));
            return Err(Error::usage(format!(
                "`{name}` would be given {given}, but takes {wanted}"
            )));
        }
        Ok(())
    }
}
