//! What compilers add to a name: hashes, tags and the marks of clones.

use crate::model::is_hex;

const CLONE_WORDS: [&str; 9] = [
    "cold",
    "isra",
    "constprop",
    "part",
    "llvm",
    "lto_priv",
    "localalias",
    "__uniq",
    "specialized",
];

/// Never all of the name.
pub(super) fn without_suffixes(mut name: &str) -> &str {
    while let Some(rest) = without_suffix(name).filter(|rest| !rest.is_empty()) {
        name = rest;
    }
    name
}

fn without_suffix(name: &str) -> Option<&str> {
    if let Some(inner) = name.strip_suffix(']') {
        let (rest, tag) = inner.rsplit_once('[')?;
        return tag.starts_with("clone .").then(|| rest.trim_end());
    }
    if let Some(inner) = name.strip_suffix(')') {
        let (rest, tag) = inner.rsplit_once('(')?;
        let word = tag.strip_prefix('.')?.split('.').next()?;
        return CLONE_WORDS.contains(&word).then(|| rest.trim_end());
    }
    let start = name.len().checked_sub("::h".len() + 16);
    if let Some((rest, hash)) = start.and_then(|start| name.split_at_checked(start))
        && hash.strip_prefix("::h").is_some_and(is_hex)
    {
        return Some(rest);
    }
    without_clone_mark(name)
}

/// In a dotted name such as Lean's `Cache.cold`, the last word is the name's own.
fn without_clone_mark(name: &str) -> Option<&str> {
    let (rest, last) = name.rsplit_once('.')?;
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if is_number(last) {
        let (rest, word) = rest.rsplit_once('.')?;
        return CLONE_WORDS.contains(&word).then_some(rest);
    }
    let is_symbol = match rest.rsplit_once('.') {
        Some((_, word)) => is_number(word),
        None => !rest.starts_with(char::is_uppercase) || rest.contains(['_', ':']),
    };
    (matches!(last, "cold" | "localalias") && is_symbol).then_some(rest)
}

/// Whether `group` is an ABI tag, or the hash in Rust's `core[1f2e3d4c]::mem::drop`.
pub(super) fn is_tag(group: &str, after: &str) -> bool {
    let inner = group.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
    inner.is_some_and(|inner| inner.starts_with("abi:") || is_hex(inner) && after.starts_with("::"))
}
