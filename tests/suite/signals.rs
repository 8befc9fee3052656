//! A signal leaves no temporary file and no process behind.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "{what} never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// An exporter that waits for a child of its own, which ignores SIGTERM and holds a pipe open.
fn with_waiting_plugin() -> (Sandbox, Child) {
    let sandbox = Sandbox::new();
    let script = "(trap '' TERM; exec 3> held; : > started; exec sleep 600) & wait";
    let plugin = format!(
        "[external.mine]\nkind='exporter'\nspeaks='folded'\ncommand=['sh','-c',\"{script}\"]"
    );
    sandbox.write("p.toml", plugin).write("in.folded", "a 1\n").write("out", "precious");
    Ran::of(sandbox.program("mkfifo").arg("held")).ok();
    let reader = sandbox.program("cat").arg("held").spawn().unwrap();
    (sandbox, reader)
}

const CONVERT: [&str; 6] = ["convert", "in.folded", "--plugins=p.toml", "--to=mine", "-o", "out"];

fn assert_nothing_is_left(sandbox: &Sandbox, reader: Child) {
    let reader = std::cell::RefCell::new(reader);
    wait_until("the end of the plugin's child", || {
        reader.borrow_mut().try_wait().unwrap().is_some()
    });
    assert_eq!(sandbox.names(), ["held", "in.folded", "out", "p.toml", "started"]);
    assert_eq!(sandbox.read("out"), "precious");
}

fn send(signal: i32, child: &Child, sandbox: &Sandbox) {
    Ran::of(sandbox.program("sh").args(["-c", &format!("kill -{signal} {}", child.id())])).ok();
}

#[test]
fn a_signal_ends_a_plugins_children_and_removes_the_unfinished_output() {
    for signal in [2, 15] {
        let (sandbox, reader) = with_waiting_plugin();
        let mut child = sandbox.command(&CONVERT).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the plugin's start", || sandbox.path("started").exists());
        assert!(sandbox.names()[0].starts_with(".profpipe-"));
        send(signal, &child, &sandbox);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_nothing_is_left(&sandbox, reader);
    }
}

#[test]
fn a_timeout_ends_a_plugins_children() {
    let (sandbox, reader) = with_waiting_plugin();
    sandbox.run(&[&CONVERT[..], &["--set=mine.timeout=3"]].concat()).fails(1, &["timed out"]);
    assert_nothing_is_left(&sandbox, reader);
}

#[test]
fn a_run_under_nohup_outlives_a_hangup() {
    let (sandbox, reader) = with_waiting_plugin();
    let mut nohup = sandbox.program("nohup");
    nohup.arg(env!("CARGO_BIN_EXE_profpipe")).args(CONVERT);
    let mut child = nohup.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the plugin's start", || sandbox.path("started").exists());
    send(1, &child, &sandbox);
    send(15, &child, &sandbox);
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_nothing_is_left(&sandbox, reader);
}
