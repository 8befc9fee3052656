//! jsonl, as scripts write it and as data tools read it.

use crate::support::*;

fn with_lines(lines: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in", lines.join("\n"));
    sandbox
}

#[test]
fn a_missing_weight_is_nothing_and_the_order_of_keys_and_nulls_do_not_matter() {
    let sandbox = with_lines(&[
        r#"{"stack": ["a"], "weights": {"n": 1, "bytes": 10}, "type": null, "name": null}"#,
        r#"{"weights": {"bytes": 20, "n": 2}, "stack": [{"name": "a", "file": null}]}"#,
        r#"{"stack": ["b"], "weights": {"bytes": 40, "n": null}}"#,
        r#"{"type": "weight", "name": "bytes"}"#,
    ]);
    assert_eq!(sandbox.folded(&["in", "--strict"]), "a 30\nb 40\n");
    assert_eq!(sandbox.folded(&["in", "--strict", "--weight=n"]), "a 3\n");
    assert_eq!(sandbox.top("in", "").json["unit"], "bytes");
}

#[test]
fn mistakes_name_their_line_and_cause() {
    for (line, message) in [
        (r#"{"stack": ["a"], "weight": 4}"#, "weight: unknown field `weight`"),
        (r#"{"stack": ["a"], "weights": {"n": "4"}}"#, "weights.n: invalid type: string"),
        (r#"{"stack": ["a"], "weights": {}}"#, "`weights` is empty"),
        (r#"{"stack": "a;b"}"#, "stack: invalid type: string"),
        (r#"{"stack": ["a", 3]}"#, "stack[1]: expected a name or an object"),
        (r#"{"stack": [{"name": "a", "lines": 3}]}"#, "stack[0]: unknown field `lines`"),
        (r#"{"stack": ["a"], "duration": 4}"#, "`duration` needs a `time`"),
        (r#"{"thread": "a"}"#, "missing field `stack`"),
        (r#"{"stack": ["a"#, "column 13: EOF while parsing"),
        (r#"{"type": "markr"}"#, "unknown type `markr`; did you mean `marker`?"),
        (r#"{"type": "profile", "version": 2, "new": 1}"#, "this is version 2 of jsonl"),
        ("{", "an object must stand on one line; give jq the flag -c"),
    ] {
        with_lines(&[r#"{"stack": ["a"]}"#, line]).refuses(
            &["in"],
            1,
            &[&format!("in: line 2: {message}")],
        );
    }
    let whole = read_text(fixture("jsonl/every-line.jsonl"));
    with_lines(&[&whole, &whole]).refuses(&["in"], 1, &["a second profile starts here"]);
}

#[test]
fn every_kind_of_line_comes_back() {
    let sandbox = Sandbox::new();
    let snapshot = |file: &str| sandbox.run(&["convert", file, PLAIN, "--to=snapshot"]).ok().stdout;
    let file = fixture("jsonl/every-line.jsonl");
    sandbox.run(&["convert", &file, PLAIN, "-o", "copy.jsonl"]).ok();
    assert_eq!(snapshot("copy.jsonl"), snapshot(&file));
}

#[test]
fn frames_that_have_their_names_are_not_looked_up_again() {
    let sandbox = Sandbox::new();
    let args =
        ["convert", &example("lean-small.json.gz"), "-t", "time-range=..50ms", "-o", "a.jsonl"];
    sandbox.run(&args).ok().says(&["resolved "]);
    assert!(!sandbox.run(&["top", "a.jsonl"]).ok().stderr.contains("resolved "));
}

#[test]
#[ignore = "needs jq, pandas and DuckDB"]
fn data_tools_get_the_total_of_top() {
    let sandbox = Sandbox::new();
    for file in [example("lean-small.json.gz"), fixture("processed/browser-v41.json")] {
        sandbox.run(&["convert", &file, "-o", "a.jsonl"]).ok();
        let total = sandbox.top("a.jsonl", "--thread=all").number("total");
        assert_eq!(sandbox.top(&file, "--thread=all").number("total"), total);
        let pandas = "import pandas; print(pandas.read_json('a.jsonl', lines=True).weights.dropna().str['samples'].sum())";
        let duckdb = "import duckdb; print(duckdb.sql(\"select sum(weights.samples) from read_json('a.jsonl', sample_size = -1)\").fetchall()[0][0])";
        for command in [
            &["jq", "-n", "[inputs.weights.samples] | add", "a.jsonl"][..],
            &["python3", "-c", pandas],
            &["python3", "-c", duckdb],
        ] {
            let ran = Ran::of(sandbox.program(command[0]).args(&command[1..])).ok();
            assert_eq!(ran.stdout.trim().parse(), Ok(total), "{command:?}");
        }
    }
}
