//! Names of functions and files as they go into a profile, each made once.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use samply_symbols::{MappedPath, demangle_any};

use crate::demangle::demangled;

#[derive(Default)]
pub(super) struct Names {
    functions: FxHashMap<Box<[u8]>, Arc<str>>,
    files: FxHashMap<Box<str>, Arc<str>>,
}

impl Names {
    pub(super) fn function(&mut self, symbol: &[u8]) -> Arc<str> {
        if let Some(name) = self.functions.get(symbol) {
            return name.clone();
        }
        let text = String::from_utf8_lossy(symbol);
        // OCaml and Scala Native. For other names, that demangler would drop a leading underscore.
        let of_others = || {
            let name =
                (text.starts_with("caml") || text.starts_with("__S")).then(|| demangle_any(&text));
            name.filter(|name| !text.ends_with(name))
        };
        let name: Arc<str> = demangled(&text).or_else(of_others).as_deref().unwrap_or(&text).into();
        self.functions.entry(symbol.into()).or_insert(name).clone()
    }

    /// Files of Rust's library and of crates get the `git:` and `cargo:` forms that the viewer can fetch.
    pub(super) fn file(&mut self, path: &str) -> Arc<str> {
        if let Some(name) = self.files.get(path) {
            return name.clone();
        }
        let fetchable =
            of_rust(path).or_else(|| of_crate(path)).map(|path| path.to_special_path_str());
        self.files.entry(path.into()).or_insert(fetchable.as_deref().unwrap_or(path).into()).clone()
    }
}

fn of_rust(path: &str) -> Option<MappedPath> {
    let (commit, path) = path.strip_prefix("/rustc/")?.split_once('/')?;
    Some(MappedPath::Git {
        repo: "github.com/rust-lang/rust".into(),
        path: path.into(),
        rev: commit.into(),
    })
}

fn of_crate(path: &str) -> Option<MappedPath> {
    let mut parts = path.split_once("/.cargo/registry/src/")?.1.splitn(3, '/');
    let (registry, folder, path) = (parts.next()?, parts.next()?, parts.next()?);
    // A name holds no full stop, and a version may hold a hyphen: `md-5-0.11.0-rc.1`.
    let hyphen = folder[..folder.find('.')?].rfind('-')?;
    let (crate_name, version) = (folder[..hyphen].into(), folder[hyphen + 1..].into());
    Some(MappedPath::Cargo { registry: registry.into(), crate_name, version, path: path.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_their_underscores_and_rust_s_files_can_be_fetched() {
        let mut names = Names::default();
        for (symbol, name) in [
            ("_int_malloc", "_int_malloc"),
            ("__Sleep", "__Sleep"),
            ("_ZN1a1bEv@plt", "a::b()@plt"),
            ("camlList__map", "List.map"),
        ] {
            assert_eq!(&*names.function(symbol.as_bytes()), name);
        }
        for (path, name) in [
            (
                "/rustc/c794/library/std/src/rt.rs",
                "git:github.com/rust-lang/rust:library/std/src/rt.rs:c794",
            ),
            (
                "/home/a/.cargo/registry/src/index-12/md-5-0.11.0-rc.1/src/lib.rs",
                "cargo:index-12:md-5-0.11.0-rc.1:src/lib.rs",
            ),
            ("/src/main.c", "/src/main.c"),
        ] {
            assert_eq!(&*names.file(path), name);
        }
    }
}
