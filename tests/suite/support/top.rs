//! Asks `top`, and reads its answer.

use serde_json::Value;

use super::Sandbox;

pub struct Top {
    pub json: Value,
}

impl Sandbox {
    /// `flags` are parted by spaces.
    #[track_caller]
    pub fn top(&self, file: &str, flags: &str) -> Top {
        let mut args = vec!["top", file, "--json", "-n=999999"];
        args.extend(flags.split_whitespace());
        Top { json: self.run(&args).ok().json() }
    }
}

impl Top {
    #[track_caller]
    pub fn number(&self, key: &str) -> f64 {
        self.json[key].as_f64().unwrap()
    }

    pub fn names(&self) -> Vec<&str> {
        self.rows().map(|row| row["name"].as_str().unwrap()).collect()
    }

    /// A row's self weight.
    #[track_caller]
    pub fn own(&self, name: &str) -> f64 {
        self.row(name)["self"].as_f64().unwrap()
    }

    #[track_caller]
    pub fn total(&self, name: &str) -> f64 {
        self.row(name)["total"].as_f64().unwrap()
    }

    fn rows(&self) -> impl Iterator<Item = &Value> {
        self.json["rows"].as_array().unwrap().iter()
    }

    #[track_caller]
    fn row(&self, name: &str) -> &Value {
        let Some(row) = self.rows().find(|row| row["name"] == name) else {
            panic!("no `{name}` among {:?}", self.names());
        };
        row
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, margin: f64) {
    assert!((found - expected).abs() <= margin, "{found} is not {expected} ± {margin}");
}

/// Rows without the keys that only spell out their names.
pub fn bare(rows: &Value) -> Value {
    let mut rows = rows.clone();
    for row in rows.as_array_mut().unwrap() {
        let keys = ["function", "file", "line", "library", "address", "also", "calls"];
        row.as_object_mut().unwrap().retain(|key, _| !keys.contains(&key.as_str()));
    }
    rows
}
