//! `shrink` and `--max-size`.

use std::fmt::Write;

use crate::support::top::{Top, assert_near};
use crate::support::*;

const NAMED: &str = "--set=symbolicate.sources=sidecar";

fn size(sandbox: &Sandbox, file: &str) -> u64 {
    sandbox.path(file).metadata().unwrap().len()
}

fn assert_same_top(shrunk: &Top, whole: &Top, same_rows: usize) {
    assert_eq!(shrunk.number("busy"), whole.number("busy"));
    assert_eq!(shrunk.number("idle"), whole.number("idle"));
    assert_eq!(shrunk.names()[..same_rows], whole.names()[..same_rows]);
    for name in &whole.names()[..same_rows] {
        assert_eq!(shrunk.own(name), whole.own(name), "{name}");
    }
    let known = shrunk.names();
    for name in whole.names().into_iter().take(300) {
        let own = if known.contains(&name) { shrunk.own(name) } else { 0.0 };
        assert_near(own, whole.own(name), whole.number("busy") * 0.005);
    }
}

#[test]
fn each_output_fits_by_itself_with_the_same_top_and_the_same_bytes() {
    let (sandbox, input) = (Sandbox::new(), example("lean-small.json.gz"));
    let outputs = ["a.json.gz", "a.pb.gz"];
    let run = |threads: &str| {
        let mut command = sandbox.command(&["convert", &input, NAMED, "--max-size=100kB"]);
        command.args(outputs.map(|output| format!("-o{output}")));
        Ran::of(command.env("RAYON_NUM_THREADS", threads)).ok().says(&["shrunk to fit: left out"]);
        outputs.map(|output| std::fs::read(sandbox.path(output)).unwrap())
    };
    let written = run("1");
    assert!(written == run("3"));
    for (output, bytes) in outputs.iter().zip(written) {
        assert!((90_000..=100_000).contains(&bytes.len()), "{output}: {}", bytes.len());
    }
    sandbox.run(&["convert", &input, NAMED, "--max-size=200kB", "-o", "a.html"]).ok();
    assert!(
        size(&sandbox, "a.html") <= 200_000 && sandbox.read("a.html").contains("shrunk to fit")
    );

    let whole = sandbox.top(&input, NAMED);
    for output in outputs {
        let shrunk = sandbox.top(output, PLAIN);
        assert_same_top(&shrunk, &whole, 3);
        // The caveat's own bound holds.
        let caveats = shrunk.json["caveats"].to_string();
        let points =
            caveats.split("its total by up to ").nth(1).unwrap().split('"').next().unwrap();
        let margin = points.parse::<f64>().unwrap() / 100.0 * whole.number("busy");
        for name in whole.names().into_iter().take(3) {
            assert_near(shrunk.total(name), whole.total(name), margin);
        }
    }
}

/// 20,000 samples of three stacks: one in the first half, and two in the second.
fn write_long_recording(sandbox: &Sandbox) {
    let mut random = fastrand::Rng::with_seed(1);
    let nodes = ["(root)", "a", "b", "c"].iter().zip(1..).map(|(name, id)| {
        let frame = serde_json::json!({"functionName": name, "url": "x.js", "lineNumber": id, "columnNumber": 0});
        serde_json::json!({"id": id, "callFrame": frame, "children": if id == 1 { vec![2, 3, 4] } else { vec![] }})
    });
    let samples =
        Vec::from_iter((0..20_000).map(|row| if row < 10_000 { 2 } else { random.u8(3..5) }));
    let deltas = Vec::from_iter((0..20_000).map(|_| random.u32(900..1100)));
    let end: u32 = deltas.iter().sum();
    let profile = serde_json::json!({
        "nodes": Vec::from_iter(nodes), "samples": samples, "timeDeltas": deltas, "startTime": 0, "endTime": end,
    });
    sandbox.write("in.cpuprofile", profile.to_string());
}

