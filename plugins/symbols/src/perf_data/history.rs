//! What each process had mapped and what each thread was called, at any moment of the recording.
//!
//! Records are not in the order of their times. With this, samples can be read in any order.

use std::sync::Arc;

use rpds::RedBlackTreeMapSync;
use rustc_hash::FxHashMap;

/// The process in which the kernel's mappings are.
pub(super) const KERNEL: i32 = -1;

/// A time, or a record's position where not all records have times.
pub(super) type Moment = u64;

/// When a record was written.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub position: u64,
    pub time: Option<u64>,
}

impl Stamp {
    pub(super) fn moment(self, are_all_timed: bool) -> Moment {
        self.time.filter(|_| are_all_timed).unwrap_or(self.position)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub start: u64,
    pub end: u64,
    /// Added to an address, with wrapping, it gives the offset in the code.
    pub shift: u64,
    /// A position in the recording's list of code.
    pub code: u32,
}

impl Mapping {
    pub(super) fn new(start: u64, length: u64, offset: u64, code: usize) -> Self {
        let (end, shift) = (start.saturating_add(length), offset.wrapping_sub(start));
        Self { start, end, shift, code: code as u32 }
    }

    #[inline]
    pub(super) fn contains(&self, address: u64) -> bool {
        (self.start..self.end).contains(&address)
    }
}

pub(super) enum Change {
    Map {
        pid: i32,
        mapping: Mapping,
    },
    /// A function that was compiled at run time. It stays when its memory is mapped again, as
    /// happens whenever the memory's protection changes.
    Compile {
        pid: i32,
        mapping: Mapping,
    },
    Exec {
        pid: i32,
    },
    Name {
        tid: i32,
        name: Arc<str>,
    },
    NewProcess {
        pid: i32,
        parent: Option<i32>,
    },
    NewThread {
        tid: i32,
        parent: i32,
    },
}

/// By start. Versions share most of their memory, so keeping all of them costs little.
#[derive(Clone, Default)]
pub(super) struct Mappings(RedBlackTreeMapSync<u64, Mapping>);

impl Mappings {
    pub(super) fn at(&self, address: u64) -> Option<Mapping> {
        self.last_before(address.checked_add(1)?).filter(|mapping| mapping.contains(address))
    }

    fn last_before(&self, end: u64) -> Option<Mapping> {
        self.0.range(..end).next_back().map(|(_, &mapping)| mapping)
    }

    /// It takes the place of whatever it covers.
    fn insert(&mut self, new: Mapping) {
        while let Some(old) = self.last_before(new.end).filter(|old| old.end > new.start) {
            self.0.remove_mut(&old.start);
            self.add(Mapping { end: new.start, ..old });
            self.add(Mapping { start: new.end, ..old });
        }
        self.add(new);
    }

    fn add(&mut self, mapping: Mapping) {
        if mapping.start < mapping.end {
            self.0.insert_mut(mapping.start, mapping);
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct AddressSpace {
    pub mapped: Mappings,
    pub compiled: Mappings,
    /// Until `exec` returns, the samples taken in it still show the program that called it.
    pub before_exec: Mappings,
}

/// For each process or thread, its values from each moment on.
#[derive(Default)]
struct Versions<T>(FxHashMap<i32, Vec<(Moment, T)>>);

impl<T: Clone + Default> Versions<T> {
    fn at(&self, id: i32, moment: Moment) -> Option<&T> {
        let versions = self.0.get(&id)?;
        versions[..versions.partition_point(|(since, _)| *since <= moment)].last().map(|it| &it.1)
    }

    fn edit(&mut self, id: i32, moment: Moment) -> &mut T {
        let versions = self.0.entry(id).or_default();
        if versions.last().is_none_or(|(since, _)| *since < moment) {
            versions.push((moment, versions.last().map(|it| it.1.clone()).unwrap_or_default()));
        }
        let last = versions.len() - 1;
        &mut versions[last].1
    }

    fn inherit(&mut self, id: i32, parent: Option<i32>, moment: Moment) {
        let inherited = parent.and_then(|parent| self.at(parent, moment)).cloned();
        *self.edit(id, moment) = inherited.unwrap_or_default();
    }
}

#[derive(Default)]
pub(super) struct History {
    spaces: Versions<AddressSpace>,
    names: Versions<Option<Arc<str>>>,
}

impl History {
    pub(super) fn new(mut changes: Vec<(Moment, Change)>) -> Self {
        changes.sort_by_key(|&(moment, _)| moment);
        let Self { mut spaces, mut names } = Self::default();
        for (moment, change) in changes {
            match change {
                Change::Map { pid, mapping } => spaces.edit(pid, moment).mapped.insert(mapping),
                Change::Compile { pid, mapping } => {
                    spaces.edit(pid, moment).compiled.insert(mapping);
                }
                Change::Exec { pid } => {
                    let space = spaces.edit(pid, moment);
                    space.before_exec = std::mem::take(space).mapped;
                }
                Change::Name { tid, name } => *names.edit(tid, moment) = Some(name),
                Change::NewProcess { pid, parent } => spaces.inherit(pid, parent, moment),
                Change::NewThread { tid, parent } => names.inherit(tid, Some(parent), moment),
            }
        }
        Self { spaces, names }
    }

    pub(super) fn space(&self, pid: i32, moment: Moment) -> Option<&AddressSpace> {
        self.spaces.at(pid, moment)
    }

    pub(super) fn name(&self, tid: i32, moment: Moment) -> Option<&str> {
        self.names.at(tid, moment)?.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn an_address_is_in_the_latest_mapping_that_covered_it(
            ranges in vec((0..20_u64, 0..30_u64, 0..12_u64), 0..20),
        ) {
            let mappings = || ranges.iter().enumerate()
                .map(|(code, &(moment, start, length))| (moment, Mapping::new(start, length, 0, code)));
            let changes = mappings().map(|(moment, mapping)| (moment, Change::Map { pid: 1, mapping }));
            let history = History::new(changes.collect());
            for (now, address) in (0..20).flat_map(|now| (0..45).map(move |address| (now, address))) {
                let covering = mappings().filter(|(moment, it)| *moment <= now && it.contains(address));
                prop_assert_eq!(
                    history.space(1, now).and_then(|space| space.mapped.at(address)).map(|it| (it.code, it.shift)),
                    covering.max_by_key(|(moment, _)| *moment).map(|(_, it)| (it.code, it.shift))
                );
            }
        }
    }
}
