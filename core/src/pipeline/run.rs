//! The one runner: import, transform, export, and only then replace any file.

use std::io::{ErrorKind, IsTerminal};
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::plan::{Output, Plan};
use crate::analysis::{idle, names};
use crate::import::note_new_names;
use crate::input::Observer;
use crate::model::Profile;
use crate::output::{Destination, Opened, commit_all, write_through};
use crate::plugin::{Context, Effect, Feature, IdleLists};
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
        let profiles = self.profiles(options, cx)?;
        self.check_profile_count(profiles.len())?;
        options.enforce_strictness(cx)?;

        // Files first: what has gone to a device or a pipe cannot be taken back.
        let mut outputs: Vec<&Output> = self.outputs.iter().collect();
        outputs.sort_by_key(|output| !matches!(output.destination, Destination::File(_)));
        let mut written = Vec::new();
        for &output in &outputs {
            written.push((output, export(output, &profiles, options, cx)?));
            self.check_side_files()?;
            options.enforce_strictness(cx)?;
        }
        let opened = written.into_iter().map(|(output, opened)| (&output.destination, opened));
        let captured = commit_all(opened)?;
        for Output { destination, plugin, .. } in outputs {
            if let Destination::File(_) | Destination::Device(_) = destination {
                cx.summarize(format!("wrote {destination} ({})", plugin.name));
            }
        }
        Ok(captured)
    }

    /// Imports and transforms.
    fn profiles(&self, options: &RunOptions, cx: &mut Context) -> Result<Vec<Profile>> {
        let mut profiles = self.import_all(options, cx)?;
        self.check_replaced_inputs(&profiles)?;
        self.skipped.tell(cx);

        let mut has_unread_names = true;
        for (plugin, transform) in &self.transforms {
            if has_unread_names && plugin.effect != Effect::ResolvesNames {
                read_names(&mut profiles, &self.idle_lists, true);
            }
            let transformed =
                options.observed(plugin.name, None, || transform.apply_all(profiles, cx));
            profiles = transformed.map_err(|error| error.at(plugin.name))?;
            cx.attach_caveats(&mut profiles);
            profiles.iter_mut().for_each(note_new_names);
            // Exporters trust the model, so plugins from elsewhere are held to it in their tests.
            if cfg!(debug_assertions) {
                let valid = profiles.iter().try_for_each(Profile::validate);
                valid.map_err(|error| error.at(format!("after {}", plugin.name)))?;
            }
            has_unread_names = plugin.effect != Effect::ChangesStacks;
            if !has_unread_names {
                read_names(&mut profiles, &self.idle_lists, false);
            }
        }
        if has_unread_names {
            read_names(&mut profiles, &self.idle_lists, true);
        }
        Ok(profiles)
    }
}

/// Concludes from names what no recorder has said otherwise: where code is, and which samples are
/// idle. That is done after names have been resolved, and before any stage that could hide one.
pub fn read_names(profiles: &mut [Profile], lists: &IdleLists, stacks_are_as_recorded: bool) {
    profiles.par_iter_mut().for_each(|profile| {
        names::move_places_to_fields(profile);
        idle::decide(profile, lists, stacks_are_as_recorded);
    });
}

fn check_terminal_output(output: &Output, is_terminal: bool) -> Result<()> {
    if is_terminal && !output.plugin.is_plain_text {
        let name = output.plugin.name;
        return Err(Error::usage(format!(
            "`{name}` output is not for a terminal; name a file with -o, or redirect it"
        )));
    }
    Ok(())
}

fn export(
    output: &Output,
    profiles: &[Profile],
    options: &RunOptions,
    cx: &mut Context,
) -> Result<Opened> {
    let writing = |error: Error| error.at(format!("writing {}", output.destination));
    let mut opened = output.destination.open().map_err(writing)?;
    let is_terminal = opened.is_terminal();
    check_terminal_output(output, is_terminal)?;
    (cx.terminal, cx.color) = (is_terminal, is_terminal && options.color);
    cx.output_path = match &output.destination {
        Destination::File(path) => Some(path.clone()),
        _ => None,
    };
    output.plugin.note_losses(profiles, cx);
    // A file that keeps the libraries can still be symbolicated later.
    if output.plugin.features().is_none_or(|held| !held.contains(&Feature::Libraries)) {
        cx.has_shown_addresses |= profiles.iter().any(has_addresses);
    }
    let mut write = || {
        write_through(&mut opened, output.is_gzipped, |out| {
            output.exporter.export(profiles, out, cx)
        })
    };
    // Progress would be drawn over what the terminal is being sent.
    let outcome = if is_terminal {
        write()
    } else {
        options.observed(&format!("write {}", output.destination), None, write)
    };
    match (outcome, opened.failure()) {
        // A pipe's reader has had enough, as `head` does.
        (Ok(()), _) | (_, Some(ErrorKind::BrokenPipe)) => Ok(opened),
        (Err(error), Some(_)) => Err(writing(error)),
        (Err(error), None) => Err(error.at(output.plugin.name)),
    }
}

fn has_addresses(profile: &Profile) -> bool {
    let frames = &profile.frames;
    frames.ids().any(|frame| profile.lacks_name(frame) && frames.get(frame).lib.is_some())
}
