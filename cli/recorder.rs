//! Runs samply or perf. They share our terminal, so their words and the command's pass straight on.

use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use clap::ValueEnum;
use profpipe_core::{Error, Result};
use tempfile::TempDir;

use crate::names::{PERF_FORMAT, SAMPLY_FORMAT};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Recorder {
    Samply,
    Perf,
}

impl Recorder {
    pub fn format(self) -> &'static str {
        match self {
            Self::Samply => SAMPLY_FORMAT,
            Self::Perf => PERF_FORMAT,
        }
    }

    fn program(self) -> &'static str {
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
    fn way_out(self) -> Option<String> {
        let level: i32 = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid")
            .ok()?
            .trim()
            .parse()
            .ok()?;
        let (highest, other) = match self {
            Self::Samply => (
                1,
                if level == 2 { "use --recorder perf, which works at this level, or " } else { "" },
            ),
            Self::Perf => (2, ""),
        };
        (level > highest).then(|| {
            format!(
                "\nkernel.perf_event_paranoid is {level}, and {} needs at most {highest}: {other}lower it yourself; profpipe changes no system setting",
                self.program()
            )
        })
    }
}

/// A recording in a temporary folder, which outlives the program from when it has been made until
/// it is discarded.
pub struct Recording {
    recorder: Recorder,
    folder: TempDir,
    /// The program's, since reports and flame graphs are titled after their input.
    name: String,
}

impl Recording {
    pub fn prepare(recorder: Recorder, program: &Path) -> Result<Self> {
        let name = program
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(|c: char| !c.is_alphanumeric(), "-");
        let mut builder = tempfile::Builder::new();
        // A recording holds private paths, and perf's holds copies of the stack.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Self { recorder, name, folder: builder.prefix("profpipe-").tempdir()? })
    }

    /// The file that the recorder writes.
    pub fn original(&self) -> PathBuf {
        self.folder.path().join(match self.recorder {
            Recorder::Samply => format!("{}.json.gz", self.name),
            Recorder::Perf => "perf.data".into(),
        })
    }

    /// The file to import.
    pub fn path(&self) -> PathBuf {
        match self.recorder {
            Recorder::Samply => self.original(),
            Recorder::Perf => self.folder.path().join(format!("{}.perf.txt", self.name)),
        }
    }

    /// Returns how the command failed, if it did.
    pub fn record(&mut self, command: &[OsString], rate: u32) -> Result<Option<String>> {
        let program = self.recorder.program();
        let flags: &[&str] = match self.recorder {
            Recorder::Samply => &["record", "--save-only", "--rate"],
            // DWARF unwinding needs no frame pointers, and the cache would grow in the user's home.
            Recorder::Perf => &["record", "--call-graph", "dwarf", "--no-buildid-cache", "-F"],
        };
        let mut recorder = Command::new(program);
        recorder
            .args(flags)
            .arg(rate.to_string())
            .arg("-o")
            .arg(self.original())
            .arg("--")
            .args(command);
        let status = self.recorder.run(&mut recorder)?;

        if !self.was_made() {
            let way_out = self.recorder.way_out().unwrap_or_default();
            return Err(Error::new(format!(
                "{program} made no recording ({status}); its own words are above{way_out}"
            )));
        }
        self.folder.disable_cleanup(true);
        let failure =
            || format!("the command failed or was interrupted ({program} ended with {status})");
        Ok((!status.success()).then(failure))
    }

    fn was_made(&self) -> bool {
        // perf writes its header before it starts the command, and the size of its data after.
        const PERF_DATA_SIZE: std::ops::Range<usize> = 48..56;
        let mut head = [0; PERF_DATA_SIZE.end];
        let has_head =
            File::open(self.original()).and_then(|mut file| file.read_exact(&mut head)).is_ok();
        has_head && (self.recorder != Recorder::Perf || head[PERF_DATA_SIZE] != [0; 8])
    }

    /// Has perf turn its binary recording into text.
    pub fn make_readable(&self) -> Result<()> {
        if self.recorder == Recorder::Perf {
            let mut script = Command::new(self.recorder.program());
            // Finding inlined calls through addr2line can take perf many minutes.
            script
                .args(["script", "--header", "--no-inline", "-F", "+pid", "-i"])
                .arg(self.original());
            let status = self
                .recorder
                .run(script.stdin(Stdio::null()).stdout(File::create(self.path())?))?;
            if !status.success() {
                return Err(Error::new(format!(
                    "`perf script` failed ({status}); its own words are above"
                )));
            }
        }
        Ok(())
    }

    pub fn discard(mut self) {
        self.folder.disable_cleanup(false);
    }
}
