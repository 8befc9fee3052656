//! What a mapping holds.

use crate::binaries::KERNEL_NAME;
use crate::binaries::usual_paths::file_name;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Code {
    /// An executable or a library of a program.
    File(MappedFile),
    /// The kernel or one of its modules, with the address from which its offsets count, and the end
    /// of its mapping.
    Kernel { file: MappedFile, base: u64, end: u64 },
    /// Memory into which a process compiles code.
    Anonymous { pid: i32 },
    /// One function that was compiled at run time, and the file that names it.
    Function { name: String, file: String },
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct MappedFile {
    pub path: String,
    /// In hexadecimal, where the mapping itself tells it.
    pub build_id: Option<String>,
    pub inode: Option<u64>,
}

impl MappedFile {
    pub(super) fn is_kernel(&self) -> bool {
        self.path.starts_with(KERNEL_NAME)
    }

    pub(super) fn is_anonymous(&self) -> bool {
        ["//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "/SYSV", "[anon", "[heap]", "[stack"]
            .iter()
            .any(|start| self.path.starts_with(start))
    }

    /// A runtime maps its jitdump only so that the recording names it.
    pub(super) fn is_jitdump(&self) -> bool {
        let pid =
            file_name(&self.path).strip_prefix("jit-").and_then(|it| it.strip_suffix(".dump"));
        pid.is_some_and(|pid| pid.parse::<u32>().is_ok())
    }
}
