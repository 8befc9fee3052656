//! CSV, the keys of JSON rows, further columns, and units.

use serde_json::json;

use crate::support::*;

const PROFILE: &str = r#"{"type":"weight","name":"cpu","unit":"ns"}
{"type":"weight","name":"wall","unit":"ms"}
{"type":"profile","version":1,"caveats":[{"kind":"estimate","text":"made up"}]}
{"stack":["main",{"name":"init","file":"a.c","line":3,"library":"liba"}],"weights":{"cpu":3000000000,"wall":6000,"cpu/misses/":30}}
{"stack":["main",{"name":"init","file":"b.c","line":9,"library":"liba"}],"weights":{"cpu":1500000,"wall":3}}
{"stack":["main","=1+1,\"x\""],"weights":{"cpu":20}}
{"stack":["main","-[View draw]"],"weights":{"wall":5}}
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("p.jsonl", PROFILE);
    sandbox
}

#[test]
fn csv_has_whole_numbers_and_no_formula() {
    let sandbox = sandbox();
    sandbox
        .run(&["top", "p.jsonl", "-o", "x.csv", "--also", "wall"])
        .ok()
        .says(&["caveat: made up"]);
    let csv = sandbox.read("x.csv");
    let lines = Vec::from_iter(csv.lines());
    assert_eq!(
        lines[0],
        r#""self %","self (ns)","total %","total (ns)","self wall (ms)","total wall (ms)","function","file","line","library","name""#
    );
    assert!(
        lines[1].ends_with(r#",3000000000,6000,6000,"init","a.c","","liba","init a.c""#),
        "{csv}"
    );
    assert!(lines[3].ends_with(r#","'=1+1,""x""""#), "{csv}");
    assert!(lines[5].ends_with(r#",5,5,"'-[View draw]","","","","'-[View draw]""#), "{csv}");
}

#[test]
fn every_report_writes_csv() {
    let sandbox = sandbox();
    for (command, heading) in [
        ("digest p.jsonl", r#""table","name","share","self (ns)""#),
        ("tree p.jsonl", r#""depth","total %","total (ns)","self (ns)","function""#),
        ("peek p.jsonl main", r#""table","name","self %""#),
        ("info p.jsonl", r#""table","name","total (ns)","total (ms)""#),
        ("diff p.jsonl p.jsonl", r#""table","name","base""#),
        ("markers p.jsonl", r#""count","total""#),
        ("counters p.jsonl", r#""range","min""#),
    ] {
        let csv = sandbox.run(&Vec::from_iter(command.split(' ').chain(["--csv"]))).ok().stdout;
        assert!(csv.starts_with(heading), "{command}: {csv}");
    }
    sandbox.run(&["digest", "p.jsonl", "p.jsonl", "--csv"]).fails(2, &["one digest"]);
}

#[test]
fn json_rows_have_the_parts_of_their_names() {
    let sandbox = sandbox();
    let parts = |command: &str, row: &str| {
        let json = sandbox.run(&Vec::from_iter(command.split(' ').chain(["--json"]))).ok().json();
        json!(
            ["function", "file", "line", "library"]
                .map(|key| json.pointer(row).unwrap()[key].clone())
        )
    };
    let init = json!(["init", "a.c", null, "liba"]);
    assert_eq!(parts("top p.jsonl", "/rows/0"), init);
    assert_eq!(parts("tree p.jsonl", "/rows/1"), init);
    assert_eq!(parts("digest p.jsonl", "/hotspots/0"), init);
    assert_eq!(parts("peek p.jsonl main", "/functions/0/callees/0"), init);
    assert_eq!(parts("top p.jsonl --by line", "/rows/0"), json!(["init", "a.c", 3, "liba"]));
    assert_eq!(parts("top p.jsonl --by library", "/rows/0"), json!([null, null, null, "liba"]));
}

#[test]
fn further_columns_are_weights_or_ratios() {
    let sandbox = sandbox();
    let rows = sandbox
        .top("p.jsonl", "--also cpu/wall --also cpu/misses/ --also cpu/misses//wall")
        .json["rows"]
        .take();
    let both = |value| json!({"self": value, "total": value});
    let expected = json!({"cpu/wall": both(json!(0.5)), "cpu/misses/": both(json!(30)), "cpu/misses//wall": both(json!(0.005))});
    assert_eq!(rows[0]["also"], expected);
    assert_eq!(rows[2]["also"]["cpu/wall"], both(json!(null)));
    sandbox.run(&["top", "p.jsonl", "--also", "cpu/wal"]).fails(1, &["unknown weight `wal`"]);
}

#[test]
fn a_unit_stands_in_the_heading() {
    let text = sandbox().run(&["top", "p.jsonl", "--also", "cpu/misses/", "-n2"]).ok().stdout;
    let rows = Vec::from_iter(text.lines().skip_while(|line| !line.contains("self %")).take(3));
    let words = |row: usize| Vec::from_iter(rows[row].split_whitespace()).join(" ");
    assert_eq!(words(0), "self % self (ms) total % total (ms) self cpu/misses/ name");
    assert_eq!(words(1), "100.0% 3000.0 100.0% 3000.0 30 init a.c");
    assert_eq!(words(2), "0.0% 1.5 0.0% 1.5 0 init b.c");
}
