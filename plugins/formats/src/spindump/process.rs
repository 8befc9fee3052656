//! Gathers the lines of one process. Its images come last, and its frames need them.

use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};

use super::HEAVIEST_TITLE;
use super::frame::is_state;
use super::thread::ThreadTitle;
use crate::apple::images::Image;
use crate::apple::nesting::{Row, parse_count, split_digits};

#[derive(Default)]
pub(super) struct Call {
    pub text: String,
    pub is_kernel: bool,
}

pub(super) struct Tree {
    /// None in a resource report, which does not tell threads apart.
    pub title: Option<ThreadTitle>,
    /// The first has the stated number of samples.
    pub rows: Vec<Row<Call>>,
}

#[derive(Default)]
pub(super) struct Section {
    pub name: Option<String>,
    pub pid: Option<String>,
    pub trees: Vec<Tree>,
    pub images: Vec<Image>,
    /// Whether frames may still follow. At the end of the file, it means that some are missing.
    pub is_in_tree: bool,
    is_resource_report: bool,
    is_in_heaviest_stack: bool,
}

impl Section {
    /// At `Process: name [pid]` or `Powerstats for: name [pid]`.
    pub(super) fn starting_at(text: &str) -> Option<Self> {
        let resource_user = text.strip_prefix("Powerstats for:");
        let title = resource_user.or_else(|| text.strip_prefix("Process:"))?.trim();
        let with_pid = title.rmatch_indices(" [").find_map(|(at, _)| {
            let (pid, rest) = split_digits(&title[at + 2..]);
            (!pid.is_empty() && rest.starts_with(']')).then(|| (&title[..at], pid))
        });
        Some(Self {
            name: Some(with_pid.map_or(title, |(name, _)| name).into()),
            pid: with_pid.map(|(_, pid)| pid.into()),
            is_resource_report: resource_user.is_some(),
            ..Self::default()
        })
    }

    pub(super) fn read(&mut self, number: u64, line: &str) -> Result<()> {
        let text = line.trim();
        let unstarred = text.strip_prefix('*').unwrap_or(text);
        let (digits, rest) = split_digits(unstarred);
        let has_count = !digits.is_empty() && rest.starts_with(' ');
        let tree = self.trees.last_mut().filter(|_| self.is_in_tree);
        if let (true, Some(tree)) = (has_count, tree) {
            let call = Call { text: rest.trim_start().into(), is_kernel: text.starts_with('*') };
            if !is_state(&call.text) {
                // The star takes the place of a space.
                let column = line.trim_end().len() - unstarred.len();
                let count = parse_count(digits)?;
                tree.rows.push(Row { line: number, column, guides: 0, count, call });
            }
        } else if ThreadTitle::starts(text) {
            let title = ThreadTitle::parse(text).ok_or_else(|| {
                Error::new(format!("expected a thread's number of samples in {}", excerpt(text)))
            })?;
            self.begin_tree(number, parse_count(&title.count)?, Some(title));
        } else if let Some(digits) = stated_samples(text).filter(|_| self.is_resource_report) {
            self.begin_tree(number, parse_count(digits)?, None);
        } else if let Some(image) = Image::parse(unstarred) {
            self.images.push(image);
        } else if text.starts_with(HEAVIEST_TITLE) {
            (self.is_in_tree, self.is_in_heaviest_stack) = (false, true);
        } else if text.contains(" [0x") && !self.is_in_heaviest_stack {
            let fault = if has_count { "this frame is in no thread" } else { "expected a count" };
            return Err(Error::new(format!("{fault}: {}", excerpt(text))));
        } else if text.starts_with("Binary Images:") || self.has_frames() && is_words(text) {
            self.end_tree();
        }
        Ok(())
    }

    fn has_frames(&self) -> bool {
        self.trees.last().is_some_and(|tree| tree.rows.len() > 1)
    }

    fn begin_tree(&mut self, line: u64, count: u64, title: Option<ThreadTitle>) {
        let rows = vec![Row { line, column: 0, guides: 0, count, call: Call::default() }];
        self.trees.push(Tree { title, rows });
        (self.is_in_tree, self.is_in_heaviest_stack) = (true, false);
    }

    pub(super) fn end_tree(&mut self) {
        self.is_in_tree = false;
    }
}

/// Not a blank line, a state, or a frame that was cut after its count.
fn is_words(text: &str) -> bool {
    !text.starts_with('<') && text.contains(char::is_alphabetic)
}

/// Of `Num samples: 9 (100%)`, which older systems call `Microstackshots:`.
fn stated_samples(text: &str) -> Option<&str> {
    let value = text.strip_prefix("Num samples:").or_else(|| text.strip_prefix("Microstackshots:"));
    Some(split_digits(value?.trim_start()).0).filter(|digits| !digits.is_empty())
}
