//! The functions, and the tree of the stacks that samples and markers have.

use indexmap::{IndexMap, IndexSet};
use profpipe_core::Result;
use profpipe_core::model::{
    Category, FrameId, FuncId, LocationId, Profile, SourceId, StackId, Typed,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::text::Text;

/// Deeper stacks are not indented further, and give their depth instead.
const DEEPEST_INDENT: usize = 12;

/// Rows that read the same are one, in the order in which they are first used.
pub(super) struct Code<'a> {
    profile: &'a Profile,
    /// Each name and its details, with the name under which stacks show it.
    functions: IndexMap<(&'a str, Vec<String>), String>,
    namesakes: FxHashMap<&'a str, usize>,
    sources: IndexSet<SourceId>,
    frame_texts: IndexSet<String>,
    by_frame: Vec<Option<usize>>,
    /// Each with its parent and the text of its frame.
    nodes: IndexSet<(Option<usize>, usize), FxBuildHasher>,
    by_stack: Vec<Option<usize>>,
    /// The nodes with their depths, in the order of the tree; and by node, its position there.
    order: Vec<(usize, usize)>,
    positions: Vec<usize>,
}

impl<'a> Code<'a> {
    pub(super) fn of(profile: &'a Profile) -> Self {
        let mut code = Self {
            profile,
            functions: IndexMap::new(),
            namesakes: FxHashMap::default(),
            sources: IndexSet::new(),
            frame_texts: IndexSet::new(),
            by_frame: vec![None; profile.frames.len()],
            nodes: IndexSet::default(),
            by_stack: vec![None; profile.stacks.len()],
            order: Vec::new(),
            positions: Vec::new(),
        };
        for thread in &profile.threads {
            let sampled = super::threads::tables(thread)
                .into_iter()
                .chain(&thread.call_graph)
                .flat_map(|table| &table.stacks);
            sampled.flatten().for_each(|&stack| code.add(stack));
            let payloads = thread.markers.iter().filter_map(|marker| marker.payload);
            for (_, typed) in payloads.flat_map(|payload| profile.payloads[payload].typed()) {
                if let Typed::Stack(Some(stack)) = typed {
                    code.add(*stack);
                }
            }
        }
        code.put_in_order();
        code
    }

    /// `s12`, as the tree labels it.
    pub(super) fn label(&self, stack: Option<StackId>) -> String {
        let node = stack.and_then(|stack| self.by_stack[stack.index()]);
        node.map_or("no stack".into(), |node| format!("s{}", self.positions[node] + 1))
    }

    pub(super) fn write(&self, text: &mut Text) -> Result<()> {
        let mut seen = IndexSet::new();
        for lines in self.sources.iter().map(|&id| self.source(id)).filter(|it| it.len() > 1) {
            if seen.insert(lines.clone()) {
                text.line(0, &lines[0])?;
                lines[1..].iter().try_for_each(|line| text.line(1, line))?;
            }
        }
        for ((_, details), label) in self.functions.iter().filter(|(key, _)| !key.1.is_empty()) {
            text.line(0, format!("function {label}"))?;
            details.iter().try_for_each(|detail| text.line(1, detail))?;
        }
        text.line(0, "stacks")?;
        for (position, &(node, depth)) in self.order.iter().enumerate() {
            let label = format!("s{}", position + 1);
            let indent = ". ".repeat(depth.min(DEEPEST_INDENT));
            let depth = if depth > DEEPEST_INDENT { format!("[{depth}] ") } else { String::new() };
            text.line(
                1,
                format!("{label:<5} {indent}{depth}{}", self.frame_texts[self.nodes[node].1]),
            )?;
        }
        Ok(())
    }

    fn add(&mut self, stack: StackId) {
        let stacks = &self.profile.stacks;
        let callers = std::iter::successors(Some(stack), |&it| stacks.get(it).parent);
        let unknown = Vec::from_iter(callers.take_while(|it| self.by_stack[it.index()].is_none()));
        for id in unknown.into_iter().rev() {
            let row = stacks.get(id);
            let node = (row.parent.and_then(|it| self.by_stack[it.index()]), self.frame(row.frame));
            self.by_stack[id.index()] = Some(self.nodes.insert_full(node).0);
        }
    }

    fn put_in_order(&mut self) {
        let (mut callees, mut pending) = (vec![Vec::new(); self.nodes.len()], Vec::new());
        for (node, &(parent, _)) in self.nodes.iter().enumerate().rev() {
            match parent {
                Some(parent) => callees[parent].push(node),
                None => pending.push((node, 0)),
            }
        }
        self.positions = vec![0; self.nodes.len()];
        while let Some((node, depth)) = pending.pop() {
            self.positions[node] = self.order.len();
            self.order.push((node, depth));
            pending.extend(callees[node].iter().map(|&callee| (callee, depth + 1)));
        }
    }

    fn frame(&mut self, id: FrameId) -> usize {
        if let Some(known) = self.by_frame[id.index()] {
            return known;
        }
        let (profile, frame) = (self.profile, self.profile.frames.get(id));
        let func = profile.funcs.get(frame.func);
        let resource = func.resource.map(|it| &profile.strings[profile.resources[it].name]);
        let lib = frame.lib.map(|lib| &*profile.libs[lib].name).filter(|&it| Some(it) != resource);
        let symbol = frame.symbol.map(|symbol| profile.symbols[symbol]).map(|symbol| {
            let is_own = symbol.name == func.system_name.unwrap_or(func.name);
            let name =
                if is_own { String::new() } else { format!(" {}", &profile.strings[symbol.name]) };
            let size = symbol.size.map(|size| format!("+{size}")).unwrap_or_default();
            format!("symbol{name} at {:#x}{size}", symbol.address)
        });
        let details = [
            Some(self.function(frame.func)),
            (frame.inline_depth > 0).then(|| format!("inlined {}", frame.inline_depth)),
            frame.line.map(|line| format!("line {line}")),
            frame.column.map(|column| format!("column {column}")),
            frame.original_location.map(|it| format!("from {}", self.location(it))),
            lib.map(|lib| format!("in {lib}")),
            frame.address.map(|address| format!("at {address:#x}")),
            symbol,
            frame.category.map(|id| category(&profile.categories[id])),
            (frame.page != 0).then(|| format!("page {}", frame.page)),
            frame.recorded_name.map(|name| format!("recorded as {}", &profile.strings[name])),
        ];
        let text = Vec::from_iter(details.into_iter().flatten()).join("  ");
        *self.by_frame[id.index()].insert(self.frame_texts.insert_full(text).0)
    }

    /// Its label: its name, and a number if it has namesakes.
    fn function(&mut self, id: FuncId) -> String {
        let (profile, func) = (self.profile, self.profile.funcs.get(id));
        let resource = func.resource.map(|resource| profile.resources[resource]).map(|it| {
            let host = it.host.map(|host| format!(" on {}", &profile.strings[host]));
            format!("{:?}: {}{}", it.kind, &profile.strings[it.name], host.unwrap_or_default())
        });
        let details = [
            func.system_name.map(|name| format!("system name: {}", &profile.strings[name])),
            resource,
            (func.source.is_some() || func.line.is_some())
                .then(|| format!("source: {}", self.place(func.source, func.line, func.column))),
            func.original_location.map(|it| format!("original: {}", self.location(it))),
            func.is_js.then(|| "JavaScript".into()),
            func.relevant_for_js.then(|| "relevant for JavaScript".into()),
            func.is_unresolved.then(|| "unresolved".into()),
        ];
        let name = profile.func_name(id);
        let label = || match self.namesakes.entry(name).and_modify(|count| *count += 1).or_insert(1)
        {
            1 if !name.is_empty() => name.to_owned(),
            count => format!("{name} #{count}"),
        };
        self.functions
            .entry((name, details.into_iter().flatten().collect()))
            .or_insert_with(label)
            .clone()
    }

    fn location(&mut self, id: LocationId) -> String {
        let location = self.profile.locations[id];
        self.place(Some(location.source), location.line, location.column)
    }

    fn place(
        &mut self,
        source: Option<SourceId>,
        line: Option<u32>,
        column: Option<u32>,
    ) -> String {
        self.sources.extend(source);
        let file = source.map_or("", |id| &self.profile.strings[self.profile.sources[id].file]);
        line.into_iter()
            .chain(column)
            .fold(file.into(), |place, number| format!("{place}:{number}"))
    }

    /// Its heading, and whatever is known beyond its name.
    fn source(&self, id: SourceId) -> Vec<String> {
        let (strings, source) = (&self.profile.strings, self.profile.sources[id]);
        let start = (source.start_line, source.start_column);
        let lines = [
            Some(format!("source {}", &strings[source.file])),
            source.id.map(|id| format!("id: {}", &strings[id])),
            (start != (1, 1)).then(|| format!("starts at: {}:{}", start.0, start.1)),
            source.source_map_url.map(|url| format!("source map: {}", &strings[url])),
            source.content.map(|text| format!("text: {}", &strings[text])),
        ];
        lines.into_iter().flatten().collect()
    }
}

pub(super) fn category(category: &Category) -> String {
    match &*category.subcategory {
        "Other" => format!("<{}, {}>", category.name, category.color),
        subcategory => format!("<{}/{subcategory}, {}>", category.name, category.color),
    }
}
