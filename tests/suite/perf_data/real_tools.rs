//! Fresh recordings of real programs, held against what perf itself reads from them.

use std::collections::BTreeMap;

use crate::support::tools::{go, tool};
use crate::support::*;

const RECORD: &str = "perf record -q -N -e cpu-clock -F 997";
const SCRIPT: &str = "perf script --no-inline --no-demangle --max-stack 100000 -F +pid";

fn shell(sandbox: &Sandbox, script: &str) -> Ran {
    Ran::of(sandbox.program("sh").args(["-ec", script])).ok()
}

fn with_program(name: &str, build: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    shell(sandbox.write(name, read(fixture(&format!("programs/{name}")))), build);
    sandbox
}

/// The weight of each thread's stacks. Code without a symbol has one name, since perf gives it none.
fn stacks(sandbox: &Sandbox, input: &str, weight: &str) -> BTreeMap<String, u64> {
    let flags = format!("{input} {PLAIN} -t symbolicate --set symbolicate.inlines=false --set folded.threads=true --weight {weight}");
    let mut stacks = BTreeMap::new();
    for line in sandbox.folded(&Vec::from_iter(flags.split(' '))).lines() {
        let (stack, weight) = line.rsplit_once(' ').unwrap();
        let names = stack.split(';').map(|name| match name.starts_with("0x") || name.starts_with("fun_") {
            true => "?",
            false => name.split("@@").next().unwrap(),
        });
        *stacks.entry(Vec::from_iter(names).join(";")).or_default() += weight.parse::<u64>().unwrap();
    }
    stacks
}

/// Records the command in each way, and expects `function` in some stack.
fn agrees_with_perf(sandbox: &Sandbox, command: &str, function: &str) {
    for call_graph in ["fp", "dwarf,32768"] {
        for output in ["-o perf.data", "-z -o perf.data", "-o - >perf.data"] {
            let what = format!("{call_graph} {output}");
            shell(sandbox, &format!("{RECORD} --call-graph {call_graph} {output} -- {command}"));
            let input = if output.contains('>') { "- <perf.data" } else { "perf.data" };
            shell(sandbox, &format!("{SCRIPT} -i {input} >script.txt"));
            let total = |input, weight| stacks(sandbox, input, weight).values().sum::<u64>();
            for weight in ["samples", "cpu-clock"] {
                assert_eq!(total("perf.data", weight), total("script.txt", weight), "{what}");
            }
            let [ours, theirs] = ["perf.data", "script.txt"].map(|it| stacks(sandbox, it, "samples"));
            let equal: u64 = theirs.iter().map(|(it, &count)| count.min(*ours.get(it).unwrap_or(&0))).sum();
            let all: u64 = theirs.values().sum();
            println!("{function} {what}: {equal} of {all}");
            assert!(all > 100 && equal * 100 >= all * 99, "{what}: {equal} of {all}\n{ours:#?}\n{theirs:#?}");
            assert!(ours.keys().any(|stack| stack.contains(function)), "{what}: {ours:#?}");
        }
    }
}

#[test]
#[ignore = "needs perf and cc"]
fn c_agrees_with_perf() {
    let sandbox = with_program("spin.c", "cc -g -O1 -fno-omit-frame-pointer spin.c -o spin");
    agrees_with_perf(&sandbox, "sh -c './spin & ./spin; wait'", "l_alloc");
}

#[test]
#[ignore = "needs perf and g++"]
fn cpp_agrees_with_perf() {
    let sandbox = with_program("shop.cpp", "g++ -g -O1 -fno-omit-frame-pointer shop.cpp -o shop");
    let command = "sh -c 'for i in 1 2 3 4 5 6 7 8; do ./shop $0 >/dev/null; done' \"$(seq -f tea=%g 11000)\"";
    agrees_with_perf(&sandbox, command, "_M_dfs");
}

#[test]
#[ignore = "needs perf"]
fn rust_agrees_with_perf() {
    let sandbox = with_program("shop.rs", "rustc -g -C force-frame-pointers=yes shop.rs");
    let command = "sh -c 'for i in 1 2 3 4 5 6 7 8; do ./shop $0 >/dev/null; done' \"$(seq -f %g=7 11000)\"";
    agrees_with_perf(&sandbox, command, "btree");
}

#[test]
#[ignore = "needs perf and go"]
fn go_agrees_with_perf() {
    let sandbox = with_program("work.go", "true");
    go(&sandbox, &["build", "-o", "work", "work.go"]);
    agrees_with_perf(&sandbox, "./work", "main.spin");
}

#[test]
#[ignore = "needs perf and node"]
fn node_with_its_map_file_agrees_with_perf() {
    let sandbox = with_program("anonymous.js", "true");
    let command = "sh -c 'echo /tmp/perf-$$.map >>maps; exec node --perf-basic-prof anonymous.js 3 5'";
    agrees_with_perf(&sandbox, command, "anonymous.js:4");
    sandbox.read("maps").lines().for_each(|path| std::fs::remove_file(path).unwrap());
}

