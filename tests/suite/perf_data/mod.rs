//! perf.data, on recordings that are written here and whose stacks follow from how they are made.

mod other_builds;
#[cfg(target_os = "linux")]
mod real_tools;
mod recording;

use self::recording::*;
use crate::support::tools::tool;
use crate::support::*;

const THREADS: &str = "--set=folded.threads=true";

/// A shell forks, and the child then becomes another program at the same addresses.
fn fork_and_exec(is_big_endian: bool) -> Recording {
    let mut recording = Recording { is_big_endian, ..Recording::new() };
    recording.exec(1, 7, "sh").map(2, 7, [0x1000, 0x1000, 0x100], "/absent/sh", &[1; 20]);
    // As from another core's buffer: these come before the records that explain them.
    recording.sample(11, 8, &[0x1010]).sample(31, 8, &[0x1010, 0x1021]).sample(32, 7, &[0x1020]);
    recording.fork(10, 7, [8, 8]).exec(20, 8, "ls");
    recording.map(21, 8, [0x1000, 0x1000, 0x5000], "/absent/ls", &[2; 20]);
    recording.sample_with(20, [8, 8], &[5, IN_KERNEL, 0xff, IN_PROGRAM, 0x1030, 0x1041]);
    recording
}

const FORK_AND_EXEC: &str = "ls;0x141;0x130;0xff 1\nls;0x5021;0x5010 1\nsh;0x110 1\nsh;0x120 1\n";

#[test]
fn mappings_follow_forks_and_execs_in_files_and_pipes_of_either_byte_order() {
    let sandbox = Sandbox::new();
    for recording in [false, true].map(fork_and_exec) {
        for bytes in [recording.file(), recording.pipe(), gzip(&recording.file())] {
            let args = ["convert", "-", "--to", "folded", PLAIN, THREADS, "--strict"];
            assert_eq!(sandbox.run_with_input(&args, bytes).ok().stdout, FORK_AND_EXEC);
        }
    }
}

#[test]
fn a_group_that_its_leader_samples_gives_each_event_its_own_counts() {
    // A group, with ids and lost samples.
    let mut recording = Recording { events: 3, read_format: 8 | 4 | 16, ..Recording::new() };
    recording.fields |= COUNTERS;
    for (time, address, clock, faults) in [(1, 0xa, 500, 7), (2, 0xb, 1200, 7), (3, 0xa, 1500, 9)] {
        let counters = [2, clock, 100, 0, faults, 102, 0];
        recording.sample_with(time, [7, 7], &[&counters[..], &[2, IN_PROGRAM, address]].concat());
    }
    let sandbox = Sandbox::new();
    let weighed = |event| sandbox.folded(&["p", PLAIN, "--weight", event]);
    sandbox.write("p", recording.file());
    assert_eq!(weighed("cpu-clock"), "0xa 800\n0xb 700\n");
    assert_eq!(weighed("page-faults"), "0xa 9\n");
}

#[test]
fn the_description_of_tracepoints_in_a_pipe_is_stepped_over() {
    let mut recording = Recording::new();
    recording.record(66, 0, &[24, 0, 0, 0, 0, 0, 0, 0]).records.extend([0xff; 24]);
    let bytes = recording.sample(1, 7, &[0xa]).pipe();
    assert_eq!(Sandbox::new().write("p", bytes).folded(&["p", PLAIN, "--strict"]), "0xa 1\n");
}

#[test]
fn what_is_missing_is_told() {
    let sandbox = Sandbox::new();
    let convert =
        |bytes: &[u8]| sandbox.write("p", bytes).run(&["convert", "p", PLAIN, "--to", "folded"]);
    let mut recording = Recording::new();
    recording.sample(1, 7, &[0xa]).sample(2, 7, &[0xa]).sample(3, 7, &[0xb]);

    let mut killed = recording.file();
    killed[48..56].fill(0);
    assert_eq!(convert(&killed).ok().says(&["unfinished"]).stdout, "0xa 2\n0xb 1\n");
    for whole in [recording.file(), recording.pipe()] {
        let ran = convert(&whole[..whole.len() - 3]).ok();
        assert_eq!(ran.says(&["samples after the first 2 may be missing"]).stdout, "0xa 2\n");
    }
    convert(&recording.clone().lost(9).file()).ok().says(&[
        "perf lost 9 samples",
        "75",
        "larger buffer",
    ]);
    let deep = recording.clone().sample(4, 7, &[0xc; 127]).file();
    convert(&deep).ok().says(&[
        "25",
        "of the stacks are cut short",
        "127 frames",
        "--call-graph dwarf",
    ]);
    let traced = Recording::new().record(71, 0, &[0; 40]).file();
    convert(&traced).fails(1, &["hardware trace", "perf inject --itrace"]);
}

