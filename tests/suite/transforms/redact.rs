//! `redact`. The secrets are planted by walking the model, so a new field cannot be forgotten.

use std::collections::BTreeSet;

use profpipe_core::model::{Profile, TextKind};
use profpipe_core::pipeline::{Setup, Stage, read_names};
use profpipe_core::plugin::{Context, IdleLists, Input, Kind, Pattern, ProfileCount};

use crate::fixtures::importer_fixtures;
use crate::support::*;

/// What every text mentions beside its own secret.
fn planted(kind: TextKind, text: &str) -> String {
    let places = "https://SECRET_url/?a=SECRET_url (/home/SECRET_folder x/SECRET_folder/a)";
    match kind {
        TextKind::File if text.contains("://") => format!("{text}?SECRET_url"),
        TextKind::File => format!("/SECRET_folder/{text}SECRET_File"),
        TextKind::Command => format!("SECRET_Command --token=SECRET_arguments {text}"),
        TextKind::Function => format!("{text} SECRET_Function {places} SECRET_host.example.com"),
        _ => format!("{text} SECRET_{kind:?} {places} SECRET_host@x.de SECRET_host.example.com"),
    }
}

fn planted_fixtures(setup: &Setup) -> impl Iterator<Item = (String, Profile)> {
    let further = [("gecko".to_owned(), fixture("privacy/pages.gecko.json"))];
    importer_fixtures().into_iter().chain(further).map(|(name, file)| {
        let plugin = setup.registry.find(Kind::Importer, &name).unwrap();
        let importer = setup.importer(plugin, &Stage::default()).unwrap();
        let input = Input::from_bytes(read(&file));
        let mut profile = importer.import(input, &mut Context::default()).unwrap();
        profpipe_core::import::finish(&mut profile).unwrap();
        profile.meta.provenance.files = vec![file.as_str().into()];
        read_names(&mut profile, &IdleLists::default(), true);
        profile.rewrite_texts(planted);
        (file, profile)
    })
}

fn redacted(setup: &Setup, mut profile: Profile, pattern: Option<&str>) -> Profile {
    let mut stage = Stage::new(Some("redact"), None);
    pattern.inspect(|pattern| setup.set_main(&mut stage, pattern).unwrap());
    let redact = setup.transform(setup.plugin_of(Kind::Transform, &stage).unwrap(), &stage);
    redact.unwrap().apply(&mut profile, &mut Context::default()).unwrap();
    profile.validate().unwrap();
    profile
}

fn secrets_in(text: &str) -> impl Iterator<Item = String> {
    let after = text.split("SECRET_").skip(1);
    after.map(|rest| rest.chars().take_while(char::is_ascii_alphabetic).collect())
}

