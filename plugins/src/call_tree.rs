//! Stacks merged by a label of each frame, such as its name.

use profpipe_core::model::{FrameId, Profile, StackId};
use rustc_hash::FxHashMap;

/// A position in a [`CallTree`]. A parent's is lower than its children's.
pub(crate) type Node = u32;

const NO_NODE: Node = Node::MAX;

/// A forest in which no two siblings have the same label.
pub(crate) struct CallTree<'a> {
    profile: &'a Profile,
    /// By frame.
    frame_labels: &'a [u32],
    parents: Vec<Node>,
    labels: Vec<u32>,
    /// Most nodes have a single child, so only the others are hashed.
    first_children: Vec<Node>,
    later_children: FxHashMap<(Node, u32), Node>,
    /// By stack. An entry counts only if it lies beyond the current root.
    stack_nodes: Vec<Node>,
    root: Node,
    unplaced: Vec<(StackId, FrameId)>,
}

impl<'a> CallTree<'a> {
    pub(crate) fn new(profile: &'a Profile, frame_labels: &'a [u32]) -> Self {
        Self {
            profile,
            frame_labels,
            parents: Vec::new(),
            labels: Vec::new(),
            first_children: Vec::new(),
            later_children: FxHashMap::default(),
            stack_nodes: vec![0; profile.stacks.len()],
            root: 0,
            unplaced: Vec::new(),
        }
    }

    /// Starts a tree, under which stacks are placed from now on.
    pub(crate) fn begin_root(&mut self, label: u32) -> Node {
        self.root = self.push(NO_NODE, label);
        self.root
    }

    /// The node of a stack, which is added if it is new.
    pub(crate) fn place(&mut self, stack: StackId) -> Node {
        let mut next = Some(stack);
        while let Some(id) = next.filter(|id| self.stack_nodes[id.index()] <= self.root) {
            let row = self.profile.stacks.get(id);
            self.unplaced.push((id, row.frame));
            next = row.parent;
        }
        let mut node = next.map_or(self.root, |id| self.stack_nodes[id.index()]);
        while let Some((id, frame)) = self.unplaced.pop() {
            node = self.child(node, self.frame_labels[frame.index()]);
            self.stack_nodes[id.index()] = node;
        }
        node
    }

    pub(crate) fn len(&self) -> usize {
        self.parents.len()
    }

    pub(crate) fn parent(&self, node: Node) -> Option<Node> {
        Some(self.parents[node as usize]).filter(|&parent| parent != NO_NODE)
    }

    pub(crate) fn label(&self, node: Node) -> u32 {
        self.labels[node as usize]
    }

    fn child(&mut self, parent: Node, label: u32) -> Node {
        let new = self.len() as Node;
        let found = match self.first_children[parent as usize] {
            NO_NODE => {
                self.first_children[parent as usize] = new;
                new
            }
            first if self.label(first) == label => first,
            _ => *self.later_children.entry((parent, label)).or_insert(new),
        };
        if found == new { self.push(parent, label) } else { found }
    }

    fn push(&mut self, parent: Node, label: u32) -> Node {
        self.parents.push(parent);
        self.labels.push(label);
        self.first_children.push(NO_NODE);
        self.len() as Node - 1
    }
}
