//! `profpipe record`: with a stand-in for samply that hands over a real recording, and for real.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::support::serving::Serving;
use crate::support::*;

/// Notes its arguments, except in a trial run, runs the command, and then delivers the example
/// recording and its symbols. Like samply on Linux, it ends with 0 however the command did. Its child
/// never has the id of the example's process, which would then be taken for the timer.
const STAND_IN: &str = r#"#!/bin/sh
[ "$1" = --version ] && exit
case "$*" in *"--rate 100 "*) ;; *) printf '%s\n' "$@" > arguments ;; esac
out=$6; shift 7
trap : INT
sh -c '[ $$ != 11506 ] && exec "$@"; trap : INT; "$@"; exit' sh "$@"
cp "$EXAMPLE.gz" "$out"; cp "$EXAMPLE.syms.json" "${out%.gz}.syms.json"
exit 0
"#;

fn record(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.command(&[&["record"], args].concat());
    command.env("TMPDIR", sandbox.write("tmp/.keep", "").path("tmp"));
    command
}

fn record_with_stand_in(sandbox: &Sandbox, args: &[&str]) -> Command {
    let args = [&["--set", "symbolicate.sources=sidecar"], args].concat();
    with_stand_in(sandbox, record(sandbox, &args))
}

fn with_stand_in(sandbox: &Sandbox, mut command: Command) -> Command {
    // Written by another process: a file that any thread here has open cannot be executed.
    sandbox.write("stand-in", STAND_IN);
    Ran::of(
        sandbox
            .program("sh")
            .args(["-c", "mkdir -p bin; cp stand-in bin/samply; chmod +x bin/samply"]),
    )
    .ok();
    command.env(
        "PATH",
        format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap()),
    );
    command.env("EXAMPLE", example("lean-small.json.gz").trim_end_matches(".gz"));
    command
}

fn recordings_left(sandbox: &Sandbox) -> usize {
    std::fs::read_dir(sandbox.path("tmp")).unwrap().count() - 1
}

