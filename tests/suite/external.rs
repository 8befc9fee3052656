//! Plugins that are commands. The scripts are for `sh`, which every Unix has.

use crate::support::*;

const STACKS: &str = "main;work 2\nmain;idle 1\n";

/// Declares `mine`, whose script lies beside the plugins.toml and not in the current folder.
fn with_plugin(kind: &str, script: &str, more_keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let declaration = format!(
        "[external.mine]\nkind = '{kind}'\ncommand = ['sh', 'my script.sh', '$HOME; x']\nspeaks = 'folded'\n{more_keys}"
    );
    sandbox
        .write("config/profpipe/plugins.toml", declaration)
        .write("config/profpipe/my script.sh", script)
        .write("in.folded", STACKS);
    sandbox
}

#[test]
fn an_importer_is_chosen_by_name_or_by_content() {
    let sandbox = with_plugin("importer", "tail -n +2 | tr '/=' '; '", "detect = '^MINE'");
    sandbox.write("in.dat", gzip(b"MINE 1\nmain/work=5\n"));
    assert_eq!(sandbox.folded(&["in.dat", "--from", "mine"]), "main;work 5\n");
    assert_eq!(sandbox.folded(&["in.dat"]), "main;work 5\n");
}

#[test]
fn a_transform_is_listed_and_used_like_a_built_in_one() {
    let sandbox =
        with_plugin("transform", "echo hello >&2; sed \"s/work/$1/\"", "summary = 'Renames work'");
    assert_eq!(sandbox.folded(&["in.folded", "-t", "mine"]), "main;$HOME; x 2\nmain;idle 1\n");
    assert_eq!(sandbox.folded(&["in.folded", "-t", "focus=absent", "-t", "mine"]), "");
    sandbox.run(&["convert", "in.folded", "-t", "mine"]).ok().says(&["mine says: hello"]);
    let listing = sandbox.run(&["plugins"]).ok().stdout;
    assert!(
        listing.lines().any(|line| line.starts_with("  mine ") && line.ends_with(" Renames work")),
        "{listing}"
    );
    assert!(sandbox.run(&["plugins", "mine"]).ok().stdout.contains("\n  timeout: a number\n"));
}

#[test]
fn an_exporter_is_chosen_by_its_ending_and_takes_its_formats_options() {
    let sandbox = with_plugin("exporter", "tr ' ' ,", "endings = ['.csv']");
    let input = fixture("processed/sparse-meta-last.json");
    sandbox.run(&["convert", &input, "-o", "out.csv.gz", "--set", "mine.threads=true"]).ok();
    assert_eq!(sandbox.read("out.csv.gz"), "ruby;<main>,2\nruby;<main>;Integer#times,13\n");
}

#[test]
fn options_and_the_inputs_name_arrive_in_the_environment() {
    let options = "options.root = { type = 'text', default = 'main', main = true }\n\
                   options.n = { type = 'integer', optional = true }\noptions.dir = { type = 'path', default = 'd' }";
    let sandbox = with_plugin(
        "transform",
        "printf '%s\\n' \"$PROFPIPE_INPUT\" \"$PROFPIPE_OPTIONS\" > seen; cat",
        options,
    );
    let seen = |flags: &[&str]| {
        sandbox.folded(&[&["in.folded"], flags].concat());
        let seen = sandbox.read("config/profpipe/seen");
        serde_json::from_str::<serde_json::Value>(seen.strip_prefix("in.folded\n").unwrap())
            .unwrap()
    };
    let dir = sandbox.path("config/profpipe/d");
    assert_eq!(seen(&["-t", "mine"]), serde_json::json!({"root": "main", "n": null, "dir": dir}));
    let dir = sandbox.path("").canonicalize().unwrap().join("e");
    assert_eq!(
        seen(&["-t", "mine=a\"b", "--set=mine.n=3", "--set=mine.dir=e"]),
        serde_json::json!({"root": "a\"b", "n": 3, "dir": dir})
    );
}

#[test]
fn a_warning_is_one_however_much_follows_it() {
    let sandbox =
        with_plugin("importer", "echo 'warning: line 3 is odd' >&2; seq 9000 >&2; cat", "");
    let args = ["in.folded", "--from", "mine"];
    let words =
        ["warning: in.folded: mine: line 3 is odd", "8,950 earlier lines", "mine says: 9000"];
    sandbox.run(&[&["convert"], &args[..]].concat()).ok().says(&words);
    sandbox.refuses(&[&args[..], &["--strict"]].concat(), 1, &[words[0], "under --strict"]);
    assert_eq!(sandbox.run(&[&["convert", "-q"], &args[..]].concat()).ok().stderr, "");
}

