//! A thread's functions in the order in which a call tree lists them: callers first, and the
//! heaviest callee before its siblings.

use profpipe_core::model::ThreadId;

use super::labels::library_of;
use super::load::Activity;
use crate::call_tree::{CallTree, Node};

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub name: &'a str,
    pub is_in_executable: bool,
}

/// Hands `read` each thread's outline, which is sorted only as far as it is read.
pub(super) fn read_outlines<'a, T>(
    activity: &'a Activity,
    threads: impl IntoIterator<Item = ThreadId>,
    mut read: impl FnMut(&mut dyn Iterator<Item = Entry<'a>>) -> T,
) -> Vec<T> {
    let Activity { profile, labels, .. } = activity;
    let executable = profile.meta.main_executable.as_deref();
    // The lowest bit of a key says whether the frame is in the executable.
    let keys: Vec<u32> = (profile.frames.ids().zip(profile.frames.iter()))
        .map(|(id, frame)| {
            let is_in = executable.is_some() && library_of(profile, &frame) == executable;
            labels.of(id) << 1 | u32::from(is_in)
        })
        .collect();
    let mut tree = CallTree::new(profile, &keys);
    let read_thread = |thread| {
        let root = tree.begin_root(0);
        let leaves: Vec<(Node, f64)> = (activity.samples(thread))
            .filter_map(|sample| Some((tree.place(sample.stack?), sample.weight.abs())))
            .collect();
        let branches = Branches::new(&tree, root, &leaves);
        let entry = |node| {
            let key = tree.label(node);
            Entry { name: labels.name(key >> 1), is_in_executable: key & 1 == 1 }
        };
        let mut pending = vec![root];
        let nodes = std::iter::from_fn(|| {
            let node = pending.pop()?;
            let start = pending.len();
            pending.extend(branches.children(node));
            pending[start..].sort_by(|&a, &b| {
                let by_weight = branches.of(a).weight.total_cmp(&branches.of(b).weight);
                by_weight.then_with(|| entry(b).name.cmp(entry(a).name))
            });
            Some(node)
        });
        read(&mut nodes.skip(1).map(entry))
    };
    threads.into_iter().map(read_thread).collect()
}

#[derive(Clone, Default)]
struct Branch {
    weight: f64,
    first_child: Option<Node>,
    next_sibling: Option<Node>,
}

/// The nodes from a root to the end of its tree.
struct Branches {
    root: Node,
    branches: Vec<Branch>,
}

impl Branches {
    fn new(tree: &CallTree, root: Node, leaves: &[(Node, f64)]) -> Self {
        let index = |node: Node| (node - root) as usize;
        let mut branches = vec![Branch::default(); tree.len() - root as usize];
        for &(node, weight) in leaves {
            branches[index(node)].weight += weight;
        }
        for node in (root..tree.len() as Node).rev() {
            if let Some(parent) = tree.parent(node).map(index) {
                branches[parent].weight += branches[index(node)].weight;
                branches[index(node)].next_sibling = branches[parent].first_child.replace(node);
            }
        }
        Self { root, branches }
    }

    fn of(&self, node: Node) -> &Branch {
        &self.branches[(node - self.root) as usize]
    }

    fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(self.of(node).first_child, |&child| self.of(child).next_sibling)
    }
}
