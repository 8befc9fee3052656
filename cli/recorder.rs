//! Runs samply or perf. They share our terminal, so their words and the command's pass straight on.

use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use clap::ValueEnum;
use profpipe_core::cleanup::{Leftover, Tracked};
use profpipe_core::model::{Failure, Outcome};
use profpipe_core::{Error, Result};
use tempfile::TempDir;

use crate::names::{PERF_FORMAT, SAMPLY_FORMAT};
use crate::recorded_run::RecordedRun;
use crate::timer::{self, Ending, Timing};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Recorder {
    Samply,
    Perf,
}

/// How to sample.
pub struct Sampling<'a> {
    pub rate: u32,
    /// For perf.
    pub call_graph: Option<&'a str>,
}

/// DWARF unwinding needs no frame pointers, and this is the most of the stack that perf can copy.
const DEFAULT_CALL_GRAPH: &str = "dwarf,65528";

impl Recorder {
    /// samply if it can record here, else perf; and the reason.
    pub fn choose() -> Result<(Self, String)> {
        let samply = Self::Samply;
        let obstacle = match paranoia() {
            _ if !samply.is_installed() => "samply is not on the PATH".to_owned(),
            // Its versions differ in what they need, and root needs less.
            Some(level @ 2..) if !samply.can_record()? => {
                format!("samply cannot record while kernel.perf_event_paranoid is {level}")
            }
            _ => return Ok((samply, String::new())),
        };
        // Where neither will do, samply's error says how to get either.
        Ok(if Self::Perf.is_installed() {
            (Self::Perf, format!(", since {obstacle}"))
        } else {
            (samply, String::new())
        })
    }

    fn is_installed(self) -> bool {
        silently(Command::new(self.program()).arg("--version")).is_ok()
    }

    fn can_record(self) -> Result<bool> {
        let trial = Recording::prepare(self)?;
        let sampling = Sampling { rate: 100, call_graph: None };
        Ok(silently(&mut self.command(&["true".into()], &sampling, &trial.path())).is_ok()
            && trial.was_made())
    }

    fn command(self, command: &[OsString], sampling: &Sampling, output: &Path) -> Command {
        let mut recorder = Command::new(self.program());
        match self {
            // No flag for symbols: its name differs between versions, and the binaries are here.
            Self::Samply => recorder.args(["record", "--save-only", "--rate"]),
            // The cache would grow in the user's home. Callers' files need their build ids too.
            Self::Perf => recorder
                .args(["record", "--call-graph", sampling.call_graph.unwrap_or(DEFAULT_CALL_GRAPH)])
                .args(["--no-buildid-cache", "--buildid-all", "-F"]),
        };
        recorder.arg(sampling.rate.to_string()).arg("-o").arg(output).arg("--").args(command);
        recorder
    }

    pub fn format(self) -> &'static str {
        match self {
            Self::Samply => SAMPLY_FORMAT,
            Self::Perf => PERF_FORMAT,
        }
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Samply => "samply",
            Self::Perf => "perf",
        }
    }

    fn run(self, command: &mut Command) -> Result<ExitStatus> {
        command.status().map_err(|error| match (error.kind(), self) {
            (ErrorKind::NotFound, Self::Samply) => Error::new(
                "samply is not on the PATH; install it with `cargo install --locked samply`, or on Linux use --recorder perf",
            ),
            (ErrorKind::NotFound, Self::Perf) => Error::new(
                "perf is not on the PATH; install it (Debian: linux-perf, Ubuntu: linux-tools-generic), or use --recorder samply",
            ),
            _ => Error::new(format!("cannot start {}: {error}", self.program())),
        })
    }

    /// What to try where the kernel keeps this recorder from measuring.
    fn workaround(self) -> Option<String> {
        let level = paranoia()?;
        let (highest, other) = match self {
            Self::Samply => (
                1,
                if level == 2 { "use --recorder perf, which works at this level, or " } else { "" },
            ),
            Self::Perf => (2, ""),
        };
        (level > highest).then(|| {
            format!(
                "kernel.perf_event_paranoid is {level}, and {} needs at most {highest}: {other}lower it yourself; profpipe changes no system setting",
                self.program()
            )
        })
    }
}

fn paranoia() -> Option<i32> {
    std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok()?.trim().parse().ok()
}

fn silently(command: &mut Command) -> std::io::Result<ExitStatus> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()
}

/// A recording in a temporary folder, which outlives the program from when it has been made until
/// it is discarded.
pub struct Recording {
    recorder: Recorder,
    folder: Tracked<TempDir>,
}

impl Recording {
    pub fn prepare(recorder: Recorder) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        // A recording holds private paths, and perf's holds copies of the stack.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let make = || builder.prefix("profpipe-").tempdir();
        Ok(Self { recorder, folder: Tracked::new(make, |it| Leftover::Folder(it.path().into()))? })
    }

    /// The file that the recorder writes.
    pub fn path(&self) -> PathBuf {
        self.folder.path().join(match self.recorder {
            Recorder::Samply => "profile.json.gz",
            Recorder::Perf => "perf.data",
        })
    }

    pub fn record(&mut self, command: &[OsString], sampling: &Sampling) -> Result<RecordedRun> {
        let (recorder, program) = (self.recorder.program(), timer::program_name(command));
        let timing_file = self.folder.path().join("timing.json");
        let timed = timer::around(command, &timing_file)?;
        let status =
            self.recorder.run(&mut self.recorder.command(&timed, sampling, &self.path()))?;

        let no_recording = || {
            let cause = format!("{recorder} made no recording ({status}); its messages are above");
            Error::new(cause).followed_by(self.recorder.workaround())
        };
        let timing = Timing::read(&timing_file).ok_or_else(no_recording)?;
        let (mut outcome, mut complaint) = match timing.ending {
            Ending::NotStarted { cause } => {
                return Err(Error::new(format!("cannot start `{program}`: {cause}")));
            }
            Ending::Unknown => {
                let outcome = Outcome { elapsed_ms: None, failure: Some(Failure::Failed) };
                (outcome, Some("the command was not seen to end".to_owned()))
            }
            Ending::Ended { status, outcome } => {
                let complaint = |it: Failure| format!("the command {} ({status})", it.wording());
                (outcome, outcome.failure.map(complaint))
            }
        };
        if !self.was_made() {
            return Err(no_recording());
        }
        // Samples may be missing, so this run too would pass for a fast one.
        if outcome.failure.is_none() && !status.success() {
            outcome.failure = Some(Failure::Failed);
            complaint = Some(format!("{recorder} failed ({status})"));
        }
        self.folder.disable_cleanup(true);
        Ok(RecordedRun { program, timer_pid: timing.pid, outcome, complaint })
    }

    fn was_made(&self) -> bool {
        // perf writes its header before it starts the command, and the size of its data after.
        const PERF_DATA_SIZE: std::ops::Range<usize> = 48..56;
        let mut head = [0; PERF_DATA_SIZE.end];
        let has_head =
            File::open(self.path()).and_then(|mut file| file.read_exact(&mut head)).is_ok();
        has_head && (self.recorder != Recorder::Perf || head[PERF_DATA_SIZE] != [0; 8])
    }

    pub fn discard(mut self) {
        self.folder.disable_cleanup(false);
    }
}
