//! Writes the lines in sorted order by walking a call tree, so that they are never all in memory.

use std::collections::BTreeMap;
use std::io::Write;

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter};
use profpipe_core::wording::{count, printable};
use serde::Deserialize;

use super::starts_like_comment;
use crate::call_tree::{CallTree, Node};
use crate::losses::{Keeps, note_losses};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FoldedExporter {
    threads: bool,
    weight: Option<String>,
}

impl Exporter for FoldedExporter {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| self.write(profile, out, cx))
    }
}

impl FoldedExporter {
    fn write(&self, profile: &Profile, out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        note_losses("folded", Keeps::OneWeight, profile, cx);
        let choice = profile.choose_weight(self.weight.as_deref(), cx)?;
        let mut names = IndexSet::new();
        let is_terminal = cx.is_terminal();
        let mut label = |name: &str| names.insert_full(escaped(name, is_terminal)).0 as u32;
        let func_labels: Vec<u32> =
            profile.funcs.ids().map(|f| label(profile.func_name(f))).collect();
        let frame_labels: Vec<u32> =
            profile.frames.iter().map(|f| func_labels[f.func.index()]).collect();
        let mut roots: BTreeMap<u32, Vec<_>> = BTreeMap::new();
        for thread in &profile.threads {
            let root = label(if self.threads { &thread.name } else { "" });
            roots.entry(root).or_default().extend(choice.of(thread));
        }

        let mut tree = CallTree::new(profile, &frame_labels);
        let mut weights: BTreeMap<Node, f64> = BTreeMap::new();
        let mut stackless = 0;
        for (root, tables) in roots {
            tree.begin_root(root);
            for (stack, weight) in
                tables.iter().flat_map(|(samples, w)| samples.stacks.iter().zip(*w))
            {
                match stack {
                    Some(stack) => *weights.entry(tree.place(*stack)).or_default() += weight,
                    None => stackless += 1,
                }
            }
        }
        if stackless > 0 {
            cx.warn(format!("left out {} without a stack", count(stackless, "sample")));
        }
        Lines::new(&tree, &names, &weights).write(self.threads, out)
    }
}

fn escaped(name: &str, is_terminal: bool) -> String {
    let name = name.replace("\r\n", " ").replace(['\n', '\r'], " ").replace(';', ":");
    if is_terminal { printable(&name).into() } else { name }
}

/// Fifteen digits, which drops the noise that summing fractions leaves.
fn formatted(weight: f64) -> String {
    let rounded = if weight.fract() == 0.0 {
        weight
    } else {
        format!("{weight:.14e}").parse().unwrap_or(weight)
    };
    rounded.to_string()
}

struct Lines<'a> {
    tree: &'a CallTree<'a>,
    names: &'a IndexSet<String>,
    weights: &'a BTreeMap<Node, f64>,
    first_children: Vec<Node>,
    next_siblings: Vec<Node>,
}

/// What follows a prefix: a name and a weight, which end a line, or a name and more frames.
struct Continuation<'a> {
    indent: &'static str,
    name: &'a str,
    ending: Option<String>,
    node: Node,
    prefix_length: usize,
}

impl Continuation<'_> {
    fn bytes(&self) -> impl Iterator<Item = u8> {
        let ending = self.ending.as_deref().unwrap_or(";");
        self.indent.bytes().chain(self.name.bytes()).chain(ending.bytes())
    }
}

impl<'a> Lines<'a> {
    /// Node 0 is a root, so as a child or a sibling it can stand for none.
    fn new(
        tree: &'a CallTree,
        names: &'a IndexSet<String>,
        weights: &'a BTreeMap<Node, f64>,
    ) -> Self {
        let (mut first_children, mut next_siblings) = (vec![0; tree.len()], vec![0; tree.len()]);
        for node in 0..tree.len() as Node {
            if let Some(parent) = tree.parent(node) {
                next_siblings[node as usize] =
                    std::mem::replace(&mut first_children[parent as usize], node);
            }
        }
        Self { tree, names, weights, first_children, next_siblings }
    }

    fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        let link =
            |links: &[Node], node: Node| Some(links[node as usize]).filter(|&next| next != 0);
        std::iter::successors(link(&self.first_children, node), move |&child| {
            link(&self.next_siblings, child)
        })
    }

    fn write(&self, shows_roots: bool, out: &mut dyn Write) -> Result<()> {
        let roots = (0..self.tree.len() as Node).filter(|&node| self.tree.parent(node).is_none());
        let mut pending = Vec::new();
        if shows_roots {
            self.push_sorted(roots, 0, &mut pending);
        } else {
            self.push_sorted(roots.flat_map(|root| self.children(root)), 0, &mut pending);
        }
        let mut line = String::new();
        while let Some(next) = pending.pop() {
            line.truncate(next.prefix_length);
            line.extend([next.indent, next.name]);
            if let Some(ending) = next.ending {
                line.extend([&ending, "\n"]);
                out.write_all(line.as_bytes())?;
            } else {
                line.push(';');
                self.push_sorted(self.children(next.node), line.len(), &mut pending);
            }
        }
        Ok(())
    }

    /// No name holds a `;`, so sorting what follows a shared prefix sorts the whole lines.
    fn push_sorted(
        &self,
        nodes: impl Iterator<Item = Node>,
        prefix_length: usize,
        pending: &mut Vec<Continuation<'a>>,
    ) {
        let start = pending.len();
        for node in nodes {
            let name = &self.names[self.tree.label(node) as usize];
            let indent = if prefix_length == 0 && starts_like_comment(name) { " " } else { "" };
            if let Some(&weight) = self.weights.get(&node).filter(|&&weight| weight != 0.0) {
                let ending = Some(format!(" {}", formatted(weight)));
                pending.push(Continuation { indent, name, ending, node, prefix_length });
            }
            if self.children(node).next().is_some() {
                pending.push(Continuation { indent, name, ending: None, node, prefix_length });
            }
        }
        pending[start..].sort_by(|a, b| b.bytes().cmp(a.bytes()));
    }
}

#[cfg(test)]
mod tests {
    use profpipe_core::model::Builder;

    use super::*;

    fn folded(samples: &[(&str, &[&str], f64)], threads: bool) -> (String, Vec<String>) {
        let mut builder = Builder::new();
        for (tid, (thread, names, weight)) in samples.iter().enumerate() {
            let thread = builder.thread(1, tid as i64, thread);
            let stack = builder.named_stack(names.iter().copied());
            builder.sample(thread, stack, None, *weight);
        }
        let (mut out, mut cx) = (Vec::new(), Context::default());
        FoldedExporter { threads, weight: None }
            .export(&[builder.finish()], &mut out, &mut cx)
            .unwrap();
        (String::from_utf8(out).unwrap(), cx.warnings())
    }

    #[test]
    fn lines_are_sorted_by_their_bytes_and_not_by_their_frames() {
        let stacks: [&[&str]; 6] =
            [&["a", "z"], &["a"], &["a 0"], &["a.b", "c"], &["a_b"], &["a 2"]];
        let (text, _) = folded(&stacks.map(|names| ("t", names, 1.0)), false);
        assert_eq!(text, "a 0 1\na 1\na 2 1\na.b;c 1\na;z 1\na_b 1\n");
    }

    #[test]
    fn stacks_that_become_equal_are_summed() {
        let (text, _) = folded(
            &[("t", &["a;b\nc"], 0.1), ("u", &["a:b\r\nc"], 0.2), ("t", &["d"], 1e12)],
            false,
        );
        assert_eq!(text, "a:b c 0.3\nd 1000000000000\n");
    }

    #[test]
    fn threads_of_one_name_share_a_root_and_stackless_samples_are_counted() {
        let samples: [(&str, &[&str], f64); 4] =
            [("u", &["f"], 1.0), ("t;", &["f"], 2.0), ("u", &["f"], 4.0), ("u", &[], 1.0)];
        let (text, warnings) = folded(&samples, true);
        assert_eq!(text, "t:;f 2\nu;f 5\n");
        assert_eq!(warnings, ["left out 1 sample without a stack"]);
    }
}
