//! An external plugin as a stage: a command, with a built-in format on our side of it.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use super::command::Command;
use crate::input::{Source, spool, unnamed_file};
use crate::model::Profile;
use crate::output::write_through;
use crate::pipeline::import::import_checked;
use crate::plugin::{
    Context, Exporter, Importer, Input, Instance, OptionSpec, OptionType, Plugin, ProfileCount,
    Transform,
};
use crate::{Error, Result};

pub(super) const TIMEOUT: OptionSpec = OptionSpec::new(
    "timeout",
    OptionType::Number,
    "The seconds after which the command is stopped",
)
.with_default("600");

pub(super) struct External {
    name: &'static str,
    command: Command,
}

/// Reads what the command writes.
struct Reader(Box<dyn Importer>, &'static str);

/// Writes what the command reads.
struct Writer {
    exporter: Box<dyn Exporter>,
    format: Plugin,
}

impl External {
    pub(super) fn build(
        name: &'static str,
        mut command: Command,
        reader: Option<Plugin>,
        writer: Option<Plugin>,
        options: toml::Table,
    ) -> Result<Instance> {
        let seconds = options
            .get(TIMEOUT.name())
            .and_then(toml::Value::as_float)
            .filter(|&seconds| seconds > 0.0);
        let seconds = seconds.ok_or_else(|| Error::usage("`timeout` must be more than 0"))?;
        command.timeout = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        let external = Self { name, command };
        let (mut reading, mut writing) = (None, None);
        for format in reader.into_iter().chain(writer) {
            let own = options.clone().into_iter().filter(|(key, _)| format.option(key).is_some());
            match (format.construct)(own.collect())? {
                Instance::Importer(importer) => reading = Some(Reader(importer, format.name)),
                Instance::Exporter(exporter) => writing = Some(Writer { exporter, format }),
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
        cx: &mut Context,
        take: impl FnOnce(File, &mut Context) -> Result<T>,
    ) -> Result<T> {
        let ended = self.command.run(input, cx.max_input_bytes())?;
        match (ended.output.and_then(|output| take(output, cx)), ended.stderr) {
            (outcome, stderr) if stderr.is_empty() => outcome,
            (Err(error), stderr) => Err(Error::new(error)
                .followed_by(["its standard error:"])
                .followed_by(stderr.lines())),
            (Ok(value), stderr) => {
                stderr.lines().for_each(|line| cx.note(format!("{} says: {line}", self.name)));
                Ok(value)
            }
        }
    }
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
    fn write(&self, profiles: &[Profile], cx: &mut Context) -> Result<File> {
        let file = unnamed_file()?;
        // The command may pass names on to a terminal, but colour is for it to choose.
        cx.color = false;
        self.format.note_losses(profiles, cx);
        write_through(&file, self.format.is_gzipped, |out| self.exporter.export(profiles, out, cx))
            .map(|()| file)
    }
}

impl Importer for (External, Reader) {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (external, reader) = self;
        let file = spool(input.bytes())?;
        external
            .run(file, cx, |output, cx| reader.read(output, cx))
            .map_err(|error| error.at(external.name))
    }
}

impl Transform for (External, Reader, Writer) {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let (external, reader, writer) = self;
        let file = writer.write(std::slice::from_ref(profile), cx)?;
        // An earlier filter has left nothing, and has said so.
        if file.metadata()?.len() == 0 {
            return Ok(());
        }
        let before = std::mem::take(profile).meta;
        *profile = external.run(file, cx, |output, cx| reader.read(output, cx))?;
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
        external.run(writer.write(profiles, cx)?, cx, copy)
    }
}
