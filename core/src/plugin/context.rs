//! How a plugin speaks to the user, since it never prints.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use crate::Result;
use crate::input::Observer;

/// Messages, each once, with the subject that first gave it and how often it was given.
#[derive(Debug, Default)]
struct Counted(IndexMap<String, (Option<String>, usize)>);

impl Counted {
    fn add(&mut self, message: String, subject: &Option<String>) {
        self.0.entry(message).or_insert_with(|| (subject.clone(), 0)).1 += 1;
    }

    fn lines(&self) -> Vec<String> {
        let line = |(message, (subject, times)): (&String, &(Option<String>, usize))| {
            let subject =
                subject.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default();
            let repeats = if *times > 1 { format!(" ({times} times)") } else { String::new() };
            format!("{subject}{message}{repeats}")
        };
        self.0.iter().map(line).collect()
    }
}

/// Collects what the stages of one run have to say.
#[derive(Debug, Default)]
pub struct Context {
    warnings: Counted,
    notes: Counted,
    summary: Vec<String>,
    tripped_gates: Vec<String>,
    /// The file that messages are about.
    subject: Option<String>,
    /// The run's limit, which also holds for what an external command writes and for a download.
    pub(crate) max_input_bytes: Option<u64>,
    /// Wrapped so that a plugin may still take the context into `catch_unwind`.
    pub(crate) observer: AssertUnwindSafe<Option<Arc<dyn Observer>>>,
    pub(crate) output_path: Option<PathBuf>,
    pub(crate) terminal: bool,
    pub(crate) color: bool,
}

impl Context {
    /// Reports something that may make the result wrong or incomplete. Under `--strict` the run
    /// fails. Equal warnings are counted, not repeated.
    pub fn warn(&mut self, message: impl Display) {
        self.warnings.add(message.to_string(), &self.subject);
    }

    /// Reports something expected, such as what a format cannot hold. It is shown under `-v`.
    pub fn note(&mut self, message: impl Display) {
        self.notes.add(message.to_string(), &self.subject);
    }

    /// Adds a few words, such as `demangled 12 names`, to the run's one-line summary.
    pub fn summarize(&mut self, words: impl Display) {
        self.summary.push(words.to_string());
    }

    /// The same, unless another input or output has said just that.
    pub(crate) fn summarize_once(&mut self, words: String) {
        if !self.summary.contains(&words) {
            self.summary.push(words);
        }
    }

    /// Makes the run end with status 3, after all outputs have been written.
    pub fn trip_gate(&mut self, reason: impl Display) {
        self.tripped_gates.push(reason.to_string());
    }

    /// Whether the output being written is a terminal, to which no control character of a name
    /// may be sent.
    pub fn is_terminal(&self) -> bool {
        self.terminal
    }

    /// Whether the output being written is a terminal on which colour is wanted.
    pub fn wants_color(&self) -> bool {
        self.color
    }

    /// The warnings so far.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lines()
    }

    /// The notes so far.
    pub fn notes(&self) -> Vec<String> {
        self.notes.lines()
    }

    #[doc(hidden)]
    pub fn summary(&self) -> &[String] {
        &self.summary
    }

    #[doc(hidden)]
    pub fn tripped_gates(&self) -> &[String] {
        &self.tripped_gates
    }

    /// The file that is being written.
    #[doc(hidden)]
    pub fn output_path(&self) -> Option<&Path> {
        self.output_path.as_deref()
    }

    #[doc(hidden)]
    pub fn max_input_bytes(&self) -> u64 {
        self.max_input_bytes.unwrap_or(u64::MAX)
    }

    #[doc(hidden)]
    pub fn observer(&self) -> &dyn Observer {
        self.observer.as_deref().unwrap_or(&())
    }

    /// Names `subject` in the messages and the error of `work`.
    pub(crate) fn about<T>(
        &mut self,
        subject: Option<String>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.subject, subject);
        let outcome = work(self);
        match std::mem::replace(&mut self.subject, outer) {
            Some(subject) => outcome.map_err(|error| error.at(subject)),
            None => outcome,
        }
    }
}
