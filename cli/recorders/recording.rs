//! One run of a recorder, and the files that it leaves.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{fs, io};

use profpipe_core::cleanup::{Leftover, Tracked};
use profpipe_core::model::{Failure, Outcome};
use profpipe_core::{Error, Result};
use tempfile::TempDir;

use super::recorded_run::RecordedRun;
use super::timer::{self, Ending, Timing};
use super::{Invocation, Job, Launch, Recorder, Sampling, java, native, streams};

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
        let recording =
            Self { recorder, folder: Tracked::new(make, |it| Leftover::Folder(it.path().into()))? };
        fs::create_dir(recording.output())?;
        Ok(recording)
    }

    fn output(&self) -> PathBuf {
        self.folder.path().join("recording")
    }

    /// One for each process or worker, with a runtime's own recorder.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.output()).into_iter().flatten().flatten();
        // samply may put its symbols beside its profile.
        let is_profile = |path: &PathBuf| !path.to_string_lossy().ends_with(".syms.json");
        let mut files = Vec::from_iter(entries.map(|entry| entry.path()).filter(is_profile));
        files.retain(|file| native::is_whole(self.recorder, file) || file.is_dir());
        files.sort();
        files
    }

    /// The one file, or else the folder of them.
    pub fn path(&self) -> PathBuf {
        <[PathBuf; 1]>::try_from(self.files()).map_or_else(|_| self.output(), |[only]| only)
    }

    pub fn record(
        &mut self,
        invocation: &Invocation,
        sampling: Sampling,
        is_quiet: bool,
    ) -> Result<RecordedRun> {
        let (recorder, program) = (self.recorder.name(), invocation.program_name());
        let (scratch, output) = (self.folder.path(), &self.output());
        let launch = self.recorder.launch(&Job { invocation, sampling, scratch, output })?;
        let (timing_file, log) = (scratch.join("timing.json"), scratch.join("messages"));
        let status = self.run(&launch, &timing_file, is_quiet.then_some(&log));
        let status =
            status.map_err(|error| Error::new(format!("cannot start {recorder}: {error}")))?;
        let timing = Timing::read(&timing_file);
        let is_made = timing.is_some() && !self.files().is_empty();
        if !is_quiet || !is_made {
            streams::show(&log);
        }

        let no_recording = |ending: &str| {
            let cause = format!("{recorder} made no recording ({ending}); any messages are above");
            Error::new(cause).followed_by(native::workaround(self.recorder))
        };
        let timing = timing.ok_or_else(|| no_recording(&status.to_string()))?;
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
        if !is_made {
            return Err(no_recording(&complaint.unwrap_or_else(|| status.to_string())));
        }
        // Samples may be missing, so this run too would pass for a fast one. py-spy at times fails
        // to wait for a program that has ended.
        if outcome.failure.is_none() && !status.success() && self.recorder != Recorder::PySpy {
            outcome.failure = Some(Failure::Failed);
            complaint = Some(format!("{recorder} failed ({status})"));
        }
        // Where the timer's command is a sampler, this is the time of the program alone.
        let own_time = fs::read_to_string(scratch.join("elapsed-ms")).ok();
        outcome.elapsed_ms = own_time.and_then(|ms| ms.parse().ok()).or(outcome.elapsed_ms);
        let has_idle = |flag: &OsString| flag == "--idle" || flag == "-i";
        let is_cpu_time = self.recorder == Recorder::PySpy && !launch.recorder.iter().any(has_idle);
        self.folder.disable_cleanup(true);
        Ok(RecordedRun { program, timer_pid: timing.pid, outcome, complaint, is_cpu_time })
    }

    /// With a log, the recorder's words are not shown.
    fn run(
        &self,
        launch: &Launch,
        timing_file: &Path,
        log: Option<&Path>,
    ) -> io::Result<ExitStatus> {
        let timed = timer::around(&launch.command, timing_file)?;
        if !launch.recorder.is_empty() {
            return streams::run_recorder(&launch.recorder, &timed, log);
        }
        let mut command = streams::command_of(&timed);
        match self.recorder {
            Recorder::Jfr if log.is_some() => streams::run_without(command, java::GREETING),
            Recorder::Node => command.env(timer::INSISTS, "1").status(),
            _ => command.status(),
        }
    }

    /// Copies the one file to `place`, or several into a folder of that name.
    pub fn keep(&self, place: &Path) -> io::Result<()> {
        let files = self.files();
        if let ([only], false) = (&files[..], place.is_dir()) {
            return fs::copy(only, place).map(drop);
        }
        fs::create_dir_all(place)?;
        files.iter().try_for_each(|file| {
            fs::copy(file, place.join(file.file_name().unwrap_or_default())).map(drop)
        })
    }

    pub fn discard(mut self) {
        self.folder.disable_cleanup(false);
    }
}
