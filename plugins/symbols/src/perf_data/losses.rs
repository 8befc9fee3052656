//! Tells what a recording lacks, and how to get it next time.

use std::collections::BTreeMap;

use profpipe_core::import::{NO_SAMPLES, tell_of_cut_stacks};
use profpipe_core::model::CaveatKind;
use profpipe_core::plugin::Context;
use profpipe_core::wording::{count, percent};
use profpipe_core::{Error, Result};

use super::header::Header;
use super::libraries::Libraries;
use super::survey::Survey;
use super::switches::Wait;

/// The most of the stack that Linux copies into a sample.
const LARGEST_COPY: usize = 65_528;
/// The fields of a sample take their room from the copy.
const NEARLY_LARGEST_COPY: usize = 64_000;
const CAUSES_NAMED: usize = 5;

/// Why a stack does not reach its root.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cut {
    /// The copy of the stack has only so many bytes.
    Copy(usize),
    /// The kernel follows only so many frame pointers.
    ChainLimit(u16),
    /// The binary of this code is not here.
    Binary(u32),
    Processor,
    Unwinding,
}

#[derive(Default)]
pub(super) struct Losses {
    pub of_unknown_events: usize,
    /// Of the time off the CPU.
    share_without_stack: f64,
    stacks: usize,
    cuts: BTreeMap<Cut, usize>,
}

impl Losses {
    pub(super) fn count_stack(&mut self, cut: Option<Cut>) {
        self.stacks += 1;
        // The room that is left for the copy varies with the kernel's part of the chain.
        let cut = cut.map(|cut| match cut {
            Cut::Copy(NEARLY_LARGEST_COPY..) => Cut::Copy(LARGEST_COPY),
            cut => cut,
        });
        cut.into_iter().for_each(|cut| *self.cuts.entry(cut).or_default() += 1);
    }

    /// `is_whole` is whether the last record of each file is.
    pub(super) fn tell(
        &self,
        survey: &Survey,
        header: &Header,
        is_whole: bool,
        libraries: &Libraries,
        cx: &mut Context,
    ) -> Result<()> {
        if survey.has_hardware_trace {
            let message = "holds a hardware trace, such as Intel PT's, which profpipe does not \
                decode; turn it into samples with `perf inject --itrace=i100usg --strip`";
            if self.stacks == 0 {
                return Err(Error::new(message));
            }
            cx.warn(message);
        }
        if header.is_unfinished || !is_whole {
            let message = "the recording is unfinished: perf was killed, or the file is cut short";
            if self.stacks == 0 {
                return Err(Error::new(format!("{message}, and it holds no whole sample")));
            }
            cx.caveat(
                CaveatKind::LostSamples,
                format!("{message}; samples after the first {} may be missing", self.stacks),
            );
        }
        if let lost @ 1.. = survey.lost(header) {
            cx.caveat(CaveatKind::LostSamples, format!(
                "perf lost {} while recording, {} of all; record at a lower rate, or give perf a larger buffer",
                count(lost as usize, "sample"),
                percent(lost as f64 / (lost as f64 + self.stacks as f64)),
            ));
        }
        if self.of_unknown_events > 0 {
            let samples = count(self.of_unknown_events, "sample");
            cx.caveat(
                CaveatKind::LostSamples,
                format!("left out {samples} of events that the recording does not describe"),
            );
        } else if self.stacks == 0 {
            cx.warn(NO_SAMPLES);
        }
        if self.share_without_stack >= 0.01 {
            let share = percent(self.share_without_stack);
            cx.add_caveat(CaveatKind::CutStacks, format!(
                "{share} of `offcpu-time` has no stack, since no context switch was sampled there"
            ));
        }
        self.tell_of_cuts(libraries, cx);
        Ok(())
    }

    pub(super) fn count_waits(&mut self, waits: &[Wait]) {
        let time = |wait: &Wait| wait.nanoseconds as f64;
        let stackless: f64 = waits.iter().filter(|wait| wait.stack.is_none()).map(time).sum();
        self.share_without_stack = stackless / waits.iter().map(time).sum::<f64>().max(1.0);
    }

    fn tell_of_cuts(&self, libraries: &Libraries, cx: &mut Context) {
        let mut cuts = Vec::from_iter(&self.cuts);
        cuts.sort_by_key(|&(_, stacks)| std::cmp::Reverse(stacks));
        let share = |stacks: usize| stacks as f64 / self.stacks as f64;
        let causes = cuts.iter().take(CAUSES_NAMED).map(|&(&cut, &stacks)| {
            format!("{} {}", percent(share(stacks)), explained(cut, libraries))
        });
        let (causes, all) = (Vec::from_iter(causes).join("; "), self.cuts.values().sum());
        if all > 0 {
            tell_of_cut_stacks(share(all), &causes, cx);
        }
    }
}

fn explained(cut: Cut, libraries: &Libraries) -> String {
    match cut {
        Cut::Copy(LARGEST_COPY) => "are deeper than the 64 KiB that perf can copy (with frame \
            pointers, `--call-graph fp` goes as deep as kernel.perf_event_max_stack allows)"
            .into(),
        Cut::Copy(bytes) => format!(
            "are deeper than the {bytes} bytes that perf copied (record with `--call-graph dwarf,{LARGEST_COPY}`)"
        ),
        Cut::ChainLimit(frames) => format!(
            "end at the limit of {frames} frames (record with `--call-graph dwarf,{LARGEST_COPY}`, \
             or raise kernel.perf_event_max_stack)"
        ),
        Cut::Binary(code) => format!(
            "end in {} ({}; name a folder with the recorded binary with --symbol-dir)",
            libraries.lib(code).name,
            libraries.tables(code).err().unwrap_or_default(),
        ),
        Cut::Processor => {
            "are not of 64-bit x86 or ARM code (pipe `perf script` into profpipe)".into()
        }
        Cut::Unwinding => "end in code that its unwind tables do not describe".into(),
    }
}
