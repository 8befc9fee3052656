//! The call graphs of Python's `cProfile` and `profile`, and of its sampler.

mod marshal;

use std::io::Read;

use profpipe_core::import::{CallGraph, NO_SAMPLES, warn_of_replaced_text};
use profpipe_core::model::{
    Builder, CaveatKind, FrameId, Profile, Quantity, Samples, Unit, WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use self::marshal::Object::{self, Dict, Number, Text, Tuple};

register_outside_tests! {
    Plugin::importer::<PstatsImporter>("pstats", "The call graph of Python's cProfile, profile or sampler", sniff)
        .with_endings(&[".pstats", ".prof"])
        .with_features(&[Lines, SeveralWeights, Units])
}

/// A marshalled dictionary whose first key is a triple. A type's high bit marks a shared value.
fn sniff(probe: &Probe) -> Match {
    matches!(
        probe.bytes(),
        [b'{' | 0xfb, b')' | 0xa9, 3, ..]
            | [b'{' | 0xfb, b'(' | 0xa8, 3, 0, 0, 0, ..]
            | [0xfb, b'0']
    )
    .into()
}

#[derive(Deserialize)]
struct PstatsImporter {}

impl Importer for PstatsImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut bytes = Vec::new();
        input.bytes().read_to_end(&mut bytes)?;
        let Dict(entries) = marshal::read(&bytes)? else {
            return Err(Error::new("expected a dictionary of functions"));
        };
        let is_mark = |key: &Object| matches!(key, Tuple(key) if matches!(&key[..], [Text(mark)] if &**mark == "__sampled__"));
        let is_sampled = entries.iter().any(|(key, _)| is_mark(key));
        let time = WeightType::new("time", Unit::Seconds).measuring(Quantity::WallTime);
        let kind = if is_sampled { WeightType::samples().measuring(Quantity::Time) } else { time };
        let mut reader = Reader {
            builder: Builder::new(),
            graph: CallGraph::new(vec![kind]),
            is_sampled,
            has_shared_out: false,
            time: 0.0,
            samples: 0.0,
        };
        for (number, (key, value)) in
            entries.iter().enumerate().filter(|(_, (key, _))| !is_mark(key))
        {
            let fault = || {
                Error::new(
                    "expected a file, a line and a name, and then two counts, two times and the callers",
                )
            };
            reader.function(key, value).ok_or_else(|| fault().at(format!("function {number}")))?;
        }

        let Reader { mut builder, mut graph, has_shared_out, time, samples, .. } = reader;
        if is_sampled {
            graph.bound_totals(&builder, cx);
            builder.profile.meta.interval = Some(time / samples * 1e3).filter(|&ms| ms > 0.0);
        }
        if has_shared_out {
            let text =
                "a function's time is shared out among its callers by their numbers of calls";
            cx.add_caveat(CaveatKind::Estimate, text);
        }
        let thread = builder.only_thread(0, Samples::default());
        graph.finish(thread, &mut builder);
        let profile = builder.finish_named("Python");
        if profile.sample_count() == 0 {
            cx.warn(NO_SAMPLES);
        }
        warn_of_replaced_text(&profile, cx);
        Ok(profile)
    }
}

struct Reader {
    builder: Builder,
    graph: CallGraph,
    /// Then each line that was sampled has an entry, whose counts are its self samples and its total.
    is_sampled: bool,
    has_shared_out: bool,
    /// Self weights, from which a sampler's interval follows.
    time: f64,
    samples: f64,
}

impl Reader {
    fn function(&mut self, key: &Object, value: &Object) -> Option<()> {
        let (frame, Tuple(value)) = (self.frame(key)?, value) else { return None };
        let [Number(first), Number(count), Number(own), Number(total), Dict(callers)] = &value[..]
        else {
            return None;
        };
        (self.time, self.samples) = (self.time + own, self.samples + first);
        let function = self.without_line(frame);
        self.graph.add_self(frame, &[if self.is_sampled { *first } else { *own }]);
        self.graph.add_total(function, &[if self.is_sampled { *count } else { *total }]);
        if !self.is_sampled {
            self.graph.add_count(function, *count);
        }
        for (caller, call) in callers.iter() {
            let (calls, weight) = match call {
                Tuple(call) => match &call[..] {
                    [Number(calls), Number(_), Number(_), Number(total)] => (*calls, *total),
                    _ => return None,
                },
                Number(samples) if self.is_sampled => (0.0, *samples),
                // The module `profile` keeps no more than that.
                Number(calls) => {
                    self.has_shared_out |= callers.len() > 1;
                    (*calls, total * calls / count.max(1.0))
                }
                _ => return None,
            };
            let caller = self.frame(caller)?;
            self.graph.add_call(caller, function, calls, &[weight]);
        }
        Some(())
    }

    fn frame(&mut self, key: &Object) -> Option<FrameId> {
        let Tuple(key) = key else { return None };
        let [Text(file), Number(line), Text(name)] = &key[..] else { return None };
        // Functions of C have no file.
        let file = if matches!(&**file, "~" | "") { "<built-in>" } else { file };
        let line = Some(*line as u32);
        let (start, line) = if self.is_sampled { (None, line) } else { (line, None) };
        Some(self.builder.source_frame(name, file, start, line))
    }

    fn without_line(&mut self, frame: FrameId) -> FrameId {
        let mut frame = self.builder.profile.frames.get(frame);
        frame.line = None;
        self.builder.frame(frame)
    }
}
