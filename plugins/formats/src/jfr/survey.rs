//! What must be known of a chunk before its samples are read. Its events are in no order.

use profpipe_core::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunk::{Chunk, Value};
use super::events::{SAMPLED, sampled};
use super::settings::Settings;

#[derive(Clone, Copy)]
pub(super) enum Fact {
    Setting,
    Process,
    LostBytes,
    LostSamples,
    ThreadStart,
    Allocation,
    OldObject,
}

pub(super) fn fact(type_name: &str) -> Option<Fact> {
    Some(match type_name {
        "jdk.ActiveSetting" => Fact::Setting,
        "jdk.JVMInformation" => Fact::Process,
        "jdk.DataLoss" => Fact::LostBytes,
        "jdk.CPUTimeSamplesLost" => Fact::LostSamples,
        "jdk.ThreadStart" => Fact::ThreadStart,
        "jdk.ObjectAllocationSample" => Fact::Allocation,
        "jdk.OldObjectSample" => Fact::OldObject,
        _ => return None,
    })
}

#[derive(Default)]
pub(super) struct Survey {
    pub settings: Settings,
    pub pid: Option<i64>,
    pub lost_bytes: usize,
    pub lost_samples: usize,
    /// Where the chunk's allocation samples are that reach back before the recording. Each weighs
    /// all that its thread allocated since its last one, so a first one weighs the thread's past.
    pub carried_over: FxHashSet<usize>,
    /// When the chunk last listed the objects that are still alive. Each list replaces the one before.
    pub last_old_objects: Option<i64>,
    /// By Java's id, the threads that began within the recording, or have had an allocation sample.
    without_past: FxHashSet<i64>,
}

impl Survey {
    pub(super) fn add(&mut self, chunk: &Chunk) -> Result<()> {
        // By thread: the time and the place of its first allocation sample.
        let mut firsts: FxHashMap<i64, (Option<i64>, usize)> = FxHashMap::default();
        self.last_old_objects = None;
        chunk.for_each(
            |kind| fact(&kind.name),
            |fact, event, _| {
                let amount =
                    |name| event.number(name).unwrap_or(0).clamp(0, u32::MAX.into()) as usize;
                let time = || event.number("startTime");
                match fact {
                    Fact::Setting => _ = self.add_setting(event, chunk),
                    Fact::Process => self.pid = event.number("pid").or(self.pid),
                    Fact::LostBytes => self.lost_bytes += amount("amount"),
                    Fact::LostSamples => self.lost_samples += amount("lostSamples"),
                    Fact::ThreadStart => self.without_past.extend(new_thread(event)),
                    Fact::Allocation => {
                        if let Some(thread) = event.get("eventThread").and_then(platform_thread) {
                            let this = (time(), event.at);
                            let first = firsts.entry(thread).or_insert(this);
                            *first = this.min(*first);
                        }
                    }
                    Fact::OldObject => self.last_old_objects = self.last_old_objects.max(time()),
                }
                Ok(())
            },
        )?;
        let with_past = firsts.into_iter().filter(|(thread, _)| self.without_past.insert(*thread));
        self.carried_over = with_past.map(|(_, (_, at))| at).collect();
        Ok(())
    }

    fn add_setting(&mut self, setting: Value, chunk: &Chunk) -> Option<()> {
        let of = &chunk.types.0.get(&(setting.number("id")? as u64))?.name;
        // async-profiler files some settings under the recording.
        let of = if of == "jdk.ActiveRecording" { SAMPLED[0].0 } else { of };
        let event = SAMPLED[sampled(of)?].1;
        self.settings.add(event, &setting.text("name")?, &setting.text("value")?);
        Some(())
    }
}

/// A thread that ran before the recording may be reported as started too, but by no parent.
fn new_thread(start: Value) -> Option<i64> {
    start.get("parentThread")?;
    platform_thread(start.get("thread")?)
}

/// Java's id of it. A virtual thread's samples weigh what its carrier allocated, and no event
/// tells when it began.
fn platform_thread(thread: Value) -> Option<i64> {
    thread.number("javaThreadId").filter(|_| thread.number("virtual") != Some(1))
}
