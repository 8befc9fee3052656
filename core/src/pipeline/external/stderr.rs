//! What a command wrote to its standard error.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use crate::Error;
use crate::plugin::Context;
use crate::wording::count;

/// Of the first warnings, and of the last lines.
const MOST_SHOWN: usize = 50;
const LONGEST_LINE: u64 = 2000;
const WARNING: &str = "warning:";

#[derive(Default)]
pub(super) struct Stderr {
    warnings: Vec<String>,
    warning_count: usize,
    last_lines: VecDeque<String>,
    line_count: usize,
}

impl Stderr {
    pub(super) fn read(mut file: File) -> io::Result<Self> {
        file.rewind()?;
        let (mut reader, mut bytes, mut stderr) =
            (BufReader::new(file), Vec::new(), Self::default());
        while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0 {
            if !bytes.ends_with(b"\n") {
                reader.skip_until(b'\n')?;
            }
            stderr.add(String::from_utf8_lossy(&bytes).trim_end());
            bytes.clear();
        }
        Ok(stderr)
    }

    fn add(&mut self, line: &str) {
        let parts = line.split_at_checked(WARNING.len());
        if let Some((_, text)) = parts.filter(|(start, _)| start.eq_ignore_ascii_case(WARNING)) {
            self.warning_count += 1;
            self.warnings.extend((self.warning_count <= MOST_SHOWN).then(|| text.trim().into()));
        } else if !line.is_empty() {
            self.line_count += 1;
            self.last_lines.push_back(line.into());
            if self.last_lines.len() > MOST_SHOWN {
                self.last_lines.pop_front();
            }
        }
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let earlier = self.line_count - self.last_lines.len();
        let gap = (earlier > 0).then(|| format!("({} left out)", count(earlier, "earlier line")));
        gap.into_iter().chain(self.last_lines.iter().cloned())
    }

    pub(super) fn tell_warnings(&self, plugin: &str, cx: &mut Context) {
        self.warnings.iter().for_each(|text| cx.warn(format!("{plugin}: {text}")));
        if let more @ 1.. = self.warning_count - self.warnings.len() {
            cx.warn(format!("{plugin}: {}", count(more, "more warning")));
        }
    }

    pub(super) fn tell_other_lines(&self, plugin: &str, cx: &mut Context) {
        self.lines().for_each(|line| cx.remark(format!("{plugin} says: {line}")));
    }

    /// Ends an error with the lines that are no warnings.
    pub(super) fn explain(&self, error: Error) -> Error {
        let heading = (self.line_count > 0).then_some("its standard error:");
        Error::new(error).followed_by(heading).followed_by(self.lines())
    }
}
