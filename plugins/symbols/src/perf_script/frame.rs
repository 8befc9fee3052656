//! A line of a call graph, `address symbol+0x12 (module)`, and the source line under it.

use super::words::hex;

const UNKNOWN: &str = "[unknown]";

#[derive(Debug, PartialEq)]
pub(super) struct FrameLine<'a> {
    pub address: u64,
    pub symbol: Option<&'a str>,
    /// As printed, so perhaps `[unknown]` or `inlined`.
    pub module: Option<&'a str>,
}

impl<'a> FrameLine<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim_ascii();
        let (address, rest) = line.split_at(line.find([' ', '\t']).unwrap_or(line.len()));
        let address = hex(address)?;
        let (symbol, module) = split_after_offset(rest).unwrap_or_else(|| split_at_module(rest));
        let symbol = without_offset(symbol.trim_ascii());
        let symbol = Some(symbol).filter(|&symbol| !symbol.is_empty() && symbol != UNKNOWN);
        Some(Self { address, symbol, module })
    }

    /// Whether a line is a frame that ends with its module, as hardly any other text does.
    pub(super) fn is_whole(line: &'a str) -> bool {
        line.trim_ascii_end().ends_with(')')
            && Self::parse(line).is_some_and(|frame| frame.module.is_some())
    }

    pub(super) fn is_inlined(&self) -> bool {
        self.module == Some("inlined")
    }

    pub(super) fn path(&self) -> Option<&'a str> {
        let path = without_offset(self.module.filter(|_| !self.is_inlined())?);
        let path = path.strip_suffix(" (deleted)").unwrap_or(path);
        Some(path).filter(|&path| !path.is_empty() && path != UNKNOWN)
    }
}

fn without_offset(text: &str) -> &str {
    let split = text.rsplit_once("+0x").filter(|(_, digits)| hex(digits).is_some());
    split.map_or(text, |(before, _)| before)
}

/// Where the symbol's end is plain to see, the module may hold any parentheses, and further
/// fields may follow it.
fn split_after_offset(text: &str) -> Option<(&str, Option<&str>)> {
    let ends_symbol = |&at: &usize| {
        let before = &text[..at];
        before.ends_with(UNKNOWN)
            || before.trim_end_matches(|c: char| c.is_ascii_hexdigit()).ends_with("+0x")
    };
    let at = text.match_indices(" (").map(|(at, _)| at).find(ends_symbol)?;
    // A line that was cut short has lost its `)`.
    Some((&text[..at], text[at + 2..].rsplit_once(')').map(|(module, _)| module)))
}

/// The module is a last group in parentheses that stands apart, unlike a C++ function's arguments.
fn split_at_module(text: &str) -> (&str, Option<&str>) {
    let Some(inner) = text.strip_suffix(')') else { return (text, None) };
    let mut depth = 1_usize;
    let opening = inner.bytes().rposition(|byte| {
        depth = depth + usize::from(byte == b')') - usize::from(byte == b'(');
        depth == 0
    });
    let apart = opening.filter(|&at| inner[..at].ends_with(' '));
    match apart.or_else(|| inner.rfind(" (/").map(|at| at + 1)) {
        Some(at) => (&inner[..at], Some(&inner[at + 1..])),
        None => (text, None),
    }
}

/// `  work.c:12`, or `  libc.so.6[1a2b]` where perf found no line.
#[derive(Debug, PartialEq)]
pub(super) struct SourceLine<'a> {
    pub place: Option<(&'a str, u32)>,
    /// With source lines, perf marks an inlined call here and not on the frame's own line.
    pub is_inlined: bool,
}

impl<'a> SourceLine<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let text = line.strip_prefix("  ").filter(|text| !text.starts_with(' '))?.trim_end();
        let is_inlined = text.ends_with(" (inlined)");
        let text = text.strip_suffix(" (inlined)").unwrap_or(text);
        let text = text.split_once(" (discriminator ").map_or(text, |(place, _)| place);
        let numbered = text.rsplit_once(':').and_then(|(file, line)| match line {
            "?" => Some((file, 0)),
            _ => Some((file, line.parse().ok()?)),
        });
        let is_address = || {
            let address = text.strip_suffix(']').and_then(|text| text.rsplit_once('['));
            address.is_some_and(|(_, digits)| hex(digits).is_some())
        };
        let is_symbol = || text.rsplit_once('+').is_some_and(|(_, n)| n.parse::<u64>().is_ok());
        let place = numbered.filter(|&(file, line)| line > 0 && !matches!(file, "" | "??"));
        (numbered.is_some() || is_address() || is_symbol()).then_some(Self { place, is_inlined })
    }
}
