//! The programs that `record` records with, and which of them suits a command.

mod invocation;
mod java;
mod native;
mod node;
mod python;
mod recorded_run;
mod recording;
mod streams;
pub mod timer;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use clap::ValueEnum;
use profpipe_core::Result;

pub use self::invocation::Invocation;
pub use self::recording::Recording;
use crate::names;

/// Samples a second, unless a recorder has a rate of its own.
const USUAL_RATE: u32 = 1000;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Recorder {
    Samply,
    Perf,
    Node,
    Jfr,
    Python,
    PySpy,
}

/// How to sample.
#[derive(Clone, Copy, Default)]
pub struct Sampling<'a> {
    /// By default the recorder's usual one.
    pub rate: Option<u32>,
    /// For perf.
    pub call_graph: Option<&'a str>,
    pub off_cpu: bool,
    /// The user's, for the recorder.
    pub flags: &'a [OsString],
}

/// What a recorder is to do.
struct Job<'a> {
    invocation: &'a Invocation,
    sampling: Sampling<'a>,
    /// For whatever else it needs.
    scratch: &'a Path,
    /// For the recording's files alone.
    output: &'a Path,
}

/// How a recording is made: `recorder` starts the timer, and that starts `command`.
struct Launch {
    /// Empty for a recorder that is part of the command's runtime.
    recorder: Vec<OsString>,
    command: Invocation,
}

impl Job<'_> {
    /// Completes the words of a recorder that is a program of its own, which end with its flag for the rate.
    fn launch_with(&self, mut recorder: Vec<OsString>, usual_rate: u32, file: &str) -> Launch {
        recorder.push(self.sampling.rate.unwrap_or(usual_rate).to_string().into());
        recorder.extend(["-o".into(), self.output.join(file).into()]);
        recorder.extend(self.sampling.flags.iter().cloned().chain(["--".into()]));
        Launch { recorder, command: self.invocation.clone() }
    }
}

impl Recorder {
    /// That of the command's runtime, or else one for native code; and the reason.
    pub fn choose(invocation: &Invocation, sampling: Sampling) -> Result<(Self, String)> {
        if node::in_node(invocation).is_some() {
            Ok((Self::Node, String::new()))
        } else if java::in_java(invocation).is_some() {
            Ok((Self::Jfr, String::new()))
        } else if python::in_python(invocation).is_some() {
            Ok(python::choose(invocation))
        } else if sampling.off_cpu {
            Ok((Self::Perf, String::new()))
        } else {
            native::choose()
        }
    }

    /// Says what to install, if it cannot record this command. Returns a warning if it can only in part.
    pub fn check(self, invocation: &Invocation, sampling: Sampling) -> Result<Option<String>> {
        match self {
            Self::Samply | Self::Perf => return native::check(self, sampling),
            Self::Node => {}
            Self::Jfr => java::check(invocation)?,
            Self::Python => python::check_sampler(invocation)?,
            Self::PySpy => python::check_py_spy()?,
        }
        Ok(None)
    }

    fn launch(self, job: &Job) -> Result<Launch> {
        match self {
            Self::Samply => Ok(native::samply(job)),
            Self::Perf => Ok(native::perf(job)),
            Self::Node => node::launch(job),
            Self::Jfr => Ok(java::launch(job)),
            Self::Python => python::sampler(job),
            Self::PySpy => Ok(python::py_spy(job)),
        }
    }

    pub fn format(self) -> &'static str {
        match self {
            Self::Samply => names::SAMPLY_FORMAT,
            Self::Perf => names::PERF_FORMAT,
            Self::Node => names::NODE_FORMAT,
            Self::Jfr => names::JFR_FORMAT,
            Self::Python => names::PYTHON_FORMAT,
            Self::PySpy => names::PY_SPY_FORMAT,
        }
    }

    /// For messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Samply => "samply",
            Self::Perf => "perf",
            Self::Node => "Node's --cpu-prof",
            Self::Jfr => "JFR",
            Self::Python => "Python's profiling.sampling",
            Self::PySpy => "py-spy",
        }
    }
}

fn words<const N: usize>(words: [&str; N]) -> Vec<OsString> {
    words.map(OsString::from).into()
}

fn is_installed(program: &str) -> bool {
    silently(Command::new(program).arg("--version")).is_ok()
}

fn silently(command: &mut Command) -> io::Result<ExitStatus> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()
}
