//! The Firefox Profiler's own loader: `profiler-cli`, which must be on the `PATH`.

use std::path::Path;

use serde_json::{Value, json};

use super::{Ran, Sandbox};

/// A profile that the loader holds open.
pub struct Loader(Sandbox);

impl Loader {
    /// Opens a file or a URL.
    pub fn open(profile: impl AsRef<Path>) -> Self {
        let loader = Self(Sandbox::new());
        let mut ran = loader.run(&["load", profile.as_ref().to_str().unwrap()]);
        // `load` gives its daemon half a second to start, which a busy machine exceeds.
        if ran.stderr.contains("did not become ready") {
            for _ in 0..300 {
                ran = loader.run(&["status"]);
                if ran.status == Some(0) || ran.stderr.contains("load failed") {
                    break;
                }
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
        }
        ran.ok();
        loader
    }

    fn run(&self, args: &[&str]) -> Ran {
        let mut command = self.0.program("profiler-cli");
        // Without the first, it would call a public symbol server.
        command
            .env("PROFILER_CLI_NO_SYMBOLICATE", "1")
            .env("PROFILER_CLI_SESSION_DIR", self.0.path("session"));
        command.env("PROFILER_CLI_LOAD_TIMEOUT_MS", "300000");
        Ran::of(command.args(args).args(["--session", "test"]))
    }

    /// The answer to a command, without the handles that depend on how tables are numbered.
    pub fn ask(&self, command: &str) -> Value {
        let args: Vec<&str> = command.split(' ').chain(["--json"]).collect();
        let mut answer = self.run(&args).ok().json();
        remove_keys(&mut answer, &["context", "functionHandle", "functionIndex", "funcIndex"]);
        answer
    }

    /// In the order of the file.
    pub fn threads(&self) -> Vec<Value> {
        let mut threads = self.ask("thread list --limit 0")["threads"].as_array().unwrap().clone();
        threads.sort_by_key(|thread| thread["threadIndex"].as_u64());
        threads
    }

    /// Each function's name, library, self and total weight, sorted.
    pub fn functions(&self, thread: usize) -> Vec<Value> {
        let answer =
            self.ask(&format!("thread functions --thread t-{thread} --limit 0 --include-idle"));
        let row = |f: &Value| json!([f["name"], f["library"], f["selfSamples"], f["totalSamples"]]);
        let mut functions: Vec<Value> =
            answer["functions"].as_array().unwrap().iter().map(row).collect();
        functions.sort_by_cached_key(Value::to_string);
        functions
    }

    /// Each marker with its times and payload text, and the first few that have one with their stack.
    pub fn markers(&self, thread: usize) -> Vec<Value> {
        const STACKS: usize = 3;
        let mut answer = self.ask(&format!("thread markers --thread t-{thread} --list --limit 0"));
        let mut markers =
            answer["flatMarkers"].as_array_mut().map(std::mem::take).unwrap_or_default();
        for marker in markers.iter_mut().filter(|marker| marker["hasStack"] == true).take(STACKS) {
            marker["stack"] = self
                .ask(&format!("marker stack {}", marker["handle"].as_str().unwrap()))["stack"]
                .take();
        }
        for marker in &mut markers {
            // Raw values may be string indexes; `label` and `formattedValue` hold their text.
            let fields = marker["fields"].as_array().into_iter().flatten();
            let formatted: Vec<String> =
                fields.map(|field| field["key"].as_str().unwrap().into()).collect();
            remove_keys(
                &mut marker["data"],
                &formatted.iter().map(String::as_str).collect::<Vec<_>>(),
            );
            remove_keys(marker, &["handle", "value"]);
        }
        markers
    }

    pub fn counters(&self) -> Vec<Value> {
        let count = self.ask("counter list")["counters"].as_array().unwrap().len();
        (0..count).map(|counter| self.ask(&format!("counter info c-{counter}"))).collect()
    }

    /// Checks that both hold the same threads, function totals, markers and counters.
    pub fn assert_same_as(&self, original: &Self, name: &str) {
        self.compare(original, name, assert_same_rows);
    }

    /// The same, but for rounding: the loader keeps a Gecko profile's times as sums of steps.
    pub fn assert_close_to(&self, original: &Self, name: &str) {
        self.compare(original, name, |ours, theirs, what| {
            // Rounding may swap two markers that start together.
            let [ours, theirs] = [ours, theirs].map(|rows| {
                let mut rows = rows.to_vec();
                rows.iter_mut().for_each(forget_extension_origins);
                rows.sort_by_cached_key(|row| row.get("name").unwrap_or(row).to_string());
                rows
            });
            let first_far = ours.iter().zip(&theirs).position(|(a, b)| !is_close(a, b));
            let from = first_far.unwrap_or(ours.len().min(theirs.len()));
            assert_same_rows(&ours[from..], &theirs[from..], what);
        });
    }

    fn compare(&self, original: &Self, name: &str, check: fn(&[Value], &[Value], &str)) {
        let threads = original.threads();
        check(&self.threads(), &threads, &format!("{name}: threads"));
        for thread in 0..threads.len() {
            check(
                &self.functions(thread),
                &original.functions(thread),
                &format!("{name}: functions of t-{thread}"),
            );
            check(
                &self.markers(thread),
                &original.markers(thread),
                &format!("{name}: markers of t-{thread}"),
            );
        }
        check(&self.counters(), &original.counters(), &format!("{name}: counters"));
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.run(&["stop"]);
    }
}

/// Shows only the first difference, since the lists are long.
pub fn assert_same_rows(ours: &[Value], theirs: &[Value], what: &str) {
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert_eq!(ours, theirs, "{what}");
    }
    assert_eq!(ours.len(), theirs.len(), "{what}");
}

/// Under Node, unlike in Firefox, the loader takes `null` for the origin of any extension's script.
fn forget_extension_origins(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with("moz-extension://") => {
            let rest = &text["moz-extension://".len()..];
            if !rest.contains('/') {
                *text = format!("null{}", &rest[rest.find('!').unwrap_or(rest.len())..]);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(forget_extension_origins),
        Value::Object(members) => members.values_mut().for_each(forget_extension_origins),
        _ => {}
    }
}

fn is_close(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-5
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            // A processed thread must have an id, so we number those that were recorded without.
            let keys = a.keys().filter(|key| *key != "tid" || b.contains_key("tid"));
            keys.eq(b.keys()) && b.iter().all(|(key, b)| is_close(&a[key], b))
        }
        _ => a == b,
    }
}

fn remove_keys(value: &mut Value, keys: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove_keys(item, keys)),
        Value::Object(members) => {
            members.retain(|key, _| !keys.contains(&key.as_str()));
            members.values_mut().for_each(|member| remove_keys(member, keys));
        }
        _ => {}
    }
}
