//! The file's content, with the nested tree of older files laid out as a list.

use profpipe_core::Result;
use profpipe_core::json::JsonReader;
use serde::Deserialize;

#[derive(Default)]
pub(super) struct Wire {
    /// None if the file has neither `nodes` nor `head`.
    pub nodes: Option<Vec<Node>>,
    /// Node ids.
    pub samples: Vec<i64>,
    /// Microseconds from each sample to the next.
    pub time_deltas: Vec<f64>,
    /// Microseconds; older files have these instead.
    pub timestamps: Vec<f64>,
    pub start_time: f64,
    pub end_time: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Node {
    pub id: Option<i64>,
    #[serde(rename = "callFrame")]
    pub call: CallFrame,
    #[serde(skip)]
    pub hit_count: f64,
    /// In bytes.
    #[serde(skip)]
    pub self_size: f64,
    pub parent: Option<i64>,
    pub children: Vec<i64>,
    #[serde(rename = "positionTicks")]
    pub ticks: Vec<Ticks>,
    /// The line and the column at which it ran, counted from 0.
    #[serde(skip)]
    pub running: Option<(i64, i64)>,
    /// The position of the node that it is nested in.
    #[serde(skip)]
    pub enclosing: Option<usize>,
}

/// How many of a node's own samples were on a line, which counts from 1.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Ticks {
    pub line: i64,
    pub ticks: u32,
}

/// Lines and columns count from 0, and are negative where unknown.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CallFrame {
    pub function_name: Option<String>,
    pub url: Option<String>,
    pub line_number: Option<i64>,
    pub column_number: Option<i64>,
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
            "nodes" => self.nodes = Some(json.list(read_listed_node)?),
            "head" => self.nodes = Some(read_tree(json)?),
            "samples" => self.samples = json.list(JsonReader::parse)?,
            "timeDeltas" => self.time_deltas = json.list(JsonReader::parse)?,
            "timestamps" => self.timestamps = json.list(JsonReader::parse)?,
            "startTime" => self.start_time = json.number()?.unwrap_or(0.0),
            "endTime" => self.end_time = json.number()?,
            _ => json.skip()?,
        }
        Ok(())
    }
}

impl Node {
    fn read_member(&mut self, json: &mut JsonReader, key: &str) -> Result<()> {
        // Outside a `callFrame`, V8 counted from 1.
        let from_zero = |number: Option<i64>| number.map(|number| number.saturating_sub(1));
        match key {
            "id" => self.id = json.parse()?,
            "hitCount" => self.hit_count = json.number()?.unwrap_or(0.0),
            "selfSize" => self.self_size = json.number()?.unwrap_or(0.0),
            "positionTicks" => self.ticks = json.parse::<Option<_>>()?.unwrap_or_default(),
            "callFrame" => self.call = json.parse()?,
            "functionName" => self.call.function_name = json.parse()?,
            "url" => self.call.url = json.parse()?,
            "lineNumber" => self.call.line_number = from_zero(json.parse()?),
            "columnNumber" => self.call.column_number = from_zero(json.parse()?),
            _ => json.skip()?,
        }
        Ok(())
    }
}

fn read_listed_node(json: &mut JsonReader) -> Result<Node> {
    let mut node = Node::default();
    json.object(|json, key| match key {
        "parent" => json.parse().map(|parent| node.parent = parent),
        "children" => json.list(JsonReader::parse).map(|children| node.children = children),
        _ => node.read_member(json, key),
    })?;
    Ok(node)
}

fn read_tree(json: &mut JsonReader) -> Result<Vec<Node>> {
    json.enter_object()?;
    let (mut nodes, mut open) = (vec![Node::default()], 0);
    loop {
        match json.next_key()?.as_deref() {
            Some("children") if json.null()? => continue,
            Some("children") => json.enter_array()?,
            Some(key) => {
                nodes[open].read_member(json, key)?;
                continue;
            }
            None => match nodes[open].enclosing {
                Some(enclosing) => open = enclosing,
                None => return Ok(nodes),
            },
        }
        // Here the reader is within the children of the open node.
        if json.next_element()? {
            json.enter_object()?;
            nodes.push(Node { enclosing: Some(open), ..Node::default() });
            open = nodes.len() - 1;
        }
    }
}
