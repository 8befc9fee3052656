//! What a profile of CPU time knows of waiting, so that its "BUSY 100%" misleads nobody.

use profpipe_core::analysis::{Sample, Selection, WeightChoice, round_sum};
use profpipe_core::model::{Profile, Quantity, Thread, ThreadId, WeightType};
use profpipe_core::plugin::IdleLists;
use profpipe_core::report::{Amount, Line, Scale};
use serde::Serialize;

use super::Digest;
use super::waits::{self, Wait};

/// In percent.
const MOSTLY: f64 = 50.0;

#[derive(Serialize)]
pub(super) struct OffCpu<'a> {
    /// The weight that has the waiting; none if that was not recorded.
    weight: Option<&'a str>,
    /// Of the threads that have CPU time too, if the weight is waiting alone.
    waiting_ms: Option<Amount>,
    cpu_ms: Option<Amount>,
    /// Where they mostly wait, in milliseconds.
    pub waits: Vec<Wait<'a>>,
    #[serde(skip)]
    duration_ms: Option<f64>,
}

impl<'a> OffCpu<'a> {
    /// None unless the chosen weight is CPU time.
    pub(super) fn of(
        selection: &'a Selection,
        options: &Digest,
        lists: &IdleLists,
    ) -> Option<Self> {
        let (profile, kind) = (selection.weighted.profile, &selection.weighted.weight.kind);
        let is_cycles = matches!(&kind.quantity, Quantity::Event(name) if name == "cycles" || name == "cpu-cycles");
        if kind.quantity != Quantity::CpuTime && !is_cycles || selection.totals.gross == 0.0 {
            return None;
        }
        let cpu_ms =
            kind.milliseconds_each().map(|ms| Amount(round_sum(ms * selection.totals.total())));
        // A runtime's helpers wait all the time, and are no part of what the program waits for.
        let has_run = |&id: &ThreadId| selection.weighted.samples(id).any(|it| it.weight != 0.0);
        let mut threads = Vec::from_iter(selection.threads().filter(has_run));
        threads
            .extend(selection.threads().filter(|id| profile.threads[*id].is_main && !has_run(id)));
        let kinds = profile.weight_types();
        // Java has one for each way to wait.
        let waiting =
            Vec::from_iter(kinds.iter().filter_map(|&kind| Waiting::new(kind, profile, &threads)));
        let longest = waiting.iter().max_by(|a, b| a.total_ms.total_cmp(&b.total_ms));
        let wall = kinds.iter().copied().find(|kind| kind.quantity == Quantity::WallTime);
        let mut it = Self {
            weight: longest.map(|it| it.kind).or(wall).map(|kind| &*kind.name),
            waiting_ms: longest
                .map(|_| Amount(round_sum(waiting.iter().map(|it| it.total_ms).sum()))),
            cpu_ms,
            waits: Vec::new(),
            duration_ms: profile.duration(),
        };
        if it.share().is_none_or(|share| share >= MOSTLY) {
            let samples = |id| waiting.iter().flat_map(move |it| it.samples(&profile.threads[id]));
            it.waits = waits::places(selection, &threads, samples, options, lists);
        }
        Some(it)
    }

    fn share(&self) -> Option<f64> {
        let (waiting, cpu) = (self.waiting_ms?.0, self.cpu_ms?.0);
        Some(waiting / (waiting + cpu) * 100.0)
    }

    pub(super) fn line(&self) -> Line {
        let time = |ms: f64| Scale::MILLISECONDS.show(ms);
        let Some(weight) = self.weight else {
            let sparse =
                self.cpu_ms.zip(self.duration_ms).filter(|(cpu, all)| cpu.0 / all * 100.0 < MOSTLY);
            let part = sparse
                .map(|(cpu, all)| format!(": these samples make {} of {}", time(cpu.0), time(all)));
            return Line::new(format!("waiting was not recorded{}", part.unwrap_or_default()));
        };
        let line = match (self.waiting_ms, self.share()) {
            (Some(ms), Some(share)) if share >= MOSTLY => {
                Line::default().strong("mostly off the CPU").text(format!(
                    ": the threads waited for {} ({share:.0}% of their time)",
                    time(ms.0)
                ))
            }
            (Some(ms), _) => Line::new(format!("the threads also waited for {}", time(ms.0))),
            (None, _) => Line::new("this leaves out waiting"),
        };
        line.text("; see --weight ").name(weight)
    }
}

/// A weight that is time spent waiting.
struct Waiting<'a> {
    kind: &'a WeightType,
    choice: WeightChoice,
    ms_each: f64,
    total_ms: f64,
}

impl<'a> Waiting<'a> {
    fn new(kind: &'a WeightType, profile: &Profile, threads: &[ThreadId]) -> Option<Self> {
        let ms_each = kind.milliseconds_each().filter(|_| kind.quantity == Quantity::Waiting)?;
        let mut it = Self {
            kind,
            choice: profile.find_weight(Some(&kind.name)).ok()?,
            ms_each,
            total_ms: 0.0,
        };
        it.total_ms = threads
            .iter()
            .flat_map(|&id| it.samples(&profile.threads[id]))
            .map(|it| it.weight)
            .sum();
        Some(it)
    }

    /// In milliseconds.
    fn samples(&self, thread: &Thread) -> impl Iterator<Item = Sample> {
        self.choice.samples(thread).map(|it| Sample {
            weight: it.weight * self.ms_each,
            is_idle: true,
            ..it
        })
    }
}
