//! Reading folded stacks. The forms of a single line are tested beside the importer.

use crate::support::*;

fn convert(text: &str) -> Ran {
    Sandbox::new().run_with_input(&["convert", "-", "--to", "folded"], text)
}

#[test]
fn malformed_lines_are_reported_by_number_and_too_many_are_an_error() {
    let ran = convert("a;b 1\n\n# remark\noops\na;c 2\na;d x\na;b 3\n").ok();
    let ran = ran.says(&["line 4: expected a count", "2 malformed lines (also line 6)"]);
    assert_eq!(ran.stdout, "a;b 4\na;c 2\n");
    convert("a;b 1\noops\noops\n").fails(1, &["line 2:", "cannot read 2 of 3 lines"]);
    convert("Chapter 1\nIt was\nlate.\n").fails(1, &["not recognised"]);
}

#[test]
fn lines_that_end_in_carriage_returns_are_not_read_as_one() {
    for text in ["a;b 1\ra;c 2\r", "a 1 1.0: e: 1 f (/a)\ra 1 2.0: e: 1 g (/a)\r"] {
        convert(text).fails(1, &["line 1: holds a carriage return"]);
    }
}

#[test]
fn a_stack_that_is_commented_out_is_not_left_out_silently() {
    assert_eq!(convert("#a;b 1\nc 2\n").ok().says(&["starts with `#`"]).stdout, "c 2\n");
}

#[test]
fn odd_first_frames_come_back_as_they_were() {
    for text in ["  #a;b 1\n #a;b 2\n", "[[vdso]];f 1\n", "{closure} ; f  1\n", "a 1 2.5: e:;f 3\n"]
    {
        assert_eq!(convert(text).ok().says(&["(folded: "]).stdout, text);
    }
}

#[test]
fn a_deep_stack_and_a_huge_count_are_kept() {
    let text = format!("{}leaf 1000000000000\n", "frame;".repeat(100_000));
    assert!(convert(&text).ok().stdout == text);
}

#[test]
fn text_without_a_semicolon_is_folded_only_if_every_line_is() {
    let sandbox = Sandbox::new();
    for text in ["threadcreate profile: total 1\n1 @ 0x442df1\n", "version: 1\npid: 12\nkind: Ir\n"]
    {
        let ran = sandbox.write("p", text).run(&["digest", "p"]);
        assert_eq!((ran.status, &*ran.stdout), (Some(1), ""), "{text}");
    }
    assert_eq!(sandbox.write("p", "a 1\nb 2\n").folded(&["p"]), "a 1\nb 2\n");
}
