//! The sampler of Python 3.15, or else py-spy.

use std::ffi::OsString;

use profpipe_core::serde_json::json;
use profpipe_core::{Error, Result};

use super::{Invocation, Job, Launch, Recorder, USUAL_RATE, is_installed, silently, words};

const BOOTSTRAP: &str = include_str!("sample.py");
const PY_SPY_RATE: u32 = 100;

pub(super) fn in_python(invocation: &Invocation) -> Option<Invocation> {
    let is_version = |rest: &str| {
        rest.trim_end_matches(['t', 'd', 'w']).chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    invocation.in_runtime(|name| name.strip_prefix("python").is_some_and(is_version))
}

pub(super) fn choose(invocation: &Invocation) -> (Recorder, String) {
    match sampler_obstacle(invocation) {
        None => (Recorder::Python, String::new()),
        Some(obstacle) => (Recorder::PySpy, format!(", since {obstacle}")),
    }
}

pub(super) fn check_sampler(invocation: &Invocation) -> Result<()> {
    sampler_obstacle(invocation)
        .map_or(Ok(()), |obstacle| Err(Error::new(format!("{obstacle}; use --recorder py-spy"))))
}

pub(super) fn check_py_spy() -> Result<()> {
    let absent = || {
        Error::new(
            "py-spy is not on the PATH; install it with `pip install py-spy`, or use --recorder perf to see the interpreter's own functions",
        )
    };
    is_installed("py-spy").then_some(()).ok_or_else(absent)
}

fn sampler_obstacle(invocation: &Invocation) -> Option<String> {
    let Some(python) = in_python(invocation) else {
        return Some("the command is not Python".into());
    };
    match silently(&mut python.command(&["-I", "-c", "import profiling.sampling"])) {
        Err(cause) => Some(format!("cannot start `{}`: {cause}", python.program_name())),
        Ok(status) if !status.success() => Some("Python has a sampler only from 3.15 on".into()),
        Ok(_) if target_position(&python.arguments).is_none() => {
            Some("Python's sampler needs a script or a module".into())
        }
        Ok(_) => None,
    }
}

/// Where the interpreter's own flags end, if a script or `-m` follows.
fn target_position(arguments: &[OsString]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += match &*arguments.get(at)?.to_string_lossy() {
            "-X" | "-W" | "--check-hash-based-pycs" => 2,
            flag if flag.starts_with("-m") || !flag.starts_with('-') => return Some(at),
            flag if flag.starts_with("-X") || flag.starts_with("-W") => 1,
            flag if flag == "-" || flag.contains(['c', 'm', '=']) => return None,
            _ => 1,
        };
    }
}

pub(super) fn sampler(job: &Job) -> Result<Launch> {
    let mut python = in_python(job.invocation).unwrap_or_else(|| job.invocation.clone());
    let mut target = python.arguments.split_off(target_position(&python.arguments).unwrap_or(0));
    let module = target.first().and_then(|it| it.to_str()?.strip_prefix("-m")).map(str::to_owned);
    let rate = job.sampling.rate.unwrap_or(USUAL_RATE).to_string();
    let mut sampler =
        words(["run", "--all-threads", "--subprocesses", "--gecko", "-r", &rate, "-o"]);
    sampler.push(job.output.join("python.json").into());
    sampler.extend(job.sampling.flags.iter().cloned());
    if let Some(name) = module {
        sampler.push("-m".into());
        target.splice(..1, (!name.is_empty()).then(|| name.into()));
    }
    let script = job.scratch.join("profpipe_sample.py");
    std::fs::write(&script, BOOTSTRAP)?;
    let flags = Vec::from_iter(python.arguments.iter().map(|flag| flag.to_string_lossy()));
    let settings = json!({"flags": flags, "folder": job.scratch.to_string_lossy()}).to_string();
    python.arguments =
        [vec![script.into(), settings.into()], sampler, words(["--"]), target].concat();
    Ok(Launch { recorder: Vec::new(), command: python })
}

pub(super) fn py_spy(job: &Job) -> Launch {
    let mut recorder =
        words(["py-spy", "record", "--subprocesses", "--threads", "--full-filenames"]);
    // To stop a waiting thread wakes it, and the next sample may then take it for a running one.
    recorder.push("--nonblocking".into());
    recorder.extend(job.sampling.off_cpu.then(|| "--idle".into()));
    recorder.extend(words(["--format", "speedscope", "--rate"]));
    job.launch_with(recorder, PY_SPY_RATE, "py-spy.json")
}
