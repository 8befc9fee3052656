//! A program that is compiled, recorded with perf and imported by samply, there and then.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use super::Recording;
use crate::support::tools::tool;
use crate::support::{Ran, Sandbox, fixture, read};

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

    // In the C library, samply chooses other aliases and drops underscores.
    let own = |args: &[&str]| -> Vec<String> {
        recording.places(args).into_iter().filter(|place| place.contains("/spin.c:")).collect()
    };
    for folded in [recording.folded(&LOCAL), recording.folded(&served)] {
        assert!(folded.contains(HOT_STACK), "{folded}");
    }
    let places = own(&LOCAL);
    assert!(
        places.iter().any(|place| place.contains(" 2 mix ") && place.ends_with("/spin.c:9")),
        "{places:?}"
    );
    assert_eq!(places, own(&served));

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
    for flags in ["-gdwarf-4 -gsplit-dwarf", "-gdwarf-5 -gsplit-dwarf"] {
        let folded = Recording::of_spin(flags).folded(&[]);
        assert!(folded.contains(HOT_STACK), "{flags}: {folded}");
    }
    let recording = Recording::of_spin("-gdwarf-4 -gsplit-dwarf");
    recording.tool("llvm-dwp spin.dwo -o spin.dwp");
    recording.tool("rm spin.dwo");
    assert!(recording.folded(&[]).contains(HOT_STACK));
}

#[test]
#[ignore = "needs cc, objcopy, perf, samply and xz"]
fn a_stripped_program_is_named_from_the_symbols_compressed_within_it() {
    let recording = Recording::of_spin("");
    for line in ["objcopy --only-keep-debug spin mini", "strip --strip-debug mini", "xz mini"] {
        recording.tool(line);
    }
    recording.tool("objcopy --strip-all --add-section .gnu_debugdata=mini.xz spin");
    assert!(recording.folded(&[]).contains(";main;initialize_signals;l_alloc "));
}

#[test]
#[ignore = "needs g++, perf and samply"]
fn lambdas_and_methods_in_an_anonymous_namespace_have_the_names_that_perf_gives() {
    let recording = Recording { sandbox: Sandbox::new() };
    recording.sandbox.write("lambdas.cpp", read(fixture("programs/lambdas.cpp")));
    recording.tool("g++ -O1 -g -Wl,--build-id lambdas.cpp -o lambdas");
    recording.tool("perf record -q -N -e cpu-clock:u -F 999 -o perf.data ./lambdas");
    recording.tool("samply import --save-only -o raw.json perf.data");
    let report =
        tool(&recording.sandbox, "perf report --stdio --no-demangle --dsos lambdas -F sample,sym");
    let rows = report.lines().filter_map(|line| line.split_once("[.] "));
    let rows: String =
        rows.map(|(samples, name)| format!("{} {}\n", name.trim(), samples.trim())).collect();
    let theirs = recording.sandbox.run_with_input(&["demangle"], rows).ok().stdout;
    let ours = recording.folded(&[]);
    assert!(
        theirs.lines().count() >= 4 && theirs.contains("parse()::{lambda()#1}::operator()"),
        "{theirs}"
    );
    theirs.lines().for_each(|row| assert!(ours.lines().any(|own| own == row), "{row} in {ours}"));
}

/// The name of each of these addresses in a library that the folder has.
fn names_at(build: &Sandbox, library: &str, addresses: &[u64]) -> Vec<String> {
    let notes = tool(build, &format!("llvm-readelf --notes {library}"));
    let id = notes.split_once("Build ID: ").unwrap().1.trim();
    let name = |&address: &u64| {
        let recording = Recording::of(&[&[address]]);
        recording.set_library(build.path(library).to_str().unwrap(), ("codeId", id));
        recording.folded(&[]).trim_end_matches(" 1\n").to_owned()
    };
    addresses.iter().map(name).collect()
}

/// Each `address <name>:` of a disassembly.
fn disassembled_labels(build: &Sandbox, command: &str) -> Vec<(u64, String)> {
    let listing = tool(build, command);
    let labels = listing.lines().filter_map(|line| line.strip_suffix(">:")?.split_once(" <"));
    labels
        .map(|(address, name)| (u64::from_str_radix(address, 16).unwrap(), name.to_owned()))
        .collect()
}

#[test]
#[ignore = "needs cc, clang, lld, llvm and objdump"]
fn stubs_and_the_first_instruction_of_a_function_are_named_on_several_processors() {
    let build = Sandbox::new();
    build.write("a.c", "void bake(void), cool(void);\nvoid _both(void) { bake(); cool(); }\n");
    for (compiler, disassembler, stubs) in [
        ("cc", "objdump", 2),
        ("cc -fcf-protection=full -Wl,-z,ibtplt", "objdump", 2),
        ("clang -fuse-ld=lld", "llvm-objdump", 2),
        ("clang -fuse-ld=lld --target=aarch64-linux-gnu", "llvm-objdump", 2),
        ("clang -fuse-ld=lld --target=i386-linux-gnu", "objdump", 2),
        ("clang -fuse-ld=lld --target=thumbv7-linux-gnueabihf", "llvm-objdump", 0),
    ] {
        tool(
            &build,
            &format!(
                "{compiler} -shared -fPIC -nostdlib -Wl,--build-id=0x0123456789abcdef a.c -o a.so"
            ),
        );
        let mut labels = disassembled_labels(&build, &format!("{disassembler} -d a.so"));
        labels.retain(|(_, name)| name.ends_with("@plt") || name == "_both");
        let (addresses, names): (Vec<u64>, Vec<String>) = labels.into_iter().unzip();
        assert!(names.len() > stubs, "{compiler}: {names:?}");
        assert_eq!(names_at(&build, "a.so", &addresses), names, "{compiler}");
    }
}

#[test]
#[ignore = "needs cc, perf and samply"]
fn a_binary_without_a_build_id_must_not_be_newer_than_the_recording() {
    let recording = Recording::of_spin("-Wl,--build-id=none");
    assert!(recording.folded(&[]).contains("l_alloc"));
    let binary = std::fs::File::open(recording.sandbox.path("spin")).unwrap();
    binary.set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
    assert!(!recording.folded_saying(&[], &["spin has no build id"]).contains("l_alloc"));
    assert!(recording.folded(&["--symbol-dir", "."]).contains("l_alloc"));
}
