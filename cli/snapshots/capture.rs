//! Runs a pipeline with its outputs in a temporary folder, and makes a stable text of each.

use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;

use profpipe_core::Result;
use profpipe_core::cleanup::{Leftover, Tracked};
use profpipe_core::pipeline::{Pipeline, Plan, RunOptions, Setup, Stage, as_file_name};
use profpipe_core::plugin::{Context, Input, Kind};
use tempfile::TempDir;

use crate::flags::MAX_INPUT_BYTES;
use crate::names::SNAPSHOT;

const MESSAGES: &str = "warnings";
const BYTES_A_LINE: usize = 32;

pub struct Captured {
    /// Each with a name of its own that can be part of a file's.
    pub outputs: Vec<(String, String)>,
    pub cx: Context,
}

impl Captured {
    pub fn of(mut pipeline: Pipeline, setup: &Setup) -> Result<Self> {
        setup.expand_inputs(&mut pipeline, MAX_INPUT_BYTES)?;
        setup.name_exporters(&mut pipeline)?;
        for path in pipeline.inputs.iter_mut().filter_map(|input| input.path.as_mut()) {
            if let Some(text) = path.to_str() {
                *path = text.replace(MAIN_SEPARATOR, "/").into();
            }
        }
        let (scratch, mut names) = (scratch_folder()?, Vec::new());
        let first_input = pipeline.inputs.first().and_then(Stage::input_path);
        for (position, output) in pipeline.outputs.iter_mut().enumerate() {
            let path =
                output.output_path(first_input.as_deref())?.filter(|it| it != Path::new("-"));
            let file_name =
                path.as_deref().and_then(Path::file_name).map(|it| it.to_string_lossy());
            let file_name = file_name.as_deref().map(as_file_name);
            let name = output.id.as_ref().or(file_name.as_ref()).or(output.plugin.as_ref());
            names.push(unique(&as_file_name(name.map_or("", |name| name)), &names));
            // Its ending may choose a report's style.
            output.replace_path(
                scratch.path().join(format!("{position}-{}", file_name.unwrap_or_default())),
            );
        }
        let cx = run_silently(&pipeline, setup)?;
        let texts = pipeline.outputs.iter().map(|output| text_of(output, setup));
        let outputs = names.into_iter().zip(texts).map(|(name, text)| Ok((name, text?)));
        Ok(Self { outputs: outputs.collect::<Result<_>>()?, cx })
    }

    /// What a test keeps of what the run said. The summary's other words are no result.
    pub fn messages(&self) -> Vec<String> {
        let kinds = [
            ("warning", self.cx.warnings()),
            ("unmatched", self.cx.unmatched()),
            ("gate tripped", self.cx.tripped_gates().to_vec()),
        ];
        let of_kind = |(kind, lines): (&'static str, Vec<String>)| {
            lines.into_iter().map(move |line| format!("{kind}: {line}"))
        };
        kinds.into_iter().flat_map(of_kind).collect()
    }

    /// The outputs, and the messages if there are any, without the current folder's path.
    pub fn texts(&self) -> Vec<(String, String)> {
        let mut texts = self.outputs.clone();
        let messages = String::from_iter(self.messages().iter().flat_map(|line| [line, "\n"]));
        texts.extend((!messages.is_empty()).then(|| (MESSAGES.into(), messages)));
        if let Some(folder) = std::env::current_dir().ok().filter(|it| it.iter().count() > 2) {
            let folder = format!("{}{MAIN_SEPARATOR}", folder.display());
            texts.iter_mut().for_each(|(_, text)| *text = text.replace(&folder, "./"));
        }
        texts
    }
}

pub fn scratch_folder() -> Result<Tracked<TempDir>> {
    let make = || tempfile::Builder::new().prefix("profpipe-").tempdir();
    Ok(Tracked::new(make, |it| Leftover::Folder(it.path().into()))?)
}

pub fn read_uncompressed(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Input::open(path, MAX_INPUT_BYTES)?.bytes().read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Returns what the stages had to say.
pub fn run_silently(pipeline: &Pipeline, setup: &Setup) -> Result<Context> {
    let observer = Arc::new(());
    let options =
        RunOptions { strict: false, max_input_bytes: MAX_INPUT_BYTES, color: false, observer };
    let mut cx = Context::default();
    match Plan::new(setup, pipeline)?.run(&options, &mut cx) {
        Ok(_) => Ok(cx),
        Err(error) => {
            Err(error.followed_by(cx.warnings().iter().map(|it| format!("warning: {it}"))))
        }
    }
}

fn unique(name: &str, taken: &[String]) -> String {
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    let is_free = |name: &String| {
        taken.iter().map(String::as_str).chain([MESSAGES]).all(|it| !it.eq_ignore_ascii_case(name))
    };
    std::iter::once(name.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
}

/// A profile is read back, so that its snapshot shows what the file really holds.
fn text_of(output: &Stage, setup: &Setup) -> Result<String> {
    let exporter = setup.plugin_of(Kind::Exporter, output)?;
    let mut path = output.path.clone().unwrap_or_default();
    if !exporter.is_plain_text() && setup.registry.find(Kind::Importer, exporter.name()).is_ok() {
        let inputs = vec![Stage::new(Some(exporter.name()), Some(path.clone()))];
        path.add_extension(SNAPSHOT);
        let outputs = vec![Stage::new(Some(SNAPSHOT), Some(path.clone()))];
        run_silently(&Pipeline { inputs, outputs, ..Pipeline::default() }, setup)?;
    }
    Ok(String::from_utf8(read_uncompressed(&path)?).unwrap_or_else(|error| {
        let hex =
            |line: &[u8]| String::from_iter(line.iter().map(|byte| format!("{byte:02x}"))) + "\n";
        error.as_bytes().chunks(BYTES_A_LINE).map(hex).collect()
    }))
}
