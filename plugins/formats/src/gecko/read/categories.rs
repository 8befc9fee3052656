//! The categories of frames and markers, in each version's way of giving them.

use profpipe_core::model::{Builder, Category};
use rustc_hash::FxHashMap;

use crate::firefox::categories::{CategoryIds, DEFAULTS, WireCategory};

/// Before version 11, a frame's category was one of these bits, and any other meant `Other`.
const BITS: [(u32, &str); 6] = [
    (32, "Layout"),
    (64, "JavaScript"),
    (128, "GC / CC"),
    (256, "GC / CC"),
    (512, "Network"),
    (1024, "Graphics"),
];

pub(super) struct Categories {
    list: Vec<WireCategory>,
    numbers: FxHashMap<String, u32>,
    are_bits: bool,
}

impl Categories {
    /// Interns all of them, so that they keep their order.
    pub(super) fn read(
        list: Option<Vec<WireCategory>>,
        version: u32,
        builder: &mut Builder,
    ) -> Self {
        let are_bits = version < 11;
        let mut list = list.filter(|_| !are_bits).unwrap_or_default();
        if version < 16 || list.is_empty() {
            let is_missing =
                |(name, _): &(&str, &str)| list.iter().all(|known| known.name != *name);
            let missing: Vec<_> = DEFAULTS.into_iter().filter(is_missing).collect();
            list.extend(missing.into_iter().map(WireCategory::plain));
        }
        CategoryIds::intern(Some(list.clone()), builder);
        let numbers = list.iter().zip(0..).map(|(wire, at)| (wire.name.clone(), at)).collect();
        Self { list, numbers, are_bits }
    }

    /// None where the category is out of range. A subcategory that is counts as the first.
    pub(super) fn get(&self, category: u32, subcategory: u32) -> Option<Category> {
        let wire = self.list.get(category as usize)?;
        let mut row = Category::new(&wire.name, &wire.color);
        let names = &wire.subcategories;
        if let Some(name) = names.get(subcategory as usize).or(names.first()) {
            row.subcategory.clone_from(name);
        }
        Some(row)
    }

    /// The number of the category that a frame's column stands for.
    pub(super) fn of_frame(&self, value: u32) -> Option<u32> {
        if !self.are_bits {
            return Some(value);
        }
        let name = BITS.iter().find(|(bit, _)| *bit == value).map_or("Other", |(_, name)| name);
        self.numbers.get(name).copied()
    }

    /// Before version 16, markers had no category, and the viewer goes by their type or name.
    pub(super) fn of_old_marker(&self, kind: &str) -> Option<u32> {
        let name = match kind {
            "DOMEvent" | "UserTiming" => "DOM",
            "Navigation::DOMComplete" | "Navigation::DOMInteractive" | "Navigation::Start" => "DOM",
            "CC" | "GCMajor" | "GCMinor" | "GCSlice" => "GC / CC",
            "Paint" | "VsyncTimestamp" | "CompositorScreenshot" => "Graphics",
            "Styles" | "nsRefreshDriver::Tick waiting for paint" => "Layout",
            "Navigation" | "Network" => "Network",
            _ => "Other",
        };
        self.numbers.get(name).copied()
    }

    /// Nothing else tells that `perf script report gecko` wrote a file.
    pub(super) fn are_those_of_perf(&self) -> bool {
        self.list.iter().map(|category| &category.name).eq(["User", "Kernel"])
    }
}