const INLINED: &str = "main;initialize_signals;l_alloc;churn;mix ";

#[test]
#[ignore = "needs perf and cc"]
fn a_moved_binary_is_found_and_a_rebuilt_one_is_not_used() {
    for options in ["", "--buildid-mmap -z"] {
        let build = "cc -g -O1 spin.c -o spin; mkdir symbols; objcopy --only-keep-debug spin symbols/x.debug; strip spin";
        let sandbox = with_program("spin.c", build);
        shell(&sandbox, &format!("{RECORD} {options} --call-graph dwarf ./spin; mv spin symbols/y"));
        let found = sandbox.folded(&["perf.data", "--symbol-dir", "symbols"]);
        assert!(found.contains(INLINED), "{found}");
        let lines = sandbox.run(&["peek", "perf.data", "^mix$", "--symbol-dir", "symbols"]).ok().stdout;
        assert!(lines.contains("spin.c:9"), "{lines}");

        tool(&sandbox, "cc -g -O1 -DFACTOR=33 spin.c -o spin");
        let ran = sandbox.run(&["convert", "perf.data", "--to", "folded"]).ok();
        assert!(!ran.stdout.contains("l_alloc"), "{}", ran.stdout);
        ran.says(&["warning: perf.data: ", "cut short", "another build", "--symbol-dir"]);
    }
}

#[test]
#[ignore = "needs perf and cc"]
fn without_build_ids_a_rebuilt_binary_is_noticed_by_its_time() {
    let sandbox = with_program("spin.c", "cc -g -O1 spin.c -o spin");
    shell(&sandbox, &format!("{RECORD} -z --call-graph dwarf ./spin"));
    let convert = || sandbox.run(&["convert", "perf.data", "--to", "folded"]).ok();
    assert!(convert().says(&["no build id", "--buildid-mmap"]).stdout.contains(INLINED));
    tool(&sandbox, "cc -g -O1 -DFACTOR=33 spin.c -o spin");
    assert!(!convert().says(&["a newer or another file"]).stdout.contains("l_alloc"));
}

#[test]
#[ignore = "needs perf and cc"]
fn perfs_own_cache_serves_the_unwinder_and_the_names() {
    let sandbox = with_program("spin.c", "cc -g -O1 spin.c -o spin");
    shell(&sandbox, "HOME=$PWD perf record -q -e cpu-clock --call-graph dwarf ./spin; rm spin");
    let mut command = sandbox.command(&["convert", "perf.data", "--to", "folded"]);
    assert!(Ran::of(command.env("HOME", sandbox.path(""))).ok().stdout.contains(INLINED));
}

#[test]
#[ignore = "needs perf and cc"]
fn groups_folders_and_killed_recordings_give_perfs_totals() {
    let sandbox = with_program("spin.c", "cc -g -O1 spin.c -o spin");
    for options in ["-e {cpu-clock,task-clock}:S", "-e cpu-clock,page-faults -c 200000", "-e cpu-clock --threads"] {
        shell(&sandbox, "rm -rf perf.data*");
        tool(&sandbox, &format!("perf record -q -N -g {options} ./spin"));
        sandbox.write("script.txt", tool(&sandbox, SCRIPT));
        for event in ["cpu-clock", "task-clock"].into_iter().filter(|it| options.contains(it)) {
            let [ours, theirs] = ["perf.data", "script.txt"].map(|it| stacks(&sandbox, it, event));
            assert_eq!(ours.values().sum::<u64>(), theirs.values().sum(), "{options}");
            assert!(ours.keys().any(|stack| stack.ends_with("l_alloc")), "{options}");
        }
    }
    let script = format!("{RECORD} -m 8 --call-graph dwarf -o killed -- sh -c './spin; kill -9 $PPID' || true");
    shell(&sandbox, &script);
    let ran = sandbox.run(&["convert", "killed", "--to", "folded"]).ok().says(&["unfinished"]);
    assert!(ran.stdout.contains(INLINED), "{}", ran.stdout);
}

#[test]
#[ignore = "needs perf"]
fn short_copies_of_the_stack_are_told_and_any_number_of_cores_gives_the_same() {
    let sandbox = with_program("shop.rs", "rustc -g shop.rs");
    shell(&sandbox, &format!("{RECORD} -F 9000 --call-graph dwarf,1024 ./shop $(seq -f %g=7 50000) >/dev/null"));
    let [one, five] = ["1", "5"].map(|cores| {
        let ran = Ran::of(sandbox.command(&["convert", "perf.data"]).env("RAYON_NUM_THREADS", cores));
        ran.ok().says(&["of the stacks are cut short", "1024 bytes", "--call-graph dwarf,65528"]).stdout
    });
    assert!(one == five);
}
