//! Makes a stack of each node, in whichever order and by whichever links the nodes come.

use profpipe_core::model::{
    Builder, Category, Frame, FrameId, Func, Resource, ResourceKind, StackId,
};
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::nodes::{CallFrame, Nodes};

/// Stands for no position.
const NONE: u32 = u32::MAX;

pub(crate) struct Tree<'a> {
    nodes: &'a Nodes,
    /// By id, for those that are about as small as V8's own.
    positions: Vec<u32>,
    other_positions: FxHashMap<i64, u32>,
}

#[derive(Clone, Copy)]
enum Progress {
    Untouched,
    AwaitsParent,
    Done,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(nodes: &'a Nodes) -> Result<Self> {
        let positions = vec![NONE; nodes.rows.len() + 2];
        let mut tree = Self { nodes, positions, other_positions: FxHashMap::default() };
        for (position, row) in (0..).zip(&nodes.rows) {
            let Some(id) = nodes.id(row.id) else { continue };
            let listed = usize::try_from(id).ok().and_then(|id| tree.positions.get_mut(id));
            let slot = listed.unwrap_or_else(|| tree.other_positions.entry(id).or_insert(NONE));
            if std::mem::replace(slot, position) != NONE {
                return Err(Error::new(format!("two nodes have the id {id}")));
            }
        }
        Ok(tree)
    }

    pub(crate) fn find(&self, id: i64) -> Option<usize> {
        let listed = usize::try_from(id).ok().and_then(|id| self.positions.get(id));
        let position = listed.or_else(|| self.other_positions.get(&id))?;
        (*position != NONE).then_some(*position as usize)
    }

    pub(crate) fn position(&self, id: i64) -> Result<usize> {
        self.find(id).ok_or_else(|| Error::new(format!("no node has the id {id}")))
    }

    /// By position.
    pub(crate) fn stacks(&self, builder: &mut Builder) -> Result<Vec<Option<StackId>>> {
        let parents = self.parents()?;
        let parent_of = |node: usize| (parents[node] != NONE).then_some(parents[node] as usize);
        let mut frames = vec![None; self.nodes.calls.len()];
        let mut progress = vec![Progress::Untouched; parents.len()];
        let (mut stacks, mut waiting) = (vec![None; parents.len()], Vec::new());
        for start in 0..parents.len() {
            let (mut next, mut stack) = (Some(start), None);
            while let Some(node) = next {
                match progress[node] {
                    Progress::Untouched => {
                        progress[node] = Progress::AwaitsParent;
                        waiting.push(node);
                        next = parent_of(node);
                    }
                    Progress::AwaitsParent => {
                        return Err(at_node(node, Error::new("a cycle: it is its own ancestor")));
                    }
                    Progress::Done => (next, stack) = (None, stacks[node]),
                }
            }
            while let Some(node) = waiting.pop() {
                let known = self.nodes.rows[node].call as usize;
                let call = &self.nodes.calls[known];
                if parent_of(node).is_some() || call.function_name.as_deref() != Some("(root)") {
                    let frame = *frames[known].get_or_insert_with(|| frame(call, builder));
                    stack = Some(builder.stack(stack, frame));
                }
                (progress[node], stacks[node]) = (Progress::Done, stack);
            }
        }
        Ok(stacks)
    }

    fn parents(&self) -> Result<Vec<u32>> {
        let rows = &self.nodes.rows;
        let mut parents = Vec::from_iter(rows.iter().map(|row| row.enclosing().unwrap_or(NONE)));
        let mut link = |child: usize, parent: usize| {
            let earlier = std::mem::replace(&mut parents[child], parent as u32);
            if earlier != NONE && earlier as usize != parent {
                return Err(at_node(child, Error::new("has two parents")));
            }
            Ok(())
        };
        let find = |position, id| self.position(id).map_err(|error| at_node(position, error));
        for (position, row) in rows.iter().enumerate() {
            // Some writers give the root a parent of 0 or -1.
            if let Some(id) =
                self.nodes.id(row.parent).filter(|&id| id > 0 || self.find(id).is_some())
            {
                link(position, find(position, id)?)?;
            }
        }
        for &(position, id) in &self.nodes.children {
            link(find(position, id)?, position)?;
        }
        Ok(parents)
    }
}

fn at_node(position: usize, error: Error) -> Error {
    error.at(format!("nodes[{position}]"))
}

fn frame(call: &CallFrame, builder: &mut Builder) -> FrameId {
    let name = call.function_name.as_deref().filter(|name| !name.is_empty());
    let name = name.unwrap_or("(anonymous)");
    let from_one = |number: Option<i64>| u32::try_from(number?).ok()?.checked_add(1);
    let mut func = Func::new(builder.string(name));
    (func.line, func.column) = (from_one(call.line_number), from_one(call.column_number));
    if let Some(url) = call.url.as_deref().filter(|url| !url.is_empty()) {
        func.source = Some(builder.source_file(url));
        let url = builder.string(url);
        func.resource = Some(builder.resource(Resource::new(ResourceKind::Url, url)));
    }
    func.is_js = func.source.is_some() || func.line.is_some();
    func.relevant_for_js = !func.is_js;
    let category = match name {
        "(idle)" => Category::idle(),
        "(garbage collector)" => Category::new("GC / CC", "orange"),
        "(program)" => Category::new("Other", "grey"),
        _ => Category::new("JavaScript", "yellow"),
    };
    let mut frame = Frame::new(builder.func(func));
    (frame.line, frame.column) =
        (from_one(call.running.map(|it| it.0)), from_one(call.running.map(|it| it.1)));
    frame.category = Some(builder.category(category));
    builder.frame(frame)
}