#[test]
fn no_length_is_trusted() {
    let (sandbox, whole) = (Sandbox::new(), Recording::new().sample(1, 7, &[0xa]).file());
    let chain_length = whole.len() - 24;
    for (at, words) in
        [(32, "of events do not fit"), (216, "of event ids do not fit"), (chain_length, "byte 224")]
    {
        let mut bytes = whole.clone();
        bytes[at..at + 8].copy_from_slice(&(1_u64 << 60).to_le_bytes());
        sandbox.write("p", bytes).refuses(&["p"], 1, &["error: p: ", words]);
    }
}

#[test]
fn a_copy_of_kallsyms_names_the_kernel_wherever_it_was_loaded() {
    const TEXT: u64 = 0xffff_ffff_9a00_0000;
    let mut recording = Recording::new();
    recording.map(0, u64::MAX, [TEXT, 0x1000, TEXT], "[kernel.kallsyms]_text", &[3; 20]);
    // The caller's last instruction is the call, so it returns to the start of the next function.
    recording.sample_with(1, [7, 7], &[3, IN_KERNEL, TEXT + 0x210, TEXT + 0x200]);
    let sandbox = Sandbox::new();
    let ran = sandbox.write("p", recording.file()).run(&["convert", "p", "--to", "folded"]).ok();
    assert_eq!(ran.says(&["another kernel is running here"]).stdout, "0x200;0x210 1\n");
    let symbols = "ffffffff81000000 T _text\nffffffff81000100 T schedule\nffffffff81000200 t pick\n\
        ffffffff81000300 T _etext\n";
    sandbox.write("symbols/kallsyms", symbols);
    assert_eq!(sandbox.folded(&["p", "--symbol-dir", "symbols"]), "schedule;pick 1\n");
}

const COMPILED: u64 = 0x7f00_0000_0000;

fn with_compiled_code() -> Recording {
    let mut recording = Recording::new();
    recording.map(1, 4_999_999, [COMPILED, 0x1000, COMPILED], "//anon", &[]);
    recording.sample(20, 4_999_999, &[COMPILED + 0x110, COMPILED + 0x20]);
    recording.sample(40, 4_999_999, &[COMPILED + 0x110]);
    recording
}

#[test]
fn a_perf_map_names_compiled_code_in_recordings_and_in_perfs_text() {
    let sandbox = Sandbox::new();
    sandbox.write("p", with_compiled_code().file());
    sandbox.run(&["convert", "p", "-o", "raw.json"]).ok().says(&["--perf-basic-prof"]);
    sandbox.write(
        "text",
        "node 4999999 1.0: 1 cpu-clock:\n\t7f0000000110 [unknown] (/tmp/perf-4999999.map)\n\n",
    );
    sandbox.write(
        "s/perf-4999999.map",
        "7f0000000000 20 JS:main a.js:1\n0x7f0000000100 0x80 JS:*work\n",
    );
    for input in ["p", "raw.json"] {
        sandbox.run(&["convert", input, "--symbol-dir", "s", "--strict", "-o", "named.json"]).ok();
        assert_eq!(sandbox.folded(&["named.json"]), "JS:*work 1\nJS:main a.js:1;JS:*work 1\n");
    }
    assert_eq!(sandbox.folded(&["text", "--symbol-dir", "s"]), "JS:*work 1\n");
}

/// `late` takes the place of `early` between the samples of `with_compiled_code`.
fn jitdump() -> Vec<u8> {
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let mut dump = [&b"DTiJ\x01\0\0\0"[..], &words(&[40, 0, 0, 0])].concat();
    for (time, start, name) in [(5, 0, "main\0"), (10, 0x100, "early\0"), (30, 0x100, "late\0")] {
        let size = 56 + name.len() as u64 + 0x80;
        dump.extend(words(&[size << 32, time, 0, 0, COMPILED + start, 0x80, time]));
        dump.extend(name.bytes().chain([0x90; 0x80]));
    }
    dump
}

