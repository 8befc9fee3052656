//! Reads each line as one weighted stack of a single thread.

use profpipe_core::Result;
use profpipe_core::import::{MalformedLines, refuse_carriage_returns};
use profpipe_core::model::{Builder, Profile, Samples, StackId, Unit, WeightType};
use profpipe_core::plugin::{Context, Importer, Input, Match, Probe};

use super::starts_like_comment;

profpipe_core::options! {
    pub(super) struct FoldedImporter {
        /// Read two counts on each line, as `difffolded` writes them, as the weights `before` and `after`
        two_counts: bool = "false",
    }
}

impl Importer for FoldedImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut builder = Builder::new();
        let thread = builder.thread(0, 0, "all");
        if self.two_counts {
            let kinds = ["after", "before"].map(|name| WeightType::new(name, Unit::Samples));
            builder.profile.threads[thread].tables[0] = Samples::new(kinds);
        }
        let mut previous = PreviousStack::default();
        let mut lines_with_two_counts = 0;
        let (mut malformed, mut content_lines) = (MalformedLines::default(), 0);
        let mut lines = input.lines();
        while let Some((number, line)) = lines.next_line()? {
            if number == 1 {
                refuse_carriage_returns(line)?;
            }
            match Line::parse(line) {
                Line::Nothing => continue,
                Line::Stack(rest, after) if self.two_counts => match split_count(rest) {
                    Some((names, before)) => {
                        let stack = previous.advance(names, &mut builder);
                        builder.profile.threads[thread].tables[0].push(
                            stack,
                            None,
                            &[after, before],
                        );
                    }
                    None => malformed.add(number, line, "expected two counts after the stack"),
                },
                Line::Stack(names, weight) => {
                    lines_with_two_counts += usize::from(ends_in_count(names));
                    let stack = previous.advance(names, &mut builder);
                    builder.sample(thread, stack, None, weight);
                }
                Line::CommentedStack => {
                    cx.warn("left out a stack that starts with `#`; indent it if it is no comment");
                    continue;
                }
                Line::Malformed => malformed.add(number, line, "expected a count after the stack"),
            }
            content_lines += 1;
        }
        let mut profile = builder.finish();
        malformed.report(content_lines, profile.sample_count(), cx)?;
        if lines_with_two_counts * 2 > profile.sample_count() {
            let is_all = lines_with_two_counts == profile.sample_count();
            let lines = if is_all { "every line ends" } else { "most lines end" };
            cx.warn(format!(
                "{lines} in two numbers, and the first was read as part of a name; \
                 `--set folded.two_counts=true` reads them as the weights `before` and `after`",
            ));
        }
        profile.meta.symbolicated = Some(true);
        Ok(profile)
    }
}

/// Much text ends its lines with numbers, so this is never certain.
pub(super) fn sniff(probe: &Probe) -> Match {
    const LINES: usize = 50;
    const LONG_LINE: usize = 100_000;
    let text = probe.text();
    let lines = text.lines().map(|line| (line, Line::parse(line)));
    let content = lines.filter(|(_, parsed)| matches!(parsed, Line::Stack(..) | Line::Malformed));
    let content: Vec<_> = content.take(LINES).collect();
    let stacks = content.iter().filter(|(_, parsed)| *parsed != Line::Malformed).count();
    let fits = match &content[..] {
        [] => false,
        // Binary data, unless the NUL is merely part of a name.
        _ if text.contains('\0') => stacks > 1 && stacks == content.len(),
        // `[[vdso]];f 1` starts as JSON does.
        _ if probe.shows_json() => probe.json().is_array() && stacks == content.len(),
        [(_, Line::Stack(names, _)), ..] if names.contains(';') => true,
        // The count of a very deep stack lies beyond the probe.
        [(line, _)] if line.len() > LONG_LINE && line.contains(';') => true,
        _ if content.iter().any(|(line, _)| line.contains(';')) => stacks * 2 >= content.len(),
        _ => stacks == content.len(),
    };
    if fits { Match::Likely } else { Match::No }
}

#[derive(Debug, PartialEq)]
enum Line<'a> {
    /// Blank, or a comment.
    Nothing,
    Stack(&'a str, f64),
    /// `#a;b 1`, which other tools would count.
    CommentedStack,
    Malformed,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Self {
        let line = line.trim_end();
        match (split_count(line), starts_like_comment(line)) {
            (Some((names, count)), false) => Self::Stack(names, count),
            (Some((names, count)), true) => match names.strip_prefix(' ') {
                Some(names) => Self::Stack(names, count),
                None if names.contains(';') && !line.starts_with("# ") => Self::CommentedStack,
                None => Self::Nothing,
            },
            (None, false) if !line.is_empty() => Self::Malformed,
            (None, _) => Self::Nothing,
        }
    }
}

fn split_count(text: &str) -> Option<(&str, f64)> {
    let (rest, count) = text.rsplit_once([' ', '\t'])?;
    Some((rest, count.parse().ok().filter(|count: &f64| count.is_finite())?))
}

