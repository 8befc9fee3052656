//! Names in Linux's kernel and its modules, from /proc/kallsyms or a copy of it.

use std::path::{Path, PathBuf};

use profpipe_core::model::Lib;
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use rustc_hash::FxHashMap;

use super::{Answers, read};
use crate::binaries::kernel::{self, RUNNING_SYMBOLS, Symbol};
use crate::binaries::{Library, Search, usual_paths};
use crate::symbolicate::source::Answer;

/// A few addresses may be in code that the kernel made as it ran, and that no list has.
const STRAY_SHARE: f64 = 0.05;

#[derive(Default)]
pub(super) struct Kernels {
    /// The files that were read, since the kernel takes long to print its own.
    texts: FxHashMap<PathBuf, Result<String, String>>,
    /// Why a file does not fit the kernel. Then it does not fit the modules either.
    misfits: FxHashMap<PathBuf, String>,
}

impl Kernels {
    pub(super) fn look_up(
        &mut self,
        lib: &Lib,
        addresses: &[u64],
        search: &Search,
        cx: &mut Context,
    ) -> Answers {
        let (module, library) = (kernel::module_of(lib), Library::identify(lib));
        let build_id = library.as_ref().and_then(Library::build_id);
        let is_running =
            build_id.is_some() && build_id == kernel::running_build_id(module.as_deref());
        let cached =
            library.iter().flat_map(|library| usual_paths::in_perf_caches(library, search.dirs));
        let by_id = (is_running.then(|| PathBuf::from(RUNNING_SYMBOLS)).into_iter())
            .chain(cached.map(|folder| folder.join("kallsyms")).filter(|path| path.is_file()));
        // perf's text has the addresses of one boot. Recordings have offsets, which hold for all.
        let are_absolute = addresses.iter().any(|&address| address > u32::MAX.into());

        let mut obstacle = match build_id {
            Some(_) => "another kernel is running here",
            None => "the recording does not say which kernel it saw",
        }
        .to_owned();
        let paths = by_id
            .map(|path| (path, true))
            .chain(search.in_folders("kallsyms").map(|path| (path, false)));
        for (path, has_id) in paths {
            let text = self.texts.entry(path.clone()).or_insert_with_key(|path| read(path));
            let base_symbol = (!are_absolute).then(|| kernel::base_symbol(&lib.path));
            let checked = |text: &String| {
                let found = answers(text, &path, module.as_deref(), base_symbol, addresses)?;
                if has_id && !are_absolute {
                    return Ok(found);
                }
                let misfit = match module {
                    Some(_) => self.misfits.get(&path).cloned(),
                    None => misfit(text, lib, addresses, &found),
                };
                let Some(misfit) = misfit else { return Ok(found) };
                let cause = format!("{} is of another kernel or boot: {misfit}", path.display());
                self.misfits.insert(path.clone(), misfit);
                Err(cause)
            };
            match text.as_ref().map_err(String::clone).and_then(checked) {
                Ok(answers) => {
                    let names = format!("the kernel's names are from {}", path.display());
                    match (are_absolute, has_id) {
                        (true, _) => cx.warn(format!("{names}, and are wrong unless it was copied between the same two boots as the recording")),
                        (false, false) => cx.note(format!("{names}, which has no id, but fits the addresses")),
                        (false, true) => {}
                    }
                    return Ok(answers);
                }
                Err(cause) => obstacle = cause,
            }
        }
        Err(format!(
            "{obstacle}; put its vmlinux, or a copy that root made of its /proc/kallsyms, under --symbol-dir"
        ))
    }
}

/// What shows that a list is not of the recorded kernel.
fn misfit(text: &str, lib: &Lib, addresses: &[u64], found: &[(u64, Answer)]) -> Option<String> {
    let address_of = |name: &str| {
        let mut symbols =
            text.lines().filter(|line| line.ends_with(name)).filter_map(Symbol::parse);
        symbols.find(|symbol| symbol.name == name).map(|symbol| symbol.address)
    };
    if let Some(recorded) = lib.size {
        let base = address_of(kernel::base_symbol(&lib.path));
        let size_to = |last: &&str| address_of(last)?.checked_sub(base?);
        let sizes = Vec::from_iter(kernel::LAST_SYMBOLS.iter().filter_map(size_to));
        if let Some(size) = sizes.first() {
            return (!sizes.contains(&recorded))
                .then(|| format!("its kernel has {size} bytes, and the recorded one {recorded}"));
        }
    }
    let (stray, all) = (addresses.len() - found.len(), addresses.len());
    (stray as f64 > STRAY_SHARE * all as f64)
        .then(|| format!("it has no code at {stray} of the profile's {}", count(all, "address")))
}

/// Without a `base_symbol`, the addresses are absolute.
fn answers(
    text: &str,
    path: &Path,
    module: Option<&str>,
    base_symbol: Option<&str>,
    addresses: &[u64],
) -> Answers {
    let lacks = |what: &str| format!("{} {what}", path.display());
    let mut symbols =
        Vec::from_iter(text.lines().filter_map(Symbol::parse).filter(|it| it.module == module));
    if symbols.iter().all(|symbol| symbol.address == 0) {
        return Err(lacks(if symbols.is_empty() {
            "does not list it"
        } else {
            "shows its addresses only to root"
        }));
    }
    let base = match (base_symbol, module) {
        (None, _) => 0,
        (_, Some(module)) => kernel::module_base(path, module)
            .ok_or_else(|| lacks("needs /proc/modules beside it"))?,
        (Some(name), None) => {
            let symbol = symbols.iter().find(|symbol| symbol.name == name);
            symbol.ok_or_else(|| lacks(&format!("lacks the symbol {name}")))?.address
        }
    };
    // Of aliases the last one counts, as in perf. A symbol reaches up to the next.
    symbols.sort_by_key(|symbol| symbol.address);
    let answer = |&address: &u64| {
        let absolute = base.checked_add(address)?;
        let (earlier, later) =
            symbols.split_at(symbols.partition_point(|it| it.address <= absolute));
        let symbol = earlier
            .last()
            .filter(|it| it.is_code && !["_etext", "_einittext"].contains(&it.name))?;
        let size = later.first().and_then(|next| u32::try_from(next.address - symbol.address).ok());
        Some((
            address,
            Answer::symbol_only(symbol.name.into(), symbol.address.checked_sub(base)?, size),
        ))
    };
    Ok(addresses.iter().filter_map(answer).collect())
}
