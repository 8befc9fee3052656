//! What the model knows and the format has no field for, stored where pprof's tools pass over it.

use std::collections::BTreeMap;

use profpipe_core::model::{Func, Lib, Profile, System, WeightType};
use serde::{Deserialize, Serialize};

use crate::notes::{RunNotes, is_default};

/// pprof shows no comment that starts with `#`.
const COMMENT_START: &str = "#profpipe ";

/// The label of a sample that is known to be idle, or not to be. Its value is `true` or `false`.
pub(super) const IDLE_LABEL: &str = "profpipe.idle";

/// A function has no column, and cannot say that it is JavaScript. We add that to its system name,
/// which also keeps pprof from joining namesakes on one line.
const COLUMN_MARK: &str = " profpipe:";

#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Notes {
    /// Those that the file's types and period would not tell.
    #[serde(skip_serializing_if = "is_default")]
    pub weights: Vec<WeightType>,
    #[serde(skip_serializing_if = "is_default")]
    system: Option<System>,
    /// By path, where a library is not called as its file is.
    #[serde(skip_serializing_if = "is_default")]
    library_names: BTreeMap<String, String>,
    /// Its id.
    #[serde(skip_serializing_if = "is_default")]
    default_thread: Option<String>,
    #[serde(flatten)]
    run: RunNotes,
}

impl Notes {
    pub(super) fn of(profile: &Profile, weights: Vec<WeightType>) -> Self {
        let default_thread =
            profile.meta.default_thread.map(|id| profile.threads[id].tid.to_string());
        let renamed = profile
            .libs
            .iter()
            .filter(|lib| !lib.path.is_empty() && Lib::at(&lib.path).name != lib.name);
        let library_names = renamed.map(|lib| (lib.path.clone(), lib.name.clone())).collect();
        Self {
            weights,
            system: profile.system(),
            library_names,
            default_thread,
            run: RunNotes::of(profile),
        }
    }

    pub(super) fn comment(&self) -> Option<String> {
        let json = serde_json::to_string(self).ok().filter(|_| !is_default(self))?;
        Some(format!("{COMMENT_START}{json}"))
    }

    /// Removes our comments. A file that pprof has merged has those of each input; the first counts.
    pub(crate) fn take(comments: &mut Vec<String>) -> Self {
        let ours = Vec::from_iter(comments.extract_if(.., |it| it.starts_with(COMMENT_START)));
        let parse = |comment: &String| serde_json::from_str(&comment[COMMENT_START.len()..]).ok();
        ours.iter().find_map(parse).unwrap_or_default()
    }

    /// Gives the weights of a file what the notes say of them. A time may be in another unit there.
    pub(crate) fn describe(&self, kinds: &mut [WeightType]) {
        for kind in kinds {
            if let Some(noted) = self.weights.iter().find(|noted| noted.name == kind.name) {
                let unit =
                    if kind.unit.in_nanoseconds().is_some() { &kind.unit } else { &noted.unit };
                kind.unit = unit.clone();
                (kind.quantity, kind.period) = (noted.quantity.clone(), noted.period.clone());
            }
        }
    }

    pub(crate) fn apply_to(self, profile: &mut Profile) {
        profile.set_system(self.system);
        for resource in profile.resources.iter_mut() {
            let Some(lib) = resource.lib.map(|lib| &mut profile.libs[lib]) else { continue };
            if let Some(name) = self.library_names.get(&lib.path) {
                lib.name.clone_from(name);
                resource.name = profile.strings.intern(name);
            }
        }
        let is_default = |&id: &_| Some(profile.threads[id].tid.to_string()) == self.default_thread;
        profile.meta.default_thread = profile.threads.ids().find(is_default);
        self.run.apply_to(profile);
    }
}

/// The system name of a function that needs one of ours: `f profpipe:js:12`.
pub(super) fn marked_system_name(profile: &Profile, func: &Func) -> Option<String> {
    if !func.is_js && func.column.is_none() {
        return None;
    }
    let name = &profile.strings[func.system_name.unwrap_or(func.name)];
    let language = if func.is_js { "js" } else { "" };
    Some(format!("{name}{COLUMN_MARK}{language}:{}", func.column.unwrap_or(0)))
}

/// The real system name in one of ours, whether it is JavaScript, and its column or 0.
pub(super) fn read_system_name(marked: &str) -> Option<(&str, bool, u32)> {
    let (rest, column) =
        marked.split_at(marked.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let column = column.parse().ok()?;
    let (name, language) = rest.strip_suffix(':')?.rsplit_once(COLUMN_MARK)?;
    Some((name, language == "js", column))
}
