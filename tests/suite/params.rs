//! A pipeline's parameters, and its own plugins.toml.

use crate::support::*;

const PIPELINE: &str = r#"
[params]
out = { default = "out", help = "Where results go" }
name = { help = "The function" }
rows = { default = 1 }

[[input]]
path = "a.folded"

[[output]]
path = "{params.out}/{stem}-{params.rows}.json"
use = "top"
rows = "{params.rows}"
transform = [{ use = "rename", rule = "^f$=>{params.name}" }]
"#;

fn team() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("team/a.folded", "f 3\ng 2\nh 1\n").write("team/p.toml", PIPELINE);
    sandbox
}

fn names(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let top = read_json(sandbox.path(file));
    top["rows"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
fn values_stay_text_and_are_read_by_their_options_type() {
    let (sandbox, odd) = (team(), "\" }]\n'{params.out}=\\");
    sandbox.run(&["run", "team/p.toml", "--param", &format!("name={odd}")]).ok();
    assert_eq!(names(&sandbox, "team/out/a-1.json"), [odd]);
    sandbox
        .run(&["run", "team/p.toml", "--param=name=x", "--param=rows=many"])
        .fails(2, &["p.toml:13: top.rows: expected an integer"]);
}

#[test]
fn a_folder_from_the_command_line_is_relative_to_the_current_one() {
    let sandbox = team();
    let args = ["run", "team/p.toml", "--param=name=x", "--param=out=here", "--param=rows=2"];
    let printed = sandbox.run(&[&args[..], &["--print-pipeline"]].concat()).ok().stdout;
    assert!(
        printed.contains("path = \"here/{stem}-2.json\"\nuse = \"top\"\nrows = 2\n"),
        "{printed}"
    );
    sandbox.run(&args).ok();
    assert_eq!(names(&sandbox, "here/a-2.json"), ["x", "g"]);
}

#[test]
fn a_missing_or_unknown_parameter_is_an_error_and_a_check_lists_them() {
    let run = |flags: &[&str]| team().run(&[&["run", "team/p.toml"], flags].concat());
    run(&[]).fails(
        2,
        &["p.toml:4: the parameter `name` (The function) has no value", "--param name=VALUE"],
    );
    run(&["--param=nme=x"]).fails(2, &["unknown parameter `nme`; did you mean `name`?"]);
    run(&["--param=name=x", "--param=out="]).fails(2, &["the parameter `out`, which is empty"]);
    run(&["--param=name=x", "--param=out=~/x"]).fails(2, &["`~/x/{stem}-1.json` is not expanded"]);
    run(&["--param=name=x", "--check"])
        .ok()
        .says(&["--param out=VALUE  Where results go [default: out]"]);
    team().refuses(&["team/a.folded", "--output=~/x.json"], 2, &["is not expanded"]);
}

#[test]
fn a_pipelines_plugins_toml_beats_the_usual_one_and_loses_to_a_named_one() {
    let sandbox = team();
    let rows = |rows: u8| format!("[defaults.top]\nrows = {rows}\n");
    sandbox.write("config/profpipe/plugins.toml", rows(1) + "style = 'json'");
    sandbox.write("team/ours.toml", rows(2)).write("named.toml", rows(3) + "style = 'json'");
    sandbox.write("team/p.toml", "plugins = 'ours.toml'\n[[output]]\nuse = 'top'");
    let count = |args: &[&str]| sandbox.run(args).ok().json()["rows"].as_array().unwrap().len();
    assert_eq!(count(&["run", "team/p.toml", "team/a.folded"]), 2);
    assert_eq!(count(&["run", "team/p.toml", "team/a.folded", "--plugins", "named.toml"]), 3);
    let printed = sandbox.run(&["run", "team/p.toml", "team/a.folded", "--print-pipeline"]).ok();
    sandbox.write("printed.toml", printed.stdout);
    assert_eq!(count(&["run", "printed.toml"]), 2);
}
