//! Decides which libraries Lean compiled, since other programs have symbols of the same form:
//! bash has `initialize_signals`, and Lua has `l_alloc`.

use profpipe_core::model::{FuncId, LibId, Profile, StrId};
use rustc_hash::FxHashMap;

use super::symbol::{Evidence, Symbol};

/// The library that holds the runtime and Lean's own code, unless they are linked statically.
const SHARED_RUNTIME: &str = "libleanshared";

/// How the runtime's functions begin, after `lean_`.
const RUNTIME_FAMILIES: [&str; 20] = [
    "alloc_",
    "apply_",
    "array_",
    "copy_",
    "ctor_",
    "dec_ref",
    "del_core",
    "free_",
    "inc_",
    "initialize",
    "int_",
    "io_",
    "mark_",
    "mk_",
    "name_",
    "nat_",
    "run_main",
    "st_",
    "string_",
    "task_",
];

/// All functions without a library count as one.
type Library = Option<(Option<LibId>, StrId)>;

pub struct Ownership<'a> {
    profile: &'a Profile,
    strongest: FxHashMap<Library, Evidence>,
}

impl<'a> Ownership<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, strongest: FxHashMap::default() }
    }

    pub fn observe(&mut self, func: FuncId, symbol: &Symbol) {
        let strongest = self.strongest.entry(self.library(func)).or_default();
        if *strongest < Evidence::Certain {
            *strongest = symbol.evidence().max(*strongest);
        }
    }

    /// Once all symbols are observed: whether a function is in one of Lean's libraries.
    pub fn verdict(&self) -> impl Fn(FuncId) -> bool {
        let needed = if self.shows_runtime() { Evidence::Prefix } else { Evidence::Certain };
        move |func| {
            let library = self.library(func);
            self.strongest.get(&library).is_some_and(|&evidence| evidence >= needed)
                || library
                    .is_some_and(|(_, name)| self.profile.strings[name].starts_with(SHARED_RUNTIME))
        }
    }

    fn library(&self, func: FuncId) -> Library {
        let resource = &self.profile.resources[self.profile.funcs.get(func).resource?];
        Some((resource.lib, resource.name))
    }

    fn shows_runtime(&self) -> bool {
        let profile = self.profile;
        profile.libs.iter().any(|lib| lib.name.starts_with(SHARED_RUNTIME))
            || profile.funcs.ids().any(|func| is_runtime_function(profile.func_name(func)))
    }
}

fn is_runtime_function(name: &str) -> bool {
    match name.strip_prefix("lean_") {
        Some(rest) => RUNTIME_FAMILIES.iter().any(|family| rest.starts_with(family)),
        None => name.starts_with("lean::") || name.starts_with("<apply/"),
    }
}
