//! Fresh recordings of real programs, held against what perf itself reads from them.

use crate::support::tools::{go, tool};
use crate::support::*;

const RECORD: &str = "perf record -q -N -e cpu-clock -F 997 -o perf.data";
const SCRIPT: &str = "perf script --no-inline --no-demangle --max-stack 2000 -F +pid";

fn shell(sandbox: &Sandbox, script: &str) -> Ran {
    Ran::of(sandbox.program("sh").args(["-ec", script])).ok()
}

fn with_program(name: &str, build: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    shell(sandbox.write(name, read(fixture(&format!("programs/{name}")))), build);
    sandbox
}

/// Each sample's stack, root first, and the sum of an event's periods.
fn samples(sandbox: &Sandbox, input: &str, event: &str) -> (Vec<Vec<String>>, f64) {
    let flags = "-t symbolicate -t demangle --set symbolicate.inlines=false";
    let line = format!("convert {input} {PLAIN} {flags} --weight {event}");
    let profile = sandbox.run(&Vec::from_iter(line.split(' '))).ok().json();
    let samples = stacks::processed_samples(&profile);
    let names =
        samples.iter().map(|(names, _)| names.iter().filter_map(|it| as_in_perf(it)).collect());
    (names.collect(), samples.iter().map(|(_, period)| period).sum())
}

fn as_in_perf(name: &str) -> Option<String> {
    match name {
        // Where its unwinder gives up, perf adds this address, which is no frame.
        "0xffffffffffffffff" => None,
        // With frame pointers perf names a caller by its return address, here in the next symbol.
        "_dl_start_user" => Some("_start".into()),
        _ if name.starts_with("0x") || name.starts_with("fun_") => Some("?".into()),
        _ => name.split("@@").next().map(String::from),
    }
}

/// perf 6.1 often fails to reach the root by DWARF: in Go, in compiled JavaScript, in a function's
/// last instructions. What it does find must be among our frames, in order.
fn is_incomplete_form(theirs: &[String], ours: &[String]) -> bool {
    let mut rest = ours.iter();
    theirs.first() != ours.first()
        && theirs.last() == ours.last()
        && theirs.iter().all(|name| rest.any(|own| own == name))
}

/// Records the command in each way. Most stacks must have `caller`, which follows from its source.
fn agrees_with_perf(sandbox: &Sandbox, command: &str, caller: &str) {
    for call_graph in ["fp", "dwarf,32768"] {
        for output in ["", "-z", "-o - >perf.data"] {
            let what = format!("{call_graph} {output}");
            shell(sandbox, &format!("{RECORD} --call-graph {call_graph} {output} -- {command}"));
            let input = if output.contains('>') { "- <perf.data" } else { "perf.data" };
            shell(sandbox, &format!("{SCRIPT} -i {input} >script.txt"));
            let [(ours, own_periods), (theirs, periods)] =
                ["perf.data", "script.txt"].map(|input| samples(sandbox, input, "cpu-clock"));
            assert_eq!((ours.len(), own_periods), (theirs.len(), periods), "{what}");

            let mut unlike = Vec::from_iter(ours.iter().zip(&theirs).filter(|(a, b)| a != b));
            println!("{caller} {what}: {} equal of {}", ours.len() - unlike.len(), ours.len());
            unlike.retain(|(ours, theirs)| call_graph == "fp" || !is_incomplete_form(theirs, ours));
            // One more, since a recording is short.
            assert!(unlike.len() <= 1 + ours.len() / 100, "{what}: {unlike:#?}");
            let called =
                ours.iter().filter(|stack| stack.iter().any(|name| name.ends_with(caller)));
            assert!(ours.len() > 50 && called.count() * 2 > ours.len(), "{what}: {ours:?}");
        }
    }
}

#[test]
#[ignore = "needs perf and cc"]
fn c_agrees_with_perf() {
    let sandbox = with_program("spin.c", "cc -g -O1 -fno-omit-frame-pointer spin.c -o spin");
    agrees_with_perf(&sandbox, "./spin", "main");
}

#[test]
#[ignore = "needs perf and g++"]
fn cpp_agrees_with_perf() {
    let sandbox = with_program("shop.cpp", "g++ -g -fno-omit-frame-pointer shop.cpp -o shop");
    let command = "./shop $(seq -f tea=%g 80000)";
    agrees_with_perf(&sandbox, command, "main");
}

#[test]
#[ignore = "needs perf"]
fn rust_agrees_with_perf() {
    let sandbox = with_program("shop.rs", "rustc -g -C force-frame-pointers=yes shop.rs");
    let command = "./shop $(seq -f %g=7 80000)";
    agrees_with_perf(&sandbox, command, "shop::main");
}

#[test]
#[ignore = "needs perf and go"]
fn go_agrees_with_perf() {
    let sandbox = with_program("work.go", "true");
    go(&sandbox, &["build", "-o", "work", "work.go"]);
    agrees_with_perf(&sandbox, "./work", "main.main");
}

#[test]
#[ignore = "needs perf and node"]
fn node_with_its_map_file_agrees_with_perf() {
    let sandbox = with_program("anonymous.js", "true");
    let command =
        "sh -c 'echo /tmp/perf-$$.map >>maps; exec node --perf-basic-prof anonymous.js 3 5'";
    agrees_with_perf(&sandbox, command, "node::Start(int, char**)");
    assert!(sandbox.folded(&["perf.data"]).contains("anonymous.js:4"));
    sandbox.read("maps").lines().for_each(|path| std::fs::remove_file(path).unwrap());
}

