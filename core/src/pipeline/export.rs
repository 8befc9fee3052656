//! Writes one output.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Write};

use super::RunOptions;
use super::plan::Output;
use super::step::{Stream, feed};
use crate::model::Profile;
use crate::output::{Opened, write_through};
use crate::plugin::{Context, Feature};
use crate::{Error, Result};

pub(super) fn check_terminal_output(output: &Output, is_terminal: bool) -> Result<()> {
    if is_terminal && !output.plugin.is_plain_text {
        let name = output.plugin.name;
        return Err(Error::usage(format!(
            "`{name}` output is not for a terminal; name a file with -o, or redirect it"
        )));
    }
    Ok(())
}

/// With `holds_streams`, what is for a device or a pipe is kept back until it is released.
pub(super) fn export(
    output: &Output,
    profiles: &[Profile],
    holds_streams: bool,
    options: &RunOptions,
    cx: &mut Context,
) -> Result<Opened> {
    output.check_profile_count(profiles.iter().map(|it| it.meta.provenance.side).collect())?;
    output.plugin.check_stacks(profiles)?;
    let opened = open(output, holds_streams, options, cx)?;
    output.plugin.note_losses(profiles, cx);
    let profiles = &*fitted(output, profiles, options, cx)?;
    cx.has_shown_addresses |= profiles.iter().any(|it| shows_addresses(output, it));
    write(output, opened, options, cx, |out, cx| output.exporter.export(profiles, out, cx))
}

/// Nothing is released until every input has been read.
pub(super) fn export_as_read(
    output: &Output,
    stream: Stream,
    options: &RunOptions,
    cx: &mut Context,
) -> Result<Opened> {
    let opened = open(output, true, options, cx)?;
    let (stream, mut has_addresses) = (stream.with_names_read(cx), false);
    let mut profiles = stream.profiles.inspect(|profile| {
        has_addresses |= profile.as_ref().is_ok_and(|it| shows_addresses(output, it));
    });
    let outcome = feed(output.plugin, &mut profiles, |profiles| {
        write(output, opened, options, cx, |out, cx| {
            output.exporter.export_as_read(profiles, out, cx)
        })
    });
    drop(profiles);
    cx.has_shown_addresses |= has_addresses;
    outcome
}

fn open(output: &Output, holds: bool, options: &RunOptions, cx: &mut Context) -> Result<Opened> {
    let mut opened = output.destination.open().map_err(|error| while_writing(output, error))?;
    if holds {
        opened.hold();
    }
    let is_terminal = opened.is_terminal();
    check_terminal_output(output, is_terminal)?;
    (cx.terminal, cx.color) = (is_terminal, is_terminal && options.color);
    cx.output_path = output.destination.path().map(Into::into);
    Ok(opened)
}

fn write(
    output: &Output,
    mut opened: Opened,
    options: &RunOptions,
    cx: &mut Context,
    export: impl FnOnce(&mut dyn Write, &mut Context) -> Result<()>,
) -> Result<Opened> {
    let is_terminal = opened.is_terminal();
    let write = || write_through(&mut opened, output.is_gzipped, |out| export(out, cx));
    // Progress would be drawn over what the terminal is being sent.
    let outcome = if is_terminal {
        write()
    } else {
        options.observed(&format!("write {}", output.destination), None, write)
    };
    match (outcome, opened.failure()) {
        // A pipe's reader has had enough, as `head` does.
        (Ok(()), _) | (_, Some(ErrorKind::BrokenPipe)) => Ok(opened),
        (Err(error), Some(_)) => Err(while_writing(output, error)),
        (Err(error), None) => Err(error.at(output.plugin.name)),
    }
}

fn while_writing(output: &Output, error: Error) -> Error {
    error.at(format!("writing {}", output.destination))
}

fn fitted<'p>(
    output: &Output,
    profiles: &'p [Profile],
    options: &RunOptions,
    cx: &mut Context,
) -> Result<Cow<'p, [Profile]>> {
    let quiet = cx.fork();
    let size_of = |trial: &[Profile], limit: u64| {
        let mut counter = ByteCounter { bytes: 0, limit };
        let mut cx = quiet.fork();
        cx.output_path = output.destination.path().map(Into::into);
        let write = |out: &mut dyn Write| output.exporter.export(trial, out, &mut cx);
        match write_through(&mut counter, output.is_gzipped, write) {
            Err(error) if counter.bytes <= limit => Err(error.at(output.plugin.name)),
            _ => Ok(counter.bytes),
        }
    };
    let mut profiles = Cow::Borrowed(profiles);
    for step in &output.fittings {
        let fit = || step.transform.fit(&profiles, &size_of, cx);
        let smaller = options.observed(step.plugin.name, None, fit);
        let smaller = smaller.map_err(|error| error.at(&output.destination))?;
        profiles = smaller.map_or(profiles, Cow::Owned);
    }
    Ok(profiles)
}

/// Fails once it is past its limit, which ends the exporter's work.
struct ByteCounter {
    bytes: u64,
    limit: u64,
}

impl Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        if self.bytes > self.limit { Err(ErrorKind::FileTooLarge.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A file that keeps the libraries can still be symbolicated later.
fn shows_addresses(output: &Output, profile: &Profile) -> bool {
    let frames = &profile.frames;
    output.plugin.features().is_none_or(|held| !held.contains(&Feature::Libraries))
        && frames.ids().any(|frame| profile.lacks_name(frame) && frames.get(frame).lib.is_some())
}