#[test]
fn the_walk_reaches_every_text_that_the_model_prints() {
    let quoted = Pattern::new(r#""(?:[^"\\]|\\.)*""#).unwrap();
    for (file, profile) in planted_fixtures(&built_in_setup()) {
        let printed = format!("{profile:?}");
        let texts = quoted.regex().find_iter(&printed).map(|found| found.as_str());
        // A payload prints as one text, which may be JSON without any.
        let missed = texts.filter(|text| !text.contains("SECRET_") && *text != r#""{}""#);
        assert_eq!(Vec::from_iter(missed), [""; 0], "{file}");
    }
}

#[test]
fn only_the_documented_kinds_of_text_reach_an_output() {
    let setup = built_in_setup();
    let (mut before, mut after) = (BTreeSet::new(), BTreeSet::new());
    for (file, profile) in planted_fixtures(&setup) {
        before.extend(secrets_in(&format!("{profile:?}")));
        let by_pattern = redacted(&setup, profile.clone(), Some(r"SECRET_[A-Z]\w*"));
        assert!(!format!("{by_pattern:?}").contains("SECRET"), "{file}");

        let profiles = vec![redacted(&setup, profile, None); 2];
        // What pages pack, and what reports leave out, is at least in the model.
        after.extend(secrets_in(&format!("{:?}", profiles[0])));
        for plugin in setup.registry.of_kind(Kind::Exporter) {
            let Ok(exporter) = setup.exporter(plugin, &Stage::default()) else { continue };
            let given =
                &profiles[..1 + usize::from(exporter.profile_count() == ProfileCount::TwoSides)];
            let mut written = Vec::new();
            if plugin.check_stacks(given).is_ok() {
                let _ = exporter.export(given, &mut written, &mut Context::default());
            }
            after.extend(secrets_in(&String::from_utf8_lossy(&written)));
        }
    }
    let kept = ["Command", "File", "Function", "Term", "Thread"];
    let gone =
        ["Detail", "FormatData", "Host", "Label", "Source", "arguments", "folder", "host", "url"];
    assert_eq!(before, kept.iter().chain(&gone).map(ToString::to_string).collect());
    // Reports cut long names, and binary formats go on with any byte.
    after.retain(|found| {
        !kept.iter().any(|kind| kind.starts_with(found) || found.starts_with(kind))
    });
    assert_eq!(after, BTreeSet::new());
}

#[test]
fn every_fixture_keeps_its_numbers() {
    let sandbox = Sandbox::new();
    for (_, file) in importer_fixtures() {
        let numbers = |flags: &str| {
            let top = sandbox.top(&file, flags).json;
            let rows = top["rows"].as_array().unwrap().iter();
            let mut rows =
                Vec::from_iter(rows.map(|row| format!("{} {}", row["self"], row["total"])));
            rows.sort();
            (top["busy"].clone(), top["idle"].clone(), rows)
        };
        assert_eq!(numbers(&format!("{PLAIN} -t redact")), numbers(PLAIN), "{file}");
    }
}

#[test]
fn equal_values_get_equal_placeholders_in_all_inputs() {
    let sandbox = Sandbox::new();
    sandbox.write("a.folded", "run (/home/al/x/app.py:1);run (/home/al/y/app.py:2) 3\n");
    sandbox.write("b.folded", "run (/home/al/y/app.py:2);go (/home/al/y/b.py:1) 4\n");
    let ran =
        sandbox.run(&["convert", "a.folded", "b.folded", "-t=redact", "-t=sum", "--to=folded"]);
    let ran = ran.ok().says(&["redacted 2 folders", "(kept: numbers, and the names of functions"]);
    assert_eq!(
        ran.stdout,
        "run (folder-1/app.py:1);run (folder-2/app.py:2) 3\nrun (folder-2/app.py:2);go (folder-2/b.py:1) 4\n"
    );
}

#[test]
fn a_name_loses_only_the_places_within_it() {
    let sandbox = Sandbox::new();
    let same = [
        "java/net/Socket.read",
        "java.net",
        "github.com/a/b.F",
        "operator/",
        "a / b / c",
        "f@app.js",
        "int java.io.A.b()",
    ];
    let changed = [
        ("load https://a.example/b_(c)/d?e=f", "load url-1"),
        ("fetch(http://10.0.0.1:80/x)", "fetch(url-1)"),
        ("{closure@/home/al b/src/x.rs:3:4}", "{closure@folder-1/x.rs:3:4}"),
        (r"eval C:\Program Files (x86)\Al\x.js", "eval folder-1/x.js"),
        ("ResolveHost db.example.com:443", "ResolveHost host-1:443"),
        ("py::f:~/secret/x.py", "py::f:folder-1/x.py"),
    ];
    for (name, expected) in same.map(|name| (name, name)).into_iter().chain(changed) {
        sandbox.write("in.folded", format!("{name} 1\n"));
        assert_eq!(sandbox.folded(&["in.folded", "-t", "redact"]), format!("{expected} 1\n"));
    }
}

#[test]
fn an_origin_of_an_unknown_kind_is_taken_for_a_site() {
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", "{\"stack\":[{\"name\":\"g\",\"origin\":\"intranet\"}]}\n");
    let text = sandbox.run(&["convert", "in.jsonl", "-t", "redact", "--to", "jsonl"]).ok().stdout;
    assert!(text.contains("\"origin\":\"host-1\"") && !text.contains("intranet"), "{text}");
}

#[test]
fn keep_and_patterns_adjust_it() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "acme_run (/home/al/app.py:1) 3\n");
    let folded = |flag: &str| sandbox.folded(&["in.folded", "-t", "redact", "--set", flag]);
    assert_eq!(folded("redact.keep=folders"), "acme_run (/home/al/app.py:1) 3\n");
    assert_eq!(folded("redact.patterns=acme"), "text-1_run (folder-1/app.py:1) 3\n");
    sandbox.refuses(&["in.folded", "-t", "redact", "--set=redact.keep=folder"], 2, &["folders"]);
}

#[test]
#[ignore = "needs profiler-cli"]
fn the_viewer_opens_redacted_profiles_and_lists_their_markers() {
    let sandbox = Sandbox::new();
    for file in files_in(&fixture("gecko")).iter().chain(&files_in(&fixture("processed"))) {
        if file.ends_with(".syms.json") {
            continue;
        }
        let intervals = |flags: &[&str]| {
            sandbox.run(&[&["convert", file, PLAIN, "-o", "out.json"], flags].concat()).ok();
            let loader = loader::Loader::open(sandbox.path("out.json"));
            (loader.functions(0).len(), loader.markers(0).len())
        };
        assert_eq!(
            intervals(&["-t=redact", "--set=redact.keep=screenshots"]),
            intervals(&[]),
            "{file}"
        );
    }
}
