//! Makes a stack of each node, in whichever order and by whichever links the nodes come.

use profpipe_core::model::{
    Builder, Category, Frame, FrameId, Func, Resource, ResourceKind, StackId,
};
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::wire::Node;

pub(crate) struct Tree<'a> {
    nodes: &'a [Node],
    positions: FxHashMap<i64, usize>,
}

#[derive(Clone, Copy)]
enum Progress {
    Untouched,
    AwaitsParent,
    Done(Option<StackId>),
}

impl<'a> Tree<'a> {
    pub(crate) fn new(nodes: &'a [Node]) -> Result<Self> {
        let mut positions = FxHashMap::default();
        for (position, node) in nodes.iter().enumerate() {
            if let Some(id) = node.id
                && positions.insert(id, position).is_some()
            {
                return Err(Error::new(format!("two nodes have the id {id}")));
            }
        }
        Ok(Self { nodes, positions })
    }

    pub(crate) fn position(&self, id: i64) -> Result<usize> {
        let position = self.positions.get(&id).copied();
        position.ok_or_else(|| Error::new(format!("no node has the id {id}")))
    }

    /// By position.
    pub(crate) fn stacks(&self, builder: &mut Builder) -> Result<Vec<Option<StackId>>> {
        let parents = self.parents()?;
        let mut progress = vec![Progress::Untouched; parents.len()];
        let (mut stacks, mut waiting) = (Vec::new(), Vec::new());
        for start in 0..parents.len() {
            let (mut next, mut stack) = (Some(start), None);
            while let Some(node) = next {
                match progress[node] {
                    Progress::Untouched => {
                        progress[node] = Progress::AwaitsParent;
                        waiting.push(node);
                        next = parents[node];
                    }
                    Progress::AwaitsParent => {
                        return Err(at_node(node, Error::new("a cycle: it is its own ancestor")));
                    }
                    Progress::Done(done) => (next, stack) = (None, done),
                }
            }
            while let Some(node) = waiting.pop() {
                let call = &self.nodes[node].call;
                if parents[node].is_some() || call.function_name.as_deref() != Some("(root)") {
                    let frame = frame(&self.nodes[node], builder);
                    stack = Some(builder.stack(stack, frame));
                }
                progress[node] = Progress::Done(stack);
            }
            stacks.push(stack);
        }
        Ok(stacks)
    }

    fn parents(&self) -> Result<Vec<Option<usize>>> {
        let mut parents: Vec<_> = self.nodes.iter().map(|node| node.enclosing).collect();
        let mut link = |child: usize, parent: usize| match parents[child].replace(parent) {
            Some(other) if other != parent => Err(at_node(child, Error::new("has two parents"))),
            _ => Ok(()),
        };
        for (position, node) in self.nodes.iter().enumerate() {
            let find = |id| self.position(id).map_err(|error| at_node(position, error));
            // Some writers give the root a parent of 0 or -1.
            if let Some(id) = node.parent.filter(|id| *id > 0 || self.positions.contains_key(id)) {
                link(position, find(id)?)?;
            }
            for &id in &node.children {
                link(find(id)?, position)?;
            }
        }
        Ok(parents)
    }
}

fn at_node(position: usize, error: Error) -> Error {
    error.at(format!("nodes[{position}]"))
}

fn frame(Node { call, running, .. }: &Node, builder: &mut Builder) -> FrameId {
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
        (from_one(running.map(|it| it.0)), from_one(running.map(|it| it.1)));
    frame.category = Some(builder.category(category));
    builder.frame(frame)
}
