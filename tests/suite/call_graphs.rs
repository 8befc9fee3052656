//! Call graphs, the stacks that are estimated from them, and the formats that hold them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::tools::{tool, with_program};
use crate::support::top::{assert_near, bare};
use crate::support::*;

/// `p` and `q` call `x` and `y` through `via`. Two overloads of `f` nest by way of `g`.
const GRAPH: &str = "events: Ir
fn=main\n1 10\ncfn=p\ncalls=1 0\n1 110\ncfn=q\ncalls=1 0\n2 30\ncfn=f(int)\ncalls=2 0\n3 50
fn=p\ncfn=via\ncalls=1 0\n4 110
fn=q\ncfn=via\ncalls=3 0\n5 30
fn=via\n6 20\ncfn=x\ncalls=1 0\n6 100\ncfn=y\ncalls=3 0\n6 20
fn=x\n7 100\nfn=y\n8 20
fn=f(int)\n9 5\ncfn=g\ncalls=2 0\n9 45
fn=g\n10 5\ncfn=f(char)\ncalls=4 0\n10 40
fn=f(char)\n11 40
";

fn with_graph() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("g.out", GRAPH);
    sandbox
}

#[test]
fn the_reports_work_from_the_graph() {
    let sandbox = with_graph();
    let top = sandbox.top("g.out", "--sort total");
    let rows = [
        ("main", 10, 200, 0),
        ("via", 20, 140, 4),
        ("p", 0, 110, 1),
        ("x", 100, 100, 1),
        ("f", 45, 50, 6),
    ];
    let rows = rows.map(|(name, own, total, calls)| json!({"name": name, "self": own, "total": total, "calls": calls}));
    let found = top.json["rows"].as_array().unwrap().iter().take(5);
    let found = found.map(|it| json!({"name": it["name"], "self": it["self"], "total": it["total"], "calls": it["calls"]}));
    assert_eq!(Vec::from_iter(found), rows);
    assert_eq!(top.json["caveats"], json!([]));

    let peeked = sandbox.run(&["peek", "g.out", "via", "--json"]).ok().json();
    let callers = peeked["functions"][0]["callers"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(callers.map(|it| json!([it["name"], it["weight"], it["calls"]]))),
        json!([["p", 110, 1], ["q", 30, 3]])
    );
    let digest = sandbox.run(&["digest", "g.out", "--watch", "^(via|x)$", "--json"]).ok().json();
    assert_eq!((&digest["watch"][0]["busy"], &digest["paths"]), (&json!(140), &json!([])));
    assert_eq!(sandbox.top("g.out", "g.out -t sum").total("via"), 280.0);
}

#[test]
fn one_run_a_side_gates_a_single_instruction() {
    let sandbox = with_graph();
    sandbox.write("more.out", GRAPH.replace("1 10\n", "1 11\n"));
    sandbox.run(&["diff", "g.out", "g.out", "--fail-slower", "0"]).ok();
    sandbox.run(&["diff", "g.out", "more.out", "--fail-slower", "0.4"]).fails(3, &["0.5%"]);
}

#[test]
fn what_needs_stacks_says_how_to_get_them() {
    let sandbox = with_graph();
    for command in [
        "tree g.out",
        "convert g.out -o x.json",
        "convert g.out -o x.svg",
        "top g.out -t focus=x",
        "diff g.out g.out -o x.html",
    ] {
        sandbox
            .run(&Vec::from_iter(command.split(' ')))
            .fails(1, &["g.out", "needs stacks", "-t estimate-stacks"]);
    }
    sandbox
        .run(&["top", "g.out", "--weight", "calls"])
        .fails(1, &["no totals in the weight `calls`"]);
}

#[test]
fn an_estimate_keeps_self_weights_and_says_what_it_guessed() {
    let sandbox = with_graph();
    let folded = sandbox.folded(&["g.out", "-t", "estimate-stacks"]);
    // 110 of via's 140 came from p.
    assert!(
        folded.contains("main;p;via;x 79\n") && folded.contains("main;q;via;x 21\n"),
        "{folded}"
    );
    let (graph, stacks) = (sandbox.top("g.out", ""), sandbox.top("g.out", "-t estimate-stacks"));
    graph
        .names()
        .into_iter()
        .for_each(|name| assert_eq!(graph.own(name), stacks.own(name), "{name}"));
    // All under via, and nothing else.
    assert!(
        stacks.json["caveats"][0].as_str().unwrap().contains("for 70% of the weight"),
        "{}",
        stacks.json
    );
}

