//! Finds and opens the binaries and debug files of a recorded build, for symbolication and for
//! unwinding.

pub mod contents;
pub mod elf;
mod folders;
pub mod identity;
pub mod kernel;
mod library;
pub mod places;
mod search;

use std::path::{Path, PathBuf};

pub use self::contents::Location;
pub use self::library::Library;
pub use self::search::{Need, RuntimeFile, Search};

/// What perf calls the kernel.
pub const KERNEL_NAME: &str = "[kernel.kallsyms]";
pub const VDSO_NAME: &str = "[vdso]";

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut text = path.as_os_str().to_owned();
    text.push(suffix);
    text.into()
}
