//! The members of `meta` that the model has fields for, and what they imply.

use profpipe_core::Result;
use profpipe_core::model::{Extra, Meta, ProcessId, Profile, Start, System, Unit};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{FirefoxExtra, take};

/// What is not taken goes to `extra`.
pub(crate) fn read(mut fields: Extra) -> Result<Meta> {
    let mut meta = Meta::default();
    meta.product = take(&mut fields, "product")?.unwrap_or_default();
    meta.interval = take(&mut fields, "interval")?.filter(|&interval: &f64| interval != 0.0);
    meta.start = take(&mut fields, "startTime")?.map_or(Start::Unknown, Start::from_ms);
    meta.recording_start = take(&mut fields, "profilingStartTime")?;
    meta.recording_end = take(&mut fields, "profilingEndTime")?;
    // Those of the recorded command, which may hold secrets.
    fields.remove("arguments");
    *meta.firefox_mut() = fields;
    Ok(meta)
}

/// The unit of `threadCPUDelta`. The viewer ignores that column where none is given.
pub(crate) fn cpu_unit(meta: &Meta) -> Option<Unit> {
    meta.firefox().get("sampleUnits")?.get("threadCPUDelta")?.as_str().map(Unit::named)
}

/// What the model knows of a recording and these formats have no field for.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RecordingInfo {
    system: Option<System>,
    main_executable: Option<String>,
    /// For a weight that has no notes of its own.
    pub on_cpu_only: bool,
}

impl RecordingInfo {
    pub(crate) fn of(profile: &Profile) -> Self {
        let meta = &profile.meta;
        Self {
            system: profile.system(),
            main_executable: meta.main_executable.clone(),
            on_cpu_only: is_imported_from_perf(meta),
        }
    }

    /// What can be told from the rest of the profile.
    pub(crate) fn implied_by(profile: &Profile) -> Self {
        Self {
            system: named_system(&profile.meta).or_else(|| system_of_libs(profile)),
            main_executable: main_executable(profile),
            on_cpu_only: is_imported_from_perf(&profile.meta),
        }
    }

    pub(crate) fn apply_to(self, profile: &mut Profile, own_systems: OwnSystems) {
        profile.set_system(self.system);
        own_systems.into_iter().for_each(|(id, system)| profile.processes[id].system = system);
        profile.meta.main_executable = self.main_executable;
    }
}

/// The processes whose system is not that of the whole profile, as after a merge.
pub(crate) type OwnSystems = Vec<(ProcessId, Option<System>)>;

/// How samply describes such a recording.
pub(crate) fn is_imported_from_perf(meta: &Meta) -> bool {
    meta.product.contains("(perf version")
}

fn named_system(meta: &Meta) -> Option<System> {
    const WORDS: [(&str, System); 6] = [
        ("mac", System::MacOs),
        ("darwin", System::MacOs),
        ("windows", System::Windows),
        ("linux", System::Linux),
        ("android", System::Linux),
        ("gonk", System::Linux),
    ];
    let texts = ["oscpu", "platform", "toolkit"]
        .into_iter()
        .filter_map(|key| meta.firefox().get(key).and_then(Value::as_str));
    texts
        .map(str::to_lowercase)
        .find_map(|text| WORDS.iter().find(|(word, _)| text.contains(word)))
        .map(|(_, system)| *system)
}

fn system_of_libs(profile: &Profile) -> Option<System> {
    profile.libs.iter().find_map(|lib| match lib.name.to_lowercase() {
        name if name.ends_with(".dylib") || name == "dyld" => Some(System::MacOs),
        name if name.ends_with(".dll") => Some(System::Windows),
        name if name.ends_with(".so") || name.contains(".so.") => Some(System::Linux),
        _ => None,
    })
}

/// The library named like the process with the most samples, or like the product.
fn main_executable(profile: &Profile) -> Option<String> {
    let busiest = profile.threads.iter().rev().max_by_key(|thread| thread.tables[0].len());
    let process = busiest.and_then(|thread| profile.processes[thread.process].name.as_deref());
    let mut names =
        process.into_iter().chain([&*profile.meta.product]).filter(|name| !name.is_empty());
    let lib = names.find_map(|name| {
        // Linux cuts a process's name at 15 bytes.
        let is_named = |lib: &str| {
            lib.eq_ignore_ascii_case(name) || (name.len() == 15 && lib.starts_with(name))
        };
        profile
            .libs
            .iter()
            .find(|lib| is_named(&lib.name) || is_named(lib.name.trim_end_matches(".exe")))
    });
    lib.map(|lib| lib.name.clone())
}
