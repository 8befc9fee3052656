//! `profpipe top`, `tree`, `peek` and `info`.

mod functions;
#[cfg(target_os = "linux")]
mod instructions;
mod markers;
mod naive;
mod patterns;
#[cfg(target_os = "linux")]
mod real_tools;
mod sources;
mod tables;

use serde_json::{Value, json};

use crate::support::*;

pub fn report(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[args, &["--json"]].concat()).ok().json()
}

/// `name self total` for each row.
pub fn rows(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let row =
        |row: &Value| format!("{} {} {}", row["name"].as_str().unwrap(), row["self"], row["total"]);
    report(sandbox, args)["rows"].as_array().unwrap().iter().map(row).collect()
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop.folded",
        "main (app.py:9);a (app.py:20);b (app.py:21);c (app.py:22);d (app.py:23);e (app.py:24);total (cart.py:2) 50\n\
         main (app.py:9);a (app.py:20);b (app.py:21);c (app.py:22);d (app.py:23);e (app.py:24);total (cart.py:3);price (cart.py:7) 30\n\
         main (app.py:10);price (cart.py:7) 20\n\
         main (app.py:11);select (selectors.py:4) 100\n",
    );
    sandbox
        .write("src/cart.py", "def total(items):\n\tsum = 0 # `|\x1b\n    sum += price(items)\n");
    sandbox
}

#[test]
fn the_reports_are_as_their_snapshot_shows() {
    let sandbox = shop();
    let commands = ["top", "tree", "tree --inverted", "peek total --source-dir src", "info"];
    let mut text = String::new();
    for command in commands {
        let words: Vec<&str> = command.split(' ').collect();
        for style in [&[][..], &["--markdown"], &["--json"]] {
            text += &sandbox
                .run(&[&[words[0], "shop.folded"], &words[1..], style].concat())
                .ok()
                .stdout;
            text += "\n";
        }
    }
    snapshot("queries", &text);
}

#[test]
fn rows_are_grouped_sorted_and_cut_as_asked() {
    let sandbox = shop();
    let top = |args: &[&str]| rows(&sandbox, &[&["top", "shop.folded"], args].concat());
    assert_eq!(top(&["-n", "2"]), ["total 50 80", "price 50 50"]);
    assert_eq!(top(&["-n", "1", "--idle"]), ["select 100 100"]);
    assert_eq!(top(&["-n", "1", "--sort", "total"]), ["main 0 100"]);
    assert_eq!(top(&["--by", "file"]), ["cart.py 100 100", "app.py 0 100"]);
    assert_eq!(
        top(&["--by", "line", "-n", "3"]),
        ["price cart.py:7 50 50", "total cart.py:2 50 50", "a app.py:20 0 80"]
    );
    sandbox.run(&["top", "shop.folded", "--by", "lines"]).fails(2, &["did you mean `line`"]);

    let tree = |args: &[&str]| rows(&sandbox, &[&["tree", "shop.folded"], args].concat());
    assert_eq!(tree(&["--depth", "2"]), ["main 0 100", "a 0 80", "price 20 20"]);
    assert_eq!(tree(&["-n", "2"]), ["main 0 100", "a 0 80"]);
    assert_eq!(tree(&["--root", "^total$"]), ["total 50 80", "price 30 30"]);
    assert_eq!(
        tree(&["--root", "price", "--inverted", "--depth", "2", "--min", "25"]),
        ["price 50 50", "total 0 30"]
    );
}

#[test]
fn samples_are_grouped_by_label_and_by_what_they_ran_in() {
    let (sandbox, heap) = (Sandbox::new(), fixture("weights/heap.pb"));
    assert_eq!(
        rows(&sandbox, &["top", &heap, "--by", "label:route"]),
        ["/b 900 900", "/a 100 100"]
    );
    sandbox.run(&["top", &heap, "--by", "label:rout"]).fails(1, &["did you mean `route`"]);
    let info = report(&sandbox, &["info", &heap]);
    assert_eq!(
        (&info["format"], &info["labels"][0]["values"][0]),
        (&json!("pprof"), &json!({"value": "/b", "weight": 900}))
    );
    let text = sandbox.run(&["digest", &heap]).ok().stdout;
    assert!(text.contains("total 1000 bytes") && !text.to_lowercase().contains("busy"), "{text}");

    let java = fixture("functions/jit-names.perf");
    let by = |what| rows(&sandbox, &["top", &java, "--weight", "samples", "--by", what]);
    assert_eq!(by("thread"), ["java (42) 1 1", "node (43) 1 1"]);
    sandbox.write("p", "sh 7/7 1.0: 1 cpu-clock:\n\t10 f (/no/sh)\n\nsh 7/8 1.1: 1 cpu-clock:\n\t10 g (/no/sh)\n\n");
    assert_eq!(rows(&sandbox, &["top", "p", "--weight=samples", "--by=process"]), ["sh (7) 2 2"]);
    let categories = rows(&sandbox, &["top", &fixture("weights/heap.pb"), "--by=category"]);
    assert_eq!(categories, ["(no category) 1000 1000"]);
    assert_eq!(by("library"), ["perf-42.map 1 1", "perf-43.map 1 1"]);
}