#[test]
#[ignore = "needs perf and root"]
fn a_copy_of_the_recorded_kernels_symbols_fits_and_one_of_another_size_does_not() {
    let sandbox = Sandbox::new();
    shell(&sandbox, &format!("{RECORD} -g dd if=/dev/zero of=/dev/null count=300000"));
    let by_id = sandbox.folded(&["perf.data"]);
    // Without its id, the running kernel is not asked.
    sandbox.run(&["convert", "perf.data", PLAIN, "-o", "raw.json"]).ok();
    let mut raw = read_json(sandbox.path("raw.json"));
    let mut libs = raw["libs"].as_array_mut().unwrap().iter_mut();
    let kernel = libs.find(|lib| lib["name"] == "[kernel.kallsyms]").unwrap();
    (kernel["codeId"], kernel["breakpadId"]) = ("".into(), "".into());
    sandbox.write("raw.json", raw.to_string());

    let symbols = read_text("/proc/kallsyms");
    let named = |symbols: &str| {
        sandbox.write("copy/kallsyms", symbols).folded(&["raw.json", "--symbol-dir", "copy"])
    };
    assert!(by_id.contains("vfs_read"), "{by_id}");
    assert_eq!(named(&symbols), by_id);
    let ends = "ffffffffff000000 T _etext\nffffffffff100000 D _edata\n";
    assert!(!named(&format!("{ends}{symbols}")).contains("vfs_read"));
}

/// By whole names, since the dynamic loader has `_dl_allocate_tls`.
fn names_the_program(folded: &str) -> bool {
    folded
        .split([';', ' ', '\n'])
        .any(|name| ["l_alloc", "initialize_signals", "mix"].contains(&name))
}

const INLINED: &str = "main;initialize_signals;l_alloc;churn;mix ";

#[test]
#[ignore = "needs perf and cc"]
fn a_moved_binary_is_found_and_a_rebuilt_one_is_not_used() {
    for options in ["", "--buildid-mmap -z"] {
        let build = "cc -g -O1 spin.c -o spin; mkdir symbols; objcopy --only-keep-debug spin symbols/x.debug; strip spin";
        let sandbox = with_program("spin.c", build);
        shell(
            &sandbox,
            &format!("{RECORD} {options} --call-graph dwarf ./spin; mv spin symbols/y"),
        );
        let found = sandbox.folded(&["perf.data", "--symbol-dir", "symbols"]);
        assert!(found.contains(INLINED), "{found}");
        let lines =
            sandbox.run(&["peek", "perf.data", "^mix$", "--symbol-dir", "symbols"]).ok().stdout;
        assert!(lines.contains("spin.c:9"), "{lines}");

        tool(&sandbox, "cc -g -O1 -DFACTOR=33 spin.c -o spin");
        let ran = sandbox.run(&["convert", "perf.data", "--to", "folded"]).ok();
        assert!(!names_the_program(&ran.stdout), "{}", ran.stdout);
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
    assert!(!names_the_program(&convert().says(&["a newer or another file"]).stdout));
}

#[test]
#[ignore = "needs perf and cc"]
fn perfs_own_cache_serves_the_unwinder_and_the_names() {
    let sandbox = with_program("spin.c", "cc -g -O1 spin.c -o spin");
    shell(
        &sandbox,
        "HOME=$PWD perf record -q -o perf.data -e cpu-clock --call-graph dwarf ./spin; rm spin",
    );
    let mut command = sandbox.command(&["convert", "perf.data", "--to", "folded"]);
    assert!(Ran::of(command.env("HOME", sandbox.path(""))).ok().stdout.contains(INLINED));
}

#[test]
#[ignore = "needs perf and cc"]
fn groups_folders_and_killed_recordings_give_perfs_totals() {
    let sandbox = with_program("spin.c", "cc -g -O1 spin.c -o spin");
    for options in [
        "-e {cpu-clock,task-clock}:S",
        "-e cpu-clock,page-faults -c 200000",
        "-e cpu-clock --threads",
    ] {
        shell(&sandbox, "rm -rf perf.data*");
        tool(&sandbox, &format!("perf record -q -N -g -o perf.data {options} ./spin"));
        sandbox.write("script.txt", tool(&sandbox, SCRIPT));
        for event in ["cpu-clock", "task-clock"].into_iter().filter(|it| options.contains(it)) {
            let [ours, theirs] = ["perf.data", "script.txt"].map(|it| samples(&sandbox, it, event));
            assert_eq!((ours.0.len(), ours.1), (theirs.0.len(), theirs.1), "{options}");
            assert!(ours.0.iter().flatten().any(|name| name == "l_alloc"), "{options}");
        }
    }
    let script = format!(
        "{RECORD} -m 8 --call-graph dwarf -o killed -- sh -c './spin; kill -9 $PPID' || true"
    );
    shell(&sandbox, &script);
    let ran = sandbox.run(&["convert", "killed", "--to", "folded"]).ok().says(&["unfinished"]);
    assert!(ran.stdout.contains(INLINED), "{}", ran.stdout);
}

#[test]
#[ignore = "needs perf"]
fn short_copies_of_the_stack_are_told_and_any_number_of_cores_gives_the_same() {
    let sandbox = with_program("shop.rs", "rustc -g shop.rs");
    shell(
        &sandbox,
        &format!("{RECORD} -F 9000 --call-graph dwarf,1024 ./shop $(seq -f %g=7 50000) >/dev/null"),
    );
    let [one, five] = ["1", "5"].map(|cores| {
        let ran =
            Ran::of(sandbox.command(&["convert", "perf.data"]).env("RAYON_NUM_THREADS", cores));
        ran.ok()
            .says(&["of the stacks are cut short", "1024 bytes", "--call-graph dwarf,65528"])
            .stdout
    });
    assert!(one == five);
}
