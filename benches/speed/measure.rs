//! Wall time and peak memory of commands.
//!
//! A child's peak memory starts at its parent's, so this program holds no large file.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub mebibytes: f64,
}

/// A command, and the file that takes its standard output.
pub struct Job {
    pub command: Command,
    stdout: Option<PathBuf>,
}

impl Job {
    pub fn new(folder: &Path, program: &str, args: &[&str]) -> Self {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(folder)
            .env("XDG_CONFIG_HOME", folder)
            .env("DEBUGINFOD_URLS", "")
            .env_remove("PROFPIPE_PLUGINS");
        Self { command, stdout: None }
    }

    pub fn ours(folder: &Path, args: &[&str]) -> Self {
        Self::new(folder, env!("CARGO_BIN_EXE_profpipe"), &[args, &["-q"]].concat())
    }

    pub fn into_file(self, name: &str) -> Self {
        Self { stdout: self.command.get_current_dir().map(|folder| folder.join(name)), ..self }
    }

    pub fn run(&mut self) -> Cost {
        self.command.stdout(
            self.stdout.as_ref().map_or(Stdio::null(), |path| File::create(path).unwrap().into()),
        );
        let start = Instant::now();
        let ended = self.command.spawn().and_then(|mut child| child.wait4());
        let seconds = start.elapsed().as_secs_f64();
        let ended = ended.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", self.command));
        assert!(ended.status.success(), "{:?} failed", self.command);
        Cost { seconds, mebibytes: ended.rusage.maxrss as f64 / f64::from(1 << 20) }
    }
}

/// Each job's median time and highest memory. They take turns, so that all meet the same machine.
pub fn in_turn<const N: usize>(rounds: usize, mut jobs: [Job; N]) -> [Cost; N] {
    let rounds: Vec<[Cost; N]> = (0..rounds).map(|_| jobs.each_mut().map(Job::run)).collect();
    std::array::from_fn(|job| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[job].seconds).collect();
        times.sort_by(f64::total_cmp);
        Cost {
            seconds: times[times.len() / 2],
            mebibytes: rounds.iter().map(|round| round[job].mebibytes).fold(0.0, f64::max),
        }
    })
}

pub fn megabytes(path: &Path) -> f64 {
    path.metadata().unwrap().len() as f64 / 1e6
}

/// Prints each row with its time as a multiple of the first's.
pub fn report(title: &str, rows: &[(&str, Cost)]) {
    println!("\n{title}");
    for (name, cost) in rows {
        println!(
            "  {name:28} {:7.3} s {:6.3} x {:6.0} MiB",
            cost.seconds,
            cost.seconds / rows[0].1.seconds,
            cost.mebibytes
        );
    }
}
