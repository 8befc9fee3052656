//! Lists of symbols have no id, so those of another process or kernel are told by other signs.

use super::recording::*;
use super::{COMPILED, jitdump, with_compiled_code};
use crate::support::*;

const DAY: u64 = 24 * 3600;
const MAP: &str = "tmp/perf-7.map";

fn folded(sandbox: &Sandbox, args: &[&str], words: &[&str]) -> String {
    sandbox.run(&[&["convert", "p", "--to", "folded"], args].concat()).ok().says(words).stdout
}

fn with_map(map: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let text = format!("node 7 1.0: 1 cpu-clock:\n\t7f0000000110 [unknown] ({MAP})\n\n");
    sandbox.write(MAP, map).write("p", text);
    sandbox
}

#[test]
fn a_map_from_long_after_the_recording_is_used_only_if_named() {
    let sandbox = with_map("7f0000000100 80 work\n");
    assert_eq!(folded(sandbox.backdate("p", 60), &["--strict"], &[]), "work 1\n");
    sandbox.backdate("p", DAY);
    assert_eq!(folded(&sandbox, &[], &["long after the recording"]), "0x7f0000000110 1\n");
    for named in ["tmp", MAP] {
        assert_eq!(folded(&sandbox, &["--strict", "--symbol-dir", named], &[]), "work 1\n");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs root"]
fn a_strangers_map_is_used_only_if_named() {
    let sandbox = with_map("7f0000000100 80 work\n");
    let give_away = |file| std::os::unix::fs::chown(sandbox.path(file), Some(4321), None).unwrap();
    give_away(MAP);
    assert_eq!(folded(&sandbox, &[], &["belongs to another user (4321)"]), "0x7f0000000110 1\n");
    assert_eq!(folded(&sandbox, &["--strict", "--symbol-dir", "tmp"], &[]), "work 1\n");
    give_away("p");
    assert_eq!(folded(&sandbox, &["--strict"], &[]), "work 1\n");
}

#[test]
fn of_several_functions_at_an_address_none_is_guessed() {
    let sandbox = with_map("7f0000000100 80 early\n7f0000000108 80 late\n7f0000000108 80 late\n");
    assert_eq!(folded(&sandbox, &[], &["none is taken"]), "0x7f0000000110 1\n");
    assert_eq!(folded(&sandbox, &["--symbol-dir", "tmp"], &["last one is taken"]), "late 1\n");
}

fn with_jitdump(dump: Vec<u8>) -> Sandbox {
    let mut recording = with_compiled_code();
    recording.map(2, 4_999_999, [0x1000, 0x1000, 0], "tmp/jit-4999999.dump", &[]);
    let sandbox = Sandbox::new();
    sandbox.write("tmp/jit-4999999.dump", dump).write("p", recording.file());
    sandbox
}

#[test]
fn a_jitdump_is_held_to_the_same_rules() {
    let sandbox = with_jitdump(jitdump());
    assert_eq!(folded(&sandbox, &["--strict"], &[]), "late 1\nmain;early 1\n");
    let refused = folded(sandbox.backdate("p", DAY), &[], &["long after the recording"]);
    assert!(!refused.contains("main"), "{refused}");

    let mut on_its_own_clock = jitdump();
    on_its_own_clock[32] = 1;
    let address = COMPILED + 0x110;
    assert_eq!(
        folded(&with_jitdump(on_its_own_clock), &[], &["none is taken"]),
        format!("{address:#x} 1\nmain;{address:#x} 1\n")
    );
}

const TEXT: u64 = 0xffff_ffff_9a00_0000;
const SIZE: u64 = 0x100_0000;
const NAMED: [&str; 2] = ["--symbol-dir", "symbols"];

fn kallsyms(text: u64, size: u64) -> String {
    let [schedule, end, data_end] = [0x100, size, 2 * size].map(|offset| text + offset);
    format!(
        "{text:x} T _text\n{schedule:x} T schedule\n{end:x} T _etext\n{data_end:x} D _edata\n\
         ffffffffc0000000 t write\t[disk]\n"
    )
}

#[test]
fn a_kallsyms_of_a_kernel_of_another_size_names_neither_it_nor_its_modules() {
    const MODULE: u64 = 0xffff_ffff_c100_0000;
    let sandbox = Sandbox::new();
    sandbox.write("symbols/modules", "disk 4096 0 - Live 0xffffffffc0000000\n");
    let record = |length| {
        let mut recording = Recording::new();
        recording.map(0, u64::MAX, [TEXT, length, TEXT], "[kernel.kallsyms]_text", &[3; 20]);
        recording.map(0, u64::MAX, [MODULE, 0x1000, 0], "/absent/disk.ko", &[4; 20]);
        recording.sample_with(1, [7, 7], &[3, IN_KERNEL, TEXT + 0x210, MODULE + 0x20]);
        sandbox.write("p", recording.file());
    };
    // perf's versions end the mapping with the code, with the data, or at the first module.
    sandbox.write("symbols/kallsyms", kallsyms(0xffff_ffff_8100_0000, SIZE));
    for length in [2 * SIZE, MODULE - TEXT, SIZE] {
        record(length);
        assert_eq!(folded(&sandbox, &NAMED, &[]), "write;schedule 1\n");
    }

    sandbox.write("symbols/kallsyms", kallsyms(TEXT, SIZE + 0x40));
    assert_eq!(folded(&sandbox, &NAMED, &["is of another kernel"]), "0x20;0x210 1\n");
    sandbox.run(&["convert", "p", "-o", "raw.json"]).ok();
    sandbox.write("p", sandbox.read("raw.json"));
    assert_eq!(folded(&sandbox, &NAMED, &["is of another kernel"]), "0x20;0x210 1\n");
}

#[test]
fn a_kallsyms_of_another_boot_names_nothing_in_perfs_text() {
    let sandbox = Sandbox::new();
    let frame = |offset: u64| format!("\t{:x} [unknown] ([kernel.kallsyms])\n", TEXT + offset);
    sandbox.write("p", format!("dd 7 1.0: 1 cpu-clock:\n{}{}\n", frame(0x40_0000), frame(0x110)));
    sandbox.write("symbols/kallsyms", kallsyms(TEXT, SIZE));
    assert_eq!(folded(&sandbox, &NAMED, &[]), "schedule;schedule 1\n");
    sandbox.write("symbols/kallsyms", kallsyms(TEXT + 0x20_0000, SIZE));
    let refused = folded(&sandbox, &NAMED, &["another kernel or boot", "no code at 1 of"]);
    assert_eq!(refused, "0xffffffff9a000110;0xffffffff9a400000 1\n");
}
