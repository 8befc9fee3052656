//! The file's content, with the nested tree of older files laid out as a list.

use profpipe_core::Result;
use profpipe_core::json::{JsonReader, KnownValues};

use super::nodes::{Node, Nodes};

#[derive(Default)]
pub(super) struct Wire {
    /// None if the file has neither `nodes` nor `head`.
    pub nodes: Option<Nodes>,
    /// Node ids.
    pub samples: Vec<i64>,
    /// Microseconds from each sample to the next.
    pub time_deltas: Vec<f64>,
    /// Microseconds; older files have these instead.
    pub timestamps: Vec<f64>,
    pub start_time: f64,
    pub end_time: Option<f64>,
}

impl Wire {
    pub(super) fn read(json: &mut JsonReader, unwanted: &[&str]) -> Result<Self> {
        let mut wire = Self::default();
        let mut member = |json: &mut JsonReader, key: &str| match unwanted.contains(&key) {
            true => json.skip(),
            false => wire.read_member(json, key),
        };
        json.object(|json, key| match key {
            // The reply to the debugging protocol's `Profiler.stop`.
            "profile" => json.object(&mut member),
            _ => member(json, key),
        })?;
        json.finish()?;
        Ok(wire)
    }

    fn read_member(&mut self, json: &mut JsonReader, key: &str) -> Result<()> {
        match key {
            "nodes" => self.nodes = Some(NodeReader::default().list(json)?),
            "head" => self.nodes = Some(NodeReader::default().tree(json)?),
            "samples" => self.samples = json.list(id)?,
            "timeDeltas" => self.time_deltas = json.list(time)?,
            "timestamps" => self.timestamps = json.list(time)?,
            "startTime" => self.start_time = json.number()?.unwrap_or(0.0),
            "endTime" => self.end_time = json.number()?,
            _ => json.skip()?,
        }
        Ok(())
    }
}

fn id(json: &mut JsonReader) -> Result<i64> {
    json.integer()?.ok_or_else(|| json.error("expected a node's id, found null"))
}

fn time(json: &mut JsonReader) -> Result<f64> {
    json.number()?.ok_or_else(|| json.error("expected a time, found null"))
}

#[derive(Default)]
struct NodeReader {
    nodes: Nodes,
    calls: KnownValues<u32>,
}

impl NodeReader {
    fn read_member(&mut self, json: &mut JsonReader, key: &str, node: &mut Node) -> Result<()> {
        // Outside a `callFrame`, V8 counted from 1.
        let from_zero = |number: Option<i64>| number.map(|number| number.saturating_sub(1));
        match key {
            "id" => node.id = json.integer()?,
            "hitCount" => node.hit_count = json.number()?.unwrap_or(0.0),
            "selfSize" => node.self_size = json.number()?.unwrap_or(0.0),
            "positionTicks" => node.ticks = json.parse::<Option<_>>()?.unwrap_or_default(),
            "callFrame" => {
                let read = |json: &mut JsonReader| Ok(self.nodes.intern(json.parse()?));
                node.known_call = Some(self.calls.read(json, read)?);
            }
            "functionName" => node.call.function_name = json.parse()?,
            "url" => node.call.url = json.parse()?,
            "lineNumber" => node.call.line_number = from_zero(json.integer()?),
            "columnNumber" => node.call.column_number = from_zero(json.integer()?),
            _ => json.skip()?,
        }
        Ok(())
    }

    fn list(mut self, json: &mut JsonReader) -> Result<Nodes> {
        json.array(|json| {
            let mut node = Node::default();
            json.object(|json, key| match key {
                "parent" => json.integer().map(|parent| node.parent = parent),
                "children" => json.list(id).map(|children| node.children = children),
                _ => self.read_member(json, key, &mut node),
            })?;
            self.nodes.push(node);
            Ok(())
        })?;
        Ok(self.nodes)
    }

    fn tree(mut self, json: &mut JsonReader) -> Result<Nodes> {
        json.enter_object()?;
        let mut open = vec![(self.nodes.reserve(None), Node::default())];
        while let Some((_, node)) = open.last_mut() {
            match json.next_key()?.as_deref() {
                Some("children") if json.null()? => continue,
                Some("children") => json.enter_array()?,
                Some(key) => {
                    self.read_member(json, key, node)?;
                    continue;
                }
                None => open.pop().into_iter().for_each(|(at, node)| self.nodes.set(at, node)),
            }
            // Here the reader is within the children of the last open node.
            if let Some(&(enclosing, _)) = open.last()
                && json.next_element()?
            {
                json.enter_object()?;
                open.push((self.nodes.reserve(Some(enclosing)), Node::default()));
            }
        }
        self.nodes.counted.sort_by_key(|counted| counted.position);
        Ok(self.nodes)
    }
}
