//! `meta` and `libs`: what is needed to understand the rest of a file.

use profpipe_core::model::{
    Builder, Extra, LabelSetId, LibId, MarkerSchema, Profile, ThreadId, Unit,
};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};
use serde_json::{Value, json};

use super::super::notes::{self, ProfileNotes};
use super::super::{VERSION_KEY, labels};
use crate::firefox::categories::CategoryIds;
use crate::firefox::fields::{FirefoxExtra, members, take};
use crate::firefox::meta::{self, OwnSystems, RecordingInfo};
use crate::firefox::payload::PayloadReader;
use crate::firefox::versions::Versions;
use crate::firefox::weights::Sampler;
use crate::firefox::{libs, schema};

pub(super) const VERSIONS: Versions = Versions { format: "processed", oldest: 41, newest: 75 };

/// The viewer's own name for the cycle collector's markers in files from before version 52.
const OLD_CC_TYPE: &str = "tracingCCFrom52Upgrader";

pub(super) struct Header {
    pub version: u64,
    pub categories: CategoryIds,
    pub libs: Vec<LibId>,
    pub payloads: PayloadReader,
    pub cpu_unit: Option<Unit>,
    pub sampler: Sampler,
    pub label_sets: Vec<Option<LabelSetId>>,
    pub own_systems: OwnSystems,
    /// Whether some thread had tables of ours that no longer fit the stacks.
    pub has_stale_tables: bool,
    schemas: Vec<MarkerSchema>,
    pub notes: ProfileNotes,
    visible_threads: Vec<usize>,
    selected_threads: Vec<usize>,
}

impl Header {
    pub(super) fn read(mut fields: Extra, builder: &mut Builder) -> Result<Self> {
        let version: Option<u64> = take(&mut fields, VERSION_KEY)?;
        let version = version.ok_or_else(|| Error::new(format!("has no `{VERSION_KEY}`")))?;
        let version = VERSIONS.read_as(version)?;
        let categories = CategoryIds::intern(take(&mut fields, "categories")?, builder);
        let schemas = take::<Vec<Extra>>(&mut fields, "markerSchema")?.unwrap_or_default();
        let mut schemas = schemas
            .into_iter()
            .map(schema::read)
            .collect::<Result<Vec<_>>>()
            .map_err(|e| e.at("markerSchema"))?;
        upgrade_schemas(&mut schemas, version);
        let mut notes: ProfileNotes = take(&mut fields, notes::KEY)?.unwrap_or_default();
        let visible_threads = take(&mut fields, "initialVisibleThreads")?.unwrap_or_default();
        let selected_threads = take(&mut fields, "initialSelectedThreads")?.unwrap_or_default();
        let symbolicated = take(&mut fields, "symbolicated")?;
        fields.remove("doesNotUseFrameImplementation");
        remove_made_up_times_section(&mut fields);
        // Members that precede `meta` are carried along there.
        let carried = std::mem::take(&mut builder.profile.meta.format_extra);
        builder.profile.meta = meta::read(fields)?;
        let cpu_unit = meta::cpu_unit(&builder.profile.meta);
        let meta = &mut builder.profile.meta;
        meta.firefox_mut().retain(|key, _| !notes.made_up.contains(key));
        meta.format_extra
            .extend(carried.into_iter().chain(std::mem::take(&mut notes.other_formats)));
        meta.recording_end = meta.recording_end.or(notes.end);
        builder.profile.meta.symbolicated = symbolicated;
        builder.profile.meta.duration = notes.duration;
        builder.profile.meta.interval.take_if(|_| notes.interval_is_made_up);
        let meta = &builder.profile.meta;
        let on_cpu_only = notes.recording.as_ref().map(|known| known.on_cpu_only);
        let sampler = Sampler {
            on_cpu_only: on_cpu_only.unwrap_or_else(|| meta::is_imported_from_perf(meta)),
            interval: meta.interval,
        };
        let label_sets =
            notes.label_sets.drain(..).map(|set| labels::intern(&set, builder)).collect();
        Ok(Self {
            sampler,
            label_sets,
            version,
            categories,
            libs: Vec::new(),
            payloads: PayloadReader::new(&schemas),
            cpu_unit,
            own_systems: OwnSystems::new(),
            has_stale_tables: false,
            schemas,
            notes,
            visible_threads,
            selected_threads,
        })
    }

