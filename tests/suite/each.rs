//! `profpipe run --each`.

use crate::support::*;

fn with_inputs(output: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/a.folded", "a 1\n")
        .write("in/b.folded", "b 2\n")
        .write("in/c.folded", "c 3\n");
    sandbox.write("p.toml", format!("[[input]]\npath = 'in/*.folded'\n[[output]]\n{output}\n"));
    sandbox
}

#[test]
fn a_bad_file_is_reported_and_the_rest_go_on() {
    let sandbox = with_inputs("path = '{stem}.folded'");
    sandbox
        .write("in/b.folded", [0, 1, 2])
        .run(&["run", "p.toml", "--each"])
        .fails(1, &["b.folded: ", "1 of 3 inputs failed"]);
    assert_eq!(sandbox.names(), ["a.folded", "c.folded", "in", "p.toml"]);
    assert_eq!([sandbox.read("a.folded"), sandbox.read("c.folded")], ["a 1\n", "c 3\n"]);
}

#[test]
fn a_glob_that_matches_nothing_fails_alone() {
    let sandbox = with_inputs("use = 'folded'");
    let ran = sandbox
        .run(&["run", "p.toml", "--each", "z*.folded", "in/b*"])
        .fails(1, &["z*.folded: ", "1 of 2 inputs failed"]);
    assert_eq!(ran.stdout, "b 2\n");
}

#[test]
fn text_for_standard_output_comes_in_the_order_of_the_inputs() {
    assert_eq!(
        with_inputs("use = 'folded'").run(&["run", "p.toml", "--each"]).ok().stdout,
        "a 1\nb 2\nc 3\n"
    );
}

#[test]
fn collisions_are_refused_before_anything_is_written() {
    for (output, inputs, message) in [
        ("path = 'all.json'", ["in/a.folded", "in/b.folded"], "both write"),
        ("path = '{stem}.json'", ["in/a.folded", "elsewhere/a.folded"], "both write"),
        ("path = 'in/{stem}.folded'", ["in/b.folded", "b.txt"], "which the other reads"),
        (
            "use = 'processed'",
            ["in/a.folded", "in/b.folded"],
            "both write `processed` to one stream",
        ),
    ] {
        let sandbox = with_inputs(output);
        let ran = sandbox
            .run(&[&["run", "p.toml", "--each"], &inputs[..]].concat())
            .fails(2, &["collide", message]);
        assert_eq!((ran.stdout.as_str(), sandbox.names().len()), ("", 2));
    }
}
