//! Lets the command line follow a run.

use std::fmt;
use std::time::Duration;

/// Follows a run, to show progress and timings.
pub trait Observer: Send + Sync {
    /// `bytes` is the size of an input, where it is known.
    fn stage_started(&self, _label: &str, _bytes: Option<u64>) {}
    /// So many more bytes of an input have been read.
    fn bytes_read(&self, _bytes: u64) {}
    /// The running stage is done with `done` of `total` libraries, and has downloaded `bytes` in all.
    fn downloading(&self, _done: usize, _total: usize, _bytes: u64) {}
    /// A stage has ended, well or not.
    fn stage_finished(&self, _label: &str, _took: Duration) {}
}

impl Observer for () {}

impl fmt::Debug for dyn Observer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Observer")
    }
}