#[test]
fn paths_that_double_at_each_level_are_not_all_followed() {
    let level = |at: u32| {
        ["a", "b"].map(|side| {
            format!(
                "fn={side}{at}\n1 1\ncfn=a{0}\ncalls=1 0\n1 {1}\ncfn=b{0}\ncalls=1 0\n1 {1}\n",
                at + 1,
                (100_060 - at) / 2
            )
        })
    };
    let text = format!(
        "events: Ir\n{}fn=a60\n1 100000\nfn=b60\n1 100000\n",
        String::from_iter((0..60).flat_map(level))
    );
    let top = Sandbox::new().write("g.out", text).top("g.out", "-t estimate-stacks");
    assert_eq!((top.own("a60"), top.own("b31"), top.number("total")), (100_000.0, 1.0, 200_120.0));
}

#[test]
fn a_total_that_the_graph_cannot_give_has_a_caveat() {
    let sandbox = with_graph();
    sandbox.write("h.out", format!("{GRAPH}fn=main\ncfn=g\ncalls=1 0\n1 45\nfn=g\n10 45\n"));
    assert!(
        sandbox.top("h.out", "").json["caveats"].to_string().contains("some totals of overloads")
    );
    sandbox.write(
        "cycle.out",
        "events: T\nfn=a\n1 10\ncfn=b\ncalls=2 0\n1 50\nfn=b\n1 20\ncfn=a\ncalls=1 0\n1 30\n",
    );
    let top = sandbox.top("cycle.out", "");
    assert!(
        top.total("a") == 30.0 && top.json["caveats"].to_string().contains("upper bounds"),
        "{}",
        top.json
    );
}

#[test]
fn bad_files_are_told() {
    let sandbox = Sandbox::new();
    for (content, words) in [
        (&b"events: Ir\nfn=(7)\n"[..], "line 2: no earlier line gives a name the number 7"),
        (b"events: Ir\nfn=a\n1 2 3\n", "line 3: it has 2 costs for 1 events"),
        (b"events: Ir\nfn=a\ncalls=1 0\n", "line 3: no `cfn=`"),
        (b"{)\x03z\x01a", "byte 6: the file is cut short"),
        (b"{)\x03r\x09\0\0\0", "there is no object 9"),
        (b"{)\x03(\xff\xff\xff\x7f", "cut short"),
        (b"{)\x03NNNN0", "function 0: expected a file"),
    ] {
        sandbox.write("bad", content).run(&["top", "bad"]).fails(1, &[words]);
    }
    let whole = read_text(fixture("callgrind/calls.out"));
    sandbox.write("cut", &whole[..whole.len() - 40]).run(&["top", "cut"]).ok().says(&["cut short"]);
}

#[test]
fn stackprof_without_raw_is_a_graph_and_hiding_adds_no_calls() {
    let sandbox = Sandbox::new();
    let top = sandbox.top(&fixture("stackprof/graph.json"), "");
    assert_eq!(
        [top.total("<main>"), top.own("Oven#bake"), top.total("Oven#bake")],
        [10.0, 7.0, 9.0]
    );
    let calls = |flags| {
        sandbox.top(&fixture("callgrind/xdebug.out"), flags).json["rows"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == "spin")
            .unwrap()["calls"]
            .clone()
    };
    assert_eq!([calls(""), calls("-t own-code")], [6, 6]);
}

