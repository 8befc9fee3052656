//! Linux's kernel and its modules: how a recording names them, and which ones are running here.
//!
//! In these functions, no module means the kernel itself.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;

use profpipe_core::model::Lib;
use profpipe_core::plugin::is_within_reach;

use super::{KERNEL_NAME, hex};

pub const FIRST_SYMBOL: &str = "_text";
pub const RUNNING_SYMBOLS: &str = "/proc/kallsyms";

/// The symbol that the kernel's offsets count from, which perf adds to the name of its mapping.
pub fn base_symbol(path: &str) -> &str {
    path.strip_prefix(KERNEL_NAME).filter(|it| !it.is_empty()).unwrap_or(FIRST_SYMBOL)
}

/// perf ends the kernel's mapping at one of these, by its version.
pub const LAST_SYMBOLS: [&str; 2] = ["_etext", "_edata"];

/// Its name as the kernel writes it, if this library is a module.
pub fn module_of(lib: &Lib) -> Option<String> {
    let (name, ending) = lib.debug_name.rsplit_once(".ko")?;
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    (is_name && ["", ".gz", ".xz", ".zst"].contains(&ending)).then(|| name.replace('-', "_"))
}

fn of_this_machine(path: &str) -> Option<&Path> {
    Some(Path::new(path)).filter(|path| is_within_reach(path))
}

pub fn running_release() -> Option<String> {
    Some(fs::read_to_string(of_this_machine("/proc/sys/kernel/osrelease")?).ok()?.trim().into())
}

pub fn running_build_id(module: Option<&str>) -> Option<String> {
    const NT_GNU_BUILD_ID: usize = 3;
    let path: String = module.map_or("/sys/kernel/notes".into(), |it| {
        format!("/sys/module/{it}/notes/.note.gnu.build-id")
    });
    let mut notes = &fs::read(of_this_machine(&path)?).ok()?[..];
    loop {
        let (head, rest) = notes.split_first_chunk::<12>()?;
        let [name_size, size, kind] =
            [0, 1, 2].map(|at| u32::from_ne_bytes(head.as_chunks().0[at]) as usize);
        let (name, rest) = rest.split_at_checked(name_size.next_multiple_of(4))?;
        if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
            return rest.get(..size).map(hex);
        }
        notes = rest.get(size.next_multiple_of(4)..)?;
    }
}

pub fn running_base(module: Option<&str>) -> Option<u64> {
    let symbols = of_this_machine(RUNNING_SYMBOLS)?;
    match module {
        Some(module) => module_base(symbols, module),
        None => {
            let mut lines =
                BufReader::new(fs::File::open(symbols).ok()?).lines().map_while(Result::ok);
            lines.find_map(|line| {
                Some(Symbol::parse(&line).filter(|it| it.name == FIRST_SYMBOL)?.address)
            })
        }
    }
}

/// From the file `modules` beside a `kallsyms`, as in /proc and in what `perf record --kcore` copies.
pub fn module_base(kallsyms: &Path, module: &str) -> Option<u64> {
    let modules = Some(kallsyms.with_file_name("modules")).filter(|path| path.is_file())?;
    let modules = fs::read_to_string(modules).ok()?;
    let line = modules.lines().find(|line| line.split(' ').next() == Some(module))?;
    u64::from_str_radix(line.split(' ').find_map(|word| word.strip_prefix("0x"))?, 16).ok()
}

/// A line of `kallsyms`.
pub struct Symbol<'a> {
    pub address: u64,
    pub is_code: bool,
    pub name: &'a str,
    pub module: Option<&'a str>,
}

impl<'a> Symbol<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.split_ascii_whitespace();
        Some(Self {
            address: u64::from_str_radix(words.next()?, 16).ok()?,
            is_code: ["t", "T", "w", "W"].contains(&words.next()?),
            name: words.next()?,
            module: words.next().map(|module| module.trim_matches(['[', ']'])),
        })
    }
}
