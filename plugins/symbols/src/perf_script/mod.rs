//! The text that Linux's `perf script` prints, with whichever fields it was asked for.

mod frame;
mod header;
mod read;
mod stacks;
#[cfg(test)]
mod tests;
mod words;

use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Match, Plugin, Probe};

use self::frame::FrameLine;
use self::header::Header;

profpipe_core::register_outside_tests! {
    Plugin::importer::<read::PerfScriptImporter>("perf-script", "The text that Linux's `perf script` prints", sniff)
        .with_endings(&[".perf", ".txt"])
        .with_features(&[Threads, Times, Labels, Categories, Libraries, Lines, InlinedCalls, SeveralWeights, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    const LINES: usize = 20;
    let text = probe.text().trim_start_matches(['\r', '\n']);
    if text.starts_with("# ========") && text.contains("\n# captured on") {
        return Match::Certain;
    }
    if probe.json().is_object() || text.contains('\0') {
        return Match::No;
    }
    let content = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    // perf prints no line such as `key=value`.
    let content =
        content.take_while(|line| line.contains(char::is_whitespace) || !line.contains('='));
    let of_first = content.clone().next().map_or(Match::No, padded_code);
    let mut pairs = content.clone().zip(content.clone().skip(1)).take(LINES);
    let of_pairs = pairs.any(|(first, second)| starts_call_graph(first, second)).into();
    content.take(LINES).map(evidence).chain([of_pairs]).fold(of_first, Match::max)
}

/// All that `perf script -F ip,sym` leaves to go by.
fn padded_code(line: &str) -> Match {
    const LOWEST_ADDRESS: u64 = 0x10_0000;
    let address = words::of(line).enumerate().find(|(_, word)| word.is_padded_address());
    let Some((position, address)) = address.filter(|_| !ends_in_number(line)) else {
        return Match::No;
    };
    match FrameLine::parse(&line[address.start..]) {
        Some(frame) if frame.address >= LOWEST_ADDRESS && position < 2 => Match::Certain,
        // After other words, sixteen hexadecimal digits could be part of a thread's name.
        Some(frame) if frame.address >= LOWEST_ADDRESS => Match::Likely,
        _ => Match::No,
    }
}

/// perf pads a number or puts a space after it, unless it is among a tracepoint's arguments.
fn ends_in_number(line: &str) -> bool {
    let last = line.rsplit_once([' ', '\t']).filter(|(before, _)| !before.ends_with(' '));
    last.is_some_and(|(_, word)| word.parse::<f64>().is_ok())
}

/// Tells one whose indentation is gone.
fn starts_call_graph(first: &str, second: &str) -> bool {
    let has_fields = |header: Header| header.fields.tid.is_some() && header.is_certain();
    FrameLine::is_whole(second) && Header::parse(first).is_some_and(has_fields)
}

/// Certain where no other format would have this line.
fn evidence(line: &str) -> Match {
    if line.starts_with('\t') {
        // perf's offsets are hexadecimal.
        if line.contains('+') && !line.contains("+0x") {
            return Match::No;
        }
        // A padded address, or one with its module.
        let is_padded = words::of(line).next().is_some_and(|word| word.is_padded_address());
        return FrameLine::parse(line)
            .is_some_and(|frame| is_padded || frame.module.is_some())
            .into();
    }
    let is_tracepoint =
        |header: &Header| header.fields.time.is_some() && header.fields.event.is_some();
    let Some(header) = Header::parse(line).filter(|it| is_tracepoint(it) || !ends_in_number(line))
    else {
        return Match::No;
    };
    let has_details = header.fields.event.is_some() || header.frame.is_some();
    match header.frame.and_then(FrameLine::parse) {
        _ if header.fields.tid.is_some()
            && header.fields.time.is_some()
            && (has_details || line.ends_with(' ')) =>
        {
            Match::Certain
        }
        Some(frame) if header.fields.time.is_some() || frame.module.is_some() => Match::Certain,
        // A number and a hexadecimal word could also be a count and a thread's name.
        Some(_) if header.fields.tid.is_some() => Match::Likely,
        _ => Match::No,
    }
}
