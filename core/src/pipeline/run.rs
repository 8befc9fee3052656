//! The one runner: import, transform, export, and only then replace any file.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Instant;

use super::branches::{Flow, for_each_branch};
use super::export::{check_terminal_output, export, export_as_read};
use super::plan::{Output, Plan};
use crate::input::Observer;
use crate::output::{Destination, commit_all};
use crate::plugin::{Context, ProfileCount};
use crate::wording::count;
use crate::{Error, Result};

#[derive(Clone)]
pub struct RunOptions {
    /// Whether a warning fails the run.
    pub strict: bool,
    /// The most that one input may hold, uncompressed.
    pub max_input_bytes: u64,
    /// Whether a terminal may be sent colour.
    pub color: bool,
    pub observer: Arc<dyn Observer>,
}

impl RunOptions {
    pub(super) fn observed<T>(
        &self,
        label: &str,
        bytes: Option<u64>,
        stage: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        self.observer.stage_started(label, bytes);
        let outcome = stage();
        self.observer.stage_finished(label, start.elapsed());
        outcome
    }

    fn enforce_strictness(&self, cx: &Context) -> Result<()> {
        match cx.warnings().len() {
            warnings @ 1.. if self.strict => {
                Err(Error::new(format!("failed on {} under --strict", count(warnings, "warning"))))
            }
            _ => Ok(()),
        }
    }
}

impl Plan<'_> {
    /// Returns the output that [`Plan::capture_last_output`] asked for, if any.
    pub fn run(&self, options: &RunOptions, cx: &mut Context) -> Result<Vec<u8>> {
        cx.max_input_bytes = Some(options.max_input_bytes);
        *cx.observer = Some(options.observer.clone());
        cx.idle_lists = self.idle_lists.clone();
        self.check_inputs()?;
        self.output_files()?;
        // Told before the work where possible; a device is known only once it is open.
        for output in self.outputs.iter().filter(|output| output.destination == Destination::Stdout)
        {
            check_terminal_output(output, std::io::stdout().is_terminal())?;
        }
        // What has gone to a device or a pipe cannot be taken back. So files go first, and where
        // branches set the order, the others are held until all have run.
        let mut outputs: Vec<&Output> = self.outputs.iter().collect();
        outputs.sort_by_key(|output| !matches!(output.destination, Destination::File(_)));
        let has_branches = outputs.iter().any(|output| !output.branch.is_empty());
        let mut written = Vec::new();
        let mut keep = |output, opened, cx: &Context| {
            written.push((output, opened));
            self.check_side_files()?;
            options.enforce_strictness(cx)
        };
        match (&self.pipeline.inputs[..], &outputs[..]) {
            ([_, _, ..], &[output]) if output.takes_stream() => {
                let has_sides = output.exporter.profile_count() == ProfileCount::TwoSides;
                let opened = self.take_in_many(has_sides, options, cx, |stream, options, cx| {
                    export_as_read(output, stream, options, cx)
                })?;
                keep(output, opened, cx)?;
            }
            (inputs, _) => {
                let flow = match inputs {
                    [input] => self.take_in_one(input, options, cx)?,
                    _ => self.take_in_many(false, options, cx, |stream, _, _| Flow::of(stream))?,
                };
                for_each_branch(flow, outputs.clone(), options, cx, |output, profiles, cx| {
                    options.enforce_strictness(cx)?;
                    keep(output, export(output, profiles, has_branches, options, cx)?, cx)
                })?;
            }
        }
        written.sort_by_key(|(output, _)| outputs.iter().position(|it| std::ptr::eq(*it, *output)));
        let opened = written.into_iter().map(|(output, opened)| (&output.destination, opened));
        let captured = commit_all(opened)?;
        for Output { destination, plugin, .. } in outputs {
            if let Destination::File(_) | Destination::Device(_) = destination {
                cx.summarize(format!("wrote {destination} ({})", plugin.name));
            }
        }
        Ok(captured)
    }
}
