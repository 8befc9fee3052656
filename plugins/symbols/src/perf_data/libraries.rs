//! Which build each mapped file was, and its unwind tables. Both are found when first needed.

use std::fs::Metadata;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use indexmap::IndexSet;
use profpipe_core::model::Lib;
use profpipe_core::plugin::Context;
use rustc_hash::{FxBuildHasher, FxHashMap};
use samply_symbols::debugid::DebugId;

use super::code::{Code, MappedFile};
use super::header::Header;
use super::unwind::Tables;
use crate::binaries::without_id::{self, Evidence, Mapping};
use crate::binaries::{KERNEL_NAME, Library, Location, Need, Search, VDSO_NAME, kernel};

pub(super) struct Libraries<'a> {
    pub code: &'a IndexSet<Code, FxBuildHasher>,
    header: &'a Header,
    written: Option<SystemTime>,
    finder: Mutex<Finder<'a>>,
    /// These two are by code.
    builds: Vec<OnceLock<(Lib, Evidence)>>,
    tables: Vec<OnceLock<Result<Arc<Tables>, String>>>,
}

struct Finder<'a> {
    search: Search<'a>,
    /// One build may be mapped under many paths.
    tables: FxHashMap<DebugId, Arc<Tables>>,
}

impl<'a> Libraries<'a> {
    pub(super) fn new(
        code: &'a IndexSet<Code, FxBuildHasher>,
        header: &'a Header,
        search: Search<'a>,
        recording: Option<&Path>,
    ) -> Self {
        let file = recording.and_then(|path| path.metadata().ok()).filter(Metadata::is_file);
        Self {
            code,
            header,
            written: file.and_then(|file| file.modified().ok()),
            finder: Mutex::new(Finder { search, tables: FxHashMap::default() }),
            builds: code.iter().map(|_| OnceLock::new()).collect(),
            tables: code.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    fn finder(&self) -> MutexGuard<'_, Finder<'a>> {
        self.finder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn lib(&self, code: u32) -> &Lib {
        let identified = || {
            let (mut lib, evidence) = match &self.code[code as usize] {
                Code::File(file) => self.identify_file(file),
                Code::Kernel { file, base, end } => {
                    (self.identify_kernel(file, *base, *end), Evidence::Recorded)
                }
                Code::Anonymous { pid } => {
                    (Lib::at(&format!("/tmp/perf-{pid}.map")), Evidence::Recorded)
                }
                Code::Function { file, .. } => (Lib::at(file), Evidence::Recorded),
            };
            if let Some(library) = Library::identify(&lib) {
                lib.breakpad_id = library.debug_id.breakpad().to_string();
            }
            (lib, evidence)
        };
        &self.builds[code as usize].get_or_init(identified).0
    }

    fn recorded_id(&self, file: &MappedFile, key: &str) -> Option<String> {
        file.build_id.clone().or_else(|| self.header.build_ids.get(key).cloned())
    }

    fn identify_file(&self, file: &MappedFile) -> (Lib, Evidence) {
        let mut lib = Lib::at(file.path.strip_suffix(" (deleted)").unwrap_or(&file.path));
        (lib.has_file_offsets, lib.code_id) = (true, self.recorded_id(file, &file.path));
        if lib.code_id.is_some() {
            return (lib, Evidence::Recorded);
        }
        let evidence = if lib.name == VDSO_NAME && self.is_of_this_kernel() {
            without_id::take_id(&mut lib, &Location::Vdso, Evidence::Path)
        } else {
            let mapping = Mapping {
                inode: file.inode,
                is_of_this_machine: self.is_of_this_kernel(),
                recorded: self.written,
            };
            without_id::identify(&mut lib, &mapping, &self.finder().search)
        };
        (lib, evidence)
    }

    fn is_of_this_kernel(&self) -> bool {
        self.header.kernel_release.is_some()
            && self.header.kernel_release == kernel::running_release()
    }

    fn identify_kernel(&self, file: &MappedFile, base: u64, end: u64) -> Lib {
        let mut lib = Lib::at(&file.path);
        if file.is_kernel() {
            (lib.name, lib.debug_name) = (KERNEL_NAME.into(), KERNEL_NAME.into());
            lib.size = self.kernel_size(base, end);
            // An id would let vmlinux answer, whose addresses count from that symbol.
            if kernel::base_symbol(&lib.path) != kernel::FIRST_SYMBOL {
                return lib;
            }
        } else if let Some(module) = lib.name.strip_prefix('[').and_then(|it| it.strip_suffix(']'))
        {
            lib.debug_name = format!("{module}.ko");
        }
        let module = kernel::module_of(&lib);
        // The kernel is at another address after each boot.
        let is_running =
            || self.is_of_this_kernel() && kernel::running_base(module.as_deref()) == Some(base);
        lib.code_id = (self
            .recorded_id(file, if file.is_kernel() { KERNEL_NAME } else { &file.path }))
        .or_else(|| is_running().then(|| kernel::running_build_id(module.as_deref()))?);
        lib
    }

    /// Old versions of perf let the mapping reach to the first module, or to the end of memory.
    fn kernel_size(&self, base: u64, end: u64) -> Option<u64> {
        const PLAUSIBLE: Range<u64> = 1 << 20..256 << 20;
        let starts_at_end = |code: &Code| matches!(code, Code::Kernel { base, .. } if *base == end);
        let size = end.checked_sub(base).filter(|size| PLAUSIBLE.contains(size))?;
        (!self.code.iter().any(starts_at_end)).then_some(size)
    }

    /// Or why there are none.
    #[inline]
    pub(super) fn tables(&self, code: u32) -> Result<&Tables, &str> {
        self.tables[code as usize]
            .get_or_init(|| self.read_tables(code))
            .as_deref()
            .map_err(|it| &**it)
    }

    fn read_tables(&self, code: u32) -> Result<Arc<Tables>, String> {
        let library = Library::identify(self.lib(code)).ok_or("its build is not known")?;
        let Finder { search, tables } = &mut *self.finder();
        if let Some(known) = tables.get(&library.debug_id) {
            return Ok(known.clone());
        }
        let (files, obstacles) = search.files_of(&library, Need::Code);
        let read = Tables::read(&files)?.ok_or_else(|| match files.first() {
            Some(file) if obstacles.is_empty() => format!("{} has no unwind tables", file.location),
            _ => obstacles.join("; "),
        })?;
        Ok(tables.entry(library.debug_id).or_insert(Arc::new(read)).clone())
    }

    /// Tells of the libraries with frames whose build id was not recorded.
    pub(super) fn tell_of_doubts(&self, cx: &mut Context) {
        // As a rule perf leaves out only the ids of files in which no sample ended.
        let has_id = |it: &Code| matches!(it, Code::File(file) if self.recorded_id(file, &file.path).is_some());
        let is_usual = self.code.iter().any(has_id) || !self.header.build_ids.is_empty();
        let builds = Vec::from_iter(
            self.builds.iter().filter_map(OnceLock::get).map(|(lib, it)| (&*lib.name, *it)),
        );
        without_id::tell_of_doubts(
            &builds,
            "; `perf record --buildid-mmap` records every build id",
            is_usual,
            cx,
        );
    }
}
