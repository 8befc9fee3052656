//! C++ symbols in the Itanium scheme, which every compiler but Microsoft's uses.

use cpp_demangle::{DemangleOptions, Symbol};

use super::bounded::Bounded;

/// The function's name and parameters. The return type is left out, as samply leaves it out.
pub fn demangle(symbol: &str) -> Option<String> {
    // Without the prefix the crate reads a type, and a C function `f` would become `float`.
    // Mach-O adds one underscore, and a block inside a function two more.
    let bare = symbol.trim_start_matches('_');
    if !bare.starts_with('Z') || !(1..=4).contains(&(symbol.len() - bare.len())) {
        return None;
    }
    let options = DemangleOptions::new().no_return_type();
    let mut name = Bounded::for_symbol(symbol);
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &options).ok()?;
    Some(name.text)
}
