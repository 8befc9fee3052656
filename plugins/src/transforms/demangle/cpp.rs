//! C++ symbols in the Itanium scheme, which every compiler but Microsoft's uses.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// Back-references let a short symbol stand for a text of exponential length.
const LONGEST_NAME: usize = 1 << 20;

/// The function's name and parameters. The return type is left out, as samply leaves it out.
pub fn demangle(symbol: &str) -> Option<String> {
    // Without the prefix the crate reads a type, and a C function `f` would become `float`.
    // Mach-O adds one underscore, and a block inside a function two more.
    let bare = symbol.trim_start_matches('_');
    if !bare.starts_with('Z') || !(1..=4).contains(&(symbol.len() - bare.len())) {
        return None;
    }
    let options = DemangleOptions::new().no_return_type();
    let mut name = Bounded(String::new());
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &options).ok()?;
    Some(name.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_NAME {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}
