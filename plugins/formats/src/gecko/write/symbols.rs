//! The symbolication table, and the library ranges that keep unresolved addresses resolvable.

use indexmap::IndexMap;
use profpipe_core::model::{Extra, Frame, FrameId, Profile, ResourceKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::super::location::{self, Location};
use crate::firefox::libs;

const PAGE: u64 = 0x1000;
/// JavaScript would round a larger number.
const END_OF_MEMORY: u64 = 1 << f64::MANTISSA_DIGITS;

pub(super) struct Symbols<'p> {
    profile: &'p Profile,
    /// By library: its start and end in one made-up address space for all processes.
    ranges: Vec<Option<(u64, u64)>>,
    /// By what it would be for an address, and by the symbol: each key.
    table: IndexMap<(Option<String>, String), String, FxBuildHasher>,
    uses_of_address_keys: FxHashMap<String, usize>,
    /// By frame, and by pid for an address: a row of `table`.
    rows: FxHashMap<(FrameId, &'p str), usize>,
}

impl<'p> Symbols<'p> {
    pub(super) fn new(profile: &'p Profile) -> Self {
        let mut highest = vec![0; profile.libs.len()];
        for frame in
            profile.frames.iter().filter(|frame| profile.funcs.get(frame.func).is_unresolved)
        {
            if let Some((lib, address)) = frame.lib.zip(frame.address) {
                highest[lib.index()] = address.max(highest[lib.index()]);
            }
        }
        let mut next = PAGE;
        let range = |highest: u64| {
            let end = (highest / PAGE + 1).checked_mul(PAGE)?.checked_add(next)?;
            (end <= END_OF_MEMORY).then(|| (std::mem::replace(&mut next, end), end))
        };
        let ranges = highest.into_iter().map(range).collect();
        let (table, uses_of_address_keys, rows) = Default::default();
        Self { profile, ranges, table, uses_of_address_keys, rows }
    }

    /// The key under which a frame of this process is found in the table.
    pub(super) fn key(&mut self, id: FrameId, pid: &'p str) -> &str {
        let frame = self.profile.frames.get(id);
        let address = frame.address.and_then(|address| self.absolute(&frame, address));
        let pid = if address.is_some() { pid } else { "" };
        let row = self.rows.get(&(id, pid)).copied().unwrap_or_else(|| {
            let address_key = address.map(|address| format!("{pid}:{address:#x}"));
            let entry = self.table.entry((address_key.clone(), symbol(self.profile, &frame)));
            let row = entry.index();
            entry.or_insert_with(|| {
                let Some(key) = address_key else { return row.to_string() };
                // A caller that was moved back may share its address with a leaf of another name.
                let uses = self.uses_of_address_keys.entry(key.clone()).or_default();
                *uses += 1;
                if *uses == 1 { key } else { format!("{key}.{uses}") }
            });
            self.rows.insert((id, pid), row);
            row
        });
        &self.table[row]
    }

    fn absolute(&self, frame: &Frame, address: u64) -> Option<u64> {
        match frame.lib {
            _ if !self.profile.funcs.get(frame.func).is_unresolved => None,
            Some(lib) => self.ranges[lib.index()].map(|(start, _)| start + address),
            None => Some(address),
        }
    }

    /// Each key with its symbol.
    pub(super) fn table(&self) -> impl Iterator<Item = (&str, &str)> {
        self.table.iter().map(|((_, symbol), key)| (&**key, &**symbol))
    }

    pub(super) fn libs(&self) -> Vec<Extra> {
        let placed = self.profile.libs.iter().zip(&self.ranges).map(|(lib, range)| {
            let (start, end) = range.unwrap_or_default();
            let mut fields = libs::write(lib);
            let range = [("start", start), ("end", end), ("offset", 0)];
            fields.extend(range.map(|(key, address)| (key.into(), address.into())));
            fields
        });
        placed.collect()
    }
}

/// The fullest text that is read back as the same name.
fn symbol(profile: &Profile, frame: &Frame) -> String {
    let func = profile.funcs.get(frame.func);
    let name = &profile.strings[func.name];
    let resource = func.resource.map(|resource| profile.resources[resource]);
    let lib = resource.filter(|resource| resource.kind == ResourceKind::Library);
    let lib =
        lib.map(|lib| &profile.strings[lib.name]).or(frame.lib.map(|lib| &*profile.libs[lib].name));
    let script = func.source.filter(|_| func.is_js).map(|source| profile.sources[source].file);
    let text = match (script.or(resource.filter(|_| func.is_js).map(|script| script.name)), lib) {
        (Some(url), _) => {
            let column = func.column.map(|column| format!(":{column}")).unwrap_or_default();
            format!("{name} ({}:{}{column})", &profile.strings[url], func.line.unwrap_or(0))
        }
        // A closing parenthesis would end the library's name.
        (None, Some(lib)) => format!("{name} (in {})", lib.replace('(', "[").replace(')', "]")),
        (None, None) => name.to_owned(),
    };
    let is_read_back = match Location::parse(&text) {
        Location::Native { name: read, .. } => read == name,
        Location::Script(location::Script { name: read, .. }) => read == name && !read.is_empty(),
        Location::Address(_) | Location::Label => text == name,
    };
    if is_read_back { text } else { format!("{name} (in )") }
}
