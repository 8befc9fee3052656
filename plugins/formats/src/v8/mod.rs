//! V8's profiles. Their tree of nodes is also that of the profiles within a Chrome trace.

mod cpuprofile;
mod heapprofile;
pub(super) mod lines;
pub(super) mod nodes;
pub(super) mod timing;
pub(super) mod tree;
mod wire;

use std::path::Path;

use profpipe_core::import::NO_SAMPLES;
use profpipe_core::model::{Builder, Profile, Samples};
use profpipe_core::plugin::Context;

fn on_one_thread(
    samples: Samples,
    mut builder: Builder,
    path: Option<&Path>,
    cx: &mut Context,
) -> Profile {
    if samples.is_empty() {
        cx.warn(NO_SAMPLES);
    }
    let (pid, worker) = path.and_then(ids_in_name).unwrap_or((0, 0));
    let name = if worker == 0 { "main".into() } else { format!("worker {worker}") };
    let thread = builder.thread(pid, worker, &name);
    let mut profile = builder.finish_named("V8");
    (profile.threads[thread].tables[0], profile.threads[thread].is_main) = (samples, worker == 0);
    profile
}

/// Node tells the process and the worker only in the file's name: `CPU.DATE.TIME.PID.WORKER.001.cpuprofile`.
fn ids_in_name(path: &Path) -> Option<(u32, i64)> {
    match Vec::from_iter(path.file_name()?.to_str()?.split('.'))[..] {
        ["CPU" | "Heap", _, _, pid, worker, _, _, ..] => pid.parse().ok().zip(worker.parse().ok()),
        _ => None,
    }
}