#[test]
fn a_jitdump_tells_apart_functions_that_had_the_same_address() {
    let mut recording = with_compiled_code();
    recording.map(2, 4_999_999, [0x1000, 0x1000, 0], "/absent/jit-4999999.dump", &[]);
    let sandbox = Sandbox::new();
    sandbox.write("p", recording.file()).write("s/jit-4999999.dump", jitdump());
    assert_eq!(sandbox.folded(&["p", "--symbol-dir", "s", "--strict"]), "late 1\nmain;early 1\n");
}

/// `leaf` keeps its caller in the link register, and no function keeps a frame pointer.
const ARM64_PROGRAM: &str = "
    .macro function name; .balign 256; .globl \\name; .type \\name, %function; \\name: .cfi_startproc; .endm
    .macro finish name; .cfi_endproc; .size \\name, . - \\name; .endm
    function _start; .cfi_undefined x30; bl middle; b _start; finish _start
    function middle; sub sp, sp, #32; .cfi_def_cfa_offset 32; str x30, [sp, #16]; .cfi_offset x30, -16
        bl leaf; ldr x30, [sp, #16]; add sp, sp, #32; ret; finish middle
    function leaf; nop; ret; finish leaf
";

#[test]
#[ignore = "needs clang and lld"]
fn arm64_is_unwound_by_its_tables() {
    const BASE: u64 = 0xaaaa_0000_0000;
    let sandbox = Sandbox::new();
    sandbox.write("a.s", ARM64_PROGRAM.replace(';', "\n"));
    let link = "-nostdlib -static-pie -fuse-ld=lld -Wl,-z,separate-loadable-segments,--build-id=0x0707070707070707";
    tool(&sandbox, &format!("clang --target=aarch64-linux-gnu {link} a.s -o a"));
    let symbols = tool(&sandbox, "llvm-nm a");
    let at = |name: &str| {
        let line = symbols.lines().find(|line| line.ends_with(name)).unwrap();
        BASE + u64::from_str_radix(&line[..16], 16).unwrap()
    };
    let mut recording =
        Recording { fields: STACK_COPY, registers: (1 << 33) - 1, ..Recording::new() };
    recording.map(1, 7, [BASE, 1 << 20, 0], "/absent/a", &[7; 8]);
    // The upper bits of the address to return to hold a signature.
    let stack = [0, 0, (at(" _start") + 4) | 0x2a << 48, 0];
    for (pc, link) in [(at(" leaf"), at(" middle") + 12), (at(" middle") + 12, 0xbad)] {
        let registers = [&[2][..], &[0; 30], &[link, 0x7000, pc]].concat();
        recording.sample_with(2, [7, 7], &[&registers[..], &[32], &stack, &[32]].concat());
    }
    sandbox.write("p", recording.file());
    let folded = sandbox.folded(&["p", "--symbol-dir", "a", "--strict"]);
    assert_eq!(folded, "_start;middle 1\n_start;middle;leaf 1\n");
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus"]
    fn recordings_of_other_machines_and_versions_give_their_totals() {
        let sandbox = Sandbox::new();
        for (file, event, samples, periods) in [
            ("callgraph-3.8", "cycles", 1768, Some(291_177_942)),
            ("lost-samples-4.4", "cycles:pp", 97, Some(1_940_291)),
            ("lost-samples-4.4", "instructions:pp", 80, Some(1_600_240)),
            ("lost-samples-4.4", "branch-instructions:pp", 14, Some(280_042)),
            ("piped-6.12", "", 9, None),
            ("hybrid", "cpu_core/cycles:ppp/", 7, Some(7_048_948)),
            ("zstd-new-records", "", 7, Some(692_634)),
        ] {
            let path = corpus(&format!("perf-data/{file}.data"));
            let weight = if event.is_empty() { vec![] } else { vec!["--weight", event] };
            let profile =
                sandbox.run(&[&["convert", &path, PLAIN], &weight[..]].concat()).ok().json();
            let found = stacks::processed_samples(&profile);
            assert_eq!(found.len(), samples, "{file} {event}");
            let sum = found.iter().map(|(_, weight)| *weight as u64).sum::<u64>();
            assert!(periods.is_none_or(|periods| periods == sum), "{file} {event}: {sum}");
        }
    }
}