#[test]
#[ignore = "needs Valgrind and a C compiler"]
fn callgrind_agrees_with_callgrind_annotate_and_with_its_own_stacks() {
    let sandbox = with_program("calls.c");
    tool(&sandbox, "cc -g calls.c -o calls");
    for (file, flags) in [
        ("plain", ""),
        ("stacks", "--separate-callers=100"),
        ("short", "--separate-callers=2"),
        ("more", "--dump-instr=yes --collect-jumps=yes --cache-sim=yes"),
    ] {
        tool(
            &sandbox,
            &format!("valgrind -q --tool=callgrind --callgrind-out-file={file} {flags} ./calls"),
        );
    }
    let plain = sandbox.top("plain", "--strict");
    for file in ["stacks", "short"] {
        assert_eq!(sandbox.top(file, "--strict").json["rows"], plain.json["rows"], "{file}");
    }
    // With the cache simulation, Valgrind's calls that lead to `exit` hold two instructions more.
    let more = sandbox.top("more", "--strict");
    plain
        .names()
        .into_iter()
        .for_each(|name| assert_eq!(more.own(name), plain.own(name), "{name}"));
    assert_eq!(more.total("main"), plain.total("main"));
    assert!(sandbox.folded(&["stacks"]).contains(";main;second;via;quick;spin "));
    // `4,136 ( 2.13%)  calls.c:down [/tmp/calls]`, with a row for each level of a recursion.
    let annotated = |flag: &str| {
        let text =
            tool(&sandbox, &format!("callgrind_annotate --auto=no --threshold=100 {flag} plain"));
        let row = |line: &str| {
            Some((
                line.split_once("calls.c:")?.1.split(' ').next()?.to_owned(),
                line.split_whitespace().next()?.replace(',', "").parse().ok()?,
            ))
        };
        BTreeMap::<String, f64>::from_iter(text.lines().filter_map(row))
    };
    let (own, totals) = (annotated("--inclusive=no"), annotated("--inclusive=yes"));
    for name in ["main", "spin", "down", "even", "odd", "via", "slow"] {
        assert_eq!(
            plain.own(name),
            own[name] + own.get(&format!("{name}'2")).unwrap_or(&0.0),
            "{name}"
        );
        assert_eq!(plain.total(name), totals[name], "{name}");
    }
    tool(&sandbox, "valgrind -q --tool=cachegrind --cachegrind-out-file=flat ./calls");
    assert_eq!(sandbox.top("flat", "--strict").own("spin"), plain.own("spin"));
}

#[test]
#[ignore = "needs PHP with Xdebug"]
fn xdebug_gives_the_stacks_that_ran() {
    let sandbox = with_program("calls.php");
    tool(
        &sandbox,
        "php -d xdebug.mode=profile -d xdebug.output_dir=. -d xdebug.profiler_output_name=x calls.php",
    );
    let file = sandbox.names().into_iter().find(|name| name.starts_with('x')).unwrap();
    let folded = sandbox.folded(&[&file, "--strict"]);
    let asleep = |path: &str| {
        folded.lines().find_map(|line| {
            line.strip_prefix(&format!("{{main}};{path};spin;php::usleep "))?.parse::<f64>().ok()
        })
    };
    assert!(
        asleep("first;via;slow") > Some(50e6)
            && asleep("second;via;quick") > Some(10e6)
            && asleep("even;odd;even;odd") > Some(3e6),
        "{folded}"
    );
    assert!(!folded.contains("first;via;quick") && !folded.contains("second;via;slow"));
}

#[test]
#[ignore = "needs Python"]
fn pstats_agrees_with_python_and_the_caveat_covers_what_never_ran() {
    let sandbox = with_program("recursion.py");
    sandbox.write("show.py", "import json, pstats, sys\nprint(json.dumps({str(k[2]): v[1:4] for k, v in pstats.Stats(sys.argv[1]).stats.items()}))");
    for module in ["profile", "cProfile"] {
        tool(&sandbox, &format!("python3 -m {module} -o p recursion.py"));
        let theirs: BTreeMap<String, [f64; 3]> =
            serde_json::from_str(&tool(&sandbox, "python3 show.py p")).unwrap();
        let top = sandbox.top("p", "--strict");
        for name in ["spin", "rec", "a", "b", "via", "x"] {
            let row =
                top.json["rows"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
            assert_eq!(row["calls"], theirs[name][0] as u64);
            assert_near(top.own(name), theirs[name][1], 1e-9);
            assert_near(top.total(name), theirs[name][2], 1e-9);
        }
    }
    let share = |flags: &str| {
        sandbox.top("p", &format!("-t estimate-stacks {flags}")).number("total")
            / sandbox.top("p", "").number("total")
    };
    let invented = share("-t focus=^p$ -t focus=^y$") + share("-t focus=^q$ -t focus=^x$");
    let caveat = sandbox.top("p", "-t estimate-stacks").json["caveats"][0].to_string();
    let stated: f64 = caveat.split(['%', ' ']).find_map(|word| word.parse().ok()).unwrap();
    assert!(invented > 0.05 && stated >= invented * 100.0, "{invented} {caveat}");
    assert_near(share(""), 1.0, 1e-9);
    sandbox.run(&["convert", "p", "-o", "p.jsonl"]).ok();
    assert_eq!(
        bare(&sandbox.top("p.jsonl", "").json["rows"]),
        bare(&sandbox.top("p", "").json["rows"])
    );
}
