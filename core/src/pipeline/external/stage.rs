//! An external plugin as a stage: a command, with a built-in format on our side of it.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use super::command::{Command, Ended};
use crate::input::{Source, spool, unnamed_file};
use crate::model::Profile;
use crate::output::write_through;
use crate::pipeline::import::import_checked;
use crate::plugin::{
    Context, Exporter, Feature, Importer, Input, Instance, OptionSpec, OptionType, Plugin,
    ProfileCount, Transform,
};
use crate::{Error, Result};

pub(super) const TIMEOUT: OptionSpec = OptionSpec::new(
    "timeout",
    OptionType::Number,
    "The seconds after which the command is stopped",
)
.with_default("600");

pub(super) const LOSSY: OptionSpec = OptionSpec::new(
    "lossy",
    OptionType::Bool,
    "Do not warn of what the format that it speaks cannot hold",
)
.with_default("false");

pub(super) struct External {
    name: &'static str,
    command: Command,
    /// The options that it declares, as JSON.
    options: String,
}

/// Reads what the command writes.
struct Reader(Box<dyn Importer>, &'static str);

/// Writes what the command reads.
struct Writer {
    exporter: Box<dyn Exporter>,
    format: Plugin,
    may_lose: bool,
}

impl External {
    pub(super) fn build(
        name: &'static str,
        mut command: Command,
        own_options: &[OptionSpec],
        formats: [Option<Plugin>; 2],
        options: toml::Table,
    ) -> Result<Instance> {
        let seconds = options
            .get(TIMEOUT.name())
            .and_then(toml::Value::as_float)
            .filter(|&seconds| seconds > 0.0);
        let seconds = seconds.ok_or_else(|| Error::usage("`timeout` must be more than 0"))?;
        command.timeout = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        let external = Self { name, command, options: as_json(own_options, &options)? };
        let may_lose = options.get(LOSSY.name()) == Some(&true.into());
        let (mut reading, mut writing) = (None, None);
        for format in formats.into_iter().flatten() {
            let own = options.clone().into_iter().filter(|(key, _)| format.option(key).is_some());
            match (format.construct)(own.collect())? {
                Instance::Importer(importer) => reading = Some(Reader(importer, format.name)),
                Instance::Exporter(exporter) => {
                    writing = Some(Writer { exporter, format, may_lose })
                }
                Instance::Transform(_) => {}
            }
        }
        match (reading, writing) {
            (Some(reader), Some(writer)) => {
                Ok(Instance::Transform(Box::new((external, reader, writer))))
            }
            (Some(reader), None) => Ok(Instance::Importer(Box::new((external, reader)))),
            (None, Some(writer)) => Ok(Instance::Exporter(Box::new((external, writer)))),
            (None, None) => Err(Error::usage("speaks no format")),
        }
    }

    /// Runs the command on `input` and hands its output to `take`. Whichever of them fails, the
    /// error ends with the command's standard error.
    fn run<T>(
        &self,
        input: File,
        input_name: &str,
        cx: &mut Context,
        take: impl FnOnce(File, &mut Context) -> Result<T>,
    ) -> Result<T> {
        let variables = [("PROFPIPE_OPTIONS", &*self.options), ("PROFPIPE_INPUT", input_name)];
        let Ended { output, stderr } = self.command.run(input, variables, cx.max_input_bytes())?;
        stderr.tell_warnings(self.name, cx);
        let value = output.and_then(|output| take(output, cx)).map_err(|it| stderr.explain(it))?;
        stderr.tell_other_lines(self.name, cx);
        Ok(value)
    }
}

/// Paths are made absolute, since the command runs in a folder of its own.
fn as_json(declared: &[OptionSpec], values: &toml::Table) -> Result<String> {
    let mut json = serde_json::Map::new();
    for option in declared {
        let value = match (values.get(option.name()), option.value_type()) {
            (Some(toml::Value::String(path)), OptionType::Path) => {
                std::path::absolute(path)?.to_string_lossy().into()
            }
            (value, _) => serde_json::to_value(value)?,
        };
        json.insert(option.name().into(), value);
    }
    Ok(serde_json::to_string(&json)?)
}

impl Reader {
    fn read(&self, output: File, cx: &mut Context) -> Result<Profile> {
        if output.metadata()?.len() == 0 {
            return Err(Error::new("the command wrote nothing"));
        }
        let profile = import_checked(
            &*self.0,
            Source::of_file(output, cx.max_input_bytes())?,
            Arc::new(()),
            cx,
        );
        profile.map_err(|error| error.at(format!("the command's output is not valid {}", self.1)))
    }
}

impl Writer {
    fn write(&self, plugin: &str, profiles: &[Profile], cx: &mut Context) -> Result<File> {
        let file = unnamed_file()?;
        // The command may pass names on to a terminal, but colour is for it to choose.
        cx.color = false;
        // Exporters warn of the other losses of weights themselves.
        let features = [&Feature::CONTEXT[..], &[Feature::SeveralWeights, Feature::Units]].concat();
        cx.losses = Some(self.format.lost_of(profiles, &features));
        let export = |out: &mut dyn Write| self.exporter.export(profiles, out, cx);
        let outcome = write_through(&file, self.format.is_gzipped, export);
        let lost = cx.losses.take().unwrap_or_default().join(", ");
        if !lost.is_empty() && !self.may_lose {
            let format = self.format.name;
            cx.warn(format!(
                "`{plugin}` speaks {format}, which loses this profile's {lost}; let it speak another format, or set `lossy = true`"
            ));
        }
        outcome.map(|()| file)
    }
}

impl Importer for (External, Reader) {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (external, reader) = self;
        let name = input.path().map_or("-".into(), |path| path.display().to_string());
        let file = spool(input.bytes())?;
        external
            .run(file, &name, cx, |output, cx| reader.read(output, cx))
            .map_err(|error| error.at(external.name))
    }
}

impl Transform for (External, Reader, Writer) {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let (external, reader, writer) = self;
        let file = writer.write(external.name, std::slice::from_ref(profile), cx)?;
        // An earlier filter has left nothing, and has said so.
        if file.metadata()?.len() == 0 {
            return Ok(());
        }
        let before = std::mem::take(profile).meta;
        let name = before.provenance.name();
        *profile = external.run(file, &name, cx, |output, cx| reader.read(output, cx))?;
        (profile.meta.provenance, profile.meta.outcome) = (before.provenance, before.outcome);
        // The format that it speaks may have no place for them.
        let mut lost = before.caveats;
        lost.retain(|caveat| !profile.meta.caveats.contains(caveat));
        profile.meta.caveats.extend(lost);
        Ok(())
    }
}

impl Exporter for (External, Writer) {
    fn profile_count(&self) -> ProfileCount {
        self.1.exporter.profile_count()
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let (external, writer) = self;
        let copy = |mut output: File, _: &mut Context| Ok(io::copy(&mut output, out).map(drop)?);
        let name = profiles.first().map(Profile::input_name).unwrap_or_default();
        external.run(writer.write(external.name, profiles, cx)?, &name, cx, copy)
    }
}
