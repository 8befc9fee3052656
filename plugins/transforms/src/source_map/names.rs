//! A function's original name. A profile places a function at its parameters, where a map has the
//! name of the first parameter or none, so the name is looked for before that.

use std::sync::LazyLock;

use oxc_sourcemap::{SourceMap, Token};
use regex::Regex;

use super::script::Script;

/// How many tokens a name may lie before its function, or a class's before its constructor.
const FUNCTION_REACH: usize = 4;
const CLASS_REACH: usize = 1000;
/// The columns that are looked at on either side of a name.
const CONTEXT: usize = 40;

/// `tokens` end with the one that covers `column`, which counts from 0.
pub(super) fn original<'m>(
    name: &str,
    column: u32,
    tokens: &[Token],
    map: &'m SourceMap,
    script: &Script,
) -> Option<&'m str> {
    static LEADS_TO_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*([=:]\s*(async\s*)?(function[\s*]*)?)?$").expect("a constant")
    });
    static LEADS_TO_CLASS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*=\s*class\b").expect("a constant"));

    // Neither `(anonymous)` nor an inferred `a.b` is one token of the script.
    if !name.chars().all(is_in_word) {
        return None;
    }
    let (line, column) = (tokens.last()?.get_dst_line() as usize, column as usize);
    let name: Vec<u16> = name.encode_utf16().collect();
    let named = |reach: usize| {
        tokens.iter().rev().take(reach).filter_map(|token| {
            let place = (token.get_dst_line() as usize, token.get_dst_col() as usize);
            Some((place, map.get_name(token.get_name_id()?)?))
        })
    };
    let nearest = named(FUNCTION_REACH).find(|&((at, start), _)| at == line && start < column);
    if script.lines.is_empty() {
        // Without the text, only `name(` and `name=(` can be told, by the name's length.
        let ((_, start), original) = nearest?;
        let gap = column.checked_sub(start + name.len())?;
        return (gap <= 1 && original != "constructor").then_some(original);
    }

    let text = |line, start, end| script.text(line, start, end);
    let before = |line, end: usize| text(line, end.saturating_sub(CONTEXT), end);
    let is_name_at = |(line, start): (usize, usize)| {
        script.lines.get(line).and_then(|line| line.get(start..start + name.len())) == Some(&name)
    };
    if before(line, column).trim_end().ends_with("constructor") {
        let names_class = |(line, start): (usize, usize)| {
            let after = text(line, start + name.len(), start + name.len() + CONTEXT);
            LEADS_TO_CLASS.is_match(&after)
                || before(line, start).ends_with("class ") && after.starts_with([' ', '{'])
        };
        let class = named(CLASS_REACH).find(|&(place, _)| is_name_at(place) && names_class(place));
        return class.map(|(_, original)| original);
    }
    let (place, original) = nearest.filter(|&(place, _)| is_name_at(place))?;
    let end = place.1 + name.len();
    let is_near = (end..end + CONTEXT).contains(&column);
    (is_near && LEADS_TO_FUNCTION.is_match(&text(line, end, column))).then_some(original)
}

/// Hermes places a function at its first word, which is the name or `function`. `tokens` start
/// with the one that covers `column`.
pub(super) fn following<'m>(
    name: &str,
    column: u32,
    tokens: &[Token],
    map: &'m SourceMap,
    script: &Script,
) -> Option<&'m str> {
    static KEYWORDS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(async\s+)?(function\b)?[\s*]*$").expect("a constant"));
    let line = tokens.first()?.get_dst_line();
    let near = tokens.iter().take(FUNCTION_REACH).filter(|it| it.get_dst_line() == line);
    let token =
        near.filter(|it| it.get_dst_col() >= column).find(|it| it.get_name_id().is_some())?;
    let [line, column, start] = [line, column, token.get_dst_col()].map(|it| it as usize);
    let is_name = match script.lines.is_empty() {
        true => start - column == "function ".len(),
        false => {
            let after = script.text(line, start, start + name.len() + 1);
            KEYWORDS.is_match(&script.text(line, column, start))
                && after.strip_prefix(name).is_some_and(|rest| rest.starts_with(['(', ' ']))
        }
    };
    map.get_name(token.get_name_id()?).filter(|_| is_name)
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || "_$#".contains(letter)
}
