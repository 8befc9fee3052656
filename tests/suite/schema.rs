//! `profpipe schema`, as a real validator reads it.

use crate::support::*;

fn is_valid(sandbox: &Sandbox, pipelines: &[toml::Value]) -> bool {
    let mut ajv = sandbox.program("ajv");
    ajv.args(["validate", "-s", "schema.json"]);
    for (number, pipeline) in pipelines.iter().enumerate() {
        let name = format!("{number}.json");
        sandbox.write(&name, serde_json::to_string(pipeline).unwrap());
        ajv.args(["-d", &name]);
    }
    let ran = Ran::of(&mut ajv);
    assert!(ran.stdout.contains(".json valid") || ran.stderr.contains("0.json invalid"), "{ran:?}");
    eprintln!("{}", ran.stderr);
    ran.status == Some(0)
}

fn with_schema() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("schema.json", sandbox.run(&["schema"]).ok().stdout);
    sandbox
}

#[test]
#[ignore = "needs ajv and git"]
fn every_pipeline_in_the_repository_is_accepted() {
    let mut git = std::process::Command::new("git");
    let files = Ran::of(git.args(["ls-files", "*.toml", "*.md"]).current_dir(repository())).ok();
    let mut pipelines = Vec::new();
    for file in files.stdout.lines() {
        let text = read_text(repository().join(file));
        let blocks = text.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for text in blocks.chain(file.ends_with(".toml").then_some(&*text)) {
            let table: toml::Table = text.parse().unwrap();
            let named = table.get("pipeline").and_then(toml::Value::as_table);
            pipelines.extend(named.into_iter().flat_map(toml::Table::values).cloned());
            if ["input", "transform", "output", "test"].iter().any(|key| table.contains_key(*key)) {
                pipelines.push(table.into());
            }
        }
    }
    assert!(pipelines.len() > 25);
    assert!(is_valid(&with_schema(), &pipelines));
}

#[test]
#[ignore = "needs ajv"]
fn mistakes_are_refused() {
    let sandbox = with_schema();
    for text in [
        "outputs = []",
        "transform = [{ use = 'hid' }]",
        "transform = [{ use = 'hide', patern = 'x' }]",
        "transform = [{ pipeline = 'default', raw = true }]",
        "output = [{ use = 'top', rows = 'many' }]",
        "output = [{ use = 'top', style = 'yaml' }]",
        "output = [{ paht = 'a.svg' }]",
        "output = [{ transform = [{ use = 'folded' }] }]",
        "params = { out = 'x' }",
        "test = [{ input = 'a' }]",
    ] {
        assert!(!is_valid(&sandbox, &[text.parse::<toml::Table>().unwrap().into()]), "{text}");
    }
}
