//! The process between a recorder and its command: this program again, started with [`FLAG`].
//!
//! Recorders do not say how long a command took, and samply on Linux hides that it failed.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::time::Instant;

use profpipe_core::model::{Failure, Outcome};
use profpipe_core::serde_json;
use serde::{Deserialize, Serialize};

use super::Invocation;

const FLAG: &str = "--internal-timer";
/// With this variable, a second Ctrl-C ends a command that is too busy to handle the first.
pub const INSISTS: &str = "PROFPIPE_TIMER_INSISTS";

/// What the timer leaves in a file for `record`.
#[derive(Deserialize, Serialize)]
pub struct Timing {
    /// The timer's own.
    pub pid: u32,
    pub ending: Ending,
}

#[derive(Deserialize, Serialize)]
pub enum Ending {
    /// Also if the timer was killed.
    Unknown,
    NotStarted {
        cause: String,
    },
    Ended {
        status: String,
        outcome: Outcome,
    },
}

impl Timing {
    pub fn read(file: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(file).ok()?).ok()
    }
}

/// The command line that runs `command` under the timer.
pub fn around(command: &Invocation, file: &Path) -> io::Result<Vec<OsString>> {
    let mut words = vec![program_beside(file)?.into(), FLAG.into(), file.into()];
    words.extend(command.words());
    Ok(words)
}

/// Linux names a process after the path that started it, which tells the timer from a recorded
/// profpipe. Without the link, its id still does.
#[cfg(target_os = "linux")]
fn program_beside(file: &Path) -> io::Result<PathBuf> {
    use profpipe_core::model::TIMER_NAME;

    let (program, link) = (std::env::current_exe()?, file.with_file_name(TIMER_NAME));
    Ok(if std::os::unix::fs::symlink(&program, &link).is_ok() { link } else { program })
}

#[cfg(not(target_os = "linux"))]
fn program_beside(_file: &Path) -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// Does the timer's work, if this process was started as one.
pub fn run_if_asked() -> Option<ExitCode> {
    let words: Vec<OsString> = std::env::args_os().collect();
    let [_, flag, file, command @ ..] = &words[..] else { return None };
    if flag != FLAG {
        return None;
    }
    if let Err(error) = run(command, Path::new(file)) {
        crate::console::say(&format!("cannot time the command: {error}"));
        return Some(ExitCode::FAILURE);
    }
    Some(ExitCode::SUCCESS)
}

fn run(command: &[OsString], file: &Path) -> io::Result<()> {
    let report = |ending| {
        let timing = Timing { pid: std::process::id(), ending };
        std::fs::write(file, serde_json::to_vec(&timing)?)
    };
    report(Ending::Unknown)?;
    let invocation = Invocation::new(command);
    let mut command = invocation.command(&invocation.arguments);
    command.env_remove(INSISTS);

    let start = Instant::now();
    let (status, was_interrupted) = match run_to_end(&mut command) {
        Ok(ended) => ended,
        Err(error) => return report(Ending::NotStarted { cause: error.to_string() }),
    };
    let elapsed_ms = Some(start.elapsed().as_micros() as f64 / 1e3);
    let failure = match status.success() {
        // A command may answer Ctrl-C by ending early with status 0.
        _ if was_interrupted => Some(Failure::Interrupted),
        true => None,
        false => Some(Failure::Failed),
    };
    report(Ending::Ended { status: status.to_string(), outcome: Outcome { elapsed_ms, failure } })
}

/// Also tells whether it was asked to stop.
#[cfg(unix)]
fn run_to_end(command: &mut Command) -> io::Result<(ExitStatus, bool)> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGCHLD])?;
    let mut child = command.spawn()?;
    let mut was_interrupted = false;
    loop {
        for signal in signals.wait() {
            let insists =
                was_interrupted && signal == SIGINT && std::env::var_os(INSISTS).is_some();
            was_interrupted |= signal != SIGCHLD;
            // The terminal sends Ctrl-C to the command too, but perf sends this to its child alone.
            if signal == SIGTERM || insists {
                let _ = kill_process(Pid::from_child(&child), Signal::TERM);
            }
        }
        if let Some(status) = child.try_wait()? {
            was_interrupted |= signals.pending().any(|signal| signal != SIGCHLD);
            return Ok((status, was_interrupted));
        }
    }
}

#[cfg(not(unix))]
fn run_to_end(command: &mut Command) -> io::Result<(ExitStatus, bool)> {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::SeqCst;

    static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
    ctrlc::set_handler(|| WAS_INTERRUPTED.store(true, SeqCst)).map_err(io::Error::other)?;
    let status = command.status()?;
    Ok((status, WAS_INTERRUPTED.load(SeqCst)))
}
