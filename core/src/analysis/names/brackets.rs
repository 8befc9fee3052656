//! Finds where a bracket closes, and tells operators from brackets.

/// Longest first, among those that start alike.
const OPERATORS: [&str; 39] = [
    "()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "==", "!=", "&&", "||",
    "++", "--", "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "<", ">", "=", "!", "&", "|", "+",
    "-", "*", "/", "%", "^", "~", ",",
];

pub(super) fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// The length of the C++ operator's name that `text` starts with. Of a conversion, that is the
/// keyword alone.
pub(super) fn operator_length(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("operator")?;
    // `operator<<T>` is an instance of `operator<`.
    let mut symbols = [" new[]", " delete[]"].iter().chain(&OPERATORS);
    let after = symbols.find_map(|it| rest.strip_prefix(it).filter(|r| !r.starts_with(is_word)));
    let after = after.or(rest.starts_with(' ').then_some(rest))?;
    Some(text.len() - after.len())
}

/// The length of the group that `text` starts with, both brackets included.
pub(super) fn group_length(text: &str) -> Option<usize> {
    let (open, close) = match text.chars().next()? {
        '<' => return template_length(text),
        '(' => ('(', ')'),
        '[' => ('[', ']'),
        _ => return text.find('»').map(|start| start + '»'.len_utf8()),
    };
    let mut depth = 0_usize;
    for (position, bracket) in text.match_indices([open, close]) {
        depth = if bracket.starts_with(open) { depth + 1 } else { depth - 1 };
        if depth == 0 {
            return Some(position + 1);
        }
    }
    None
}

/// Within parentheses `<` and `>` may compare, so those are skipped whole.
fn template_length(text: &str) -> Option<usize> {
    let (bytes, mut position, mut depth) = (text.as_bytes(), 0, 0_usize);
    loop {
        position += match bytes.get(position)? {
            b'(' => group_length(&text[position..])?,
            b'-' if bytes.get(position + 1) == Some(&b'>') => 2,
            b'o' if text[..position].ends_with([':', '&']) => {
                operator_length(&text[position..]).unwrap_or(1)
            }
            b'<' | b'>' if text[..position].ends_with(')') && compares(&text[position..]) => {
                text[position..].find('(')?
            }
            b'<' => {
                depth += 1;
                1
            }
            b'>' if depth == 1 => return Some(position + 1),
            b'>' => {
                depth -= 1;
                1
            }
            _ => 1,
        };
    }
}

/// Demanglers put an operand in parentheses, and only a comparison by `>` in a further pair.
fn compares(text: &str) -> bool {
    ["<(", "<=(", "<<(", ">=("].iter().any(|start| text.starts_with(start))
}
