//! V8's sampler, in every Node process and worker that a command starts.

use std::ffi::OsString;

use profpipe_core::Result;
use profpipe_core::serde_json::json;

use super::{Invocation, Job, Launch, USUAL_RATE};

const PRELOAD: &str = include_str!("preload.cjs");

pub(super) fn in_node(invocation: &Invocation) -> Option<Invocation> {
    invocation.in_runtime(|name| matches!(name, "node" | "nodejs"))
}

/// `NODE_OPTIONS` may not hold `--cpu-prof`, so a process that does not inherit it starts the sampler itself.
pub(super) fn launch(job: &Job) -> Result<Launch> {
    let microseconds = (1_000_000 / job.sampling.rate.unwrap_or(USUAL_RATE)).max(1);
    let settings = json!({"folder": job.output.to_string_lossy(), "microseconds": microseconds});
    std::fs::write(job.scratch.join("preload.json"), settings.to_string())?;
    let preload = job.scratch.join("profpipe-preload.cjs");
    std::fs::write(&preload, PRELOAD)?;

    let mut command = job.invocation.clone();
    let flags = job.sampling.flags.iter();
    let mut options = format!("--require {}", json!(preload.to_string_lossy()));
    if let Some(mut node) = in_node(job.invocation) {
        let folder = OsString::from_iter(["--cpu-prof-dir=".as_ref(), job.output.as_os_str()]);
        let own =
            ["--cpu-prof".into(), folder, format!("--cpu-prof-interval={microseconds}").into()];
        node.arguments.splice(..0, own.into_iter().chain(flags.cloned()));
        command = node;
    } else {
        options.extend(flags.map(|flag| format!(" {}", flag.display())));
    }
    command.add_options("NODE_OPTIONS", &options);
    Ok(Launch { recorder: Vec::new(), command })
}
