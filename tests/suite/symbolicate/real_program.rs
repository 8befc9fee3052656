//! A program that is compiled, recorded with perf and imported by samply, there and then.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::Recording;
use crate::support::{Ran, Sandbox, fixture};

const LOCAL: [&str; 2] = ["--set", "symbolicate.sources=local"];

/// The innermost calls of the program's hot loop; the last two are inlined.
const HOT_STACK: &str = ";main;initialize_signals;l_alloc;churn;mix ";

impl Recording {
    fn of_spin(flags: &str) -> Self {
        let recording = Self { sandbox: Sandbox::new() };
        std::fs::copy(fixture("programs/spin.c"), recording.sandbox.path("spin.c")).unwrap();
        recording.compile(flags);
        recording
            .tool("perf record -q -N -e cpu-clock -F 999 --call-graph dwarf -o perf.data ./spin");
        recording.tool("samply import --save-only -o raw.json perf.data");
        recording
    }

    fn compile(&self, flags: &str) {
        self.tool(&format!("cc -g -O1 -Wl,--build-id {flags} spin.c -o spin"));
    }

    fn tool(&self, line: &str) {
        Ran::of(&mut self.command(line)).ok();
    }

    /// Without the user's caches, and the settings that would send samply to a symbol server.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = self.sandbox.program(words.next().unwrap());
        command.args(words).env("HOME", self.sandbox.path("home")).env_remove("XDG_CACHE_HOME");
        command.env_remove("SAMPLY_USE_DEBUGINFOD").env_remove("_NT_SYMBOL_PATH");
        command
    }
}

/// `samply load`, which listens on loopback.
struct Samply(Child);

impl Samply {
    fn serve(recording: &Recording) -> Self {
        let mut command = recording.command("samply load -n -P 41300+ raw.json");
        Self(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// The server's URL, still encoded, from the link that samply prints.
    fn url(&mut self) -> String {
        let link = BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        link.split_once("symbolServer=").unwrap().1.to_owned()
    }
}

impl Drop for Samply {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs cc, perf and samply"]
fn local_files_give_what_samplys_server_gives() {
    let recording = Recording::of_spin("");
    let mut samply = Samply::serve(&recording);
    let url = samply.url();
    let served = ["--set", "symbolicate.sources=server", "--server", &url];

    let folded = recording.folded(&LOCAL);
    assert!(folded.contains(HOT_STACK), "{folded}");
    assert_eq!(folded, recording.folded(&served));
    let places = recording.places(&LOCAL);
    assert!(
        places.iter().any(|place| place.contains(" 2 mix ") && place.ends_with("/spin.c:9")),
        "{places:?}"
    );
    assert_eq!(places, recording.places(&served));

    recording.refuses(&["--server", &url[..url.len() - 1]], 1, &["404", "token"]);
}

#[test]
#[ignore = "needs cc, perf and samply"]
fn a_rebuilt_program_gives_a_warning_and_no_names() {
    let recording = Recording::of_spin("");
    std::fs::create_dir(recording.sandbox.path("kept")).unwrap();
    recording.tool("cp spin kept");
    recording.compile("-DFACTOR=33");

    let folded = recording.folded_saying(&[], &["no names for", "spin is from another build"]);
    let names = [";main", ";initialize_signals", ";l_alloc", ";churn", ";mix"];
    assert!(!names.iter().any(|name| folded.contains(name)), "{folded}");
    assert!(recording.folded(&["--symbol-dir", "kept"]).contains(HOT_STACK));
}

#[test]
#[ignore = "needs cc, objcopy, perf and samply"]
fn a_stripped_program_gets_its_names_once_the_debug_link_can_be_followed() {
    let recording = Recording::of_spin("");
    std::fs::create_dir(recording.sandbox.path("debug")).unwrap();
    recording.tool("objcopy --only-keep-debug spin debug/other-name");
    recording.tool("objcopy --strip-all --add-gnu-debuglink=debug/other-name spin");

    recording.convert_in_place(&[]);
    let folded = recording.folded(&[]);
    assert!(folded.contains(";fun_") && !folded.contains("l_alloc"), "{folded}");
    assert!(recording.folded(&["--symbol-dir", "debug"]).contains(HOT_STACK));
}

#[test]
#[ignore = "needs cc, perf and samply"]
fn inlined_calls_are_found_in_split_debug_information() {
    // In GCC 12's split DWARF 5, samply finds no inlined calls either.
    let folded = Recording::of_spin("-gdwarf-4 -gsplit-dwarf").folded(&[]);
    assert!(folded.contains(HOT_STACK), "{folded}");
}
