//! Snapshot tests: a run's outputs as stable text, and the files that they are compared with.

mod capture;
mod store;

pub use capture::{Captured, read_uncompressed, run_silently, scratch_folder};
pub use store::Store;
