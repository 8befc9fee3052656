//! The file as it stands. Nothing can be resolved on the way, since what explains a thread
//! (`meta`, `libs`, the symbols) may follow it.

mod lists;
mod table;

use profpipe_core::Result;
use profpipe_core::json::JsonReader;
use profpipe_core::model::Extra;
use profpipe_core::wording::excerpt;
use rustc_hash::FxHashMap;
use serde_json::Value;

pub(super) use self::lists::ListedFrame;
use self::lists::Lists;
pub(super) use self::table::{Row, Table};
use super::WRAPPER_FORMAT;

/// Firefox nests processes one deep. The limit bounds the recursion.
const DEEPEST_NESTING: usize = 24;
/// Roughly the memory that even an empty thread or process takes.
const THREAD_BYTES: usize = 2 << 10;

#[derive(Default)]
pub(super) struct Document {
    /// The parent first, and each process before those inside it.
    pub processes: Vec<WireProcess>,
    pub symbols: FxHashMap<String, String>,
    /// Whether it has the wrapper of a `.sym` file.
    pub is_wrapped: bool,
    /// That of the first `meta`, which is known even if reading fails later.
    pub stated_version: Option<u64>,
}

#[derive(Default)]
pub(super) struct WireProcess {
    pub meta: Option<Extra>,
    pub libs: Vec<Extra>,
    pub threads: Option<Vec<WireThread>>,
    pub counters: Vec<WireCounter>,
    pub overhead: Option<WireCounter>,
    pub sources: Table,
    pub pages: Vec<Value>,
    pub paused_ranges: Value,
    pub logs: Extra,
}

#[derive(Default)]
pub(super) struct WireThread {
    pub fields: Extra,
    pub strings: Vec<String>,
    pub frames: Table,
    pub stacks: Table,
    pub samples: Table,
    pub markers: Table,
}

#[derive(Default)]
pub(super) struct WireCounter {
    pub fields: Extra,
    pub samples: Table,
}

impl Document {
    pub(super) fn read(&mut self, mut json: JsonReader) -> Result<()> {
        self.read_process(&mut json, 0)?;
        json.finish()
    }

    fn read_process(&mut self, json: &mut JsonReader, depth: usize) -> Result<()> {
        json.spend(THREAD_BYTES)?;
        self.processes.push(WireProcess::default());
        self.read_into(json, self.processes.len() - 1, depth)
    }

    fn read_into(&mut self, json: &mut JsonReader, process: usize, depth: usize) -> Result<()> {
        if depth > DEEPEST_NESTING {
            return Err(json.error(format!("profiles are nested more than {DEEPEST_NESTING} deep")));
        }
        match json.peek()? {
            Some(b'"') => {
                let text = json.parse()?;
                let mut inner = json.embedded(text);
                let outcome = self.read_into(&mut inner, process, depth + 1);
                let outcome = outcome.and_then(|()| inner.finish());
                outcome.map_err(|error| json.error(error.at("in the JSON of this string")))
            }
            Some(b'[') => {
                let mut lists = Lists::default();
                lists.read_samples(json)?;
                let mut thread = WireThread::default();
                thread.fields.insert("name".into(), "Main".into());
                thread.fields.insert("isMainThread".into(), true.into());
                lists.fill(&mut thread, json)?;
                self.processes[process].threads.get_or_insert_default().push(thread);
                Ok(())
            }
            _ => {
                // The `meta` of a wrapper only stands in for that of its content.
                let mut meta: Option<Extra> = None;
                json.object(|json, key| match key {
                    "meta" => {
                        meta = json.carried()?;
                        let version = || meta.as_ref()?.get("version")?.as_u64();
                        self.stated_version = self.stated_version.or_else(version);
                        Ok(())
                    }
                    _ => self.read_member(json, key, process, depth),
                })?;
                let known = &mut self.processes[process].meta;
                *known = known.take().or(meta);
                Ok(())
            }
        }
    }

    fn read_member(
        &mut self,
        json: &mut JsonReader,
        key: &str,
        at: usize,
        depth: usize,
    ) -> Result<()> {
        let process = &mut self.processes[at];
        match key {
            "format" => match json.carried::<Value>()?.as_str() {
                Some(format) if format != WRAPPER_FORMAT && format.starts_with("profile") => {
                    return Err(
                        json.error(format!("the format {} is not supported", excerpt(format)))
                    );
                }
                _ => {}
            },
            "profile" | "profileJSON" => {
                self.is_wrapped |= key == "profileJSON";
                self.read_into(json, at, depth + 1)?;
            }
            "symbolicationTable" => self.read_symbols(json)?,
            "processes" => json.array(|json| self.read_process(json, depth + 1))?,
            "threads" => self.read_threads(json, at, depth)?,
            "libs" => process.libs = read_libs(json)?,
            "counters" => process.counters = json.list(WireCounter::read)?,
            "profilerOverhead" => process.overhead = Some(WireCounter::read(json)?),
            "sources" => process.sources = Table::read(json, key)?,
            "pages" => process.pages = json.list(JsonReader::carried)?,
            "pausedRanges" => process.paused_ranges = json.carried()?,
            "profilingLog" | "profileGatheringLog" => {
                process.logs.insert(key.into(), json.carried()?);
            }
            _ => json.skip()?,
        }
        Ok(())
    }

