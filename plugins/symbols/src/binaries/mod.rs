//! Finds and opens the binaries and debug files of a recorded build, for symbolication and for
//! unwinding.

pub mod contents;
pub mod elf;
mod folders;
pub mod identity;
pub mod kernel;
mod library;
mod search;
pub mod usual_paths;
pub mod without_id;

pub use profpipe_core::model::is_hex;

pub use self::contents::Location;
pub use self::library::Library;
pub use self::search::{Need, RuntimeFile, Search};

/// What perf calls the kernel.
pub const KERNEL_NAME: &str = "[kernel.kallsyms]";
pub const VDSO_NAME: &str = "[vdso]";

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
