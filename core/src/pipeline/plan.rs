//! A pipeline with every stage built, and so checked, before any input is read.

use std::sync::Arc;

use super::setup::check_settings;
use super::stage::input_groups;
use super::step::Step;
use super::{Pipeline, Setup, Stage};
use crate::input::Compression;
use crate::model::{Profile, Side};
use crate::output::Destination;
use crate::plugin::{Exporter, IdleLists, Kind, Plugin, ProfileCount};
use crate::wording::count;
use crate::{Error, Result};

pub(super) struct Output<'a> {
    pub plugin: &'a Plugin,
    pub exporter: Box<dyn Exporter>,
    pub destination: Destination,
    pub is_gzipped: bool,
    pub branch: Vec<Step<'a>>,
    /// The transforms that fit the profiles to it, its own and the shared ones.
    pub fittings: Vec<Step<'a>>,
}

pub(super) type Amendment = dyn Fn(&mut Profile) + Sync;

pub struct Plan<'a> {
    pub(super) setup: &'a Setup,
    pub(super) pipeline: &'a Pipeline,
    /// What reports call the input, in place of its path.
    pub(super) input_title: Option<String>,
    pub(super) amendment: Option<Box<Amendment>>,
    pub(super) idle_lists: Arc<IdleLists>,
    /// The files of each input as it was written, and its own transforms.
    pub(super) input_branches: Vec<(&'a [Stage], Vec<Step<'a>>)>,
    pub(super) transforms: Vec<Step<'a>>,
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
        let mut count = 0;
        for files in input_groups(&pipeline.inputs) {
            count += profiles_from(&Step::build_all(self, &files[0].transforms)?, files.len());
        }
        Ok(profiles_from(&Step::build_all(self, &pipeline.transforms)?, count))
    }

    /// Whether these transforms look at neither times nor threads, and all outputs pass a test.
    pub fn can_take_sum(
        &self,
        transforms: &[Stage],
        outputs: &[Stage],
        test: fn(&dyn Exporter) -> bool,
    ) -> Result<bool> {
        let mut can_take = true;
        for stage in transforms.iter().chain(outputs.iter().flat_map(|it| &it.transforms)) {
            can_take &= self.plugin_of(Kind::Transform, stage)?.reads_only_stacks;
        }
        for output in outputs {
            let plugin = self.plugin_of(Kind::Exporter, output)?;
            can_take &= test(&*self.exporter(plugin, output)?);
        }
        Ok(can_take)
    }

    /// How many profiles an output takes, given its options.
    pub fn profile_count(&self, output: &Stage) -> Result<ProfileCount> {
        Ok(self.exporter(self.plugin_of(Kind::Exporter, output)?, output)?.profile_count())
    }
}

impl<'a> Plan<'a> {
    /// Builds a pipeline whose exporters have been named.
    pub fn new(setup: &'a Setup, pipeline: &'a Pipeline) -> Result<Self> {
        let mut input_branches = Vec::new();
        for files in input_groups(&pipeline.inputs) {
            let input = &files[0];
            if input.plugin.is_some() {
                setup.importer(setup.plugin_of(Kind::Importer, input)?, input)?;
            } else {
                check_settings("input", &setup.candidates(Kind::Importer, input), &input.options)?;
            }
            input_branches.push((files, Step::build_all(setup, &input.transforms)?));
        }
        let mut plan = Self {
            setup,
            pipeline,
            input_title: None,
            amendment: None,
            idle_lists: Arc::new(setup.idle_lists(&pipeline.idle)?),
            input_branches,
            transforms: build_apart(setup, &pipeline.transforms)?.1,
            outputs: Vec::new(),
        };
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
            let (mut fittings, branch) = build_apart(setup, &stage.transforms)?;
            fittings.extend(build_apart(setup, &pipeline.transforms)?.0);
            plan.outputs.push(Output {
                plugin,
                exporter: setup.exporter(plugin, stage)?,
                is_gzipped: plugin.is_gzipped || compression.is_some(),
                destination: Destination::at(path.as_deref()),
                branch,
                fittings,
            });
        }
        Ok(plan)
    }

    /// For an input that is a temporary file, whose path would tell the user nothing.
    pub fn call_input(&mut self, title: String) {
        self.input_title = Some(title);
    }

    /// For what the caller knows of an input and its file does not. It is applied after the import,
    /// and again after the input's own transforms, which may have joined its files.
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
        let inputs = &self.pipeline.inputs;
        if inputs.is_empty() {
            return Err(Error::usage("there is no input; name a file, or `-` for standard input"));
        }
        if inputs.iter().filter(|input| input.input_path().is_none()).count() > 1 {
            return Err(Error::usage("standard input can be read only once"));
        }
        let mut sides = Vec::new();
        for (files, branch) in &self.input_branches {
            sides.resize(sides.len() + profiles_from(branch, files.len()), files[0].side);
        }
        let shared = profiles_from(&self.transforms, sides.len());
        self.outputs.iter().try_for_each(|output| {
            let sides = sides.iter().copied().chain(std::iter::repeat(None));
            output.check_profile_count(sides.take(profiles_from(&output.branch, shared)).collect())
        })
    }
}

/// The transforms that fit outputs, and the others.
fn build_apart<'a>(
    setup: &'a Setup,
    stages: &'a [Stage],
) -> Result<(Vec<Step<'a>>, Vec<Step<'a>>)> {
    Ok(Step::build_all(setup, stages)?.into_iter().partition(|step| step.plugin.fits_outputs))
}

fn profiles_from(steps: &[Step], profiles: usize) -> usize {
    steps.iter().fold(profiles, |profiles, step| step.transform.profiles_from(profiles))
}

impl Output<'_> {
    /// Whether it can be written while the inputs are read.
    pub(super) fn takes_stream(&self) -> bool {
        self.exporter.takes_stream() && self.branch.is_empty() && self.fittings.is_empty()
    }

    /// Takes the side of each profile that it would be given.
    pub(super) fn check_profile_count(&self, sides: Vec<Option<Side>>) -> Result<()> {
        let (name, profiles) = (self.plugin.name, sides.len());
        let wanted = match self.exporter.profile_count() {
            ProfileCount::TwoSides if Side::assign(&sides).is_some() => return Ok(()),
            ProfileCount::TwoSides if sides.iter().any(Option::is_some) => {
                let cause = "needs a `side` on every input, and a profile on each side";
                return Err(Error::usage(format!("`{name}` {cause}")));
            }
            ProfileCount::TwoSides => "two profiles, or runs that each have a `side`",
            ProfileCount::One if profiles > 1 => "one profile (merge or sum them first)",
            ProfileCount::One if profiles == 0 => "one profile",
            ProfileCount::Two if profiles != 2 => "two profiles",
            _ => return Ok(()),
        };
        let given = count(profiles, "profile");
        Err(Error::usage(format!("`{name}` would be given {given}, but takes {wanted}")))
    }
}
