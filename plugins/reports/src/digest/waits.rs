//! Where threads wait, which is what a report of a hang is for.

use indexmap::IndexMap;
use profpipe_core::analysis::{FunctionId, Sample, Selection, is_blocking, round_sum};
use profpipe_core::model::{Category, Profile, StackId, ThreadId};
use profpipe_core::plugin::IdleLists;
use profpipe_core::report::{Amount, Line, Row, Scale, Table, ThreadName};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Digest, with_threads};

const CALLERS_SHOWN: usize = 2;
const THREADS_NAMED: usize = 2;

#[derive(Serialize)]
pub(super) struct Wait<'a> {
    /// What the program's own code called.
    call: &'a str,
    /// Callers first.
    under: Vec<&'a str>,
    idle: Amount,
    threads: Vec<ThreadName<'a>>,
}

/// The chosen thread's come first. Unless the user has named one, those of its process follow, and
/// then the others.
pub(super) fn of<'a>(
    selection: &'a Selection,
    options: &Digest,
    lists: &IdleLists,
) -> Vec<Wait<'a>> {
    let Selection { weighted, totals, .. } = selection;
    if !options.idle_share.is_reached(totals.idle, totals.idle.abs() + totals.gross) {
        return Vec::new();
    }
    let threads: Vec<ThreadId> = match options.settings.criteria.thread {
        Some(_) => selection.threads().collect(),
        None => weighted.profile.threads.ids().collect(),
    };
    places(selection, &threads, |thread| weighted.samples(thread), options, lists)
}

/// Where the idle ones among these samples of each thread are.
pub(super) fn places<'a, I: Iterator<Item = Sample>>(
    selection: &'a Selection,
    threads: &[ThreadId],
    samples: impl Fn(ThreadId) -> I,
    options: &Digest,
    lists: &IdleLists,
) -> Vec<Wait<'a>> {
    let Selection { weighted, choice, .. } = selection;
    let mut places: IndexMap<Vec<FunctionId>, (f64, Vec<ThreadId>)> = IndexMap::new();
    let mut by_stack: FxHashMap<StackId, usize> = FxHashMap::default();
    for &thread in threads {
        let (mut by_place, mut whole): (IndexMap<usize, f64>, f64) = Default::default();
        for sample in samples(thread) {
            whole += sample.weight.abs();
            let Some(stack) = sample.stack.filter(|_| sample.is_idle) else { continue };
            let place = *by_stack.entry(stack).or_insert_with(|| {
                let entry = places.entry(place_of(stack, selection, options, lists));
                let position = entry.index();
                entry.or_default();
                position
            });
            *by_place.entry(place).or_default() += sample.weight;
        }
        by_place.retain(|_, idle| options.path_share.is_reached(*idle, whole));
        for (place, idle) in by_place {
            places[place].0 += idle;
            places[place].1.push(thread);
        }
    }
    places.retain(|_, (_, threads)| !threads.is_empty());
    let is_chosen = |threads: &[ThreadId]| threads.iter().any(|&id| choice.thread == Some(id));
    let process = |id: ThreadId| weighted.profile.threads[id].process;
    let nearness = |threads: &[ThreadId]| {
        let shares_process = |chosen| threads.iter().any(|&id| process(id) == process(chosen));
        (is_chosen(threads), choice.thread.is_some_and(shares_process))
    };
    places.sort_by(|_, a, _, b| {
        nearness(&b.1).cmp(&nearness(&a.1)).then(b.0.abs().total_cmp(&a.0.abs()))
    });
    let wait = |(place, (idle, threads)): (Vec<FunctionId>, (f64, Vec<ThreadId>))| Wait {
        call: weighted.functions.name(place[0]),
        under: place[1..].iter().rev().map(|&it| weighted.functions.name(it)).collect(),
        idle: Amount(round_sum(idle)),
        threads: threads.into_iter().map(|id| ThreadName::new(weighted.profile, id)).collect(),
    };
    places.into_iter().map(wait).collect()
}

/// The outermost of the functions that only carry out the wait, and then its nearest callers.
fn place_of(
    stack: StackId,
    selection: &Selection,
    options: &Digest,
    lists: &IdleLists,
) -> Vec<FunctionId> {
    let functions = selection.functions();
    let mut place: Vec<FunctionId> = Vec::new();
    let profile = selection.weighted.profile;
    let stack = above_kernel(profile, stack).unwrap_or(stack);
    for id in profile.stacks.frames(stack).map(|frame| functions.of(frame)) {
        let function = functions.get(id);
        let is_waiting = || {
            options.wait_wrappers.matches(&function.qualified_name())
                || is_blocking(function, None, lists)
        };
        if place.len() <= 1 && (place.is_empty() || is_waiting()) {
            place = vec![id];
        } else if !options.highlights.boilerplate.contains(function) && !place.contains(&id) {
            place.push(id);
        }
        if place.len() > CALLERS_SHOWN {
            break;
        }
    }
    place
}

/// The stack without the frames of a thread that is blocked in the kernel; none if it has no others.
fn above_kernel(profile: &Profile, stack: StackId) -> Option<StackId> {
    let (blocked, kernel) = (Category::blocked_in_kernel(), Category::kernel());
    let mut stacks = std::iter::successors(Some(stack), |&it| profile.stacks.get(it).parent);
    stacks.find(|&it| {
        let category = profile.frames.get(profile.stacks.get(it).frame).category;
        !category.map(|id| &profile.categories[id]).is_some_and(|it| {
            it.name == kernel.name || it.idle && it.subcategory == blocked.subcategory
        })
    })
}

pub(super) fn table(waits: &[Wait], most: usize, scale: &Scale, selection: &Selection) -> Table {
    let row = |wait: &Wait| {
        let mut label = Line::default();
        if selection.weighted.profile.threads.len() != 1 {
            let threads = Vec::from_iter(wait.threads.iter().map(|it| &*it.label));
            label = with_threads(label, &threads, THREADS_NAMED).text(": ");
        }
        label = label.text("waits in ").name(wait.call);
        if !wait.under.is_empty() {
            label = label.text(", under ").path(&wait.under);
        }
        Row { cells: vec![scale.cell(wait.idle.0)], label }
    };
    let table = Table::new(
        Line::new("where threads wait"),
        &["idle", "thread and call"],
        waits.iter().take(most).map(row),
    );
    table.omitting(waits.len().saturating_sub(most))
}
