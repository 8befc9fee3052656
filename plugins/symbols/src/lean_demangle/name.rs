//! Lean's hierarchical names, and how Lean prints them.

use std::ops::Range;

/// One step of a name such as `Lean.Meta.foo` or `_private.Init.0.bar`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component<'a> {
    Text(&'a str),
    /// Decimal digits without leading zeros. Lean's numbers have no upper bound.
    Number(&'a str),
}

impl<'a> Component<'a> {
    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Number(_) => None,
        }
    }
}

/// A name under construction. Its components share one buffer, which keeps decoding cheap.
pub struct Name {
    buffer: String,
    spans: Vec<Span>,
    open_from: usize,
}

enum Span {
    Text(Range<usize>),
    Number(Range<usize>),
}

impl Name {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { buffer: String::with_capacity(bytes), spans: Vec::with_capacity(16), open_from: 0 }
    }

    /// Extends the text component that is being read.
    pub fn push_str(&mut self, text: &str) {
        self.buffer.push_str(text);
    }

    /// Extends the text component that is being read.
    pub fn push(&mut self, character: char) {
        self.buffer.push(character);
    }

    pub fn end_text(&mut self) {
        let range = self.close();
        self.spans.push(Span::Text(range));
    }

    pub fn push_number(&mut self, digits: &str) {
        let significant = digits.trim_start_matches('0');
        self.push_str(if significant.is_empty() { "0" } else { significant });
        let range = self.close();
        self.spans.push(Span::Number(range));
    }

    fn close(&mut self) -> Range<usize> {
        std::mem::replace(&mut self.open_from, self.buffer.len())..self.buffer.len()
    }

    pub fn components(&self) -> Vec<Component<'_>> {
        let component = |span: &Span| match span {
            Span::Text(range) => Component::Text(&self.buffer[range.clone()]),
            Span::Number(range) => Component::Number(&self.buffer[range.clone()]),
        };
        self.spans.iter().map(component).collect()
    }
}

/// Appends the name as Lean would print it.
pub fn print(name: &[Component], out: &mut String) {
    let may_quote = !is_internal(name);
    for (index, component) in name.iter().enumerate() {
        if index > 0 {
            out.push('.');
        }
        match *component {
            Component::Text(text) if may_quote && !is_identifier(text) && !text.contains('»') => {
                out.push('«');
                out.push_str(text);
                out.push('»');
            }
            Component::Text(text) | Component::Number(text) => out.push_str(text),
        }
    }
}

/// Lean quotes nothing in names that no user could have typed: inaccessible and hygienic names,
/// commands (`#eval`) and metavariables (`?m`).
fn is_internal(name: &[Component]) -> bool {
    let first = name.first().and_then(|component| component.text());
    let last = name.iter().rev().find_map(|component| component.text());
    first.is_some_and(|text| text.starts_with(['#', '?']))
        || last.is_some_and(|text| matches!(text, "_hyg" | "_inaccessible") || text.contains('✝'))
}

fn is_identifier(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next().is_some_and(starts_identifier) && characters.all(continues_identifier)
}

fn starts_identifier(character: char) -> bool {
    match character {
        'a'..='z' | 'A'..='Z' | '_' => true,
        // These lie among the letters but are notation.
        '×' | '÷' | 'Π' | 'Σ' | 'λ' => false,
        '\u{c0}'..='\u{17f}'
        | '\u{391}'..='\u{3a9}'
        | '\u{3b1}'..='\u{3fb}'
        | '\u{1f00}'..='\u{1ffe}'
        | '\u{2100}'..='\u{214f}'
        | '\u{1d49c}'..='\u{1d59f}' => true,
        _ => false,
    }
}

fn continues_identifier(character: char) -> bool {
    let is_subscript = || {
        matches!(
            character,
            '\u{2080}'..='\u{2089}' | '\u{2090}'..='\u{209c}' | '\u{1d62}'..='\u{1d6a}' | '\u{2c7c}'
        )
    };
    starts_identifier(character)
        || matches!(character, '0'..='9' | '\'' | '!' | '?')
        || is_subscript()
}