#[test]
fn detail_of_time_goes_step_by_step_and_no_weight_with_it() {
    let sandbox = Sandbox::new();
    write_long_recording(&sandbox);
    let whole = sandbox.top("in.cpuprofile", "");
    sandbox.run(&["convert", "in.cpuprofile", "-o", "out.json"]).ok();
    for lost in ["times finer than 1/1,000 of", "times finer than 1/100 of", "left out times"] {
        let less = format!("--max-size={}", size(&sandbox, "out.json") - 1);
        sandbox.run(&["convert", "in.cpuprofile", "-o", "out.json", &less]).ok().says(&[lost]);
        let shrunk = sandbox.top("out.json", "");
        assert_eq!(shrunk.json["rows"], whole.json["rows"], "{lost}");
        if lost.contains("finer") {
            assert_eq!(sandbox.top("out.json", "-t time-range=..9s").names(), ["a"]);
            assert_near(
                sandbox.top("out.json", "-t time-range=..9s").own("a"),
                whole.own("a") * 0.9,
                whole.own("a") * 0.01,
            );
        }
    }
}

#[test]
fn markers_go_first_and_what_fits_is_left_alone() {
    let (sandbox, input) = (Sandbox::new(), example("lean-small.json.gz"));
    let convert = |flags: &[&str]| sandbox.run(&[&["convert", &input, NAMED], flags].concat()).ok();
    let whole = convert(&[]).stdout;
    assert_eq!(convert(&["-t", &format!("shrink={}", whole.len())]).stdout, whole);
    // Wherever it stands, it runs last.
    let less = convert(&["-t", &format!("shrink={}", whole.len() - 1), "-t", "threads=."]);
    let profile = less.says(&["shrunk to fit: left out markers"]).json();
    let threads = profile["threads"].as_array().unwrap();
    assert!(threads.iter().all(|thread| thread["markers"]["length"] == 0));
    assert!(threads.iter().any(|thread| thread["samples"]["threadCPUDelta"].is_array()));
}

#[test]
fn a_budget_that_cannot_be_met_is_an_error_that_names_one_that_can() {
    let sandbox = Sandbox::new();
    let mut stacks = String::new();
    (0..2000).for_each(|n| writeln!(stacks, "main;caller{n};leaf{} 1", n % 100).unwrap());
    sandbox.write("in.folded", stacks);
    let ran = sandbox.refuses(
        &["in.folded", "--max-size=1KiB"],
        1,
        &["cannot fit 1 KiB", "half a point"],
    );
    let needed = ran.stderr.split("it takes ").nth(1).unwrap().split(" to keep").next().unwrap();
    sandbox.run(&["convert", "in.folded", "-o", "out.json", "--max-size", needed]).ok();
    let top = sandbox.top("out.json", "");
    (0..100).for_each(|n| assert_near(top.own(&format!("leaf{n}")), 20.0, 10.0));

    sandbox.refuses(&["in.folded", "--max-size=small"], 2, &["expected a size"]);
    let diff = ["diff", "in.folded", "in.folded", "-o", "d.html", "--max-size=9KiB"];
    sandbox.run(&diff).fails(1, &["the numbers that are compared"]);
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn two_minutes_of_lean_fit_a_mebibyte() {
        let (sandbox, input) = (Sandbox::new(), corpus("samply/lean-large.json.gz"));
        sandbox.run(&["convert", &input, NAMED, "--max-size=1MiB", "-oa.json.gz", "-oa.html"]).ok();
        assert!(size(&sandbox, "a.json.gz") <= 1 << 20 && size(&sandbox, "a.html") <= 1 << 20);
        let whole = sandbox.top(&input, NAMED);
        assert_same_top(&sandbox.top("a.json.gz", PLAIN), &whole, 20);

        let loader = loader::Loader::open(sandbox.path("a.json.gz"));
        let rows = (0..loader.threads().len()).flat_map(|thread| loader.functions(thread));
        let own: f64 = rows.map(|row| row[2].as_f64().unwrap()).sum();
        assert_eq!(own, whole.number("busy") + whole.number("idle"));

        let mut node = sandbox.program("node");
        let rows = Ran::of(node.arg(repository().join("tests/browser/top.cjs")).arg("a.html")).ok();
        let expected = whole.names().into_iter().take(20).map(|name| (name, whole.own(name)));
        let shown: Vec<(String, f64)> = serde_json::from_str(&rows.stdout).unwrap();
        assert!(shown.iter().take(20).map(|(name, own)| (&**name, *own)).eq(expected), "{shown:?}");
    }
}
