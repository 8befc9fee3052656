//! Reads the weight of each stack out of our outputs. It shares no code with the importers.

use std::collections::BTreeMap;

use serde_json::Value;

/// Function names, root first, with the summed weight of their samples.
#[derive(Clone, Debug, Default)]
pub struct Stacks(pub BTreeMap<Vec<String>, f64>);

impl<S: ToString> FromIterator<(Vec<S>, f64)> for Stacks {
    fn from_iter<T: IntoIterator<Item = (Vec<S>, f64)>>(samples: T) -> Self {
        let mut sums = BTreeMap::new();
        for (names, weight) in samples {
            *sums.entry(names.iter().map(S::to_string).collect()).or_default() += weight;
        }
        sums.retain(|_, weight| *weight != 0.0);
        Self(sums)
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64().map(|index| index as usize)
}

/// Each sample of a processed profile of version 70, with its weight.
pub fn processed_samples(profile: &Value) -> Vec<(Vec<&str>, f64)> {
    let shared = &profile["shared"];
    let cell = |table: &str, column: &str, row: usize| index(&shared[table][column][row]).unwrap();
    let parent =
        |&row: &usize| Some(row - cell("stackTable", "prefixOffset", row)).filter(|&up| up < row);
    let name = |row: usize| {
        let func = cell("frameTable", "func", cell("stackTable", "frame", row));
        shared["stringArray"][cell("funcTable", "name", func)].as_str().unwrap()
    };
    let mut found = Vec::new();
    for samples in items(&profile["threads"]).iter().map(|thread| &thread["samples"]) {
        for (row, stack) in items(&samples["stack"]).iter().enumerate() {
            let mut names: Vec<&str> =
                std::iter::successors(index(stack), parent).map(name).collect();
            names.reverse();
            found.push((names, samples["weight"][row].as_f64().unwrap_or(1.0)));
        }
    }
    found
}

impl Stacks {
    pub fn of_processed(profile: &Value) -> Self {
        processed_samples(profile).into_iter().collect()
    }

    /// Stacks follow from where the blocks lie, and weights from their tooltips.
    pub fn of_flamegraph(svg: &str) -> Self {
        let mut blocks = blocks(svg);
        blocks.sort_by_key(|block| (block.left, block.from_root));
        let mut own: Vec<f64> = blocks.iter().map(|block| block.weight).collect();
        let (mut callers, mut open) = (Vec::new(), Vec::<usize>::new());
        for (number, block) in blocks.iter().enumerate() {
            while open.pop_if(|&mut last| blocks[last].from_root >= block.from_root).is_some() {}
            if let Some(&caller) = open.last() {
                assert!(block.right <= blocks[caller].right, "{} overhangs", block.name);
                own[caller] -= block.weight;
            }
            callers.push(open.last().copied());
            open.push(number);
        }
        let stack = |number: usize| {
            let path = std::iter::successors(Some(number), |&number| callers[number]);
            let names: Vec<&str> = path.map(|number| &*blocks[number].name).collect();
            (names.into_iter().rev().skip(1).collect(), own[number])
        };
        (0..blocks.len()).filter(|&n| own[n].abs() > 1e-11 * blocks[n].weight).map(stack).collect()
    }

    #[track_caller]
    pub fn assert_same_as(&self, expected: &Self, what: &str) {
        for stack in self.0.keys().chain(expected.0.keys()) {
            let [found, expected] =
                [self, expected].map(|s| s.0.get(stack).copied().unwrap_or(0.0));
            // Fractions differ by the order in which they are summed; whole numbers may not.
            let slack =
                if expected.fract() == 0.0 && expected > 1e6 { 0.0 } else { 1e-9 * expected };
            assert!(
                (found - expected).abs() <= slack.abs(),
                "{what}: {found}, not {expected}, for {:?}",
                &stack[stack.len().saturating_sub(20)..]
            );
        }
    }
}

/// One frame of a flame graph.
pub struct Block {
    pub name: String,
    /// What the tooltip says in parentheses.
    pub figures: String,
    pub fill: String,
    weight: f64,
    pub left: u64,
    right: u64,
    pub y: u64,
    /// In pixels.
    pub from_root: u64,
}

/// Fails unless the SVG is well-formed.
pub fn blocks(svg: &str) -> Vec<Block> {
    let document = roxmltree::Document::parse(svg).unwrap();
    assert_eq!(document.descendants().filter(|node| node.has_tag_name("script")).count(), 1);
    let frames = document.descendants().find(|it| it.attribute("id") == Some("frames")).unwrap();
    let root = frames.descendants().find(|node| node.has_tag_name("rect")).unwrap();
    let root_y: u64 = root.attribute("y").unwrap().parse().unwrap();
    let block = |group: roxmltree::Node| {
        let [title, rect, ..] = group.children().collect::<Vec<_>>()[..] else {
            panic!("{group:?}")
        };
        let (name, figures) =
            title.text().unwrap().strip_suffix(')').unwrap().rsplit_once(" (").unwrap();
        let [left, width, y] =
            ["data-x", "data-w", "y"].map(|it| rect.attribute(it).unwrap().parse::<u64>().unwrap());
        let weight = figures.split(' ').next().unwrap().replace(',', "").parse().unwrap();
        let fill = rect.attribute("fill").unwrap().into();
        Block {
            name: name.into(),
            figures: figures.into(),
            fill,
            weight,
            left,
            right: left + width,
            y,
            from_root: y.abs_diff(root_y),
        }
    };
    frames.children().filter(|node| node.has_tag_name("g")).map(block).collect()
}
