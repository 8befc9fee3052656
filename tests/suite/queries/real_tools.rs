//! The reports on fresh recordings, held against `go tool pprof` and `perf report`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::report;
use crate::support::tools::{go, tool};
use crate::support::*;

type Weights = BTreeMap<String, [u64; 2]>;

/// `keys` name each row, and then give its two weights.
fn weights(rows: &Value, [name, first, second]: [&str; 3]) -> Weights {
    let row = |row: &Value| {
        let name = row[name].as_str().map_or_else(|| row[name].to_string(), String::from);
        (name, [first, second].map(|key| row[key].as_u64().unwrap()))
    };
    rows.as_array().unwrap().iter().map(row).collect()
}

fn nanoseconds(word: &str) -> u64 {
    if word == "." { 0 } else { word.trim_end_matches("ns").parse().unwrap() }
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().filter(|word| !word.ends_with("inline)")).collect()
}

#[test]
#[ignore = "needs go"]
fn top_peek_and_lines_equal_pprof_s() {
    let sandbox = Sandbox::new();
    go(&sandbox, &["build", "-o", "service", &fixture("programs/service.go")]);
    for kind in ["cpu", "heap", "allocs", "mutex"] {
        std::fs::create_dir(sandbox.path(kind)).unwrap();
    }
    let files: Vec<String> = (0..20).map(|run| format!("cpu/{run}.pb.gz")).collect();
    (0..20).for_each(|run| {
        _ = Ran::of(sandbox.program(sandbox.path("service")).arg(run.to_string())).ok()
    });
    let pprof = |args: &[&str]| {
        let flags =
            ["tool", "pprof", "-unit=ns", "-symbolize=none", "-nodefraction=0", "-edgefraction=0"];
        go(&sandbox, &[&flags, args, &Vec::from_iter(files.iter().map(String::as_str))].concat())
    };
    let top = |granularity| -> Weights {
        let row = |line| {
            let words = words(line);
            // The name of a generic function may hold spaces.
            let mut name = words[5..].to_vec();
            if let (Some(place), "-lines") = (name.last_mut(), granularity) {
                *place = file_name(place);
            }
            (name.join(" "), [words[0], words[3]].map(nanoseconds))
        };
        pprof(&["-top", granularity]).split_once("cum%\n").unwrap().1.lines().map(row).collect()
    };
    let ours =
        |args: &[&str]| report(&sandbox, &[&[args[0], "cpu", "--full-names"], &args[1..]].concat());
    for (by, granularity) in [("--by=function", "-functions"), ("--by=line", "-lines")] {
        let mut rows = weights(&ours(&["top", by])["rows"], ["name", "self", "total"]);
        rows.remove("(no stack)");
        assert!(rows.len() > 4);
        assert_eq!(rows, top(granularity));
    }

    for (name, pattern) in [("main.spin", r"^main\.spin$"), ("main.main", r"^main\.main$")] {
        let peeked =
            &ours(&["peek", pattern, "--source-dir", &fixture("programs")])["functions"][0];
        let text = pprof(&["-peek", pattern]);
        let rows = text.lines().skip_while(|line| !line.contains("calls%")).skip(2).map(words);
        let rows: Vec<Vec<&str>> = rows.filter(|row| row.len() > 1).collect();
        let own = rows.iter().position(|row| row.len() > 4 && row[5] == "|").unwrap();
        assert_eq!(
            [&peeked["self"], &peeked["total"]],
            [rows[own][0], rows[own][3]].map(nanoseconds).each_ref()
        );
        for (key, rows) in [("callers", &rows[..own]), ("callees", &rows[own + 1..])] {
            let theirs: Weights =
                rows.iter().map(|row| (row[3..].join(" "), [nanoseconds(row[0]); 2])).collect();
            assert_eq!(weights(&peeked[key], ["name", "weight", "weight"]), theirs, "{name}");
        }

        let listing = pprof(&["-list", pattern]);
        let listed = listing.lines().map(words).filter(|row| row.len() > 2 && row[1] != ".");
        let line = |row: Vec<&str>| {
            let number = row[2].split_once(':')?.0.parse::<u32>().ok()?;
            Some((number.to_string(), [row[0], row[1]].map(nanoseconds)))
        };
        assert_eq!(
            weights(&peeked["lines"], ["line", "self", "total"]),
            listed.filter_map(line).collect()
        );
        assert!(listing.contains(peeked["lines"][0]["source"].as_str().unwrap()));
    }
}

#[test]
#[ignore = "needs perf"]
fn libraries_equal_perf_report_s() {
    let sandbox = Sandbox::new();
    sandbox.write("p.sh", "head -c 20000000 /dev/urandom | gzip | od | sort | tail -n 1");
    tool(&sandbox, "perf record -q -N -e cpu-clock -F 499 -g -o perf.data sh p.sh");
    sandbox.write("script", tool(&sandbox, "perf script --header --no-inline -i perf.data"));
    let text = tool(
        &sandbox,
        "perf report --stdio --no-children -g none --sort dso -F period,dso -i perf.data",
    );
    let rows =
        text.lines().filter(|line| !line.starts_with('#')).map(words).filter(|row| row.len() == 2);
    // Now and then a sample falls outside every mapping.
    let library = |name: &str| name.replace("[unknown]", "(no library)");
    let theirs: Weights = rows.map(|row| (library(row[1]), [nanoseconds(row[0]); 2])).collect();
    let mut ours = weights(
        &report(&sandbox, &["top", "script", "--by=library", "--weight=cpu-clock"])["rows"],
        ["name", "self", "self"],
    );
    ours.retain(|_, [own, _]| *own > 0);
    assert!(theirs.len() > 2);
    assert_eq!(ours, theirs);
}

#[test]
#[ignore = "needs node"]
fn two_anonymous_functions_are_two_rows_and_the_one_that_grew_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("anonymous.js", read(fixture("programs/anonymous.js")));
    for cost in [1, 9] {
        tool(
            &sandbox,
            &format!(
                "node --no-turbo-inlining --cpu-prof --cpu-prof-name={cost}.cpuprofile anonymous.js {cost} 9"
            ),
        );
    }
    let hotspots = &report(&sandbox, &["digest", "1.cpuprofile"])["hotspots"];
    assert_eq!(
        [&hotspots[0]["name"], &hotspots[1]["name"]],
        ["(anonymous) anonymous.js:4", "(anonymous) anonymous.js:3"]
    );
    let grown = &report(&sandbox, &["diff", "1.cpuprofile", "9.cpuprofile"])["self"];
    let grown =
        grown.as_array().unwrap().iter().find(|row| row["name"] == hotspots[1]["name"]).unwrap();
    assert!(grown["a"].as_f64() < Some(25.0) && grown["b"].as_f64() > Some(35.0), "{grown}");
}
