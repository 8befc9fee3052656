//! `profpipe plugins` and `profpipe schema`.

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::{Settings, Setup};
use profpipe_core::plugin::{Kind, OptionSpec, Plugin};

use crate::console;
use crate::status::Status;

#[derive(Args)]
pub struct PluginsArgs {
    /// The plugin whose options to show
    name: Option<String>,
}

pub fn run(args: &PluginsArgs, setup: &Setup) -> Result<Status> {
    let sections: Vec<String> = match &args.name {
        None => list(setup),
        Some(name) => setup
            .registry
            .named(name)?
            .into_iter()
            .map(|plugin| describe(plugin, setup))
            .collect::<Result<_>>()?,
    };
    console::print(&sections.join("\n"))
}

pub fn schema(setup: &Setup) -> Result<Status> {
    console::print(&format!("{:#}\n", setup.schema()?))
}

fn list(setup: &Setup) -> Vec<String> {
    let width = setup.registry.all().iter().map(|plugin| plugin.name().len()).max().unwrap_or(0);
    let kinds = [
        ("Importers", Kind::Importer),
        ("Transforms", Kind::Transform),
        ("Exporters", Kind::Exporter),
    ];
    let section = |(title, kind)| {
        let line = |plugin: &Plugin| format!("  {:width$}  {}\n", plugin.name(), headline(plugin));
        format!("{title}:\n{}", setup.registry.of_kind(kind).map(line).collect::<String>())
    };
    let pipelines: Vec<&str> = setup.config.pipelines.keys().map(String::as_str).collect();
    kinds
        .map(section)
        .into_iter()
        .chain([format!("Pipelines: {}\n", pipelines.join(", "))])
        .collect()
}

fn headline(plugin: &Plugin) -> String {
    let aliases = plugin.aliases().iter().map(|alias| format!("alias {alias}"));
    // An importer is not chosen by its endings.
    let endings = plugin.endings().iter().filter(|_| plugin.kind() == Kind::Exporter);
    let details: Vec<String> = aliases.chain(endings.map(|&ending| ending.into())).collect();
    match &details[..] {
        [] => plugin.summary().into(),
        details => format!("{} ({})", plugin.summary(), details.join(", ")),
    }
}

fn describe(plugin: &Plugin, setup: &Setup) -> Result<String> {
    let mut text = format!("{} {}: {}\n", plugin.kind(), plugin.name(), headline(plugin));
    if plugin.options().is_empty() {
        text += "\n  No options.\n";
    }
    for option in plugin.options() {
        text += &format!(
            "\n  {}: {}{}\n      {}\n",
            option.name(),
            option.value_type(),
            marks(plugin, option),
            option.doc()
        );
        if let Some(default) = setup.value_of(plugin, option, &Settings::new())? {
            text += &format!("      Default: {default}\n");
        }
    }
    Ok(text)
}

fn marks(plugin: &Plugin, option: &OptionSpec) -> String {
    let required = if option.is_required() { "; required" } else { "" };
    let main = if option.is_main() {
        format!("; set by -t {}=VALUE", plugin.name())
    } else {
        String::new()
    };
    format!("{required}{main}")
}
