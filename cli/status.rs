//! The exit status.

use profpipe_core::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    Failed = 1,
    WrongUsage = 2,
    GateTripped = 3,
}

impl Status {
    pub fn of_error(error: &Error) -> Self {
        if error.is_usage() { Self::WrongUsage } else { Self::Failed }
    }
}
