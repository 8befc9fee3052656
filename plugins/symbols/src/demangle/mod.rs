//! Turns Rust and C++ symbols into source names.

mod bounded;
mod cpp;
mod rust;
#[cfg(test)]
mod tests;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::{Result, register_outside_tests};
use serde::Deserialize;

register_outside_tests!(
    Plugin::transform::<Demangle>("demangle", "Turn Rust and C++ symbols into source names")
        .takes_call_graphs()
        .resolves_names()
);

#[derive(Deserialize)]
struct Demangle {}

impl Transform for Demangle {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let mut renamed = 0;
        for func in profile.funcs.ids() {
            if !profile.funcs.get(func).is_js
                && let Some(name) = self.demangle_name(profile.func_name(func))
            {
                profile.rename_func(func, &name);
                renamed += 1;
            }
        }
        if renamed > 0 {
            cx.tally("demangled", renamed, "name");
        }
        Ok(())
    }

    fn demangle_name(&self, symbol: &str) -> Option<String> {
        demangled(symbol)
    }
}

/// The source name of a Rust or C++ symbol; none for any other name.
pub(crate) fn demangled(symbol: &str) -> Option<String> {
    if !symbol.starts_with(['_', 'Z']) {
        return rust::finish(symbol);
    }
    // perf marks stubs with `@plt`, and ELF versions symbols with `@@GLIBCXX_3.4`.
    let (mangled, decoration) = symbol.split_at(symbol.find('@').unwrap_or(symbol.len()));
    match rust::demangle(mangled).or_else(|| cpp::demangle(mangled)) {
        Some(name) => Some(rust::finish(&name).unwrap_or(name) + decoration),
        None => rust::finish(symbol),
    }
}