    pub(super) fn has_shared_tables(&self) -> bool {
        self.version >= 56
    }

    pub(super) fn read_libs(&mut self, entries: Vec<Extra>, builder: &mut Builder) -> Result<()> {
        for (number, entry) in entries.into_iter().enumerate() {
            let lib = libs::read(entry).map_err(|error| error.at(format!("libs[{number}]")))?;
            self.libs.push(builder.profile.libs.push(lib));
        }
        Ok(())
    }

    /// Brings a payload of an older version up to date, and adds the schema that it then needs.
    pub(super) fn upgrade_payload(&mut self, payload: &mut Value) {
        if self.version < 47 && payload["type"] == "IPC" && payload["otherPid"].is_number() {
            payload["otherPid"] = payload["otherPid"].to_string().into();
        }
        // Until version 52, a `tracing` marker's schema was chosen by its category.
        if self.version < 52 && payload["type"] == "tracing" && payload["category"].is_string() {
            self.add_tracing_schema("tracing", "timeline-overview");
            if payload["category"] == "CC" && self.schemas.iter().any(|schema| schema.name == "CC")
            {
                self.add_tracing_schema(OLD_CC_TYPE, "timeline-memory");
                payload["type"] = OLD_CC_TYPE.into();
                payload.as_object_mut().map(|fields| fields.remove("interval"));
            }
        }
    }

    fn add_tracing_schema(&mut self, name: &str, timeline: &str) {
        if !self.schemas.iter().any(|schema| schema.name == name) {
            let definition = json!({
                "display": ["marker-chart", "marker-table", timeline],
                "fields": [{"key": "category", "label": "Type", "format": "string"}],
            });
            self.schemas.push(MarkerSchema::new(name, members(definition)));
        }
    }

    /// Fills in what depends on the threads.
    pub(super) fn finish(self, profile: &mut Profile, cx: &mut Context) {
        let threads = profile.threads.len();
        let mut id = |index: usize| {
            if index >= threads {
                cx.warn(format!(
                    "`meta` asks to show thread {index}, but there are only {threads}"
                ));
            }
            (index < threads).then(|| ThreadId::from_index(index))
        };
        profile.meta.visible_threads =
            self.visible_threads.into_iter().filter_map(&mut id).collect();
        profile.meta.selected_threads =
            self.selected_threads.into_iter().filter_map(&mut id).collect();
        profile.meta.default_thread = self.notes.default_thread.and_then(id);
        profile.marker_schemas = self.schemas;
        let recording = self.notes.recording.unwrap_or_else(|| RecordingInfo::implied_by(profile));
        recording.apply_to(profile, self.own_systems);
        self.notes.run.apply_to(profile);
        if self.has_stale_tables {
            cx.warn("left out the samples of further events, since another program has renumbered the stacks");
        }
    }
}

fn upgrade_schemas(schemas: &mut [MarkerSchema], version: u64) {
    if version < 44 {
        schema::add_searchable_fields(schemas);
    }
    if version < 69 {
        schema::add_item(schemas, "Network", "display", &"timeline-network".into());
    }
}

/// The exporter adds it again if it is still true.
fn remove_made_up_times_section(meta: &mut Extra) {
    if let Some(Value::Array(sections)) = meta.get_mut("extra")
        && sections.pop_if(|section| *section == notes::made_up_times_section()).is_some()
        && sections.is_empty()
    {
        meta.remove("extra");
    }
}