    fn read_symbols(&mut self, json: &mut JsonReader) -> Result<()> {
        let is_list = json.peek()? == Some(b'[');
        let mut add = |json: &mut JsonReader, key: &str| {
            let name: Option<String> = json.parse()?;
            self.symbols.extend(name.map(|name| (key.to_owned(), name)));
            Ok(())
        };
        if !is_list {
            return json.object(add);
        }
        let mut keys = 0_usize..;
        json.array(|json| add(json, &keys.next().unwrap_or_default().to_string()))
    }

    fn read_threads(&mut self, json: &mut JsonReader, process: usize, depth: usize) -> Result<()> {
        let is_keyed = json.peek()? == Some(b'{');
        let mut threads: Vec<(Option<u64>, WireThread)> = Vec::new();
        let mut read = |json: &mut JsonReader, key: &str| match json.peek()? {
            Some(b'"') => self.read_process(json, depth + 1),
            Some(b'n') => json.null().map(drop),
            _ => WireThread::read(json).map(|thread| threads.push((key.parse().ok(), thread))),
        };
        if is_keyed { json.object(read) } else { json.array(|json| read(json, "")) }?;
        threads.sort_by_key(|(number, _)| *number);
        let threads = threads.into_iter().map(|(_, thread)| thread);
        self.processes[process].threads.get_or_insert_default().extend(threads);
        Ok(())
    }
}

fn read_libs(json: &mut JsonReader) -> Result<Vec<Extra>> {
    if json.peek()? != Some(b'"') {
        return json.list(JsonReader::carried);
    }
    let text: String = json.parse()?;
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let libs = json.embedded(text).list(JsonReader::carried);
    libs.map_err(|error| json.error(error.at("in the JSON of this string")))
}

impl WireThread {
    fn read(json: &mut JsonReader) -> Result<Self> {
        json.spend(THREAD_BYTES)?;
        let mut thread = Self::default();
        let mut lists = Lists::default();
        let mut has_samples = false;
        json.object(|json, key| {
            if key == "samples" && std::mem::replace(&mut has_samples, true) {
                return Err(json.error("this key appears twice"));
            }
            match (key, json.peek()? == Some(b'[')) {
                ("samples", true) => lists.read_samples(json)?,
                ("markers", true) => lists.read_markers(json)?,
                ("samples", _) => thread.samples = Table::read(json, key)?,
                ("markers", _) => thread.markers = Table::read(json, key)?,
                ("frameTable", _) => thread.frames = Table::read(json, key)?,
                ("stackTable", _) => thread.stacks = Table::read(json, key)?,
                ("stringTable", _) => {
                    let text = |json: &mut JsonReader| json.parse().map(Option::unwrap_or_default);
                    thread.strings = json.list(text)?;
                }
                _ => drop(thread.fields.insert(key.into(), json.carried()?)),
            }
            Ok(())
        })?;
        if thread.samples.len() > 0 && !thread.samples.has("stack") {
            return Err(json.error("the schema of `samples` has no `stack`"));
        }
        lists.fill(&mut thread, json)?;
        Ok(thread)
    }
}

impl WireCounter {
    fn read(json: &mut JsonReader) -> Result<Self> {
        json.spend(size_of::<Self>())?;
        let mut counter = Self::default();
        json.object(|json, key| match key {
            "samples" => counter.read_samples(json, key),
            // One group before version 18, and then a list that only ever had one.
            "sample_groups" if json.peek()? == Some(b'[') => {
                json.array(|json| json.object(|json, key| counter.read_samples(json, key)))
            }
            "sample_groups" => json.object(|json, key| counter.read_samples(json, key)),
            _ => json.carried().map(|value| drop(counter.fields.insert(key.into(), value))),
        })?;
        Ok(counter)
    }

    fn read_samples(&mut self, json: &mut JsonReader, key: &str) -> Result<()> {
        if key != "samples" || self.samples.len() > 0 {
            return json.skip();
        }
        Table::read(json, key).map(|table| self.samples = table)
    }
}