fn total(folded: &str) -> u64 {
    folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

#[test]
fn arguments_pass_as_they_are_and_the_digest_and_the_profile_follow() {
    let sandbox = Sandbox::new();
    let args =
        ["--rate", "250", "-o", "out.folded", "--", "printf", "[%s]", "a b", "$HOME;*", "-o"];
    let ran = Ran::of(&mut record_with_stand_in(&sandbox, &args)).ok();
    assert!(
        ran.stdout.starts_with("[a b][$HOME;*][-o]") && ran.stdout.contains("samples 3960"),
        "{}",
        ran.stdout
    );
    assert!(ran.stdout.contains("== printf\n"), "{}", ran.stdout);
    ran.says(&["recording with samply\n"]);
    assert!(sandbox.read("arguments").starts_with("record\n--save-only\n--rate\n250\n-o\n"));
    assert_eq!(total(&sandbox.read("out.folded")), 3960);
    assert!(sandbox.read("out.folded").contains(";Lean.Elab."));
    assert_eq!(recordings_left(&sandbox), 0);
}

#[test]
fn without_an_output_the_profile_is_served_after_the_digest() {
    let sandbox = Sandbox::new();
    let server =
        Serving::start(record_with_stand_in(&sandbox, &["-n", "-q", "-P", "0", "--", "true"]));
    assert!(server.preamble.contains("samples 3960"), "{}", server.preamble);
    assert_eq!(server.profile()["meta"]["symbolicated"], true);
    assert_eq!(recordings_left(&sandbox), 0);
}

#[test]
fn a_command_that_fails_still_gives_its_profile() {
    let sandbox = Sandbox::new();
    Ran::of(&mut record_with_stand_in(&sandbox, &["-o", "out.folded", "--", "false"]))
        .ok()
        .says(&["warning: the command failed"]);
    assert_eq!(total(&sandbox.read("out.folded")), 3960);
}

/// Presses Ctrl-C, as a terminal does for all its processes, once the command has printed a line.
fn interrupted(sandbox: &Sandbox, mut command: Command) -> Ran {
    let mut child =
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    Ran::of(sandbox.program("sh").args(["-c", "kill -s INT -- -$0", &child.id().to_string()])).ok();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_command_that_is_interrupted_still_gives_its_profile() {
    let sandbox = Sandbox::new();
    let command = record_with_stand_in(
        &sandbox,
        &["-o", "out.folded", "--", "sh", "-c", "echo started; exec sleep 60"],
    );
    interrupted(&sandbox, command).ok().says(&["warning: the command was interrupted"]);
    assert_eq!(total(&sandbox.read("out.folded")), 3960);
}

#[test]
fn the_recording_is_kept_if_a_later_step_fails() {
    let sandbox = Sandbox::new();
    let ran = Ran::of(&mut record_with_stand_in(
        &sandbox,
        &["-o", "out.folded", "--set", "folded.weight=heap", "--", "true"],
    ));
    let stderr = ran.fails(1, &["unknown weight `heap`"]).stderr;
    let kept = stderr.split("the recording is kept: ").nth(1).unwrap().trim();
    assert!(read(kept) == read(example("lean-small.json.gz")));
}

#[test]
fn a_mistake_is_found_before_the_command_runs() {
    let sandbox = Sandbox::new();
    Ran::of(&mut record_with_stand_in(&sandbox, &["-o", "out.png", "--", "true"]))
        .fails(2, &["no format has this ending"]);
    sandbox.write("a-file", "");
    Ran::of(&mut record_with_stand_in(&sandbox, &["-o", "a-file/out.json", "--", "true"]))
        .fails(1, &["a-file/out.json: "]);
    assert!(!sandbox.path("arguments").exists());
    assert_eq!(recordings_left(&sandbox), 0);
}

#[test]
fn a_missing_recorder_is_named_with_the_way_to_get_it() {
    let sandbox = Sandbox::new();
    for (recorder, advice) in [("samply", "cargo install --locked samply"), ("perf", "linux-perf")]
    {
        let mut command =
            record(&sandbox, &["--recorder", recorder, "-o", "out.json", "--", "true"]);
        Ran::of(command.env("PATH", sandbox.path("absent")))
            .fails(1, &[&format!("{recorder} is not on the PATH"), advice]);
    }
}

/// Spins for a while, says so, and ends with status 4 unless told to spin on.
fn build_spinner(sandbox: &Sandbox) {
    let source = r#"
        #include <stdio.h>
        #include <time.h>
        __attribute__((noinline)) void spin(void) {
            for (clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)
                for (volatile int i = 0; i < 1000000; i++) {}
        }
        int main(int argc, char **argv) {
            spin(); puts("spun"); fflush(stdout);
            for (int round = 0; argc > 1 && round < 100; round++) spin();
            return 4;
        }"#;
    Ran::of(
        sandbox.write("spin.c", source).program("cc").args(["-g", "-O1", "spin.c", "-o", "spin"]),
    )
    .ok();
}

fn assert_mostly_spinning(sandbox: &Sandbox, digest: &str) {
    let folded = sandbox.read("out.folded");
    let spinning: String =
        folded.split_inclusive('\n').filter(|line| line.contains("main;spin")).collect();
    assert!(total(&spinning) > 20 && total(&spinning) * 2 > total(&folded), "{folded}");
    assert!(digest.lines().any(|line| line.contains('%') && line.ends_with("  spin")), "{digest}");
    assert_eq!(recordings_left(sandbox), 0);
}

#[test]
#[ignore = "needs perf and cc"]
fn perf_records_a_program_that_fails_or_is_interrupted() {
    let sandbox = Sandbox::new();
    build_spinner(&sandbox);
    let args = ["--recorder", "perf", "--rate", "499", "-o", "out.folded", "--", "./spin", "on"];
    let ran = Ran::of(&mut record(&sandbox, &args[..8])).ok().says(&["exit status: 4"]);
    assert_mostly_spinning(&sandbox, &ran.stdout);
    std::fs::remove_file(sandbox.path("out.folded")).unwrap();
    let ran = interrupted(&sandbox, record(&sandbox, &args)).ok();
    assert_mostly_spinning(&sandbox, &ran.stdout);
}

#[test]
fn a_command_that_does_not_exist_leaves_no_recording() {
    let sandbox = Sandbox::new();
    let mut command = record_with_stand_in(&sandbox, &["-o", "out.json", "--", "./absent"]);
    Ran::of(&mut command).fails(1, &["cannot start `absent`", "No such file"]);
    assert_eq!(recordings_left(&sandbox), 0);
}

#[test]
#[ignore = "needs samply and cc"]
fn samply_records_or_declines_as_the_kernel_allows() {
    let sandbox = Sandbox::new();
    build_spinner(&sandbox);
    let args = ["--recorder", "samply", "-o", "out.folded", "--", "./spin"];
    let ran = Ran::of(&mut record(&sandbox, &args));
    let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid")
        .map_or(0, |text| text.trim().parse().unwrap());
    if level > 1 {
        ran.fails(
            1,
            &[
                "In order for samply to work",
                "samply made no recording",
                &format!("perf_event_paranoid is {level}"),
            ],
        );
        assert_eq!(recordings_left(&sandbox), 0);
        let ran = Ran::of(&mut record(&sandbox, &args[2..])).ok();
        let ran = ran.says(&["recording with perf, since samply cannot record"]);
        assert_mostly_spinning(&sandbox, &ran.stdout);
    } else {
        assert_mostly_spinning(&sandbox, &ran.ok().stdout);
    }
}

#[test]
fn several_runs_make_one_side_of_a_diff() {
    let sandbox = Sandbox::new();
    let runs = |folder, command| {
        Ran::of(&mut record_with_stand_in(&sandbox, &["--runs", "2", "-o", folder, "--", command]))
    };
    assert_eq!(runs("runs/base", "true").ok().stdout, "");
    assert!(
        sandbox
            .folded(&["runs/base/run-2.json.gz", "--no-default-transforms"])
            .contains(";Lean.Elab.")
    );
    let diff = sandbox
        .run(&["diff", "runs/base", "runs/base/run-1.json.gz", "--json", "--no-default-transforms"])
        .ok()
        .json();
    assert_eq!([&diff["a"]["runs"], &diff["a"]["busy"]], [2, 3960]);

    runs("runs/base", "true").fails(2, &["runs/base", "holds profiles already"]);
    runs("failing", "false").fails(1, &["run 1 of 2", "the command failed"]);
    assert_eq!(
        (std::fs::read_dir(sandbox.path("failing")).unwrap().count(), recordings_left(&sandbox)),
        (0, 0)
    );
}

#[test]
fn a_run_that_fails_is_found_though_the_recorder_hides_it() {
    for (script, cause) in [
        ("exit 7", "the command failed (exit status: 7)"),
        ("kill -s KILL $$", "the command failed (signal: 9"),
        ("kill -s KILL $PPID", "the command was not seen to end"),
    ] {
        let sandbox = Sandbox::new();
        let args = ["--runs", "1", "-o", "runs.json", "--", "sh", "-c", script];
        Ran::of(&mut record_with_stand_in(&sandbox, &args)).fails(1, &[cause]);
        std::fs::remove_dir(sandbox.path("runs.json")).unwrap();

        Ran::of(&mut record_with_stand_in(&sandbox, &args[2..])).ok().says(&[cause]);
        let gate = ["diff", "runs.json", "runs.json", "--fail-slower=5", "--no-default-transforms"];
        sandbox.run(&gate).fails(1, &["the command of runs.json (base) failed"]);
    }
}

#[test]
fn a_run_that_answers_ctrl_c_with_success_is_no_whole_run() {
    let sandbox = Sandbox::new();
    let script = "trap 'exit 0' INT; echo started; while :; do sleep 1; done";
    let args = ["--runs", "1", "-o", "runs", "--", "sh", "-c", script];
    interrupted(&sandbox, record_with_stand_in(&sandbox, &args))
        .fails(1, &["the command was interrupted (exit status: 0)"]);
}

#[test]
fn no_output_has_more_of_the_command_than_its_program() {
    let sandbox = Sandbox::new();
    let files = ["out.json", "out.html", "out.svg", "out.speedscope.json"];
    let command = ["--", "KEY=hunter2", "/bin/sh", "-c", "echo $KEY > key", "--token=hunter2"];
    let args = [files.map(|file| ["-o", file]).as_flattened(), &command].concat();
    let ran = Ran::of(&mut record_with_stand_in(&sandbox, &args)).ok();
    assert_eq!(sandbox.read("key"), "hunter2\n");
    assert!(ran.stdout.starts_with("== sh\n"), "{}", ran.stdout);
    for text in files.map(|file| sandbox.read(file)).into_iter().chain([ran.stdout, ran.stderr]) {
        assert!(!text.contains("hunter2") && !text.contains("/bin/sh"));
    }
}

#[test]
fn the_timer_is_left_out_of_the_profile() {
    let sandbox = Sandbox::new();
    let sample = |thread, file| format!("{thread} 1.0: 1000 cpu-clock:\n\t10 f (/bin/{file})\n\n");
    let samples = [
        sample("profpipe 9999991/9999991", "profpipe").repeat(3),
        sample("profpipe-timer 9999992/9999992", "profpipe"),
        sample("app 9999992/9999992", "app"),
    ];
    sandbox.write("all.perf", samples.concat());
    sandbox.run(&["convert", "all.perf", "--no-default-transforms", "-o", "all.json"]).ok();
    // The command makes the recording that the stand-in delivers, since it knows its parent.
    let script = "sed s/9999991/$PPID/g all.json | gzip > made.gz";
    let args = [
        "--recorder=samply",
        "--no-default-transforms",
        "-o",
        "out.json",
        "--",
        "sh",
        "-c",
        script,
    ];
    let mut command = with_stand_in(&sandbox, record(&sandbox, &args));
    Ran::of(command.env("EXAMPLE", "made")).ok().says(&["1 sample in 1 thread"]);

    let profile = read_json(sandbox.path("out.json"));
    assert_eq!([&profile["meta"]["product"], &profile["threads"][0]["name"]], ["sh", "app"]);
    assert_eq!(profile["meta"]["profpipe"]["circumstances"]["mainExecutable"], "app");
    let named = [&profile["libs"], &profile["shared"]["stringArray"]];
    assert!(!format!("{named:?}").contains("profpipe"));
    assert_eq!(profile["threads"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs perf and cc"]
fn the_gate_sees_a_program_that_sleeps_under_perf() {
    let sandbox = Sandbox::new();
    let source = r#"
        #include <stdlib.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            for (volatile int i = 0; i < 30000000; i++) {}
            sleep(atoi(argv[1]));
        }"#;
    Ran::of(sandbox.write("nap.c", source).program("cc").args(["nap.c", "-o", "nap"])).ok();
    for (file, seconds) in [("base.json", "0"), ("new.json", "2")] {
        let args = ["--recorder", "perf", "-o", file, "--", "./nap", seconds];
        Ran::of(&mut record(&sandbox, &args)).ok();
        let profile = read_json(sandbox.path(file));
        assert!(profile["threads"].as_array().unwrap().iter().all(|it| it["name"] == "nap"));
    }
    let ran = sandbox.run(&["diff", "base.json", "new.json", "--fail-slower=5", "--json"]);
    let diff = ran.fails(3, &["the elapsed time grew"]).json();
    assert!(diff["elapsed"]["new"].as_f64().unwrap() >= 2000.0, "{diff}");
}

#[test]
#[ignore = "needs perf"]
fn the_timer_has_a_name_whose_samples_are_not_read_from_perf() {
    let sandbox = Sandbox::new();
    let script = "cat /proc/$PPID/comm; i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done";
    let args = ["--recorder=perf", "-o", "out.json", "--", "sh", "-c", script];
    let ran = Ran::of(&mut record(&sandbox, &args)).ok();
    assert!(ran.stdout.starts_with("profpipe-timer\n"), "{}", ran.stdout);

    for (name, is_read) in [("shell", true), ("profpipe-timer", false)] {
        std::os::unix::fs::symlink("/bin/sh", sandbox.path(name)).unwrap();
        let perf = ["record", "--no-buildid-cache", "-o", "p.data", "--", &format!("./{name}")];
        Ran::of(sandbox.program("perf").args(perf).args(["-c", script])).ok();
        let profile = sandbox.run(&["convert", "p.data"]).ok().json();
        let threads = profile["threads"].as_array().unwrap();
        assert_eq!(threads.iter().any(|thread| thread["name"] == name), is_read);
    }
}
