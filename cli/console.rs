//! All that the command line itself prints: results to standard output, the rest to standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use profpipe_core::plugin::Observer;
use profpipe_core::wording::{count, printable};
use profpipe_core::{Error, Result};

use crate::flags::SharedArgs;
use crate::status::Status;

/// One line to standard error. It may quote a file, so it cannot steer the terminal.
pub fn say(line: &str) {
    // Nothing is left to tell if standard error is closed.
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Further lines, such as another program's complaints, are indented below the first.
pub fn error(error: &Error) {
    let (message, details) = error.lines();
    say(&format!("error: {message}"));
    details.iter().for_each(|line| say(&format!("  {line}")));
}

pub fn print(text: &str) -> Result<Status> {
    let mut stdout = io::stdout();
    finish_printing(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

/// A reader that has had enough, as `head` does, is no failure.
pub fn finish_printing(outcome: io::Result<()>) -> Result<Status> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Status::Done),
    }
}

/// Shows the running stage on a terminal, and each stage's time under `-v`.
pub struct Progress {
    shows_bars: bool,
    shows_times: bool,
    bar: Mutex<Option<ProgressBar>>,
}

impl Progress {
    pub fn new(args: &SharedArgs) -> Self {
        Self {
            shows_bars: !args.quiet && io::stderr().is_terminal(),
            shows_times: args.verbose,
            bar: Mutex::new(None),
        }
    }

    /// For runs side by side, whose bars would overwrite each other.
    pub fn without_bars(self) -> Self {
        Self { shows_bars: false, ..self }
    }

    fn with_bar(&self, act: impl FnOnce(&mut Option<ProgressBar>)) {
        if let Ok(mut bar) = self.bar.lock() {
            act(&mut bar);
        }
    }
}

impl Observer for Progress {
    fn stage_started(&self, label: &str, bytes: Option<u64>) {
        if !self.shows_bars {
            return;
        }
        let template = if bytes.is_some() {
            "{prefix} {wide_bar} {bytes}/{total_bytes}"
        } else {
            "{prefix} {spinner} {msg}"
        };
        let style = ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new(bytes.unwrap_or(0))
            .with_style(style)
            .with_prefix(printable(label).into_owned());
        bar.enable_steady_tick(Duration::from_millis(100));
        self.with_bar(|slot| *slot = Some(bar));
    }

    fn bytes_read(&self, bytes: u64) {
        self.with_bar(|bar| bar.iter().for_each(|bar| bar.inc(bytes)));
    }

    fn downloading(&self, done: usize, total: usize, bytes: u64) {
        self.with_bar(|bar| {
            if let Some(bar) = bar {
                let (total, bytes) = (count(total, "library"), HumanBytes(bytes));
                bar.set_message(format!("downloading: {done} of {total}, {bytes}"));
            }
        });
    }

    fn stage_finished(&self, label: &str, took: Duration) {
        self.with_bar(|bar| bar.take().iter().for_each(ProgressBar::finish_and_clear));
        if self.shows_times {
            say(&format!("{:8.3} s  {label}", took.as_secs_f64()));
        }
    }
}
