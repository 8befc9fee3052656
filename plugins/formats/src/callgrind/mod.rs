//! The format of Valgrind's callgrind, which cachegrind, Xdebug and others write too. It holds a call
//! graph. `contexts` and `xdebug` get the stacks back where a file has them.

mod contexts;
mod read;
mod xdebug;

use profpipe_core::import::{CallGraph, NO_SAMPLES, Sums};
use profpipe_core::model::{CaveatKind, Profile, Quantity, Samples, Unit, WeightType};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use self::read::Reader;

register_outside_tests! {
    Plugin::importer::<CallgrindImporter>("callgrind", "The files of callgrind, cachegrind and Xdebug", sniff)
        .with_endings(&[".callgrind", ".cachegrind"])
        .with_features(&[Libraries, Lines, SeveralWeights, Units])
}

fn sniff(probe: &Probe) -> Match {
    let has = |start| probe.has_line(start);
    (probe.text().trim_start().starts_with("# callgrind format")
        || has("events:") && (has("fn=") || has("version: ")))
    .into()
}

#[derive(Deserialize)]
struct CallgrindImporter {}

impl Importer for CallgrindImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut lines, mut reader) = (input.lines(), Reader::default());
        while let Some((number, line, is_whole)) = lines.next_line_or_rest()? {
            // A number that was cut would pass for a smaller one.
            if is_whole || !reader.ends_with_totals() || line.starts_with("totals:") {
                reader.read(line.trim_end()).map_err(|error| error.at(format!("line {number}")))?;
            }
        }
        if reader.events.is_empty() {
            return Err(Error::new("there is no line `events:` to say what the numbers are"));
        }
        reader.check_completeness(cx);
        let (pid, product) = (reader.pid, reader.program.clone());
        let mut kinds =
            Vec::from_iter(reader.events.iter().map(|event| weight(event, reader.is_xdebug)));
        let thread = reader.builder.only_thread(pid, Samples::default());
        match reader
            .invocations
            .stacks(&mut reader.builder, cx)
            .or_else(|| contexts::stacks(&mut reader, cx))
        {
            Some(stacks) => {
                kinds.push(WeightType::calls());
                reader.builder.profile.threads[thread].tables[0] = stacks.into_samples(&kinds);
            }
            None if reader.calls.iter().next().is_none() => {
                reader.builder.profile.threads[thread].tables[0] =
                    flat(&mut reader, cx).into_samples(&kinds);
            }
            None => graph(&reader, kinds, cx).finish(thread, &mut reader.builder),
        }
        let mut profile = reader.builder.finish_named(&product);
        profile.compact();
        if profile.sample_count() == 0 {
            cx.warn(NO_SAMPLES);
        }
        Ok(profile)
    }
}

fn weight(event: &str, is_xdebug: bool) -> WeightType {
    let (name, unit) =
        event.strip_suffix(')').and_then(|it| it.split_once("_(")).unwrap_or((event, ""));
    match (name, is_xdebug) {
        ("Time", true) => {
            let unit = if unit == "10ns" { Unit::Nanoseconds } else { Unit::Microseconds };
            WeightType::new("time", unit).measuring(Quantity::WallTime)
        }
        ("Memory", true) => WeightType::new("memory", Unit::Bytes),
        ("Ir", _) => {
            WeightType::new(event, Unit::count()).measuring(Quantity::Event("instructions".into()))
        }
        ("curB" | "totB" | "totFdB", _) => WeightType::new(event, Unit::Bytes),
        // Its own counts of calls have that name.
        ("calls", _) => WeightType::new("calls-event", Unit::count()),
        _ => match Unit::named(&(if unit.is_empty() { event } else { unit }).to_lowercase()) {
            Unit::Other(_) | Unit::Samples => WeightType::new(event, Unit::count()),
            unit => WeightType::new(event, unit),
        },
    }
}

/// As cachegrind writes it.
fn flat(reader: &mut Reader, cx: &mut Context) -> Sums {
    cx.add_caveat(
        CaveatKind::CutStacks,
        "no calls were recorded, so a function's total is only its self weight",
    );
    let mut sums = Sums::default();
    reader
        .own
        .iter()
        .for_each(|(&(_, frame), costs)| sums.add(reader.builder.stack_of([frame]), costs));
    sums
}

/// A function's total is that of its outermost level: all that is deeper lies within its calls.
fn graph(reader: &Reader, kinds: Vec<WeightType>, cx: &mut Context) -> CallGraph {
    let (width, mut graph) = (kinds.len(), CallGraph::new(kinds));
    for (&(context, frame), costs) in reader.own.iter() {
        graph.add_self(frame, costs);
        let context = &reader.contexts[context];
        graph.add_total(context.frame, if context.is_deeper { &[] } else { costs });
    }
    for (&(caller, frame, callee), costs) in reader.calls.iter() {
        let (caller, callee, (costs, count)) =
            (&reader.contexts[caller], &reader.contexts[callee], costs.split_at(width));
        graph.add_total(caller.frame, if caller.is_deeper { &[] } else { costs });
        graph.add_count(callee.frame, count[0]);
        graph.add_call(
            frame,
            callee.frame,
            count[0],
            if caller.is_deeper && callee.is_deeper { &[] } else { costs },
        );
    }
    if !reader.contexts.values().any(|context| context.is_deeper) {
        graph.bound_totals(&reader.builder, cx);
    }
    graph
}
