//! The nodes of a tree, in a few bytes each. There may be millions, and few distinct calls.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::Deserialize;

/// An id in four bytes, or none. The few that are large or negative are numbered from `FIRST_RARE`.
#[derive(Clone, Copy)]
pub(super) struct ShortId(u32);

const NO_ID: ShortId = ShortId(u32::MAX);
const FIRST_RARE: u32 = 1 << 31;

/// A node as it is read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Node {
    pub id: Option<i64>,
    #[serde(rename = "callFrame")]
    pub call: CallFrame,
    /// From [`Nodes::intern`], in place of `call`.
    #[serde(skip)]
    pub known_call: Option<u32>,
    #[serde(skip)]
    pub hit_count: f64,
    /// In bytes.
    #[serde(skip)]
    pub self_size: f64,
    pub parent: Option<i64>,
    pub children: Vec<i64>,
    #[serde(rename = "positionTicks")]
    pub ticks: Vec<Ticks>,
}

/// How many of a node's own samples were on a line, which counts from 1.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Ticks {
    pub line: i64,
    pub ticks: u32,
}

/// Lines and columns count from 0, and are negative where unknown.
#[derive(Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CallFrame {
    pub function_name: Option<String>,
    pub url: Option<String>,
    pub line_number: Option<i64>,
    pub column_number: Option<i64>,
    /// The line and the column at which it ran.
    #[serde(skip)]
    pub running: Option<(i64, i64)>,
}

impl CallFrame {
    pub(crate) fn named(name: &str) -> Self {
        Self { function_name: Some(name.into()), ..Self::default() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub id: ShortId,
    pub parent: ShortId,
    pub call: u32,
    /// One more than the position of the node that it is nested in, or 0.
    enclosing: u32,
}

impl Row {
    pub(super) fn enclosing(self) -> Option<u32> {
        self.enclosing.checked_sub(1)
    }
}

/// What a node weighs by itself, if anything.
pub(super) struct Counted {
    pub position: usize,
    pub hit_count: f64,
    pub self_size: f64,
    pub ticks: Vec<Ticks>,
}

#[derive(Default)]
pub(crate) struct Nodes {
    pub(super) rows: Vec<Row>,
    pub(super) calls: IndexSet<CallFrame, FxBuildHasher>,
    /// A node's position, and the id of one of its children.
    pub(super) children: Vec<(usize, i64)>,
    pub(super) counted: Vec<Counted>,
    rare_ids: IndexSet<i64, FxBuildHasher>,
}

impl Nodes {
    pub(super) fn id(&self, short: ShortId) -> Option<i64> {
        match short.0.checked_sub(FIRST_RARE) {
            None => Some(short.0.into()),
            Some(rare) => self.rare_ids.get_index(rare as usize).copied(),
        }
    }

    fn shortened(&mut self, id: Option<i64>) -> ShortId {
        let Some(id) = id else { return NO_ID };
        let usual = u32::try_from(id).ok().filter(|&id| id < FIRST_RARE);
        ShortId(usual.unwrap_or_else(|| FIRST_RARE + self.rare_ids.insert_full(id).0 as u32))
    }

    pub(super) fn intern(&mut self, call: CallFrame) -> u32 {
        self.calls.insert_full(call).0 as u32
    }

    pub(crate) fn push(&mut self, node: Node) {
        let position = self.reserve(None);
        self.set(position, node);
    }

    /// Gives a node its position before those that are nested in it.
    pub(super) fn reserve(&mut self, enclosing: Option<usize>) -> usize {
        let enclosing = enclosing.map_or(0, |position| position as u32 + 1);
        self.rows.push(Row { id: NO_ID, parent: NO_ID, call: 0, enclosing });
        self.rows.len() - 1
    }

    pub(super) fn set(&mut self, position: usize, node: Node) {
        let Node { id, call, known_call, hit_count, self_size, parent, children, ticks } = node;
        let call = known_call.unwrap_or_else(|| self.intern(call));
        let (id, parent) = (self.shortened(id), self.shortened(parent));
        self.rows[position] = Row { id, parent, call, ..self.rows[position] };
        self.children.extend(children.into_iter().map(|child| (position, child)));
        if hit_count != 0.0 || self_size != 0.0 || !ticks.is_empty() {
            self.counted.push(Counted { position, hit_count, self_size, ticks });
        }
    }

    /// Forgets the children that are not there, and adds a node of this name for each parent and
    /// each sampled id that is not. Returns whether it added any.
    pub(crate) fn stand_in(&mut self, name: &str, sampled: impl Iterator<Item = i64>) -> bool {
        let mut ids = FxHashSet::from_iter(self.rows.iter().filter_map(|row| self.id(row.id)));
        self.children.retain(|(_, child)| ids.contains(child));
        let parents = self.rows.iter().filter_map(|row| self.id(row.parent).filter(|&id| id > 0));
        let missing = Vec::from_iter(parents.chain(sampled).filter(|&id| ids.insert(id)));
        for &id in &missing {
            self.push(Node { id: Some(id), call: CallFrame::named(name), ..Node::default() });
        }
        !missing.is_empty()
    }
}
