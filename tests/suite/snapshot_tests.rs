//! `profpipe test`.

use crate::support::*;

const PIPELINE: &str = r#"
params = { hidden = { default = "lib" } }
input = [{ path = "in/a.folded" }]
transform = [{ use = "hide", pattern = "{params.hidden}" }]
output = [{ path = "out/{stem}.pb.gz" }, { use = "top", path = "top.md.gz" }, { use = "folded" }]
test = [{ name = "usual" }, { name = "other one", input = "b.folded", params = { hidden = "absent" } }]
"#;

fn accepted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("team/p.toml", PIPELINE);
    sandbox.write("team/in/a.folded", "main;lib;f 1\nmain;g 2\n").write("team/b.folded", "x 1\n");
    let missing =
        sandbox.run(&["test", "team/p.toml"]).fails(1, &["2 of 2 tests failed", "--accept"]);
    assert!(
        missing
            .stdout
            .contains("p@usual@folded.snap (missing)\n+++ now\n@@ -0,0 +1,2 @@\n+main;f 1\n"),
        "{}",
        missing.stdout
    );
    assert!(!sandbox.path("team/snapshots").exists());
    sandbox.run(&["test", "team/p.toml", "--accept"]).ok();
    sandbox
}

fn snapshots(sandbox: &Sandbox) -> Vec<String> {
    let files = files_in(sandbox.path("team/snapshots").to_str().unwrap());
    files.iter().map(|file| file_name(file).into()).collect()
}

#[test]
fn text_is_stored_as_it_is_and_profiles_as_they_are_read_back() {
    let sandbox = accepted();
    let of_usual = ["p@usual@a.pb.gz.snap", "p@usual@folded.snap", "p@usual@top.md.gz.snap"];
    assert_eq!(snapshots(&sandbox)[4..], of_usual);
    let [profile, folded, top] =
        of_usual.map(|name| sandbox.read(&format!("team/snapshots/{name}")));
    assert_eq!(folded, "main;f 1\nmain;g 2\n");
    assert!(top.starts_with("### `in/a.folded`"), "{top}");
    assert!(profile.contains("s2    . f\n") && !profile.contains("lib\n"), "{profile}");
    assert_eq!(
        sandbox.read("team/snapshots/p@other-one@warnings.snap"),
        "unmatched: b.folded: `absent` matched nothing\n"
    );
    assert!(!sandbox.path("team/out").exists() && !sandbox.path("team/top.md.gz").exists());
    assert!(
        sandbox
            .run(&["test", "team/p.toml"])
            .ok()
            .stdout
            .ends_with("matched nothing\n2 tests passed\n")
    );
}

#[test]
fn a_difference_fails_with_a_diff_and_changes_nothing() {
    let sandbox = accepted();
    sandbox.write("team/in/a.folded", "main;lib;f 1\nmain;g\x1b 3\n");
    let ran = sandbox.run(&["test", "team/p.toml"]).fails(1, &["1 of 2 tests failed"]);
    assert!(ran.stdout.contains(" main;f 1\n-main;g 2\n+main;g\\u{1b} 3\n"), "{}", ran.stdout);
    assert_eq!(sandbox.read("team/snapshots/p@usual@folded.snap"), "main;f 1\nmain;g 2\n");
}

#[test]
fn a_rule_that_stops_matching_and_an_output_that_is_gone_are_differences() {
    let sandbox = accepted();
    let with_rule =
        PIPELINE.replace("transform = [", "transform = [{ use = 'rename', rule = 'old=>new' }, ");
    let ran = sandbox.write("team/p.toml", with_rule).run(&["test", "team/p.toml"]).fails(1, &[]);
    assert!(
        ran.stdout.contains("+unmatched: in/a.folded: `old` matched nothing"),
        "{}",
        ran.stdout
    );

    sandbox.write(
        "team/p.toml",
        PIPELINE.replace(", { use = \"folded\" }", "").replace("other one", "b"),
    );
    assert!(
        sandbox.run(&["test", "team/p.toml"]).fails(1, &[]).stdout.contains("+++ no longer made")
    );
    sandbox
        .write("team/snapshots/q@usual@folded.snap", "")
        .run(&["test", "team/p.toml", "--accept"])
        .ok();
    assert_eq!(snapshots(&sandbox).len(), 3 + 2 + 1);
}

#[test]
fn results_depend_neither_on_the_folder_nor_on_the_users_settings_nor_on_line_ends() {
    let sandbox = accepted();
    sandbox.write("config/profpipe/plugins.toml", "[defaults.folded]\nthreads = true\n");
    sandbox.write("team/snapshots/p@usual@folded.snap", "\u{feff}main;f 1\r\nmain;g 2\r\n");
    std::fs::rename(sandbox.path("team"), sandbox.path("moved [1]")).unwrap();
    let absolute = sandbox.path("moved [1]/p.toml");
    sandbox.run(&["test", absolute.to_str().unwrap(), "moved [1]/in/../p.toml"]).ok();
    Ran::of(sandbox.command(&["test", "p.toml"]).current_dir(sandbox.path("moved [1]"))).ok();
}

#[test]
fn files_at_recorded_paths_are_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write("perf-1.map", "1000 100 from_this_machine\n");
    let library = serde_json::json!({"type": "library", "library": "perf-1.map", "path": sandbox.path("perf-1.map")});
    sandbox.write("a.jsonl", format!("{{\"stack\": [{{\"name\": \"0x1010\", \"address\": \"0x1010\", \"library\": \"perf-1.map\"}}]}}\n{library}\n"));
    let pipeline = "input = [{ path = 'a.jsonl' }]\noutput = [{ use = 'folded' }]\ntest = [{ name = 't' }]\ntransform = [{ use = 'symbolicate' }]";
    assert_eq!(
        sandbox.write("p.toml", pipeline).run(&["run", "p.toml"]).ok().stdout,
        "from_this_machine 1\n"
    );
    sandbox.run(&["test", "p.toml", "--accept"]).ok();
    assert_eq!(sandbox.read("snapshots/p@t@folded.snap"), "0x1010 1\n");

    sandbox.write("p.toml", pipeline.replace("'symbolicate'", "'symbolicate', dirs = '.'"));
    sandbox.run(&["test", "p.toml", "--accept"]).ok();
    assert_eq!(sandbox.read("snapshots/p@t@folded.snap"), "from_this_machine 1\n");
}

#[test]
fn a_run_that_fails_is_not_accepted_and_a_file_without_tests_is_a_mistake() {
    let sandbox = accepted();
    sandbox
        .write("team/b.folded", "\0")
        .run(&["test", "team/p.toml", "--accept"])
        .fails(1, &["b.folded: ", "1 of 2 tests failed"]);
    assert_eq!(snapshots(&sandbox).len(), 7);
    sandbox.write("team/p.toml", PIPELINE.replace("{ hidden = \"absent\"", "{ hiden = \"absent\""));
    for args in [&["test", "team/p.toml"][..], &["run", "team/p.toml", "--check"]] {
        sandbox
            .run(args)
            .fails(2, &["team/p.toml:6: unknown parameter `hiden`", "in the test `other one`"]);
    }
    sandbox
        .write("q.toml", "")
        .run(&["test", "q.toml"])
        .fails(2, &["q.toml: it has no `[[test]]`"]);
    sandbox
        .write("q.toml", "[[test]]\nname = 'a'")
        .run(&["test", "q.toml"])
        .fails(2, &["q.toml:1: this test needs an `input`"]);
}