/// Asked of every line, so it looks no further back than a number could go.
fn ends_in_count(names: &str) -> bool {
    let rest = names.trim_end_matches(|c| matches!(c, '0'..='9' | '.' | '-' | '+' | 'e' | 'E'));
    let ends_in_digit = names.ends_with(|c: char| c.is_ascii_digit());
    ends_in_digit && rest.ends_with([' ', '\t']) && split_count(names).is_some()
}

/// Lines are usually sorted, so each starts with most of the names of the one before.
#[derive(Default)]
struct PreviousStack {
    text: String,
    /// For each name: where in `text` it ends, and the stack up to it.
    frames: Vec<(usize, StackId)>,
}

impl PreviousStack {
    fn advance(&mut self, names: &str, builder: &mut Builder) -> Option<StackId> {
        let common = common_prefix(self.text.as_bytes(), names.as_bytes());
        // A name is shared only if the `;` after it is.
        self.frames.truncate(self.frames.partition_point(|&(end, _)| end < common));
        let mut start = self.frames.last().map_or(0, |&(end, _)| end + 1);
        self.text.truncate(start);
        self.text.push_str(&names[start..]);
        let mut stack = self.frames.last().map(|&(_, stack)| stack);
        for name in names[start..].split(';') {
            let frame = builder.named_frame(name);
            let longer = builder.stack(stack, frame);
            self.frames.push((start + name.len(), longer));
            (stack, start) = (Some(longer), start + name.len() + 1);
        }
        stack
    }
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    const BLOCK: usize = 16;
    let blocks = a.as_chunks::<BLOCK>().0.iter().zip(b.as_chunks::<BLOCK>().0);
    let start = blocks.take_while(|(a, b)| a == b).count() * BLOCK;
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use profpipe_core::plugin::Exporter;
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;

    use super::super::write::FoldedExporter;
    use super::*;

    #[test]
    fn each_form_of_line_is_told_apart() {
        for (line, expected) in [
            ("main;work 12", Line::Stack("main;work", 12.0)),
            ("worker 7 12", Line::Stack("worker 7", 12.0)),
            ("a 0.25", Line::Stack("a", 0.25)),
            ("a -3", Line::Stack("a", -3.0)),
            ("a 1000000000000", Line::Stack("a", 1e12)),
            ("a\t3 ", Line::Stack("a", 3.0)),
            (" #a 3", Line::Stack("#a", 3.0)),
            ("# a;b 3", Line::Nothing),
            ("#version 3", Line::Nothing),
            ("  # remark", Line::Nothing),
            (" \t", Line::Nothing),
            ("#a;b 3", Line::CommentedStack),
            ("a;b", Line::Malformed),
            ("12", Line::Malformed),
            ("a 1,5", Line::Malformed),
            ("a inf", Line::Malformed),
            ("a NaN", Line::Malformed),
            ("a 1e999", Line::Malformed),
        ] {
            assert_eq!(Line::parse(line), expected, "{line}");
        }
    }

    #[test]
    fn a_second_count_may_be_written_in_any_way() {
        for names in ["a 3", "a\t0.5", "a -3", "a +3", "a 1e5", "a 1E-2"] {
            assert!(ends_in_count(names), "{names}");
        }
        for names in ["a", "a3", "a b3", "a e3", "a 3.", "3"] {
            assert!(!ends_in_count(names), "{names}");
        }
    }

    proptest! {
        #[test]
        fn sharing_a_prefix_gives_the_stacks_that_splitting_gives(
            lines in vec("(main;a_long_name;)?[aλμ;]{0,6}", 0..30),
        ) {
            let (mut builder, mut previous) = (Builder::new(), PreviousStack::default());
            for line in &lines {
                let shared = previous.advance(line, &mut builder);
                prop_assert_eq!(shared, builder.named_stack(line.split(';')));
            }
        }

        #[test]
        fn odd_names_come_back_from_sorted_lines(
            stacks in btree_map(vec("[# \ta1\\[]{0,3}", 1..4), 1..99_u32, 1..12),
        ) {
            let mut builder = Builder::new();
            let thread = builder.thread(1, 1, "t");
            for (names, &weight) in &stacks {
                let stack = builder.named_stack(names.iter().map(String::as_str));
                builder.sample(thread, stack, None, weight.into());
            }
            let (mut text, mut cx) = (Vec::new(), Context::default());
            let exporter: FoldedExporter = serde_json::from_str(r#"{"threads": false}"#).unwrap();
            exporter.export(&[builder.finish()], &mut text, &mut cx).unwrap();
            prop_assert!(str::from_utf8(&text).unwrap().lines().is_sorted());
            prop_assert_eq!(sniff(&Probe::from_bytes(text.clone())), Match::Likely);

            let profile = FoldedImporter { two_counts: false }.import(Input::from_bytes(text), &mut cx).unwrap();
            let samples = &profile.threads[thread].tables[0];
            let names = |stack: &Option<StackId>| -> Vec<String> {
                profile.stack_names(stack.unwrap()).into_iter().map(String::from).collect()
            };
            let weights = samples.weights[0].values.iter().map(|&weight| weight as u32);
            let read: BTreeMap<_, _> = samples.stacks.iter().map(names).zip(weights).collect();
            prop_assert_eq!(read, stacks);
        }
    }
}
