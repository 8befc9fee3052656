//! Versions of the Firefox Profiler's formats that are newer than we know.

use serde_json::{Value, json};

use crate::gecko::one_thread;
use crate::processed::in_every_version;
use crate::support::*;

struct Format {
    name: &'static str,
    newest: u64,
    key: &'static str,
    profile: Value,
    /// Faults that show while parsing, while building the profile, and in the end.
    damage: Vec<(&'static str, Value)>,
}

fn formats() -> [Format; 2] {
    [
        Format {
            name: "processed",
            newest: 75,
            key: "preprocessedProfileVersion",
            profile: in_every_version().pop().unwrap(),
            damage: vec![
                ("/shared/stackTable", json!("new")),
                ("/threads/0/samples/stack/0", json!(99)),
                ("/threads/1/samples/weight/1", Value::Null),
            ],
        },
        Format {
            name: "Gecko",
            newest: 36,
            key: "version",
            profile: one_thread(json!([[null, 0]]), json!([[0, 1]])),
            damage: vec![
                ("/threads/0/stackTable", json!("new")),
                ("/threads/0/samples/data/0/0", json!(99)),
            ],
        },
    ]
}

impl Format {
    fn as_version(&self, version: u64, damage: Option<&(&str, Value)>) -> Sandbox {
        let mut profile = self.profile.clone();
        profile["meta"][self.key] = version.into();
        if let Some((pointer, value)) = damage {
            *profile.pointer_mut(pointer).unwrap() = value.clone();
        }
        let sandbox = Sandbox::new();
        sandbox.write("in", profile.to_string());
        sandbox
    }

    fn newer(&self, version: u64) -> String {
        format!("version {version} of the {} format is newer than profpipe knows", self.name)
    }
}

#[test]
fn the_next_five_are_read_as_the_newest_with_a_warning() {
    for format in formats() {
        let newest = format.newest;
        let known = format.as_version(newest, None).run(&["convert", "in", PLAIN, "--strict"]).ok();
        for version in [newest + 1, newest + 5] {
            let warning = format!("{}; it was read as version {newest}", format.newer(version));
            let sandbox = format.as_version(version, None);
            let ran = sandbox.run(&["convert", "in", PLAIN]).ok().says(&["warning", &warning]);
            assert_eq!(ran.json(), known.json());
            sandbox.refuses(&["in", PLAIN, "--strict"], 1, &[&warning]);
        }
    }
}

#[test]
fn one_that_does_not_validate_is_said_to_be_newer() {
    for format in formats() {
        let newest = format.newest;
        let words =
            format!("{}, and cannot be read as version {newest}: ", format.newer(newest + 1));
        for damage in &format.damage {
            format.as_version(newest + 1, Some(damage)).refuses(&["in"], 1, &[&words]);
        }
    }
}

#[test]
fn far_newer_ones_are_refused_whatever_they_hold() {
    for format in formats() {
        for version in [format.newest + 6, 1 << 40] {
            let words = format!("version {version} of the {} format is not supported", format.name);
            for damage in [None, format.damage.first()] {
                format.as_version(version, damage).refuses(&["in"], 1, &[&words]);
            }
        }
    }
}
