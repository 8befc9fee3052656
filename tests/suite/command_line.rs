//! Flags, and the commands that handle no profile.

use crate::support::*;

#[test]
fn wrong_usage_names_the_flag_and_the_nearest_name() {
    let input = fixture("processed/sparse-meta-last.json");
    let cases: [(&[&str], &str); 9] = [
        (
            &["--set", "symbolicate.sorces=sidecar"],
            "--set: symbolicate: unknown option `sorces`; did you mean `sources`?",
        ),
        (
            &["--set", "symbolicate.sources=sidcar"],
            "symbolicate.sources: unknown value `sidcar`; did you mean `sidecar`?",
        ),
        (
            &["--set", "symbolicat.inlines=false"],
            "unknown plugin `symbolicat`; did you mean `symbolicate`?",
        ),
        (&["--set", "folded.threads=true"], "the pipeline has no `folded` stage"),
        (&["--set", "inlines"], "expected PLUGIN.KEY=VALUE"),
        (
            &["--no-default-transforms", "--symbol-dir", "."],
            "--symbol-dir: the pipeline has no `symbolicate` stage",
        ),
        (
            &["-t", "demangel"],
            "-t demangel: unknown transform `demangel`; did you mean `demangle`?",
        ),
        (&["-t", "demangle=1"], "`demangle` takes no value"),
        (&["--from", "procesed"], "--from: unknown importer `procesed`; did you mean `processed`?"),
    ];
    for (flags, message) in cases {
        Sandbox::new().refuses(&[&[&*input], flags].concat(), 2, &[message]);
    }
}

#[test]
fn symbol_dirs_add_to_the_configured_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("etc/p.toml", "[defaults.symbolicate]\ndirs = ['debug']\n");
    let printed = sandbox
        .run(&[
            "convert",
            "a",
            "--plugins",
            "etc/p.toml",
            "--symbol-dir",
            "mine",
            "--print-pipeline",
        ])
        .ok()
        .stdout;
    let configured = std::path::Path::new("etc").join("debug");
    let dirs = toml::Value::from(vec![configured.to_str().unwrap(), "mine"]);
    assert_eq!(printed.parse::<toml::Table>().unwrap()["transform"][0]["dirs"], dirs);
}

#[test]
fn verbose_gives_the_time_of_each_stage() {
    let ran =
        Sandbox::new().run(&["convert", &fixture("processed/sparse-meta-last.json"), "-v"]).ok();
    ran.says(&[" s  read ", " s  symbolicate\n", " s  write standard output\n"]);
}

#[test]
fn demangle_takes_names_or_filters_text() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run(&["demangle", "l_foo___redArg", "_ZN1a1bEv", "main"]).ok().stdout,
        "foo [arity↓]\na::b()\nmain\n"
    );
    assert_eq!(sandbox.run(&["demangle", "--raw", "l_foo___redArg"]).ok().stdout, "foo._redArg\n");
    let filtered =
        sandbox.run_with_input(&["demangle"], "#0 l_Lean_f+0x1 (é)\r\nin _ZN1a1bEv.").ok().stdout;
    assert_eq!(filtered, "#0 Lean.f+0x1 (é)\r\nin a::b().");
}

#[test]
fn plugins_shows_each_kind_of_a_name_with_its_options() {
    let text = Sandbox::new().run(&["plugins", "processed"]).ok().stdout;
    assert!(
        text.starts_with("importer processed: ")
            && text.contains("\nexporter processed: ")
            && text.contains("\n  weight: text\n"),
        "{text}"
    );
    Sandbox::new().run(&["plugins", "foldd"]).fails(2, &["did you mean `folded`?"]);
}
