//! Turns the rows of the first table of samples into samples.

use indexmap::IndexMap;
use profpipe_core::import::{NO_SAMPLES, as_idle};
use profpipe_core::model::{
    Builder, CaveatKind, Label, LabelSetId, LabelValue, Profile, Quantity, Samples, StrId, System,
    ThreadId, Unit, WeightType,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::{count, excerpt};
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::cells::{Cell, Named, find};

const TIME_PROFILE: &str = "time-profile";
const CPU_PROFILE: &str = "cpu-profile";
const EXPORT: &str = "xctrace export --input NAME.trace --xpath \
    '/trace-toc/run[@number=\"1\"]/data/table[@schema=\"time-profile\"]'";

#[derive(Default)]
pub(super) struct Table {
    /// Of the rows at hand.
    schema: String,
    /// Of the table that is read.
    chosen: Option<String>,
    /// Further tables are of other runs, with their own clocks, or hold the same samples again.
    has_ended: bool,
    /// By schema.
    other_rows: IndexMap<String, usize>,
    incomplete_rows: usize,
    threads: FxHashMap<(i64, i64), ThreadId>,
    labels: FxHashMap<(Option<u32>, Option<StrId>), Option<LabelSetId>>,
    has_waits: bool,
}

impl Table {
    pub(super) fn begin(&mut self, schema: &str) {
        self.end();
        self.schema = schema.into();
        if !self.has_ended && self.is_profile() {
            self.chosen = Some(schema.into());
        }
    }

    pub(super) fn end(&mut self) {
        self.has_ended = !self.threads.is_empty();
    }

    fn is_profile(&self) -> bool {
        [TIME_PROFILE, CPU_PROFILE].contains(&&*self.schema)
    }

    pub(super) fn add_row(&mut self, cells: &[Cell], builder: &mut Builder) -> Result<()> {
        if self.has_ended || !self.is_profile() {
            *self.other_rows.entry(self.schema.clone()).or_default() += 1;
            return Ok(());
        }
        if find!(cells, Cell::Addresses => ()).is_some() {
            return Err(Error::new(
                "this backtrace has no frames; export the trace with a newer Xcode",
            ));
        }
        let (Some(time), Some(weight), Some((thread, process))) = (
            find!(cells, Cell::Time(it) => it),
            find!(cells, Cell::Weight(it) => it),
            find!(cells, Cell::Thread(thread, process) => (thread, process)),
        ) else {
            self.incomplete_rows += 1;
            return Ok(());
        };
        let thread =
            self.thread(thread, process.or(find!(cells, Cell::Process(it) => it)), builder);
        let (core, state) =
            (find!(cells, Cell::Core(it) => it), find!(cells, Cell::State(it) => it));
        let mut stack = find!(cells, Cell::Backtrace(it) => it).flatten();
        if state.is_some_and(|it| matches!(&builder.profile.strings[it], "Blocked" | "Idle")) {
            self.has_waits = true;
            stack = stack.map(|stack| as_idle(stack, builder));
        }
        let labels = *self.labels.entry((core, state)).or_insert_with(|| {
            let core = core.map(|core| ("cpu", LabelValue::Number(core.into(), None)));
            let state = state.map(|state| ("state", LabelValue::Text(state)));
            let labels = [core, state]
                .map(|it| it.map(|(key, value)| Label::new(builder.string(key), value)));
            builder.labels(labels.into_iter().flatten())
        });
        let samples = &mut builder.profile.threads[thread].tables[0];
        samples.push(stack, Some(time as f64 / 1e6), &[weight as f64, 1.0]);
        samples.set_labels(samples.len() - 1, labels);
        Ok(())
    }

    fn thread(&mut self, thread: Named, process: Option<Named>, builder: &mut Builder) -> ThreadId {
        let pid = process.map_or(0, |process| process.id);
        *self.threads.entry((pid, thread.id)).or_insert_with(|| {
            let text = |it: Named| builder.profile.strings[it.name].to_owned();
            let (name, process_name) = (text(thread), process.map(text));
            let name = if name.is_empty() { format!("Thread {:#x}", thread.id) } else { name };
            let id = builder.thread(pid, thread.id, &name);
            let Profile { threads, processes, .. } = &mut builder.profile;
            threads[id].is_main = name == "Main Thread";
            // What they measure is known only at the end.
            threads[id].tables[0] = Samples::new([WeightType::samples(), WeightType::samples()]);
            processes[threads[id].process].name = process_name;
            id
        })
    }

    pub(super) fn finish(self, mut profile: Profile, cx: &mut Context) -> Result<Profile> {
        let Some(chosen) = self.chosen else {
            return Err(Error::new(format!(
                "there is no table `{TIME_PROFILE}` or `{CPU_PROFILE}`; export one with `{EXPORT}`"
            )));
        };
        for (schema, rows) in self.other_rows {
            let (rows, schema) = (count(rows, "row"), excerpt(&schema));
            cx.warn(format!(
                "left out {rows} of {schema}: only the first table of samples is read"
            ));
        }
        if self.incomplete_rows > 0 {
            let rows = count(self.incomplete_rows, "row");
            cx.caveat(
                CaveatKind::LostSamples,
                format!("left out {rows} without a time, a thread or a weight"),
            );
        } else if profile.threads.is_empty() {
            cx.warn(NO_SAMPLES);
        }
        let kind = match &*chosen {
            TIME_PROFILE => {
                WeightType::new(if self.has_waits { "wall" } else { "cpu" }, Unit::Nanoseconds)
            }
            _ => {
                WeightType::new("cycles", Unit::count()).measuring(Quantity::Event("cycles".into()))
            }
        };
        for thread in profile.threads.iter_mut() {
            thread.tables[0].weights[0].kind = kind.clone();
            thread.tables[0].weights[1].kind.quantity = kind.quantity.clone();
            thread.tables[0].sort_by_time();
        }
        let mut weights = profile.threads.iter().flat_map(|it| &it.tables[0].weights[0].values);
        let period = weights.next().filter(|&first| *first > 0.0 && weights.all(|it| it == first));
        profile.meta.interval = period.filter(|_| chosen == TIME_PROFILE).map(|ns| ns / 1e6);
        profile.set_system(Some(System::MacOs));
        if let [process] = &Vec::from_iter(profile.processes.iter())[..] {
            profile.meta.product = process.name.clone().unwrap_or_default();
            profile.meta.main_executable.clone_from(&process.name);
        }
        Ok(profile)
    }
}
