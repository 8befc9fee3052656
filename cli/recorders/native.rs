//! samply and perf, which record any program's machine code.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use profpipe_core::{Error, Result};

use super::streams::command_of;
use super::{
    Invocation, Job, Launch, Recorder, Sampling, USUAL_RATE, is_installed, silently, words,
};

/// DWARF unwinding needs no frame pointers, and this is the most of the stack that perf can copy.
const DEFAULT_CALL_GRAPH: &str = "dwarf,65528";
/// The cache would grow in the user's home.
const PERF_RECORD: [&str; 3] = ["perf", "record", "--no-buildid-cache"];

/// samply if it can record here, else perf; and the reason.
pub(super) fn choose() -> Result<(Recorder, String)> {
    let obstacle = match paranoia() {
        _ if !is_installed("samply") => "samply is not on the PATH".to_owned(),
        // Its versions differ in what they need, and root needs less.
        Some(level @ 2..) if !samply_can_record()? => {
            format!("samply cannot record while kernel.perf_event_paranoid is {level}")
        }
        _ => return Ok((Recorder::Samply, String::new())),
    };
    // Where neither will do, samply's error says how to get either.
    Ok(match is_installed("perf") {
        true => (Recorder::Perf, format!(", since {obstacle}")),
        false => (Recorder::Samply, String::new()),
    })
}

fn samply_can_record() -> Result<bool> {
    let folder = tempfile::tempdir()?;
    let (invocation, path) = (&Invocation::new(&[]), folder.path());
    let sampling = Sampling { rate: Some(100), ..Sampling::default() };
    let trial = samply(&Job { invocation, sampling, scratch: path, output: path }).recorder;
    let has_run = silently(command_of(&trial).arg("true")).is_ok();
    Ok(has_run && is_whole(Recorder::Samply, &path.join("profile.json.gz")))
}

pub(super) fn check(recorder: Recorder, sampling: Sampling) -> Result<Option<String>> {
    if !is_installed(recorder.name()) {
        return Err(Error::new(match recorder {
            Recorder::Perf => {
                "perf is not on the PATH; install it (Debian: linux-perf, Ubuntu: linux-tools-generic), or use --recorder samply"
            }
            _ => {
                "samply is not on the PATH; install it with `cargo install --locked samply`, or on Linux use --recorder perf"
            }
        }));
    }
    Ok((sampling.off_cpu && !may_sample_switches()).then(|| {
        let level = paranoia().map(|level| format!(" (it is {level})")).unwrap_or_default();
        format!(
            "perf may not sample the kernel, so the waits get their length but no stack; that needs root, \
             CAP_PERFMON or a kernel.perf_event_paranoid of at most 1{level}"
        )
    }))
}

/// Without the permission, perf would quietly sample the program's own switches, of which there are none.
fn may_sample_switches() -> bool {
    let mut trial = command_of(&words(PERF_RECORD));
    trial.args(["-e", "context-switches:k", "-o", "-", "--", "true"]);
    silently(&mut trial).is_ok_and(|status| status.success())
}

/// It is given no flag for symbols: its name differs between versions, and the binaries are here.
pub(super) fn samply(job: &Job) -> Launch {
    let samply = words(["samply", "record", "--save-only", "--rate"]);
    job.launch_with(samply, USUAL_RATE, "profile.json.gz")
}

pub(super) fn perf(job: &Job) -> Launch {
    let Sampling { call_graph, off_cpu, .. } = job.sampling;
    let mut perf = words(PERF_RECORD);
    // Callers' files need their build ids too.
    perf.extend(words(["--buildid-all", "--call-graph", call_graph.unwrap_or(DEFAULT_CALL_GRAPH)]));
    if off_cpu {
        perf.extend(words(["--switch-events", "-e", "cpu-clock", "-e"]));
        // There may be far more switches than samples, so less of the stack is copied for each.
        let copy = if call_graph.is_none() { ",call-graph=dwarf,stack-size=8192" } else { "" };
        perf.push(format!("context-switches/period=1,name=context-switches{copy}/").into());
    }
    perf.push("-F".into());
    job.launch_with(perf, USUAL_RATE, "perf.data")
}

/// Whether a recorder got as far as to record.
pub(super) fn is_whole(recorder: Recorder, file: &Path) -> bool {
    // perf writes its header before it starts the command, and the size of its data after.
    const PERF_DATA_SIZE: std::ops::Range<usize> = 48..56;
    let mut head = [0; PERF_DATA_SIZE.end];
    let has_head = File::open(file).and_then(|mut file| file.read_exact(&mut head)).is_ok();
    has_head && (recorder != Recorder::Perf || head[PERF_DATA_SIZE] != [0; 8])
}

/// What to try where the kernel keeps a recorder from measuring.
pub(super) fn workaround(recorder: Recorder) -> Option<String> {
    let level = paranoia()?;
    let (highest, other) = match recorder {
        Recorder::Samply if level == 2 => {
            (1, "use --recorder perf, which works at this level, or ")
        }
        Recorder::Samply => (1, ""),
        Recorder::Perf => (2, ""),
        _ => return None,
    };
    (level > highest).then(|| {
        format!(
            "kernel.perf_event_paranoid is {level}, and {} needs at most {highest}: {other}lower it yourself; profpipe changes no system setting",
            recorder.name()
        )
    })
}

fn paranoia() -> Option<i32> {
    std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok()?.trim().parse().ok()
}
