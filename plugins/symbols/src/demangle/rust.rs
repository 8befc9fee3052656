//! Rust symbols: the legacy scheme, v0, and what is left of a legacy symbol after a C++ demangler.

use std::fmt::Write;

use super::bounded::Bounded;

/// The path that a mangled symbol stands for, without hash and crate disambiguators.
pub fn demangle(symbol: &str) -> Option<String> {
    // The crate is less choosy: it would take the C function `RC4_init` for `init`, and C++
    // variables in namespaces, whose symbols differ from Rust's only by the lack of a hash.
    let bare = symbol.trim_start_matches('_');
    let is_v0 = bare.starts_with('R') && bare.len() < symbol.len();
    let is_legacy = bare.starts_with("ZN") && (bare.contains("17h") || bare.contains("$LT$"));
    if !is_v0 && !is_legacy {
        return None;
    }
    let parsed = rustc_demangle::try_demangle(symbol).ok()?;
    let mut name = Bounded::for_symbol(symbol);
    write!(name, "{parsed:#}").ok()?;
    let path = name.text;
    // The crate reports some faults only in the text that it prints.
    let faults = ["{invalid syntax}", "{recursion limit reached}", "{size limit reached}"];
    let is_sound = !path.is_empty() && !faults.iter().any(|fault| path.contains(fault));
    is_sound.then_some(path)
}

/// Finishes `_$LT$a..B$u20$as$u20$c..D$GT$::run::h0123456789abcdef (.llvm.1)`, the form in which
/// macOS and older versions of perf print a legacy symbol.
pub fn finish(name: &str) -> Option<String> {
    // Most names are turned away here: they are no paths, or have neither a hash nor an escape.
    if !name.contains(':') || !(name.contains("::h") || name.contains('$') && name.contains("::")) {
        return None;
    }
    let (hashed, suffix) = split_clone_suffix(name);
    let mut path = hashed;
    while let Some((head, hash)) = path.rsplit_once("::")
        && is_hash(hash)
    {
        path = head;
    }
    if path.is_empty() || (path == hashed && !has_escape(path)) {
        return None;
    }
    // `<T as U>::f::h…` has been unescaped by someone else, and only the hash is left to drop.
    let mut finished = if path.bytes().all(is_mangled_byte) {
        let mut mangled = String::from("_ZN");
        for segment in path.split("::").chain(["h0000000000000000"]) {
            write!(mangled, "{}{segment}", segment.len()).ok()?;
        }
        mangled.push('E');
        demangle(&mangled).unwrap_or_else(|| path.to_owned())
    } else {
        path.to_owned()
    };
    // As for a whole symbol, the number that link-time optimisation adds goes; other suffixes stay.
    finished.push_str(suffix.split(".llvm.").next().unwrap_or_default());
    (finished != name).then_some(finished)
}

/// Splits off ` (.cold.1)` or `.llvm.123`, and returns it without the parentheses.
fn split_clone_suffix(name: &str) -> (&str, &str) {
    if let Some(inner) = name.strip_suffix(')')
        && let Some(at) = inner.rfind(" (.")
    {
        return (&inner[..at], &inner[at + 2..]);
    }
    let hash_end = name.rfind("::h").map(|at| at + "::h".len() + HASH_DIGITS);
    match hash_end.and_then(|end| name.split_at_checked(end)) {
        Some((path, suffix)) if suffix.starts_with('.') => (path, suffix),
        _ => (name, ""),
    }
}

const HASH_DIGITS: usize = 16;

fn is_hash(segment: &str) -> bool {
    segment.strip_prefix('h').is_some_and(|digits| {
        digits.len() == HASH_DIGITS
            && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    })
}

/// Tells a Rust path whose hash was cut off from other names with dollar signs.
fn has_escape(path: &str) -> bool {
    (path.contains("$LT$") || path.contains("$u7b$")) && path.bytes().all(is_mangled_byte)
}

fn is_mangled_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.' | b':')
}
