//! The kinds of C symbol that Lean's compiler emits, and how each is shown.

use super::name::{self, Component, Name};
use super::{folding, mangling};

/// Every symbol of Lean's starts in one of these ways.
const STARTS: [&str; 5] = ["l", "_", "init", "meta_", "runtime_"];

/// Prefixes of a constant's initialiser. samply strips the leading underscore.
const CONSTANT_INITIALISERS: [&str; 2] = ["_init_", "init_"];

const MODULE_INITIALISERS: [(&str, &str); 3] = [
    ("initialize_", "[module_init] "),
    ("meta_initialize_", "[meta_module_init] "),
    ("runtime_initialize_", "[runtime_module_init] "),
];

/// A C symbol that has the form of one of Lean's. Other programs may have such symbols too.
pub struct Symbol<'a> {
    kind: Kind<'a>,
    /// What the C compiler or the linker appended: `.cold`, `.part.0`, `@plt`.
    suffix: &'a str,
}

enum Kind<'a> {
    Main,
    Apply { arity: &'a str },
    Function(Qualified),
    ConstantInitialiser(Qualified),
    ModuleInitialiser { label: &'static str, module: Qualified },
}

struct Qualified {
    name: Name,
    package: Option<String>,
}

/// How strongly a symbol suggests that Lean compiled its library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// `initialize_signals` could be anyone's.
    #[default]
    None,
    /// `l_alloc` counts only where Lean's runtime is present.
    Prefix,
    Certain,
}

impl<'a> Symbol<'a> {
    pub fn parse(symbol: &'a str) -> Option<Self> {
        // Most names of other programs are turned away here, unread.
        if !STARTS.iter().any(|start| symbol.starts_with(start)) {
            return None;
        }
        let (identifier, suffix) = symbol.split_at(symbol.bytes().take_while(is_word_byte).count());
        let is_decoration = suffix.starts_with(['.', '@'])
            && suffix.len() > 1
            && suffix.bytes().all(|byte| is_word_byte(&byte) || matches!(byte, b'.' | b'@'));
        if !suffix.is_empty() && !is_decoration {
            return None;
        }
        Some(Self { kind: Kind::parse(identifier)?, suffix })
    }

    /// The readable name. `raw` keeps the components that the compiler added.
    pub fn show(&self, raw: bool) -> String {
        let mut out = String::with_capacity(128);
        match &self.kind {
            Kind::Main => out.push_str("[lean] main"),
            Kind::Apply { arity } => out.extend(["<apply/", arity, ">"]),
            Kind::Function(function) => function.print("", raw, &mut out),
            Kind::ConstantInitialiser(constant) => constant.print("[init] ", raw, &mut out),
            Kind::ModuleInitialiser { label, module } => module.print(label, raw, &mut out),
        }
        if !self.suffix.is_empty() {
            out.extend([" ", self.suffix]);
        }
        out
    }

    pub fn evidence(&self) -> Evidence {
        match &self.kind {
            Kind::Main | Kind::Apply { .. } => Evidence::Certain,
            Kind::Function(name) => name.evidence_or(Evidence::Prefix),
            Kind::ConstantInitialiser(name) | Kind::ModuleInitialiser { module: name, .. } => {
                name.evidence_or(Evidence::None)
            }
        }
    }
}

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

impl<'a> Kind<'a> {
    fn parse(identifier: &'a str) -> Option<Self> {
        if identifier == "_lean_main" {
            return Some(Self::Main);
        }
        if let Some(arity) = identifier.strip_prefix("lean_apply_") {
            let is_number = !arity.is_empty() && arity.bytes().all(|byte| byte.is_ascii_digit());
            return is_number.then_some(Self::Apply { arity });
        }
        for prefix in CONSTANT_INITIALISERS {
            if let Some(constant) = identifier.strip_prefix(prefix) {
                return Qualified::parse(constant).map(Self::ConstantInitialiser);
            }
        }
        for (prefix, label) in MODULE_INITIALISERS {
            if let Some(module) = identifier.strip_prefix(prefix) {
                let module = Qualified::parse(module).or_else(|| Qualified::bare(module))?;
                return Some(Self::ModuleInitialiser { label, module });
            }
        }
        Qualified::parse(identifier).map(Self::Function)
    }
}

impl Qualified {
    /// Reads `l_<name>` or `lp_<package>_<name>`.
    fn parse(text: &str) -> Option<Self> {
        if let Some(mangled) = text.strip_prefix("l_") {
            return Self::bare(mangled);
        }
        let (package, name) = mangling::decode_with_package(text.strip_prefix("lp_")?)?;
        Some(Self { name, package: Some(package) })
    }

    fn bare(mangled: &str) -> Option<Self> {
        Some(Self { name: mangling::decode(mangled)?, package: None })
    }

    fn print(&self, label: &str, raw: bool, out: &mut String) {
        out.push_str(label);
        let print = if raw { name::print } else { folding::print };
        print(&self.name.components(), out);
        if let Some(package) = &self.package {
            out.extend([" (", package, ")"]);
        }
    }

    fn evidence_or(&self, otherwise: Evidence) -> Evidence {
        let name = self.name.components();
        let is_leans_own = matches!(name[..], [Component::Text("Lean"), _, ..]);
        if is_leans_own || folding::is_compiler_made(&name) { Evidence::Certain } else { otherwise }
    }
}
