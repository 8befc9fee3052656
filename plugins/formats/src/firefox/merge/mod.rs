//! What joining profiles does to the data that only these formats know.

mod ids;
mod pages;
mod payloads;
mod schemas;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, FormatRules, NewIds};
use serde_json::Value;

use crate::firefox::fields::FirefoxExtra;

struct FirefoxRules;

profpipe_core::register_outside_tests!(&FirefoxRules as &dyn FormatRules);

impl FormatRules for FirefoxRules {
    fn format(&self) -> &'static str {
        "firefox"
    }

    fn move_clocks(&self, profile: &mut Profile, ms: f64) {
        // These give the old start on other clocks, or count from it.
        profile.meta.firefox_mut().retain(|key, _| {
            !key.starts_with("startTimeAs")
                && !matches!(&**key, "contentEarliestTime" | "shutdownTime" | "visualMetrics")
        });
        for thread in profile.threads.iter_mut().filter(|_| ms != 0.0) {
            let tracer = thread.firefox_mut().get_mut("jsTracer");
            let stamps = tracer.and_then(|tracer| tracer.get_mut("timestamps")?.as_array_mut());
            for stamp in stamps.into_iter().flatten() {
                *stamp = stamp.as_f64().map_or(Value::Null, |micros| (micros + ms * 1e3).into());
            }
        }
    }

    fn replace_ids(&self, profile: &mut Profile, ids: &NewIds) {
        ids::replace_mentions(profile, ids);
    }

    fn separate(&self, profiles: &mut [Profile], cx: &mut Context) {
        pages::separate(profiles);
        let schemas = schemas::unite(profiles, cx);
        if let Some(first) = profiles.first_mut() {
            first.marker_schemas = schemas;
        }
        // Its own input gave this column no unit, and another's must not apply to it.
        for thread in profiles.iter_mut().flat_map(|profile| profile.threads.iter_mut()) {
            thread.tables[0].columns.remove("threadCPUDelta");
        }
    }

    fn drop_unused(&self, profile: &mut Profile) {
        pages::drop_unused(profile);
    }

    fn unite(&self, joined: &mut Profile, others: &mut [Profile]) {
        // It takes the choice between JavaScript and native frames from the viewer.
        const ONE_STACK_TYPE: &str = "usesOnlyOneStackType";
        for other in others {
            if joined.meta.firefox().get(ONE_STACK_TYPE) != other.meta.firefox().get(ONE_STACK_TYPE)
            {
                joined.meta.firefox_mut().remove(ONE_STACK_TYPE);
            }
            for (key, value) in std::mem::take(other.firefox_mut()) {
                match (&*key, joined.firefox_mut().get_mut(&key), value) {
                    ("pages", Some(Value::Array(pages)), Value::Array(more)) => pages.extend(more),
                    ("profilingLog", Some(Value::Object(logs)), Value::Object(more)) => {
                        logs.extend(more)
                    }
                    (_, None | Some(Value::Null), value) => {
                        drop(joined.firefox_mut().insert(key, value))
                    }
                    _ => {}
                }
            }
        }
    }
}
