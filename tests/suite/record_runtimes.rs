//! `profpipe record` with each runtime's own sampler, and off the CPU.

use std::process::Command;

use serde_json::Value;

use crate::support::tools::{installed, tool, with_program};
use crate::support::top::assert_near;
use crate::support::*;

fn record(sandbox: &Sandbox, line: &str) -> Command {
    let mut command =
        sandbox.command(&Vec::from_iter("record -o p.json".split(' ').chain(line.split(' '))));
    let (path, tools) =
        (std::env::var("PATH").unwrap(), std::env::var("PROFPIPE_TOOLS").unwrap_or_default());
    command.env("PATH", format!("{path}:{tools}/recorders/bin"));
    command
}

fn digest(sandbox: &Sandbox) -> Value {
    sandbox.run(&["digest", "p.json", "--json"]).ok().json()
}

#[track_caller]
fn assert_finds_dedupe(sandbox: &Sandbox, line: &str, recorder: &str) {
    let ran =
        Ran::of(&mut record(sandbox, line)).ok().says(&[&format!("recording with {recorder}")]);
    let digest = digest(sandbox);
    let hottest =
        if digest["own_code"].is_null() { &digest["hotspots"][0] } else { &digest["own_code"] };
    assert!(hottest["name"].as_str().unwrap().ends_with("dedupe"), "{}", ran.stdout);
}

/// The program prints `done`, starts a copy of itself that runs `in_child`, and ends with 3.
#[track_caller]
fn assert_follows_quietly(sandbox: &Sandbox, line: &str, child: &str) {
    let ran = Ran::of(&mut record(sandbox, &format!("-q --keep-raw raw -- {line}"))).ok();
    assert!(ran.stdout.starts_with("done\n== ") && ran.stderr.is_empty(), "{ran:?}");
    assert!(sandbox.top("p.json", "").total(child) > 0.0);
    assert!(sandbox.top("raw", "").total(child) > 0.0);
    sandbox.run(&["diff", "p.json", "p.json", "--fail-slower", "5"]).fails(1, &["failed"]);
    assert!(sandbox.read("p.json").contains("elapsedMs"));
}

#[test]
#[ignore = "needs Node"]
fn node_is_recorded_with_its_workers_and_children() {
    let sandbox = with_program("app.js");
    assert_finds_dedupe(&sandbox, "-- node app.js", "Node");
    Ran::of(&mut record(&sandbox, "-- W=1 node app.js")).ok();
    assert!(sandbox.top("p.json", "").total("workerCrunch") > 0.0);
    sandbox.write(
        "parent.js",
        "function in_child() { for (const end = Date.now() + 200; Date.now() < end; ); }
        if (process.argv[2]) in_child();
        else { require('child_process').execSync('node parent.js x'); console.log('done'); process.exitCode = 3; }",
    );
    assert_follows_quietly(&sandbox, "node parent.js", "in_child");
}

#[test]
#[ignore = "needs a JDK"]
fn java_is_recorded_with_its_children() {
    let sandbox = with_program("App.java");
    sandbox.write(
        "Parent.java",
        r#"class Parent { static long sink;
          static void in_child() { for (long i = 1; i < 100_000_000; i++) sink += sink / i + i; }
          public static void main(String[] args) throws Exception {
            if (args.length > 0) { in_child(); return; }
            new ProcessBuilder("java", "Parent", "x").inheritIO().start().waitFor();
            System.out.println("done"); System.exit(3); } }"#,
    );
    tool(&sandbox, "javac App.java Parent.java");
    assert_finds_dedupe(&sandbox, "-- java App", "JFR");
    assert_follows_quietly(&sandbox, "java Parent", "Parent.in_child");
}

const PARENT_PY: &str = "import subprocess, sys, time
def in_child():
    end = time.monotonic() + 2
    while time.monotonic() < end: pass
if sys.argv[1:] == ['child']: in_child()
else:
    assert sys.flags.dont_write_bytecode and sys.argv[1:] == ['-o', 'x']
    subprocess.run([sys.executable, __file__, 'child']); print('done'); sys.exit(3)
";

#[test]
#[ignore = "needs py-spy and Python 3.15"]
fn python_is_recorded_with_its_children() {
    let newest = installed("python-3.15/bin/python");
    for (python, recorder) in [("python3", "py-spy"), (&newest, "Python's profiling.sampling")] {
        let sandbox = with_program("app.py");
        assert_finds_dedupe(&sandbox, &format!("-- {python} app.py"), recorder);
        sandbox.write("parent.py", PARENT_PY);
        assert_follows_quietly(&sandbox, &format!("{python} -B -m parent -o x"), "in_child");
    }
}

#[test]
fn a_missing_sampler_is_named_before_the_command_runs() {
    let sandbox = Sandbox::new();
    sandbox
        .write("old", "#!/bin/sh\n[ \"$1\" = -I ] && exit 1\n: > ran\n")
        .write("tool", "#!/usr/bin/env python3.11\n");
    Ran::of(
        sandbox
            .program("sh")
            .args(["-c", "cp old python3.11; cp tool script; chmod +x python3.11 script"]),
    )
    .ok();
    for program in ["python3.11", "./script"] {
        let mut command = record(&sandbox, &format!("-- {program} app.py"));
        Ran::of(command.env("PATH", sandbox.path("")))
            .fails(1, &["only from 3.15 on", "pip install py-spy"]);
    }
    assert!(!sandbox.path("ran").exists());
}

#[test]
#[ignore = "needs perf, and root for the stacks of waits"]
fn off_the_cpu_a_sleep_has_its_length_and_its_stack() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "nap.c",
        "#include <unistd.h>\nvoid nap(void) { usleep(500000); }
        int main(void) { for (volatile long i = 0; i < 30000000; i++); nap(); nap(); }",
    );
    tool(&sandbox, "cc -g nap.c -o nap");
    let ran = Ran::of(&mut record(&sandbox, "--off-cpu -- ./nap")).ok();
    assert!(
        ran.stdout.contains("mostly off the CPU") && ran.stdout.contains("under nap"),
        "{}",
        ran.stdout
    );
    assert_near(sandbox.top("p.json", "--weight offcpu-time").total("nap"), 1e9, 5e7);
    assert_near(
        sandbox.top("p.json", "--weight offcpu-time -t time-range=300ms..400ms").number("total"),
        1e8,
        1.0,
    );

    // perf's own account of the same switches, which have no stacks here.
    let ran = Ran::of(&mut record(
        &sandbox,
        "-q --recorder perf --recorder-flag --switch-events --keep-raw perf.data ./nap",
    ))
    .ok();
    assert!(ran.stderr.is_empty() && ran.stdout.contains("`offcpu-time` has no stack"), "{ran:?}");
    let script = tool(&sandbox, "perf script --ns --comms nap --show-switch-events -F comm,time");
    let switches = Vec::from_iter(
        script.lines().filter(|line| line.contains("SWITCH") && line.trim().starts_with("nap ")),
    );
    let time = |line: &str| {
        line.split_whitespace().nth(1).unwrap().trim_end_matches(':').parse::<f64>().unwrap() * 1e9
    };
    let blocked = switches.windows(2).filter(|pair| pair[0].trim_end().ends_with("OUT"));
    let theirs: f64 = blocked.map(|pair| time(pair[1]) - time(pair[0])).sum();
    assert_near(sandbox.top("perf.data", "--weight offcpu-time").number("total"), theirs, 100.0);

    let plain = Ran::of(&mut record(&sandbox, "--recorder perf -- ./nap")).ok().stdout;
    assert!(plain.contains("waiting was not recorded"), "{plain}");
}
