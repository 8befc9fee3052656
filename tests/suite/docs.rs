//! The manual is true: its commands run, and its files and links are valid.

use std::path::Path;

use crate::support::*;

fn pages() -> Vec<String> {
    let mut pages = files_in(repository().join("docs").to_str().unwrap());
    pages.retain(|page| page.ends_with(".md"));
    pages.push(repository().join("README.md").to_str().unwrap().into());
    pages
}

/// Each fenced block's language and content, with the text before it.
fn blocks(page: &str) -> Vec<(String, String, String)> {
    let text = read_text(page);
    let parts: Vec<&str> = text.split("```").collect();
    let block = |pair: &[&str]| {
        let (language, content) = pair[1].split_once('\n').unwrap();
        (pair[0].trim_end().into(), language.into(), content.into())
    };
    parts.chunks_exact(2).map(block).collect()
}

/// A folder like a clone's, where `profpipe` is on the `PATH`.
struct Reader(Sandbox);

impl Reader {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        for file in files_in(&example("")) {
            sandbox.write(&format!("examples/{}", file_name(&file)), std::fs::read(&file).unwrap());
        }
        for folder in ["tutorial", "team", "team/logs"] {
            for file in files_in(&example(folder)) {
                sandbox.write(&format!("examples/{folder}/{}", file_name(&file)), read(&file));
            }
        }
        Self(sandbox)
    }

    fn shell(&self, script: &str) -> Ran {
        let binary = Path::new(env!("CARGO_BIN_EXE_profpipe"));
        let path =
            format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        // Local copies of the example's libraries would give other names on some machines.
        self.0
            .write("config/profpipe/plugins.toml", "[defaults.symbolicate]\nsources = ['sidecar']");
        Ran::of(self.0.program("sh").args(["-ec", script]).env("PATH", path))
    }
}

/// Blocks marked `sh` run as they stand, in order, but for the lines that need cargo or CI's tools.
#[test]
fn the_commands_run() {
    let mut count = 0;
    for page in pages() {
        let reader = Reader::new();
        for (_, _, script) in blocks(&page).into_iter().filter(|(_, language, _)| language == "sh")
        {
            let script = script.replace("cargo run --release --", "profpipe");
            let lines = script
                .split_inclusive('\n')
                .filter(|line| !line.contains("cargo ") && !line.starts_with("source "));
            let ran = reader.shell(&lines.collect::<String>());
            assert_eq!(ran.status, Some(0), "{page}:\n{script}\n{}", ran.stderr);
            count += 1;
        }
    }
    assert!(count >= 5);
}

/// Blocks marked `console` need the reader's own files or tools, so their pipelines are only built.
#[test]
fn the_commands_on_the_readers_own_files_are_valid() {
    let reader = Reader::new();
    let blocks = pages()
        .into_iter()
        .flat_map(|page| blocks(&page))
        .filter(|(_, language, _)| language == "console");
    let mut count = 0;
    for (_, _, session) in blocks {
        for command in session
            .replace("\\\n", "")
            .lines()
            .filter_map(|line| line.split_once("profpipe ").filter(|_| line.starts_with("$ ")))
        {
            let (name, rest) = command.1.split_once(' ').unwrap();
            let start = if name == "test" {
                "run --check".into()
            } else {
                format!("{name} --print-pipeline")
            };
            let ran = reader.shell(&format!(
                "profpipe {start} {}",
                rest.replace('*', "1").replace("--each", "").replace("--accept", "")
            ));
            assert_eq!(ran.status, Some(0), "{}\n{}", command.1, ran.stderr);
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn the_toml_is_valid_and_quoted_files_and_outputs_are_current() {
    let reader = Reader::new();
    for page in pages() {
        for (before, language, content) in blocks(&page) {
            // A comment before a block names the file that it quotes, or the command that printed it.
            match before.strip_suffix(" -->").and_then(|before| before.rsplit("<!-- ").next()) {
                Some(command) if command.starts_with("profpipe ") => {
                    assert_eq!(reader.shell(command).ok().stdout, content, "{page}")
                }
                Some(file) => assert_eq!(read_text(repository().join(file)), content, "{page}"),
                None => {}
            }
            if language == "toml" {
                let is_config = ["[defaults.", "[pipeline.", "[external."]
                    .iter()
                    .any(|section| content.contains(section));
                let command: &[&str] =
                    if is_config { &["plugins", "--plugins"] } else { &["run", "--check"] };
                let shown = "examples/team/shown.toml";
                let ran = reader.0.write(shown, &content).run(&[command, &[shown]].concat());
                assert_eq!(ran.status, Some(0), "{page}: {}", ran.stderr);
            }
        }
    }
}

#[test]
fn links_lead_to_files_and_headings_that_exist() {
    for page in pages() {
        let text = read_text(&page);
        let targets = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for target in targets.filter(|target| !target.starts_with("http")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() {
                page.clone().into()
            } else {
                Path::new(&page).with_file_name(file)
            };
            assert!(path.exists(), "{page}: {target}");
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['.', ',', '`'], "")
            };
            assert!(
                anchor.is_empty()
                    || read_text(path)
                        .lines()
                        .any(|line| line.starts_with('#') && slug(line) == anchor),
                "{page}: {target}"
            );
        }
    }
}

/// The README's `cargo run` is ambiguous if several packages of the workspace name a default.
#[test]
fn cargo_run_has_one_program_to_choose() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let metadata = Ran::of(cargo.current_dir(env!("CARGO_MANIFEST_DIR"))).ok().json();
    let packages = metadata["packages"].as_array().unwrap();
    let defaults = Vec::from_iter(packages.iter().filter_map(|it| it["default_run"].as_str()));
    assert_eq!(defaults, ["profpipe"]);
}
