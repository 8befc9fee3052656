//! The one error type: a message for a person, prefixed with where it arose.

use std::fmt::{self, Display};
use std::io;

/// The result of anything that can fail in profpipe.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run stopped. The runner adds the file's name, so a plugin gives only place and cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    message: String,
    /// Lines that follow the message. A line break within one, or within the message, is a name's.
    details: Vec<String>,
    is_usage: bool,
    /// The option that a plugin's constructor refused.
    pub(crate) option: Option<String>,
}

impl Error {
    /// A failure with this cause.
    pub fn new(cause: impl Display) -> Self {
        Self { message: cause.to_string(), details: Vec::new(), is_usage: false, option: None }
    }

    /// A mistake in the command line or the pipeline, as opposed to a failure of the run.
    pub fn usage(cause: impl Display) -> Self {
        Self { is_usage: true, ..Self::new(cause) }
    }

    /// Puts a place, such as `line 12`, before the message.
    #[must_use]
    pub fn at(mut self, place: impl Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// Adds lines below the message.
    #[must_use]
    pub fn followed_by(mut self, lines: impl IntoIterator<Item: Display>) -> Self {
        self.details.extend(lines.into_iter().map(|line| line.to_string()));
        self
    }

    /// The message, and the lines below it.
    pub fn lines(&self) -> (&str, &[String]) {
        (&self.message, &self.details)
    }

    /// Whether this was made by [`Error::usage`].
    pub fn is_usage(&self) -> bool {
        self.is_usage
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.details.iter().try_for_each(|line| write!(f, "\n{line}"))
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error)
    }
}