#[test]
fn what_the_format_loses_of_this_profile_is_a_warning() {
    let sandbox = with_plugin("transform", "cat", "");
    sandbox.write("in.folded", "main;poll 1\n").folded(&["in.folded", "-t", "mine", "--strict"]);
    for (sample, lost) in [
        (r#"{"stack": ["a"], "idle": true}"#, "idle marks;"),
        (r#"{"stack": ["a"], "time": 1, "labels": {"a": 1}}"#, "times, labels;"),
        (r#"{"stack": ["a"], "weights": {"bytes": 1}}"#, "units;"),
    ] {
        let args = ["in.jsonl", "-t", "mine", "--strict"];
        let warning = format!("`mine` speaks folded, which loses this profile's {lost}");
        sandbox.write("in.jsonl", sample).refuses(&args, 1, &[&warning]);
        sandbox.folded(&[&args[..], &["--set=mine.lossy=true"]].concat());
    }
}

#[test]
fn large_data_passes_in_both_directions() {
    let lines: String =
        (100_000..200_000).map(|number| format!("main;function_{number} 1\n")).collect();
    for (kind, flags) in [
        ("transform", ["-t", "mine", "--to", "folded"]),
        ("exporter", ["--to", "mine", "--from", "folded"]),
    ] {
        let sandbox = with_plugin(kind, "yes chatter | head -n 100000 >&2; cat", "");
        let ran = sandbox
            .write("in.folded", &lines)
            .run(&[&["convert", "in.folded"], &flags[..]].concat());
        assert!(ran.ok().stdout == lines);
    }
}

#[test]
fn each_failure_gives_the_plugins_name_and_standard_error() {
    let failures = [
        ("exit 7", "--strict", "`sh` failed (exit status: 7)"),
        ("kill -9 $$", "--strict", "`sh` failed (signal: 9"),
        ("exec sleep 600", "--set=mine.timeout=2", "`sh` timed out after 2 s"),
        ("exec yes", "--max-input-size=1MiB", "`sh` wrote more than 1048576 bytes"),
        ("echo nonsense", "--strict", "the command's output is not valid folded"),
        ("true", "--strict", "the command wrote nothing"),
    ];
    // Whatever an exporter's command writes is its result, so the last two are no failures of one.
    for (kind, flag, cases) in
        [("importer", "--from", 6), ("transform", "-t", 6), ("exporter", "--to", 4)]
    {
        for (script, option, message) in &failures[..cases] {
            let sandbox = with_plugin(kind, &format!("echo my own words >&2; {script}"), "");
            sandbox.refuses(
                &["in.folded", flag, "mine", option],
                1,
                &["mine: ", message, "my own words"],
            );
        }
    }
}

#[test]
fn a_wrong_declaration_is_shown_with_its_line() {
    let valid = "kind = 'transform'\ncommand = ['absent-program']\nspeaks = 'folded'";
    for (name, keys, status, message) in [
        ("mine", valid.into(), 1, "mine: in.folded: cannot start `absent-program`"),
        (
            "mine",
            valid.replace("folded", "foldd"),
            2,
            "p.toml:1: mine: unknown importer `foldd`; did you mean `folded`?",
        ),
        (
            "mine",
            valid.replace("transform", "filter"),
            2,
            "p.toml:2: mine.kind: unknown value `filter`",
        ),
        (
            "mine",
            valid.replace("'absent-program'", ""),
            2,
            "p.toml:1: mine: needs the key `command`",
        ),
        (
            "mine",
            format!("{valid}\ntimout = 1"),
            2,
            "p.toml:5: mine: unknown key `timout`; did you mean `timeout`?",
        ),
        ("mine", format!("{valid}\ntimeout = 0"), 2, "`timeout` must be more than 0"),
        (
            "mine",
            format!("{valid}\noptions.a = {{ type = 'txt' }}"),
            2,
            "p.toml:5: mine.options.a: unknown type `txt`; did you mean `text`?",
        ),
        (
            "mine",
            format!("{valid}\noptions.a = {{ type = 'integer', default = 'x' }}"),
            2,
            "p.toml:5: mine.a: expected an integer",
        ),
        ("mine", format!("{valid}\noptions.a = 'x'"), 2, "p.toml:5: declare it as `options.a = {"),
        (
            "mine",
            format!("{valid}\noptions.a = {{ type = 'text' }}"),
            2,
            "needs the option `a`, as in `-t mine=VALUE`",
        ),
        (
            "mine",
            format!("{valid}\noptions.threads = {{ type = 'bool' }}"),
            2,
            "p.toml:5: mine: it has the option `threads` already",
        ),
        ("demangle", valid.into(), 2, "there is another transform called `demangle`"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("in.folded", STACKS).write("p.toml", format!("[external.{name}]\n{keys}"));
        sandbox.refuses(&["in.folded", "--plugins", "p.toml", "-t", name], status, &[message]);
    }
}