#[test]
fn each_stretch_of_info_is_what_time_range_keeps() {
    let sandbox = Sandbox::new();
    for file in ["weights/long-call.speedscope.json", "processed/browser-v41.json"].map(fixture) {
        let info = report(&sandbox, &["info", &file]);
        let stretches = info["activity"].as_array().unwrap();
        assert!(stretches.len() > 1, "{info}");
        let mut sum = 0.0;
        for stretch in stretches {
            let range = format!("time-range={}", stretch["range"].as_str().unwrap());
            let top = report(
                &sandbox,
                &["top", &file, "-t", &range, "--weight", info["weight"].as_str().unwrap()],
            );
            assert_eq!(top["busy"], stretch["weight"], "{file}: {range}");
            let rows = top["rows"].as_array().unwrap();
            let named = rows.iter().find(|row| row["name"] == stretch["top"]);
            assert_eq!(named.map(|row| &row["self"]), rows.first().map(|row| &row["self"]));
            sum += stretch["weight"].as_f64().unwrap();
        }
        assert_eq!(Some(sum), info["busy"].as_f64());
    }
}

#[test]
fn info_tells_how_much_of_a_library_has_names() {
    let sandbox = Sandbox::new();
    let sample = |name| format!("app 1 1.0: 1 cpu-clock:\n\t10 {name} (/nowhere/libz.so)\n\n");
    sandbox.write("p", ["inflate", "inflate", "inflate", "[unknown]"].map(sample).concat());
    let libraries = &report(&sandbox, &["info", "p", "--weight", "samples"])["libraries"];
    assert_eq!(libraries, &json!([{"name": "libz.so", "self": 4, "named": 75}]));
}

#[test]
fn the_ending_of_the_output_chooses_the_style_unless_one_is_set() {
    let sandbox = shop();
    for (args, start) in [
        (&["digest", "-o", "x.md"][..], "### "),
        (&["convert", "-o", "x.md"], "### "),
        (&["top", "-o", "x.json"], "{"),
        (&["tree", "-o", "x.txt"], "== "),
        (&["digest", "-o", "x.json", "--set", "digest.style=text"], "== "),
    ] {
        sandbox.run(&[args, &["shop.folded"]].concat()).ok();
        assert!(sandbox.read(args[2]).starts_with(start), "{args:?}");
    }
    sandbox.run(&["digest", "shop.folded", "x.pftrace"]).fails(1, &["x.pftrace"]);
}

#[test]
fn paths_and_lists_waste_no_rows() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "p",
        "main;run;fib;fib;fib;fib 20\nmain;run;fib;fib 20\nmain;a;b;c;leaf 29\nmain;a;b;c 1\n\
         main;go;core::iter::traits::iterator::Iterator::fold;0x10;0x20;__init__ 30\n",
    );
    let digest = report(&sandbox, &["digest", "p"]);
    let paths = json!([
        {"frames": ["run", "fib"], "busy": 40},
        {"frames": ["go", "??? (in <unknown binary>)", "__init__"], "busy": 30},
        {"frames": ["a", "b", "c", "leaf"], "busy": 29},
    ]);
    assert_eq!(digest["paths"], paths);
    let listed = digest["inclusive"].as_array().unwrap().iter().map(|row| &row["name"]);
    assert_eq!(Vec::from_iter(listed), ["run", "c", "go"]);

    sandbox.write("p", "main;count;core::str::count;core::str::chunk 1\nmain;rest 1\n");
    assert_eq!(report(&sandbox, &["digest", "p"])["inclusive"][0]["name"], "count");
}
