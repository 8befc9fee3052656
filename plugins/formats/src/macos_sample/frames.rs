//! The text of a frame, such as `f(int)  (in App) + 8,12  [0x1008,0x100c]  f.cpp:3`.

use std::borrow::Cow;

use profpipe_core::model::{Builder, FrameId, Lib, LibId, Profile};
use rustc_hash::FxHashMap;

use crate::apple::images::Image;
use crate::apple::sources::Sources;
use crate::apple::{UNRESOLVED, hex, hex_digits};

const NO_LIBRARY: &str = "<unknown binary>";

#[derive(Debug, Default, PartialEq)]
struct FrameText<'a> {
    name: &'a str,
    library: Option<&'a str>,
    /// The library's load address, and the frame's distance from it.
    offset: Option<(u64, u64)>,
    address: Option<u64>,
    place: Option<(&'a str, u32)>,
}

impl<'a> FrameText<'a> {
    fn parse(text: &'a str) -> Self {
        let (head, addresses) = split_last(text, " [0x").unwrap_or((text, ""));
        let (addresses, place) = addresses.split_once(']').unwrap_or((addresses, ""));
        let (name, rest) = split_last(head, " (in ").unwrap_or((head, ""));
        let (library, offsets) = rest.rsplit_once(')').unwrap_or_default();
        let offset = offsets.trim_start().strip_prefix("load address ").and_then(|offsets| {
            let (load_address, offset) = offsets.split_once(" + ")?;
            hex(load_address).zip(hex(offset))
        });
        let place = place.trim_start().rsplit_once(':');
        Self {
            name: name.trim_end(),
            library: Some(library).filter(|&name| !name.is_empty() && name != NO_LIBRARY),
            offset,
            address: hex_digits(addresses),
            place: place.and_then(|(file, line)| Some((file, line.parse().ok()?))),
        }
    }
}

/// Like `rsplit_once`, without the cost of preparing a search on every line. The separator is a
/// space and then a bracket.
fn split_last<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let bracket = separator.chars().nth(1)?;
    text.rmatch_indices(bracket).find_map(|(position, _)| {
        let (before, rest) = text.split_at_checked(position.checked_sub(1)?)?;
        Some((before, rest.strip_prefix(separator)?))
    })
}

/// Interns frames, and completes their libraries and functions once the report has been read.
#[derive(Default)]
pub(super) struct Frames {
    by_name: FxHashMap<String, LibId>,
    by_load_address: FxHashMap<u64, LibId>,
    /// By library.
    load_addresses: Vec<Option<u64>>,
    sources: Sources,
    has_names: bool,
}

impl Frames {
    /// The frame, and whether it is a bare name, as Mac OS X 10.6 prints them.
    pub(super) fn intern(&mut self, text: &str, builder: &mut Builder) -> (FrameId, bool) {
        let text: Cow<str> =
            if text.is_ascii() { text.into() } else { text.replace('\u{a0}', " ").into() };
        let FrameText { name, library, offset, address, place } = FrameText::parse(&text);
        let load_address = offset.map(|(load_address, _)| load_address);
        let lib = library.map(|name| self.lib(name, load_address, &mut builder.profile));
        let is_bare = lib.is_none() && address.is_none();
        let mut frame = match (name, offset, address) {
            (UNRESOLVED, Some((_, offset)), _) => builder.address_frame(offset, lib),
            (UNRESOLVED, _, Some(address)) if lib.is_none() => builder.address_frame(address, None),
            // The address is not relative to the library, so it must not be looked up there.
            (UNRESOLVED, _, Some(address)) => builder.native_frame(&format!("{address:#x}"), lib),
            _ => {
                self.has_names = true;
                builder.native_frame(name, lib)
            }
        };
        if let Some((file, line @ 1..)) = place {
            self.sources.place(&mut frame, builder.source_file(file), line);
        }
        (builder.frame(frame), is_bare)
    }

    /// Two libraries may have one name, which shows only in their load addresses.
    fn lib(&mut self, name: &str, load_address: Option<u64>, profile: &mut Profile) -> LibId {
        let loaded_there = load_address.and_then(|address| self.by_load_address.get(&address));
        if let Some(&lib) = loaded_there.filter(|&&lib| profile.libs[lib].name == name) {
            return lib;
        }
        let is_free = |lib: &LibId| load_address.and(self.load_addresses[lib.index()]).is_none();
        let lib = self.by_name.get(name).copied().filter(is_free).unwrap_or_else(|| {
            let mut lib = Lib::default();
            (lib.name, lib.debug_name) = (name.into(), name.into());
            self.load_addresses.push(None);
            *self.by_name.entry(name.into()).insert_entry(profile.libs.push(lib)).get()
        });
        if let Some(address) = load_address {
            self.load_addresses[lib.index()] = load_address;
            self.by_load_address.insert(address, lib);
        }
        lib
    }

    pub(super) fn finish(self, images: &[Image], profile: &mut Profile) {
        self.sources.finish(profile);
        let by_address: FxHashMap<_, _> = images.iter().map(|it| (it.load_address, it)).collect();
        let by_name: FxHashMap<_, _> = images.iter().rev().map(|it| (&it.lib.name, it)).collect();
        for (lib, load_address) in profile.libs.iter_mut().zip(self.load_addresses) {
            let image = match load_address {
                Some(address) => by_address.get(&address),
                None => by_name.get(&lib.name),
            };
            if let Some(image) = image {
                let name = std::mem::replace(lib, image.lib.clone()).name;
                lib.name = name;
            }
        }
        profile.meta.symbolicated = Some(self.has_names);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_libraries_may_hold_brackets() {
        assert_eq!(
            FrameText::parse("-[A b:] (in c)  (in D (Beta)) + 8,16,...  [0x18,0x20,...]  e f.m:7"),
            FrameText {
                name: "-[A b:] (in c)",
                library: Some("D (Beta)"),
                offset: None,
                address: Some(0x18),
                place: Some(("e f.m", 7)),
            }
        );
        let unresolved = FrameText::parse("??? (in z) load address 0x100 + 0x1e [0x11e]");
        assert_eq!((unresolved.name, unresolved.offset), ("???", Some((0x100, 0x1e))));
        assert_eq!(FrameText::parse("f(int)"), FrameText { name: "f(int)", ..Default::default() });
    }
}
