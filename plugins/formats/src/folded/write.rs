//! Writes the lines in sorted order by walking a call tree, so that they are never all in memory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::analysis::{CallTree, Node, WeightOption};
use profpipe_core::model::{Frame, Profile};
use profpipe_core::plugin::{Context, Exporter};
use profpipe_core::wording::{count, printable};

use super::counts::Counts;
use super::starts_like_comment;

profpipe_core::options! {
    pub(super) struct FoldedExporter {
        /// Put the thread's name first in each stack
        threads: bool = "false",
        ..weight: WeightOption,
    }
}

impl Exporter for FoldedExporter {
    fn reads_only_stacks(&self) -> bool {
        !self.threads
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let profile = &profiles[0];
        let choice = profile.choose_weight(self.weight.name(), cx)?;
        let mut names = IndexSet::new();
        let is_terminal = cx.is_terminal();
        let mut label = |name: &str| names.insert_full(escaped(name, is_terminal)).0 as u32;
        let func_labels: Vec<u32> =
            profile.funcs.ids().map(|f| label(profile.func_name(f))).collect();
        // The format has no other place for a file or a line.
        let of_frame = |frame: Frame| match frame.recorded_name {
            Some(name) => label(&profile.strings[name]),
            None => func_labels[frame.func.index()],
        };
        let frame_labels: Vec<u32> = profile.frames.iter().map(of_frame).collect();
        let counts = Counts::of(profile, &choice);
        counts.tell(profile, &choice, cx);
        crate::namesakes::tell_of_joined(profile, |frame| frame_labels[frame.index()], cx);
        // By how their lines start.
        let mut groups: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (name, samples) in choice.by_thread_name(profile, self.threads, |_| true) {
            let name = escaped(name, is_terminal);
            let start = if self.threads { format!("{}{name};", indent(&name)) } else { name };
            groups.entry(start).or_default().extend(samples);
        }
        let stackless = groups.values().flatten().filter(|(stack, _)| stack.is_none()).count();
        if stackless > 0 {
            cx.warn(format!("left out {} without a stack", count(stackless, "sample")));
        }
        groups.into_iter().try_for_each(|(start, samples)| {
            let tree = CallTree::new(&profile.stacks, samples);
            Lines { tree, names: &names, labels: &frame_labels, factor: counts.factor }
                .write(start, out)
        })
    }
}

fn indent(first_name: &str) -> &'static str {
    if starts_like_comment(first_name) { " " } else { "" }
}

fn escaped(name: &str, is_terminal: bool) -> String {
    let name = name.replace("\r\n", " ").replace(['\n', '\r'], " ").replace(';', ":");
    if is_terminal { printable(&name).into() } else { name }
}

struct Lines<'a> {
    tree: CallTree<'a>,
    names: &'a IndexSet<String>,
    /// By frame.
    labels: &'a [u32],
    /// From a weight to a count.
    factor: f64,
}

/// What follows a prefix: a name and a weight, which end a line, or a name and more frames.
struct Continuation<'a> {
    indent: &'static str,
    name: &'a str,
    ending: Cow<'static, str>,
    caller: Option<Node>,
    prefix_length: usize,
}

impl Continuation<'_> {
    fn bytes(&self) -> impl Iterator<Item = u8> {
        self.indent.bytes().chain(self.name.bytes()).chain(self.ending.bytes())
    }
}

impl<'a> Lines<'a> {
    fn write(&self, mut line: String, out: &mut dyn Write) -> Result<()> {
        let mut pending = Vec::new();
        self.push(self.tree.callees(&self.tree.root(), self.labels), line.len(), &mut pending);
        while let Some(next) = pending.pop() {
            line.truncate(next.prefix_length);
            line.extend([next.indent, next.name, &next.ending]);
            match next.caller {
                Some(mut caller) => match self.tree.follow_chain(&mut caller, self.labels) {
                    [] => {
                        let callees = self.tree.callees(&caller, self.labels);
                        self.push(callees, line.len(), &mut pending);
                    }
                    [between @ .., _] => {
                        for frame in between {
                            line.extend([&self.names[self.labels[frame.index()] as usize], ";"]);
                        }
                        self.push([caller], line.len(), &mut pending);
                    }
                },
                None => {
                    line.push('\n');
                    out.write_all(line.as_bytes())?;
                }
            }
        }
        Ok(())
    }

    /// No name holds a `;`, so sorting what follows a shared prefix sorts the whole lines.
    fn push(
        &self,
        siblings: impl IntoIterator<Item = Node>,
        prefix_length: usize,
        pending: &mut Vec<Continuation<'a>>,
    ) {
        let start = pending.len();
        for node in siblings {
            let name = &self.names[node.key as usize];
            let indent = if prefix_length == 0 { indent(name) } else { "" };
            let continuation =
                |ending, caller| Continuation { indent, name, ending, caller, prefix_length };
            let count = (self.tree.self_weight(&node) * self.factor).round();
            if count != 0.0 {
                pending.push(continuation(format!(" {count}").into(), None));
            }
            pending.push(continuation(";".into(), Some(node)));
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
        serde_json::from_value::<FoldedExporter>(serde_json::json!({"threads": threads}))
            .unwrap()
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
            &[("t", &["a;b\nc"], 1.0), ("u", &["a:b\r\nc"], 2.0), ("t", &["d"], 1e12)],
            false,
        );
        assert_eq!(text, "a:b c 3\nd 1000000000000\n");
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
