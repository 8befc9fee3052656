//! Turns the components that Lean's compiler adds to a name into short flags.

use super::name::{self, Component};

/// Appends the name with its suffixes as flags, and its specialisation contexts.
pub fn print(name: &[Component], out: &mut String) {
    let (name, is_private) = without_private_prefix(name);
    let (name, mut flags) = without_suffixes(name);
    if is_private {
        flags.push("private");
    }
    let scopes = name.iter().position(|&component| starts_macro_scopes(component));
    let mut parts = name[..scopes.unwrap_or(name.len())].split(|&part| starts_context(part));

    print_or_placeholder(parts.next().unwrap_or_default(), out);
    if !flags.is_empty() {
        out.push(' ');
        print_flags(&flags, out);
    }
    parts.for_each(|context| print_context(context, out));
}

/// Whether the name holds a component that only Lean's compiler writes.
pub fn is_compiler_made(name: &[Component]) -> bool {
    without_private_prefix(name).1
        || name.iter().any(|&component| {
            flag(component).is_some() || starts_context(component) || starts_macro_scopes(component)
        })
}

fn print_context(context: &[Component], out: &mut String) {
    let mut name = Vec::with_capacity(context.len());
    let mut flags = Vec::new();
    for &component in without_private_prefix(context).0 {
        match flag(component) {
            Some(flag) if !flags.contains(&flag) => flags.push(flag),
            None if !numbers_specialisation(component) => name.push(component),
            _ => {}
        }
    }
    if name.is_empty() && flags.is_empty() {
        return;
    }
    out.push_str(" spec at ");
    print_or_placeholder(&name, out);
    if !flags.is_empty() {
        print_flags(&flags, out);
    }
}

fn print_or_placeholder(name: &[Component], out: &mut String) {
    if name.is_empty() {
        out.push('?');
    }
    name::print(name, out);
}

fn print_flags(flags: &[&str], out: &mut String) {
    for (index, flag) in flags.iter().enumerate() {
        out.push_str(if index == 0 { "[" } else { ", " });
        out.push_str(flag);
    }
    out.push(']');
}

/// Drops `_private.<module>.0`, if a name follows it.
fn without_private_prefix<'a>(name: &'a [Component<'a>]) -> (&'a [Component<'a>], bool) {
    if name.first() == Some(&Component::Text("_private"))
        && let Some(zero) = name.iter().position(|&part| part == Component::Number("0"))
        && zero + 1 < name.len()
    {
        return (&name[zero + 1..], true);
    }
    (name, false)
}

/// Takes the compiler's suffixes off the end, and returns their flags, last first.
fn without_suffixes<'a>(mut name: &'a [Component<'a>]) -> (&'a [Component<'a>], Vec<&'static str>) {
    let mut flags = Vec::new();
    while let [rest @ .., last, Component::Number(_)] | [rest @ .., last] = name
        && let Some(flag) = flag(*last)
    {
        flags.push(flag);
        name = rest;
    }
    (name, flags)
}

fn flag(component: Component) -> Option<&'static str> {
    let suffix = component.text()?.strip_prefix('_')?;
    match (without_number(suffix).unwrap_or(suffix), suffix) {
        (_, "redArg" | "rarg") => Some("arity↓"),
        (_, "boxed") => Some("boxed"),
        (_, "impl") => Some("impl"),
        ("lam" | "elam" | "lambda", _) => Some("λ"),
        ("jp", _) => Some("jp"),
        ("closed", _) => Some("closed"),
        _ => None,
    }
}

/// `lam` for `lam_12`.
fn without_number(text: &str) -> Option<&str> {
    let stem = text.trim_end_matches(|character: char| character.is_ascii_digit());
    stem.strip_suffix('_').filter(|_| stem.len() < text.len())
}

/// Older toolchains write `_at`.
fn starts_context(component: Component) -> bool {
    matches!(component, Component::Text("_at_" | "_at"))
}

/// Older toolchains write `_spec_N`.
fn numbers_specialisation(component: Component) -> bool {
    matches!(component.text().and_then(without_number), Some("spec" | "_spec"))
}

fn starts_macro_scopes(component: Component) -> bool {
    component.text().is_some_and(|text| text.starts_with("_@"))
}
