//! The parent's `meta`, and all else that holds for every process.

use profpipe_core::model::{Builder, Extra, MarkerSchema, Profile, System, ThreadId, Unit};
use profpipe_core::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::super::FIRST_WITH_TABLES;
use super::super::notes::{self, ProfileNotes};
use super::super::wire::Document;
use super::categories::Categories;
use super::code::origin;
use super::old_schemas;
use crate::firefox::fields::{FirefoxExtra, take};
use crate::firefox::meta::{self, OwnSystems, RecordingInfo};
use crate::firefox::payload::PayloadReader;
use crate::firefox::schema;
use crate::firefox::versions::Versions;
use crate::firefox::weights::Sampler;

pub(super) const VERSIONS: Versions = Versions { format: "Gecko", oldest: 0, newest: 36 };

pub(super) struct Header {
    pub version: u32,
    /// Whether today's viewer could not open the file, so that there is no need to agree with it.
    pub is_legacy: bool,
    /// Present in the files that we wrote.
    pub notes: Option<ProfileNotes>,
    pub start: Option<f64>,
    pub interval: f64,
    pub cpu_unit: Option<Unit>,
    pub sampler: Sampler,
    pub abi: Option<String>,
    pub symbols: FxHashMap<String, String>,
    pub categories: Categories,
    pub payloads: PayloadReader,
    /// By the origin of its scripts: an extension's id and name.
    pub extensions: FxHashMap<String, (String, String)>,
    schemas: Vec<MarkerSchema>,
}

impl Header {
    pub(super) fn read(document: &mut Document, builder: &mut Builder) -> Result<Self> {
        let parent = document.processes[0].meta.get_or_insert_default();
        let mut fields = parent.clone();
        if fields.contains_key("preprocessedProfileVersion") {
            return Err(Error::new("this is a processed profile, and no Gecko profile"));
        }
        let notes: Option<ProfileNotes> = take(&mut fields, notes::KEY)?;
        let implied = if fields.contains_key("categories") { 16 } else { 2 };
        let stated = take(&mut fields, "version")?.unwrap_or(implied);
        document.stated_version = Some(stated);
        let known = VERSIONS.read_as(stated)? as u32;
        let version = if notes.is_some() { VERSIONS.newest as u32 } else { known };
        let is_presymbolicated = fields.remove("presymbolicated").is_some_and(|flag| is_set(&flag));
        let has_names = is_presymbolicated || (notes.is_none() && !document.symbols.is_empty());
        let categories = Categories::read(take(&mut fields, "categories")?, version, builder);
        let schemas = read_schemas(document, version).map_err(|error| error.at("markerSchema"))?;
        let extensions = read_extensions(&mut fields);
        let start = fields.get("startTime").and_then(Value::as_f64);
        upgrade(&mut fields);
        builder.profile.meta = meta::read(fields)?;
        let meta = &mut builder.profile.meta;
        meta.symbolicated = Some(has_names);
        let sampler = Sampler {
            on_cpu_only: match &notes {
                Some(notes) => notes.recording.on_cpu_only,
                None => categories.are_those_of_perf() || meta::is_imported_from_perf(meta),
            },
            interval: meta
                .interval
                .filter(|_| !notes.as_ref().is_some_and(|it| it.interval_is_made_up)),
        };
        let abi = meta.firefox().get("abi").and_then(Value::as_str);
        Ok(Self {
            version,
            is_legacy: document.is_wrapped || known < FIRST_WITH_TABLES,
            notes,
            sampler,
            start,
            interval: meta.interval.unwrap_or(1.0),
            cpu_unit: meta::cpu_unit(meta),
            abi: abi.map(|abi| if abi == "x86_64-gcc3" { "x86_64" } else { abi }.into()),
            symbols: std::mem::take(&mut document.symbols),
            categories,
            payloads: PayloadReader::new(&schemas),
            extensions,
            schemas,
        })
    }

    /// Fills in what depends on the threads.
    pub(super) fn finish(self, profile: &mut Profile, own_systems: OwnSystems) {
        profile.marker_schemas = self.schemas;
        let Some(notes) = self.notes else {
            RecordingInfo::implied_by(profile).apply_to(profile, own_systems);
            if self.categories.are_those_of_perf() {
                profile.set_system(Some(System::Linux));
            }
            return;
        };
        notes.recording.apply_to(profile, own_systems);
        profile.meta.interval.take_if(|_| notes.interval_is_made_up);
        profile.meta.duration = notes.duration;
        notes.run.apply_to(profile);
        let default_thread = notes.default_thread.filter(|&index| index < profile.threads.len());
        profile.meta.default_thread = default_thread.map(ThreadId::from_index);
    }
}

fn is_set(flag: &Value) -> bool {
    *flag == true || *flag == 1
}

/// Leaves what a processed profile's `meta` may hold, in the form that it has there.
fn upgrade(meta: &mut Extra) {
    const NOT_CARRIED: [&str; 5] = [
        "markerSchema",
        "shutdownTime",
        "symbolicated",
        "initialVisibleThreads",
        "initialSelectedThreads",
    ];
    meta.retain(|key, _| !NOT_CARRIED.contains(&key.as_str()));
    if let Some(debug) = meta.get_mut("debug") {
        *debug = is_set(debug).into();
    }
    if let Some(Value::Object(configuration)) = meta.get_mut("configuration")
        && let Some(tab) = configuration.remove("activeBrowsingContextID")
    {
        configuration.insert("activeTabID".into(), tab);
    }
}

/// Each process lists the schemas of its own markers. Of one name, the first counts.
fn read_schemas(document: &mut Document, version: u32) -> Result<Vec<MarkerSchema>> {
    let (mut schemas, mut names) = (Vec::new(), FxHashSet::default());
    for meta in document.processes.iter_mut().filter_map(|process| process.meta.as_mut()) {
        for definition in take::<Vec<Extra>>(meta, "markerSchema")?.unwrap_or_default() {
            let schema = schema::read(definition)?;
            if names.insert(schema.name.clone()) {
                schemas.push(schema);
            }
        }
    }
    let mut threads =
        document.processes.iter().flat_map(|process| process.threads.iter().flatten());
    if version < 22 && schemas.is_empty() && threads.any(|thread| thread.markers.len() > 0) {
        schemas = old_schemas::all();
    }
    if version < 26 {
        schema::add_searchable_fields(&mut schemas);
    }
    Ok(schemas)
}

/// Also turns the table into the columns that a processed profile has.
fn read_extensions(meta: &mut Extra) -> FxHashMap<String, (String, String)> {
    let Some(table) = meta.get_mut("extensions").filter(|table| table["data"].is_array()) else {
        return FxHashMap::default();
    };
    let [ids, names, urls] = ["id", "name", "baseURL"].map(|column| -> Vec<String> {
        let position = table["schema"][column].as_u64().map_or(usize::MAX, |at| at as usize);
        let rows = table["data"].as_array().into_iter().flatten();
        rows.map(|row| row[position].as_str().unwrap_or_default().into()).collect()
    });
    *table = json!({"id": ids, "name": names, "baseURL": urls, "length": ids.len()});
    let extensions = urls.iter().zip(ids.into_iter().zip(names));
    extensions.filter_map(|(url, extension)| Some((origin(url)?, extension))).collect()
}
