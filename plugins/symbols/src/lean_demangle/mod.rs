//! Turns the C symbols of Lean 4's compiler back into Lean names.

mod folding;
mod mangling;
mod name;
mod ownership;
mod symbol;
#[cfg(test)]
mod tests;

use profpipe_core::model::{FuncId, Profile};
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::{Result, register_outside_tests};

use self::ownership::Ownership;
use self::symbol::Symbol;

register_outside_tests!(
    Plugin::transform::<LeanDemangle>("lean-demangle", "Turn Lean 4's C symbols into Lean names")
        .with_options(LeanDemangle::OPTIONS)
        .takes_call_graphs()
        .resolves_names()
);

profpipe_core::options! {
    #[derive(Default)]
    struct LeanDemangle {
        /// Keep the compiler's suffixes and prefixes instead of folding them into flags
        raw: bool = "false",
        /// Demangle in every library, even one that shows no sign of Lean
        force: bool = "false",
    }
}

impl Transform for LeanDemangle {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let names = self.new_names(profile);
        for (func, name) in &names {
            profile.rename_func(*func, name);
        }
        if !names.is_empty() {
            cx.tally("demangled", names.len(), "Lean name");
        }
        Ok(())
    }

    fn demangle_name(&self, symbol: &str) -> Option<String> {
        Symbol::parse(symbol).map(|symbol| symbol.show(self.raw))
    }
}

impl LeanDemangle {
    fn new_names(&self, profile: &Profile) -> Vec<(FuncId, String)> {
        let mut ownership = Ownership::new(profile);
        let mut names = Vec::new();
        for id in profile.funcs.ids() {
            let func = profile.funcs.get(id);
            if func.is_js {
                continue;
            }
            // A Lean name can look like a symbol, so what an earlier run decoded is not read again.
            let decoded = func.system_name.and_then(|name| Symbol::parse(&profile.strings[name]));
            if let Some(symbol) = decoded {
                ownership.observe(id, &symbol);
            } else if let Some(symbol) = Symbol::parse(&profile.strings[func.name]) {
                ownership.observe(id, &symbol);
                names.push((id, symbol.show(self.raw)));
            }
        }
        if !self.force && !names.is_empty() {
            let is_leans = ownership.verdict();
            names.retain(|&(func, _)| is_leans(func));
        }
        names
    }
}
