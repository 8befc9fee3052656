//! Keeps an output from destroying another output, a file that the run read, or a recording.

use std::path::{Path, PathBuf};

use same_file::Handle;

use super::Stage;
use super::detect::detect;
use super::plan::{Output, Plan};
use crate::input::files::archive_of;
use crate::input::{Source, side_files};
use crate::model::Profile;
use crate::plugin::{Kind, Match, Plugin, UnreadFormat};
use crate::{Error, Result};

/// The most of an existing file that is read to tell whether it is a profile.
const MOST_BYTES_EXAMINED: u64 = 8 << 30;

impl Plan<'_> {
    /// The files that a run replaces. Fails if one cannot be made, two are the same, or one is a
    /// file that must stay.
    pub fn output_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for Output { destination, plugin, .. } in &self.outputs {
            let Some(file) = destination.target().map_err(|error| error.at(destination))? else {
                continue;
            };
            if files.contains(&file) {
                return Err(Error::usage("two outputs have this path").at(destination));
            }
            self.check_existing(&file, plugin).map_err(|error| error.at(destination))?;
            files.push(file);
        }
        Ok(files)
    }

    fn check_existing(&self, file: &Path, exporter: &Plugin) -> Result<()> {
        let Ok(metadata) = file.metadata() else { return Ok(()) };
        // Renaming another file over it would succeed.
        if metadata.permissions().readonly() {
            return Err(Error::new("is read-only, and is not replaced"));
        }
        let output = describe(exporter);
        let registry = &self.setup.registry;
        if registry.is_sidecar(&file.to_string_lossy()) {
            return Err(Error::usage(format!("{output} would replace this sidecar of a profile")));
        }
        let is_read_back = registry.find(Kind::Importer, exporter.name).is_ok();
        if self.reads(file) {
            // Otherwise it depends on the input's format, which is known once it has been read.
            return match is_read_back {
                true => Ok(()),
                false => Err(Error::usage(format!("{output} would replace this input"))),
            };
        }
        // An exporter from outside may write any format under any name.
        if !exporter.is_report() && exporter.features().is_none() {
            return Ok(());
        }
        match self.format_of(file) {
            // It may be what an earlier run wrote.
            Some(format) if is_read_back && registry.find(Kind::Exporter, format).is_ok() => Ok(()),
            Some(format) => Err(Error::usage(format!(
                "{output} would replace this profile ({format}); name another output, or remove the file first"
            ))),
            None => Ok(()),
        }
    }

    /// An input may be replaced only by a profile in its own format.
    pub(super) fn check_replaced_input(
        &self,
        existing_outputs: &[(&Output, PathBuf)],
        input: &Stage,
        profile: &Profile,
    ) -> Result<()> {
        for (Output { destination, plugin, .. }, file) in existing_outputs {
            let path = input.input_path();
            if !is_read_from(path.as_deref(), file) {
                continue;
            }
            let format = match path.as_deref().and_then(archive_of) {
                Some(_) => "zip",
                None => profile.meta.provenance.format.unwrap_or_default(),
            };
            if format != plugin.name {
                let output = describe(plugin);
                let cause =
                    format!("{output} would replace this `{format}` input; name another output");
                return Err(Error::usage(cause).at(destination));
            }
        }
        Ok(())
    }

    /// Binaries, sources and the like are known only once every stage has run.
    pub(super) fn check_side_files(&self) -> Result<()> {
        for (Output { destination, plugin, .. }, file) in self.existing_outputs() {
            if side_files::was_opened(&file) && !self.reads(&file) {
                let cause =
                    format!("{} would replace this file, which the run read", describe(plugin));
                return Err(Error::usage(cause).at(destination));
            }
        }
        Ok(())
    }

    pub(super) fn existing_outputs(&self) -> Vec<(&Output<'_>, PathBuf)> {
        let with_file = |output| {
            let Output { destination, .. }: &Output = output;
            let file = destination.target().ok()??;
            file.exists().then_some((output, file))
        };
        self.outputs.iter().filter_map(with_file).collect()
    }

    fn reads(&self, file: &Path) -> bool {
        self.pipeline.inputs.iter().any(|input| is_read_from(input.input_path().as_deref(), file))
    }

    /// The format of a file, if it is a profile.
    fn format_of(&self, file: &Path) -> Option<&'static str> {
        let mut source = Source::open(Some(file), MOST_BYTES_EXAMINED).ok()?;
        let registry = &self.setup.registry;
        let has_ending = registry.input_ending(&file.to_string_lossy()).is_some();
        match detect(registry, &mut source) {
            Ok((importer, Match::Certain)) => Some(importer.name),
            // Much text has the form of some loose format, such as lines that end in a number.
            Ok((importer, _)) => has_ending.then_some(importer.name),
            Err(_) => UnreadFormat::of(&source.probe()).map(|format| format.name),
        }
    }
}

fn describe(exporter: &Plugin) -> String {
    match exporter.is_report() {
        true => format!("the `{}` report", exporter.name),
        false => format!("`{}` output", exporter.name),
    }
}

/// Whether `file` is or holds an input. One without a path is standard input.
fn is_read_from(input: Option<&Path>, file: &Path) -> bool {
    // This spares opening each of thousands of inputs.
    let size = |path: &Path| Some(path.metadata().ok()?.len());
    if input.and_then(size).is_some_and(|own| Some(own) != size(file)) {
        return false;
    }
    let input = match input.map(|path| archive_of(path).unwrap_or(path)) {
        None => Handle::stdin(),
        // To open a named pipe would wait for its writer.
        Some(path) if !path.is_file() => return false,
        Some(path) => Handle::from_path(path),
    };
    input.is_ok_and(|input| Handle::from_path(file).is_ok_and(|file| input == file))
}
