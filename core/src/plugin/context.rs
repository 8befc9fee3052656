//! How a plugin speaks to the user, since it never prints.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::IdleLists;
use super::messages::{Messages, Summary};
use crate::Result;
use crate::input::Observer;
use crate::model::{Caveat, CaveatKind, Profile};

/// Collects what the stages of one run have to say.
#[derive(Debug, Default)]
pub struct Context {
    warnings: Messages,
    notes: Messages,
    /// What external commands wrote to their standard error.
    remarks: Messages,
    unmatched: Messages,
    summary: Summary,
    tripped_gates: Vec<String>,
    /// Those of the running stage, until they are given to its profile.
    caveats: Vec<Caveat>,
    pub(crate) idle_lists: Arc<IdleLists>,
    /// The file that messages are about.
    subject: Option<String>,
    /// The run's limit, which also holds for what an external command writes and for a download.
    pub(crate) max_input_bytes: Option<u64>,
    /// Wrapped so that a plugin may still take the context into `catch_unwind`.
    pub(crate) observer: AssertUnwindSafe<Option<Arc<dyn Observer>>>,
    pub(crate) output_path: Option<PathBuf>,
    pub(crate) terminal: bool,
    pub(crate) color: bool,
    pub(crate) has_shown_addresses: bool,
    /// While a profile is written for an external command: what the format loses of it.
    pub(crate) losses: Option<Vec<&'static str>>,
}

impl Context {
    /// Reports something that may make the result wrong or incomplete. Under `--strict` the run
    /// fails. Equal warnings are counted, not repeated.
    pub fn warn(&mut self, message: impl Display) {
        self.warnings.add(message.to_string(), &self.subject);
    }

    /// Warns of a limit of the profile that is being read or changed, and stores the warning with
    /// it, so that every report shows it. The text must hold no path.
    pub fn caveat(&mut self, kind: CaveatKind, text: impl Display) {
        self.warn(&text);
        self.add_caveat(kind, text);
    }

    /// The same without a warning, where one in other words is given, or the user need not act.
    pub fn add_caveat(&mut self, kind: CaveatKind, text: impl Display) {
        self.caveats.push(Caveat::new(kind, text.to_string()));
    }

    /// Hands the caveats so far to the profiles that they are about.
    pub(crate) fn attach_caveats(&mut self, profiles: &mut [Profile]) {
        /// A damaged file may give one for each of its threads.
        const MOST_OF_A_KIND: usize = 3;
        for caveat in self.caveats.drain(..) {
            for known in profiles.iter_mut().map(|profile| &mut profile.meta.caveats) {
                let alike = known.iter().filter(|other| other.kind == caveat.kind).count();
                if alike < MOST_OF_A_KIND && !known.contains(&caveat) {
                    known.push(caveat.clone());
                }
            }
        }
    }

    /// Reports something expected, such as what a format cannot hold. It is shown under `-v`.
    pub fn note(&mut self, message: impl Display) {
        self.notes.add(message.to_string(), &self.subject);
    }

    /// Adds a few words, such as `demangled 12 names`, to the run's one-line summary.
    pub fn summarize(&mut self, words: impl Display) {
        self.summary.add(words.to_string(), &self.subject);
    }

    /// The same for a pattern of the user's that matched nothing, which `profpipe test` also shows.
    pub fn summarize_unmatched(&mut self, words: impl Display) {
        self.unmatched.add(words.to_string(), &self.subject);
        self.summarize(words);
    }

    /// Names something of the profile that an exporter loses and that is no [`Feature`](super::Feature),
    /// such as `idle marks`. On the way to an external command, that is a warning.
    pub fn lose(&mut self, what: &'static str) {
        self.losses.iter_mut().for_each(|losses| losses.push(what));
    }

    pub(crate) fn remark(&mut self, line: String) {
        self.remarks.add(line, &self.subject);
    }

    /// The same as [`Context::summarize`] for a number of things, which is added up over all inputs.
    pub fn tally(&mut self, verb: &'static str, number: usize, noun: &'static str) {
        self.summary.tally(verb, number, noun);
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

    /// What external commands have said so far, other than warnings.
    pub fn remarks(&self) -> Vec<String> {
        self.remarks.lines()
    }

    /// The patterns that have matched nothing so far.
    pub fn unmatched(&self) -> Vec<String> {
        self.unmatched.lines()
    }

    /// The parts of the summary so far.
    pub fn summary(&self) -> Vec<String> {
        self.summary.parts()
    }

    /// Why gates have tripped so far.
    pub fn tripped_gates(&self) -> &[String] {
        &self.tripped_gates
    }

    /// Whether an output showed functions that are known only by their address in a library.
    pub fn has_shown_addresses(&self) -> bool {
        self.has_shown_addresses
    }

    /// The file that is being written.
    pub fn output_path(&self) -> Option<&Path> {
        self.output_path.as_deref()
    }

    /// The most that a file or a download may hold, uncompressed.
    pub fn max_input_bytes(&self) -> u64 {
        self.max_input_bytes.unwrap_or(u64::MAX)
    }

    /// Whom to tell of progress.
    pub fn observer(&self) -> &dyn Observer {
        self.observer.as_deref().unwrap_or(&())
    }

    /// The lists by which the runner tells idle samples.
    pub fn idle_lists(&self) -> &IdleLists {
        &self.idle_lists
    }

    /// An empty context for work on another thread.
    pub(crate) fn fork(&self) -> Self {
        let observer = AssertUnwindSafe(self.observer.clone());
        Self {
            max_input_bytes: self.max_input_bytes,
            observer,
            idle_lists: self.idle_lists.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn join(&mut self, forked: Self) {
        self.warnings.append(forked.warnings);
        self.notes.append(forked.notes);
        self.remarks.append(forked.remarks);
        self.unmatched.append(forked.unmatched);
        self.summary.append(forked.summary);
        self.tripped_gates.extend(forked.tripped_gates);
        self.has_shown_addresses |= forked.has_shown_addresses;
    }

    /// The same for the context of a later stage, which may say the like of the same inputs.
    pub(crate) fn join_stage(&mut self, mut forked: Self) {
        self.summary.append_stage(std::mem::take(&mut forked.summary));
        self.join(forked);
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
