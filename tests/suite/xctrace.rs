//! The XML of `xctrace export`.

use crate::support::*;

const STACKS: &str = "main;0x4010;0x5011 2000000\n\
                      main;knead(Dough<int>&) 4000000\n\
                      preheat;0x300000011 2000000\n";

fn export() -> String {
    read_text(fixture("xctrace/time-profile.xml"))
}

fn run(xml: &str, args: &[&str]) -> Ran {
    Sandbox::new().run_with_input(&[args, &["-", "--no-default-transforms"]].concat(), xml)
}

fn folded(xml: &str) -> Ran {
    run(xml, &["convert", "--to=folded"])
}

fn node(xml: &str) -> &str {
    &xml[xml.find("<node").unwrap()..xml.find("</trace-query").unwrap()]
}

#[test]
fn references_are_followed_in_any_layout() {
    for xml in [export(), export().replace("><", ">\n  <"), export().replace('\n', "")] {
        assert_eq!(folded(&xml).ok().says(&["5 samples in 2 threads"]).stdout, STACKS);
    }
}

#[test]
fn the_cpu_profiler_weighs_by_cycles() {
    let xml = read_text(fixture("xctrace/cpu-profile.xml"));
    assert_eq!(folded(&xml).ok().says(&["weight cycles"]).stdout, "main 50\nmain;shape 950\n");
}

#[test]
fn blocked_threads_make_it_wall_time_and_are_idle() {
    let blocked = r#"</core><thread-state id="99" fmt="Blocked">Blocked</thread-state>"#;
    let xml = export().replace(r#"</core><thread-state ref="8"/>"#, blocked);
    let digest = run(&xml, &["digest", "--set=digest.style=json"]).ok().json();
    assert_eq!(digest["weight"], "wall");
    assert_eq!([&digest["busy"], &digest["idle"]].map(|it| it.as_f64().unwrap()), [8e6, 2e6]);
}

#[test]
fn rows_that_are_left_out_are_counted() {
    let (xml, end) = (export(), "</trace-query-result>");
    let other = node(&xml).replace("time-profile", "os-signpost");
    for (changed, words) in [
        (xml.replace(end, &format!("{}{end}", node(&xml))), ["5 rows", "time-profile"]),
        (xml.replace("<node", &format!("{other}<node")), ["5 rows", "os-signpost"]),
        (xml.replace(r#"<weight ref="9"/><sentinel/>"#, "<sentinel/>"), ["1 row", "a weight"]),
    ] {
        assert_eq!(folded(&changed).ok().says(&words).stdout, STACKS);
    }
}

#[test]
fn damage_is_an_error_that_names_its_line() {
    let addresses = "<backtrace><text-addresses>4104</text-addresses></backtrace>";
    for (old, new, words) in [
        (r#"<backtrace ref="10"/>"#, r#"<backtrace ref="77"/>"#, ["line 5", "the id 77"]),
        (r#"<backtrace ref="10"/>"#, addresses, ["line 5", "newer Xcode"]),
        (">14000000<", ">soon<", ["line 5", "whole number"]),
        ("</path>", "</source>", ["line 4", "damaged"]),
        ("&amp; flour", "&and; flour", ["line 4", "entity"]),
        ("</node></trace-query-result>", "", ["line 9", "cut short"]),
        ("time-profile", "time-sample", ["no table", "xctrace export --input"]),
    ] {
        folded(&export().replace(old, new)).fails(1, &words);
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let nested = "<a>".repeat(200_000) + &"</a>".repeat(200_000);
    assert_eq!(folded(&export().replace("<sentinel/>", &nested)).ok().stdout, STACKS);
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn the_stacks_are_those_of_inferno() {
        let (xml, sandbox) = (read_text(corpus("xctrace/basic.xml.gz")), Sandbox::new());
        let ours = sandbox.write("in", &xml).folded(&["in", "--weight=samples"]);
        // inferno names an unknown frame by its absolute address, and leaves `_` before a brace
        // or a bracket.
        let theirs = read_text(corpus("xctrace/basic.folded"))
            .replace("0x18d3df0f1", "0x710f1")
            .replace("::_{", "::{")
            .replace("::_<", "::<");
        let [ours, theirs] =
            [&ours, &theirs].map(|text| std::collections::BTreeSet::from_iter(text.lines()));
        assert_eq!(ours, theirs);

        sandbox.run(&["convert", "in", "-o", "out.json"]).ok().says(&["xctrace: 9,581 samples"]);
        let functions = loader::Loader::open(sandbox.path("out.json")).functions(0);
        assert_eq!(functions.iter().map(|it| it[2].as_f64().unwrap()).sum::<f64>(), 9581.0);
    }
}
