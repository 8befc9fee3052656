//! Files that are made to be costly are read, or refused, within the memory that the manual states.

use crate::support::*;

const SIZE: usize = 1_000_000;
const TIMES_THE_INPUT: usize = 150;
const BESIDES: usize = 200 << 20;

fn many(item: &str) -> String {
    vec![item; SIZE / (item.len() + 1)].join(",")
}

fn processed(meta: &str, threads: &str) -> String {
    format!(
        r#"{{"meta":{{"preprocessedProfileVersion":70,"interval":1{meta}}},"libs":[],"shared":{{}},"threads":[{threads}]}}"#
    )
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number > 127 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

fn number(field: u8, value: usize) -> Vec<u8> {
    [vec![field << 3], varint(value)].concat()
}

fn message(field: u8, parts: &[Vec<u8>]) -> Vec<u8> {
    [vec![field << 3 | 2], varint(parts.concat().len()), parts.concat()].concat()
}

/// With one function, and one location of so many inlined calls.
fn pprof(sample_types: usize, inlined_calls: usize, samples: Vec<u8>) -> Vec<u8> {
    [
        message(1, &[number(1, 1), number(2, 2)]).repeat(sample_types),
        message(5, &[number(1, 1), number(2, 1)]),
        samples,
        message(4, &[number(1, 1), message(4, &[number(1, 1)]).repeat(inlined_calls)]),
        ["", "a", "count", "tid"].map(|text| message(6, &[text.into()])).concat(),
    ]
    .concat()
}

fn one_deep_sample() -> Vec<u8> {
    message(2, &[message(1, &[vec![1; SIZE]]), number(2, 1)])
}

fn within_the_limit(input: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
    let sandbox = Sandbox::new();
    let kibibytes = (BESIDES + TIMES_THE_INPUT * input.as_ref().len()) >> 10;
    let script = format!("ulimit -v {kibibytes}; exec \"$0\" convert in -o /dev/null \"$@\"");
    let mut shell = sandbox.write("in", input).program("sh");
    // Each thread reserves address space that it never uses, and `ulimit -v` counts that too.
    shell.env("MALLOC_ARENA_MAX", "1").env("RAYON_NUM_THREADS", "2");
    Ran::of(shell.args(["-c", &script, env!("CARGO_BIN_EXE_profpipe")]).args(flags))
}

#[test]
fn threads_that_each_have_a_column_of_their_own_are_not_joined() {
    let thread =
        |n| format!(r#"{{"name":"a","samples":{{"stack":[null],"time":[1],"c{n}":[1]}}}}"#);
    let threads = |count| processed("", &Vec::from_iter((0..count).map(thread)).join(","));
    within_the_limit(threads(15_000), &["-t", "merge-threads"])
        .fails(1, &["in: \"a\": the threads have 15,001 different columns"]);
    within_the_limit(threads(500), &["-t", "merge-threads"]).ok();
}

#[test]
fn json_of_tiny_objects_is_refused() {
    let gecko = |members: String| format!(r#"{{"meta":{{"version":34}},"libs":[],{members}}}"#);
    let nested = format!("{}0{}", r#"{"":"#.repeat(50), "}".repeat(50));
    for input in [
        processed(&format!(r#","unknown":[{}]"#, many(r#"{"":0}"#)), ""),
        processed(&format!(r#","unknown":[{}]"#, many(&nested)), ""),
        processed("", &many("{}")),
        gecko(format!(r#""threads":[{}]"#, many("{}"))),
        gecko(format!(r#""threads":[],"processes":[{}]"#, many(r#""{}""#))),
    ] {
        within_the_limit(input, &[]).fails(1, &["in: line 1, column ", "far more objects"]);
    }
}

#[test]
fn a_huge_unknown_value_and_many_threads_are_read() {
    within_the_limit(processed(&format!(r#","unknown":[{}]"#, many("0")), ""), &[]).ok();
    let thread = r#"{"pid":1,"tid":1,"name":"a","samples":{"stack":[],"time":[]}}"#;
    within_the_limit(processed("", &many(thread)), &["-t", "merge-threads"]).ok();
}

#[test]
fn pprof_that_expands_far_beyond_its_size_is_refused() {
    let in_thread = |id| {
        let label = message(3, &[number(1, 3), number(3, id)]);
        message(2, &[message(2, &[vec![1; 300]]), label])
    };
    for input in [
        pprof(1, 14, one_deep_sample()),
        pprof(SIZE / 6, 1, Vec::new()),
        pprof(300, 1, (1..3000).flat_map(in_thread).collect()),
    ] {
        within_the_limit(input, &[]).fails(1, &["error: in: ", "than a real profile has"]);
    }
}

#[test]
fn a_very_deep_stack_is_drawn() {
    within_the_limit("a;".repeat(SIZE / 2) + "b 1\n", &["--to", "flamegraph"]).ok();
    within_the_limit(pprof(1, 3, one_deep_sample()), &["--to", "html"]).ok();
}
