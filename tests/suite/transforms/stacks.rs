//! `focus`, `drop`, `hide`, `rename` and `collapse-recursion`.

use super::*;

#[test]
fn each_gives_the_stacks_that_it_promises() {
    let text = "main;a;a;b;a 1\nmain;b 2\nmain;c 4\nb;c 8\n";
    for (transform, expected) in [
        ("focus=^b$", "b;c 8\nmain;a;a;b;a 1\nmain;b 2\n"),
        ("drop=^b$", "main;c 4\n"),
        ("hide=^b$", "c 8\nmain 2\nmain;a;a;a 1\nmain;c 4\n"),
        ("rename=^[bc]$=>x", "main;a;a;x;a 1\nmain;x 6\nx;x 8\n"),
        ("rename=(m)(?<rest>ain)=>${rest}$$$1", "ain$m;a;a;b;a 1\nain$m;b 2\nain$m;c 4\nb;c 8\n"),
        ("collapse-recursion", "b;c 8\nmain;a;b;a 1\nmain;b 2\nmain;c 4\n"),
    ] {
        assert_eq!(transformed(text, transform).ok().stdout, expected, "{transform}");
    }
}

#[test]
fn a_deep_stack_is_no_obstacle() {
    let text = format!("{}g 1000000000000\n", "f;".repeat(100_000));
    assert_eq!(transformed(&text, "hide=f").ok().stdout, "g 1000000000000\n");
    assert_eq!(transformed(&text, "collapse-recursion").ok().stdout, "f;g 1000000000000\n");
    assert!(transformed(&text, "focus=g").ok().stdout == text);
}

#[test]
fn removed_names_are_nowhere_in_the_output() {
    for (transform, names) in [
        ("drop=onTap", &["onTap", "app.js"][..]),
        ("focus=onTap", &["paint", "blend", "gfx.c", "libgfx"]),
        ("hide=paint", &["paint"]),
        ("rename=paint=>x", &["paint"]),
        ("threads=Decoder", &["onTap", "GeckoMain", "blend"]),
        ("time-range=7ms..", &["onTap", "blend"]),
    ] {
        assert_holds(&processed(BROWSER, "drop=^$").stdout, names, &[]);
        assert_holds(&processed(BROWSER, transform).stdout, &[], names);
    }
}

#[test]
fn neither_a_linkers_name_nor_a_scripts_text_gives_a_name_away() {
    let sandbox = Sandbox::new();
    let mut script = read_json(fixture("processed/source-maps-v70.json"));
    let sources = &mut script["shared"]["sources"];
    sources["content"] =
        vec!["function t() {}"; sources["length"].as_u64().unwrap() as usize].into();
    sandbox.write("script.json", script.to_string()).write("mangled.folded", "_Z6secretv 1\n");
    for (file, transform, text) in [
        ("script.json", "rename=^t$=>x", "function t"),
        ("mangled.folded", "rename=secret=>x", "secret"),
    ] {
        assert_holds(&sandbox.run(&["convert", file]).ok().stdout, &[text], &[]);
        assert_holds(&sandbox.run(&["convert", file, "-t", transform]).ok().stdout, &[], &[text]);
    }
}

#[test]
fn filters_reach_allocations_and_the_stacks_of_markers() {
    assert_holds(
        &described(BROWSER, "drop=onTap"),
        &["weight=4096", r#"{"stack":null,"tid":70"#, "time=14: (no stack)", "threadCPUDelta=2000"],
        &["weight=-4096", "threadCPUDelta=1500"],
    );
    assert_holds(
        &described(BROWSER, "focus=onTap"),
        &["weight=-4096", r#"{"stack":"main"#, r#"{"stack":null,"tid":71"#],
        &["weight=4096", "(no stack)"],
    );
}

#[test]
fn what_a_hidden_frame_called_keeps_its_category_and_a_sound_inline_depth() {
    assert_holds(
        &described(BROWSER, "hide=paint"),
        &["#Other} > blend {libgfx.so, gfx.c, at 21, #Graphics} > mix {libgfx.so, inline 1, gfx.c"],
        &[],
    );
    assert_holds(
        &described(BROWSER, "hide=blend"),
        &["#Graphics} > mix {libgfx.so+0x208, in paint, inline 1, gfx.c, at 9}"],
        &[],
    );
}

#[test]
fn hiding_does_not_make_idle_samples_busy() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.json",
        r#"{"head": {"functionName": "f", "hitCount": 2, "children": [{"functionName": "(idle)", "hitCount": 3}]}}"#,
    );
    let text = sandbox.describe(&["in.json", "-t", "hide=idle"]);
    assert_holds(&text, &["weight=2: f {#JavaScript}\n", "weight=3: f {#Idle}\n"], &["(idle)"]);
}

#[test]
fn functions_that_get_one_name_become_one_and_keep_what_they_share() {
    let profile = processed(BROWSER, "rename=^(blend|onTap)$=>mix").json();
    let strings = profile["shared"]["stringArray"].as_array().unwrap();
    let names = profile["shared"]["funcTable"]["name"].as_array().unwrap().iter();
    assert_eq!(names.filter(|name| strings[name.as_u64().unwrap() as usize] == "mix").count(), 1);
    assert_holds(
        &describe::describe(&profile),
        &["mix {libgfx.so+0x208, in paint, inline 2}"],
        &[],
    );
    let apart = described(BROWSER, "rename=paint=>draw");
    assert_holds(&apart, &["draw {libgfx.so+0x208, in draw, gfx.c, at 30, #Graphics}"], &[]);
}

#[test]
fn collapsed_recursion_keeps_the_innermost_line_and_tells_libraries_apart() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.txt",
        "a 1 1.0: e:\n\t7 g\n  a.c:4 (inlined)\n\t7 f\n  a.c:3 (inlined)\n\t7 f (/a)\n  a.c:2\n\
         \t8 f (/a)\n  a.c:1\n\t9 f (/b)\n",
    );
    let text = sandbox.describe(&["in.txt", "-t", "collapse-recursion"]);
    let stack = ": f {b, #User} > f {a, a.c, at 3, #User} > g {a, inline 1, a.c, at 4, #User}\n";
    assert_holds(&text, &[stack], &[]);
}
