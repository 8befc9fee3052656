//! Dumps of goroutines and of Java's threads.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::tools::{go, installed, tool, with_program};
use crate::support::top::bare;
use crate::support::*;

fn digest(sandbox: &Sandbox, files: &[&str]) -> Value {
    sandbox.run(&[&["digest", "--json", "--strict"], files].concat()).ok().json()
}

/// Each lock's waiters, its owner and whether that is a deadlock.
fn locks(digest: &Value) -> Value {
    digest["locks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["count"], it["owner"], it["deadlock"]]))
        .collect()
}

#[test]
fn equal_goroutines_are_grouped_also_in_a_log() {
    let sandbox = Sandbox::new();
    let dump = read_text(fixture("goroutines/debug2.txt"));
    let logged = String::from_iter(
        dump.lines().map(|line| format!("2026-01-02T03:04:05Z stderr F {line}\n")),
    );
    sandbox
        .write("plain", &dump)
        .write("logged", format!("starting\n{logged}exit status 2\n"))
        .write("twice", format!("{dump}\n{dump}"));
    let first = &digest(&sandbox, &["plain"])["stacks"][0];
    assert_eq!(
        json!([first["count"], first["state"], first["frames"]]),
        json!([3, "chan receive", ["main.(*queue).take"]])
    );
    assert_eq!(digest(&sandbox, &["logged"])["stacks"], digest(&sandbox, &["plain"])["stacks"]);
    assert_eq!(digest(&sandbox, &["twice"])["stacks"][0]["count"], 6);
    assert_eq!(sandbox.top("plain", "plain --by label:state").own("chan receive"), 6.0);
    sandbox
        .write("cut", &dump[..dump.find("\t./").unwrap()])
        .run(&["top", "cut"])
        .ok()
        .says(&["cut short"]);
    sandbox.write("short", "goroutine profile: total 9\n1 @ 0x1\n#\t0x1\tmain.f+0x1\ta.go:1\n");
    sandbox.run(&["top", "short"]).ok().says(&["cut short after 1"]);
}

#[test]
fn a_java_dump_says_who_waits_for_whom_and_several_add_up() {
    let (sandbox, file) = (Sandbox::new(), fixture("java-threads/jstack.txt"));
    assert_eq!(
        locks(&digest(&sandbox, &[&file])),
        json!([[1, "right", true], [1, "left", true], [3, "main", false]])
    );
    let text = sandbox.run(&["digest", &file]).ok().stdout;
    assert!(
        text.contains("DEADLOCK: left waits for java.lang.Object@") && text.contains("[WAITING] "),
        "{text}"
    );
    // The report of the deadlock repeats two stacks.
    assert_eq!(sandbox.top(&file, "").own("Stuck.both"), 2.0);
    sandbox.write("twice", read_text(&file).repeat(2));
    assert_eq!(locks(&digest(&sandbox, &["twice"]))[2], json!([6, "main", false]));
}

#[test]
#[ignore = "needs Go"]
fn goroutine_dumps_agree_with_the_binary_profile() {
    let sandbox = with_program("stuck.go");
    go(&sandbox, &["build", "-o", "stuck", "stuck.go"]);
    let ran = Ran::of(sandbox.program("./stuck").env("GOTRACEBACK", "all"));
    sandbox.write("panic.txt", ran.stderr);
    // The text forms hide some of the runtime's frames, and `debug=2` the middle of a deep stack.
    let own = |file: &str| {
        let top = sandbox.top(file, "--strict -t own-code");
        (top.number("total"), bare(&top.json["rows"]))
    };
    assert_eq!(own("binary.pb.gz").0, 6.0);
    for file in ["debug1.txt", "debug2.txt", "panic.txt"] {
        assert_eq!(own(file), own("binary.pb.gz"), "{file}");
    }
    assert_eq!(sandbox.top("debug1.txt", "--by label:pool").own("a b"), 3.0);
}

#[test]
#[ignore = "needs JDK 17 and 25"]
fn every_form_of_java_s_dump_has_the_planted_deadlock() {
    let sandbox = with_program("Stuck.java");
    tool(&sandbox, "javac Stuck.java");
    for folder in [String::new(), installed("jdk-25/lib/jvm/bin/")] {
        let mut java = sandbox
            .program(format!("{folder}java"))
            .arg("Stuck")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        BufReader::new(java.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        sandbox.write("jstack", tool(&sandbox, &format!("{folder}jstack -l {}", java.id())));
        sandbox.write("print", tool(&sandbox, &format!("{folder}jcmd {} Thread.print", java.id())));
        let newer = ["plain", "json"].into_iter().filter(|_| !folder.is_empty());
        for format in newer.clone() {
            tool(
                &sandbox,
                &format!(
                    "{folder}jcmd {} Thread.dump_to_file -format={format} {}",
                    java.id(),
                    sandbox.path(format).display()
                ),
            );
        }
        java.kill().and_then(|()| java.wait()).unwrap();
        for file in ["jstack", "print"].into_iter().chain(newer) {
            let owner = if file == "jstack" { json!("main") } else { json!(null) };
            assert_eq!(
                locks(&digest(&sandbox, &[file])),
                json!([[1, "right", true], [1, "left", true], [3, owner, false]]),
                "{file}"
            );
            assert_eq!(sandbox.top(file, "").total("Stuck.enter"), 3.0);
        }
    }
}
