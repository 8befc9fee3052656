//! Turns the threads of a dump into samples, and finds who holds the lock that each waits for.

use profpipe_core::import::KnownFrames;
use profpipe_core::model::{Builder, FrameId, Label, Quantity, Samples, Tid, Unit, WeightType};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct JavaThread {
    pub id: Option<i64>,
    pub name: String,
    pub state: Option<String>,
    /// Innermost first.
    pub frames: Vec<FrameId>,
    /// So many come first although they are the outer ones: those under a mounted virtual thread.
    pub carrier_frames: usize,
    /// The lock that it wants.
    pub wants: Option<String>,
    /// One that it waits on, which is listed as held although it has let go of it.
    pub released: Option<String>,
    pub holds: Vec<String>,
    /// The thread that has what it wants, where the dump says so itself.
    pub owner_id: Option<i64>,
}

#[derive(Default)]
pub(super) struct Dumps {
    pub builder: Builder,
    pub pid: u64,
    /// Of the dump that is being read.
    pub threads: Vec<JavaThread>,
    known: KnownFrames,
}

impl Dumps {
    /// `java.base/java.lang.Thread.run(Thread.java:1474)`, or with `java.base@25/` before the file.
    pub(super) fn frame(&mut self, text: &str) -> FrameId {
        self.known.get(text, || {
            let (method, place) =
                text.strip_suffix(')').and_then(|it| it.rsplit_once('(')).unwrap_or((text, ""));
            // The address in a lambda's name follows a slash too.
            let is_module = |&(at, _): &(usize, &str)| {
                !method[at + 1..].starts_with(|c: char| c.is_ascii_digit())
            };
            let name = method
                .rmatch_indices('/')
                .find(is_module)
                .map_or(method, |(at, _)| &method[at + 1..]);
            let place =
                place.rsplit('/').next().filter(|place| place.contains('.')).unwrap_or_default();
            let (file, line) = place
                .split_once(':')
                .map_or((place, None), |(file, line)| (file, line.parse().ok()));
            self.builder.source_frame(name, file, None, line)
        })
    }

    pub(super) fn end_dump(&mut self) {
        let mut threads = std::mem::take(&mut self.threads);
        // The JVM's own threads run no Java.
        threads.retain(|it| it.state.is_some() || !it.frames.is_empty());
        threads.iter_mut().for_each(|it| it.frames.rotate_left(it.carrier_frames));
        let by_id =
            FxHashMap::from_iter((0..).zip(&threads).filter_map(|(at, it)| Some((it.id?, at))));
        let mut holders: FxHashMap<&String, usize> = FxHashMap::default();
        for (at, it) in threads.iter().enumerate() {
            let is_held = |lock: &&String| {
                ![&it.released, &it.wants].iter().any(|other| other.as_ref() == Some(lock))
            };
            holders.extend(it.holds.iter().filter(is_held).map(|lock| (lock, at)));
        }
        let owner = |it: &JavaThread| {
            holders.get(it.wants.as_ref()?).or_else(|| by_id.get(&it.owner_id?)).copied()
        };
        let owners = Vec::from_iter(threads.iter().map(owner));
        for ((it, owner), is_deadlocked) in threads.iter().zip(&owners).zip(in_cycles(&owners)) {
            // An idle pool's threads park on a condition, which nobody holds.
            let is_lock = |lock: &&String| {
                owner.is_some() || it.state.as_deref() == Some("BLOCKED") || lock.contains("Lock$")
            };
            let labels = [
                (Label::STATE, it.state.as_deref()),
                (Label::LOCK, it.wants.as_ref().filter(is_lock).map(String::as_str)),
                (Label::LOCK_OWNER, owner.map(|owner| &*threads[owner].name)),
                (Label::DEADLOCK, is_deadlocked.then_some("true")),
            ];
            let labels = Vec::from_iter(
                labels
                    .into_iter()
                    .filter_map(|(key, value)| Some(self.builder.text_label(key, value?))),
            );
            let (labels, stack) = (
                self.builder.labels(labels),
                self.builder.stack_of(it.frames.iter().rev().copied()),
            );
            let id = self.builder.thread(
                self.pid,
                it.id.map_or_else(|| Tid::from(&*it.name), Tid::Number),
                &it.name,
            );
            let table = &mut self.builder.profile.threads[id].tables[0];
            if table.is_empty() {
                *table = Samples::new([
                    WeightType::new("threads", Unit::count()).measuring(Quantity::Threads)
                ]);
            }
            table.push(stack, None, &[1.0]);
            table.set_labels(table.len() - 1, labels);
        }
    }
}

/// Each waits for at most one other. Taking away those that nobody waits for leaves the cycles.
fn in_cycles(owners: &[Option<usize>]) -> Vec<bool> {
    let mut waiters = vec![0_usize; owners.len()];
    owners.iter().flatten().for_each(|&owner| waiters[owner] += 1);
    let mut free = Vec::from_iter((0..owners.len()).filter(|&at| waiters[at] == 0));
    while let Some(at) = free.pop() {
        let Some(owner) = owners[at] else { continue };
        waiters[owner] -= 1;
        free.extend((waiters[owner] == 0).then_some(owner));
    }
    waiters.into_iter().map(|count| count > 0).collect()
}
