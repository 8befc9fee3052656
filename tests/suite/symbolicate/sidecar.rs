//! Symbols from samply's sidecar, and the order of the sources.

use super::Recording;
use super::mock::Mock;

const SIDECAR: &str = "raw.syms.json";

fn recording() -> Recording {
    let recording = Recording::of(&[&[0x110, 0x220]]);
    recording.add_sidecar(&[(0x110, "main"), (0x220, "work")]);
    recording
}

#[test]
fn only_exact_addresses_are_resolved_and_frames_are_ignored() {
    let recording = Recording::of(&[&[0x110], &[0x111], &[0x111], &[0x111]]);
    recording.add_sidecar(&[(0x110, "main")]);
    let warning = "no names for 1 address, with 75.0% of the self weight, in app";
    assert_eq!(recording.folded_saying(&[], &[warning, "--symbol-dir"]), "0x111 3\nmain 1\n");
    recording.refuses(&["--strict"], 1, &[warning]);
}

#[test]
fn it_is_found_under_the_name_that_a_zipped_profile_gives_it() {
    let recording = recording();
    std::fs::rename(recording.sandbox.path(SIDECAR), recording.sandbox.path("raw.json.syms.json"))
        .unwrap();
    assert_eq!(recording.folded(&[]), "main;work 1\n");
}

#[test]
fn the_profile_counts_as_symbolicated_once_a_name_is_resolved() {
    let recording = Recording::of(&[&[0x110, 0x220]]);
    assert_eq!(recording.convert(&[]).json()["meta"]["symbolicated"], false);
    recording.add_sidecar(&[(0x110, "main")]);
    assert_eq!(recording.convert(&[]).json()["meta"]["symbolicated"], true);
}

#[test]
fn another_builds_sidecar_gives_a_warning_and_no_names() {
    let recording = recording();
    recording.edit(SIDECAR, "ddeeff\"", "ddeeff-1\"");
    let folded = recording.folded_saying(&[], &["the sidecar is from another build"]);
    assert_eq!(folded, "0x110;0x220 1\n");
}

#[test]
fn a_damaged_sidecar_fails_the_run() {
    for (intact, damaged, cause) in [
        ("\"work\"]}", "\"wo", "EOF while parsing"),
        ("[544,1]", "[544,2]", "app: index 2 is out of range: symbol_table has 2 rows"),
        ("\"symbol\":1", "\"symbol\":9", "app: index 9 is out of range: string_table has 2 rows"),
        ("ddeeff\"", "zz\"", "is not a debug id"),
    ] {
        let recording = recording();
        recording.edit(SIDECAR, intact, damaged);
        recording.refuses(&[], 1, &[SIDECAR, cause]);
    }
}

#[test]
fn sources_are_asked_in_order_and_a_provisional_name_is_replaced() {
    let server =
        Mock::answering(|address| if address == 0x110 { "served" } else { "fun_200" }.into());
    let (recording, url) = (recording(), server.url());
    let with = |sources: &str| {
        recording.folded(&["--server", &url, "--set", &format!("symbolicate.sources={sources}")])
    };
    assert_eq!(with(r#"["sidecar", "server"]"#), "main;work 1\n");
    assert!(server.requests().is_empty());
    assert_eq!(with("server"), "served;fun_200 1\n");
    assert_eq!(recording.folded(&["--server", &url]), "served;work 1\n");

    recording.convert_in_place(&["--server", &url, "--set", "symbolicate.sources=server"]);
    assert_eq!(recording.folded(&[]), "served;work 1\n");
}

#[test]
fn the_default_chain_demangles_what_it_resolves_and_leaves_c_alone() {
    let recording = Recording::of(&[&[1, 2, 3, 4]]);
    recording.add_sidecar(&[(1, "initialize_signals"), (2, "l_alloc"), (3, "f"), (4, "_Z4workv")]);
    assert_eq!(recording.folded(&[]), "initialize_signals;l_alloc;f;work() 1\n");
    assert_eq!(
        recording.folded(&["--set", "lean-demangle.force=true"]),
        "[module_init] signals;alloc;f;work() 1\n"
    );

    recording.add_sidecar(&[
        (1, "initialize_Shop"),
        (2, "l_Shop_total___redArg"),
        (3, "f"),
        (4, "lean_apply_2"),
    ]);
    assert_eq!(recording.folded(&[]), "[module_init] Shop;Shop.total [arity↓];f;<apply/2> 1\n");
}
