//! Writes a pipeline as the file that says the same.

use std::path::Path;

use rustc_hash::FxHashSet;
use toml::Value;

use super::stage::input_groups;
use super::{Pipeline, Stage};

impl Pipeline {
    /// For use from the current folder. Parameters and included pipelines are filled in.
    pub fn to_toml(&self) -> String {
        let mut printer = Printer::default();
        printer.key("plugins", self.plugins.as_deref().map(text_of));
        for files in input_groups(&self.inputs) {
            if files.len() > 1 && (files[0].id.is_some() || !files[0].transforms.is_empty()) {
                let paths = Vec::from_iter(files.iter().filter_map(path_of));
                printer.stage("input", &files[0], Some(paths.into()));
            } else {
                files.iter().for_each(|file| printer.stage("input", file, path_of(file)));
            }
        }
        self.transforms.iter().for_each(|stage| printer.stage("transform", stage, None));
        self.outputs.iter().for_each(|stage| printer.stage("output", stage, path_of(stage)));
        if !self.idle.is_empty() {
            printer.heading("[idle]");
            self.idle.iter().for_each(|(key, list)| printer.key(key, Some(list.value.clone())));
        }
        printer.text
    }
}

#[derive(Default)]
struct Printer<'a> {
    text: String,
    /// A pipeline that is included twice repeats its ids, which a file may not.
    ids: FxHashSet<&'a str>,
}

impl<'a> Printer<'a> {
    fn stage(&mut self, section: &str, stage: &'a Stage, path: Option<Value>) {
        self.heading(&format!("[[{section}]]"));
        let id = stage.id.as_deref().filter(|id| self.ids.insert(id));
        self.key("id", id.map(Value::from));
        self.key("path", path);
        self.key("use", stage.plugin.as_deref().map(Value::from));
        self.key("side", stage.side.map(|side| side.name().into()));
        for (key, setting) in &stage.options {
            self.key(key, Some(setting.value.clone()));
        }
        for transform in &stage.transforms {
            self.stage(&format!("{section}.transform"), transform, None);
        }
    }

    fn heading(&mut self, heading: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.text.extend([gap, heading, "\n"]);
    }

    fn key(&mut self, key: &str, value: Option<Value>) {
        self.text.extend(value.map(|value| format!("{key} = {value}\n")));
    }
}

fn path_of(stage: &Stage) -> Option<Value> {
    stage.located_path().as_deref().map(text_of)
}

fn text_of(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}
