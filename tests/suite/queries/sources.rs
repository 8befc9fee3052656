//! Which files `peek` shows lines of.

use serde_json::json;

use crate::support::*;

const DAY: u64 = 24 * 3600;

/// A profile without a date, which has one function on line 2 of each file.
fn recorded(files: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let stacks = files.iter().enumerate().map(|(at, file)| format!("f{at} ({file}:2) 1\n"));
    sandbox.write("p", String::from_iter(stacks));
    sandbox
}

/// The text that is shown for `function`, and what was said.
fn shown(sandbox: &Sandbox, function: &str, args: &[&str]) -> (Option<String>, Ran) {
    let ran = sandbox.run(&[&["peek", "p", function, "--json"], args].concat()).ok();
    let line = &ran.json()["functions"][0]["lines"][0];
    assert_eq!(line["line"], 2);
    (line["source"].as_str().map(String::from), ran)
}

#[track_caller]
fn assert_shown(sandbox: &Sandbox, args: &[&str], text: &str) {
    assert_eq!(shown(sandbox, "f0", &[args, &["--strict"]].concat()).0.as_deref(), Some(text));
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, args: &[&str], cause: &str) {
    let (text, ran) = shown(sandbox, "f0", args);
    assert_eq!(text, None);
    ran.says(&[cause, "--source-dir"]);
}

#[test]
fn a_file_that_is_no_source_is_shown_only_from_a_source_dir() {
    assert_shown(recorded(&["app/cart.py"]).write("app/cart.py", "\ntotal()\n"), &[], "total()");
    for file in ["app/.env", "app/key.pem", "app/keys.json"] {
        let sandbox = recorded(&[file]);
        sandbox.write(file, "\nKEY=1\n");
        assert_refused(&sandbox, &[], "lacks a source file's ending");
        assert_shown(&sandbox, &["--source-dir", "app"], "KEY=1");
    }
}

#[test]
fn no_path_leads_out_of_a_source_dir() {
    for file in ["../.env", "src/../.env"] {
        let sandbox = recorded(&[file]);
        sandbox.write(".env", "\nKEY=1\n").write("src/a.py", "");
        assert_eq!(shown(&sandbox, "f0", &["--source-dir", "src"]).0, None, "{file}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_counts_as_the_file_that_it_leads_to() {
    let linked_to = |target| {
        let sandbox = recorded(&["src/a.py"]);
        sandbox.write(target, "\ntext\n").write("src/b.py", "");
        std::os::unix::fs::symlink(sandbox.path(target), sandbox.path("src/a.py")).unwrap();
        sandbox
    };
    for args in [&[][..], &["--source-dir", "src"]] {
        assert_refused(&linked_to(".env"), args, "lacks a source file's ending");
        assert_shown(&linked_to("real.py"), args, "text");
    }
}

#[test]
fn a_file_that_changed_is_shown_only_from_a_source_dir() {
    let sandbox = recorded(&["a.py"]);
    sandbox.write("a.py", "\nnew\n").backdate("p", DAY);
    assert_refused(&sandbox, &[], "modified after the recording");
    assert_shown(&sandbox, &["--source-dir", "."], "new");
    assert_shown(sandbox.backdate("a.py", 2 * DAY), &[], "new");
    sandbox.write("a.py", "short").backdate("a.py", 2 * DAY);
    assert_refused(&sandbox, &[], "fewer lines");
}

/// With `f0` on line 2 of `a.c`, in the binary `app`.
fn native(start_time: f64) -> Sandbox {
    let sandbox = Sandbox::new();
    let profile = json!({
        "meta": {"preprocessedProfileVersion": 55, "interval": 1, "startTime": start_time},
        "libs": [{"name": "app", "debugName": "app", "path": sandbox.path("app"), "breakpadId": ""}],
        "threads": [{
            "name": "app", "pid": "1", "tid": 1, "stringArray": ["f0", "a.c", "app"],
            "resourceTable": {"length": 1, "lib": [0], "name": [2], "type": [1]},
            "funcTable": {"length": 1, "name": [0], "resource": [0], "fileName": [1]},
            "frameTable": {"length": 1, "func": [0], "address": [16], "line": [2]},
            "stackTable": {"length": 1, "prefix": [null], "frame": [0]},
            "samples": {"length": 1, "stack": [0], "time": [0]},
        }],
    });
    sandbox.write("a.c", "\nwork();\n").write("p", profile.to_string());
    sandbox
}

#[test]
fn a_fresh_copy_of_a_profile_still_has_its_date() {
    const YEAR_2020: f64 = 1_577_836_800_000.0;
    assert_refused(&native(YEAR_2020), &[], "modified after the recording");
}

#[test]
fn a_file_that_changed_between_the_build_and_the_recording_is_not_shown() {
    let sandbox = native(0.0);
    sandbox.write("app", "code").backdate("a.c", DAY);
    assert_shown(&sandbox, &[], "work();");
    assert_refused(sandbox.backdate("app", 2 * DAY), &[], "after the binary was built");
}

#[test]
fn a_namesake_in_a_library_does_not_get_the_projects_text() {
    let sandbox = recorded(&["/absent/ci/src/lib.rs", "/absent/std/src/lib.rs", "/absent/ci/b.rs"]);
    sandbox.write("here/src/lib.rs", "\nours\n").write("here/b.rs", "\nb\n");
    assert_shown(&sandbox, &["--source-dir", "here"], "ours");
    assert_eq!(shown(&sandbox, "f1", &["--source-dir", "here"]).0, None);
}
