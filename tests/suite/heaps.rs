//! DHAT, heaptrack, massif and jemalloc.

use crate::support::tools::{tool, with_program};
use crate::support::top::assert_near;
use crate::support::*;

fn built() -> Sandbox {
    let sandbox = with_program("heap.c");
    tool(&sandbox, "cc -g heap.c -o heap");
    sandbox
}

fn weight(sandbox: &Sandbox, file: &str, name: &str) -> top::Top {
    sandbox.top(file, &format!("--strict --weight {name}"))
}

#[test]
fn heaptrack_s_peak_is_that_of_the_whole_heap() {
    let log = "v 10400 3\nX ./a\ns 1 a\ns 1 f\ns 1 g\ni 1 1 2\ni 2 1 3\nt 1 0\nt 2 0\na 10 1\na 64 2\n\
        + 0\n+ 0\n+ 0\n- 0\n- 0\n+ 1\n- 1\n+ 0\n+ 0\n+ 0\nc a\n# strings: 3\n";
    let sandbox = Sandbox::new();
    sandbox.write("a", log).write("b", log.replace("a 64 2", "a c8 2"));
    let of = |name| ["f", "g"].map(|function| weight(&sandbox, "a", name).own(function));
    assert_eq!(
        [of("alloc_space"), of("alloc_objects"), of("peak_space")],
        [[96.0, 100.0], [6.0, 1.0], [16.0, 100.0]]
    );
    assert_eq!(weight(&sandbox, "a", "inuse_space").number("total"), 64.0);
    assert_eq!(sandbox.run(&["counters", "a", "--json"]).ok().json()["rows"][0]["max"], 116);
    sandbox.run(&["diff", "a", "b", "--weight", "peak_space", "--fail-slower", "50"]).fails(3, &[]);
    sandbox.run(&["diff", "a", "b", "--weight", "inuse_space", "--fail-slower", "0"]).ok();
}

#[test]
fn bad_files_are_told() {
    let sandbox = Sandbox::new();
    let massif = "time_unit: i\nsnapshot=0\ntime=0\nmem_heap_B=8\nheap_tree=peak\n";
    for (content, words) in [
        ("v 10400 3\nX a\n+ 0\n", "line 3"),
        ("v 10400 3\nX a\nt 1 0\n", "refers to nothing"),
        ("v 10400 3\nX a\nx 4 heap\n", "heaptrack --interpret"),
        (
            r#"{"dhatFileVersion":2,"pps":[{"tb":1,"tbk":1,"fs":[5]}],"ftbl":[]}"#,
            "pps[0].fs: `ftbl` has no frame 5",
        ),
        (r#"{"dhatFileVersion":3}"#, "version 3"),
        (&format!("{massif}n99999999999: 8 (heap)\n"), "snapshot 0: its tree is cut short"),
        (
            &format!("{massif}n0: 8 (heap)\n n0: 8 0x1: f (a.c:1)\n"),
            "line 7: this node has no parent",
        ),
        ("heap_v2/1\n@ 0x1\n  t*: 1: 8 [0: 0]\n", "cut short"),
        ("heap_v2/1\n@ 0x1\n  t*: 1\n", "line 3"),
    ] {
        sandbox.write("bad", content).refuses(&["bad"], 1, &[words]);
    }
}

#[test]
#[ignore = "needs Valgrind and a C compiler"]
fn dhat_and_massif_agree_with_valgrind() {
    let sandbox = built();
    let summary = tool(&sandbox, "valgrind --log-fd=1 --tool=dhat --dhat-out-file=dhat ./heap")
        .replace(',', "");
    let words =
        |title: &str| Vec::from_iter(summary.split_once(title).unwrap().1.split_whitespace());
    for (name, title, word) in [
        ("alloc_space", "Total:", 0),
        ("alloc_objects", "Total:", 3),
        ("peak_space", "At t-gmax:", 0),
        ("inuse_space", "At t-end:", 0),
    ] {
        assert_eq!(
            weight(&sandbox, "dhat", name).number("total"),
            words(title)[word].parse::<f64>().unwrap(),
            "{name}"
        );
    }
    assert_eq!(weight(&sandbox, "dhat", "alloc_space").own("churn"), 10e6);

    tool(&sandbox, "valgrind -q --tool=massif --massif-out-file=massif ./heap");
    // `->100.00% (3,000,000B) 0x10919E: spike (heap.c:6)`
    let printed = tool(&sandbox, "ms_print massif").replace(',', "");
    let line = printed.lines().find(|line| line.contains(": spike (")).unwrap();
    let theirs: f64 = line.split(['(', 'B']).nth(1).unwrap().parse().unwrap();
    assert_eq!(weight(&sandbox, "massif", "peak_space").own("spike"), theirs);
    assert_eq!(
        sandbox.run(&["counters", "massif", "--json"]).ok().json()["rows"][0]["max"],
        3_000_000
    );
    tool(&sandbox, "valgrind -q --tool=massif --detailed-freq=1 --massif-out-file=massif ./heap");
    assert_near(weight(&sandbox, "massif", "inuse_space").own("leak"), 1e6, 4e5);
}

#[test]
#[ignore = "needs heaptrack and a C compiler"]
fn heaptrack_agrees_with_heaptrack_print() {
    let sandbox = built();
    tool(&sandbox, "heaptrack -o log ./heap");
    let file = sandbox.names().into_iter().find(|name| name.starts_with("log")).unwrap();
    for (name, cost) in
        [("peak_space", "peak"), ("inuse_space", "leaked"), ("alloc_objects", "allocations")]
    {
        tool(
            &sandbox,
            &format!(
                "heaptrack_print --disable-builtin-suppressions -F folded --flamegraph-cost-type {cost} -f {file}"
            ),
        );
        let (folded, ours) = (sandbox.read("folded"), weight(&sandbox, &file, name));
        let sum = |part: &str| {
            folded
                .lines()
                .filter(|line| line.contains(part))
                .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
                .sum::<f64>()
        };
        assert_eq!(
            (ours.number("total"), ours.total("main")),
            (sum(" "), sum("main (heap.c)")),
            "{name}"
        );
    }
    assert_eq!(weight(&sandbox, &file, "alloc_space").own("churn"), 10e6);
}

#[test]
#[ignore = "needs jemalloc and a C compiler"]
fn jemalloc_agrees_with_jeprof() {
    let sandbox = built();
    let settings = "MALLOC_CONF=prof:true,prof_final:true,prof_accum:true,lg_prof_sample:16";
    tool(&sandbox, &format!("env LD_PRELOAD=libjemalloc.so.2 {settings} ./heap"));
    let file = sandbox.names().into_iter().find(|name| name.ends_with(".heap")).unwrap();
    for (name, function) in [
        ("inuse_space", "leak"),
        ("alloc_space", "churn"),
        ("alloc_space", "spike"),
        ("alloc_objects", "churn"),
    ] {
        let text =
            tool(&sandbox, &format!("jeprof --text --cum --show_bytes --{name} heap {file}"));
        let row = text.lines().find(|line| line.ends_with(&format!(" {function}"))).unwrap();
        let theirs: f64 = row.split_whitespace().nth(3).unwrap().parse().unwrap();
        assert_near(weight(&sandbox, &file, name).own(function), theirs, 1.0);
    }
    tool(&sandbox, "cc -g -O1 heap.c -o heap");
    sandbox.run(&["top", &file]).ok().says(&["a newer or another file"]);
}
