//! Runs an external plugin's command.
//!
//! Its three streams are temporary files, not pipes: no amount of data can deadlock them, and a
//! process that it leaves behind cannot keep us waiting.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use super::stderr::Stderr;
use crate::cleanup::{Leftover, Tracked, end_processes};
use crate::input::unnamed_file;
use crate::{Error, Result};

#[derive(Clone)]
pub(super) struct Command {
    pub program: String,
    pub arguments: Vec<String>,
    /// That of the plugins.toml, so that a script's name means the same from anywhere.
    pub folder: PathBuf,
    pub timeout: Duration,
}

/// A command that has ended, well or not.
pub(super) struct Ended {
    /// Its standard output, open at the start.
    pub output: Result<File>,
    pub stderr: Stderr,
}

impl Command {
    pub(super) fn run(
        &self,
        mut input: File,
        variables: [(&str, &str); 2],
        max_bytes: u64,
    ) -> Result<Ended> {
        input.rewind()?;
        let (mut stdout, stderr) = (unnamed_file()?, unnamed_file()?);
        let folder = std::path::absolute(Path::new(".").join(&self.folder))?;
        let is_path = Path::new(&self.program).components().nth(1).is_some();
        let program =
            if is_path { folder.join(&self.program) } else { self.program.clone().into() };
        let mut command = std::process::Command::new(program);
        command.args(&self.arguments).envs(variables).current_dir(folder).stdin(input);
        command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        // In a group of its own, it can be ended with whatever it has started.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child =
            Tracked::new(|| command.spawn(), |child| Leftover::Processes(child.id()))
                .map_err(|error| Error::new(format!("cannot start `{}`: {error}", self.program)))?;
        let status = self.wait(&mut child, [&stdout, &stderr], max_bytes);
        if status.is_err() {
            end_processes(child.id());
            // It may have left its group, or have ended by itself meanwhile.
            let _ = child.kill().and_then(|()| child.wait());
        }
        let output = status.and_then(|status| match status.success() {
            true => Ok(stdout.rewind().map(|()| stdout)?),
            false => Err(Error::new(format!("`{}` failed ({status})", self.program))),
        });
        Ok(Ended { output, stderr: Stderr::read(stderr)? })
    }

    fn wait(&self, child: &mut Child, outputs: [&File; 2], max_bytes: u64) -> Result<ExitStatus> {
        let start = Instant::now();
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if start.elapsed() > self.timeout {
                let seconds = self.timeout.as_secs_f64();
                return Err(Error::new(format!(
                    "`{}` timed out after {seconds} s; `timeout` sets the limit",
                    self.program
                )));
            }
            if outputs[0].metadata()?.len() + outputs[1].metadata()?.len() > max_bytes {
                return Err(Error::new(format!(
                    "`{}` wrote more than {max_bytes} bytes; --max-input-size sets the limit",
                    self.program
                )));
            }
            std::thread::sleep(
                (start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            );
        }
    }
}
