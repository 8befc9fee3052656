//! Plugins that are commands, declared in plugins.toml as `[external.NAME]`.

mod command;
mod declaration;
mod stage;
mod stderr;

use std::time::Duration;

use self::command::Command;
pub(super) use self::declaration::Declaration;
use self::declaration::{KEYS, OwnOption, Values};
use self::stage::{External, LOSSY, TIMEOUT};
use super::{Config, Origin, Registry, Settings};
use crate::plugin::{Kind, OptionSpec, Pattern, Plugin};
use crate::wording::unknown;
use crate::{Error, Result};

/// Adds the declared plugins to the registry, and their options' defaults to the configuration.
pub(super) fn register(registry: &mut Registry, config: &mut Config) -> Result<()> {
    let built_in = registry.clone();
    for (name, mut declaration) in std::mem::take(&mut config.externals) {
        let own = declaration.take_options(&name)?;
        let Declaration { origin, mut settings, .. } = declaration;
        let values = Values::take(&name, &KEYS, &mut settings)?;
        let mistake = |error: Error| origin.mistake(error.at(&name));
        let plugin = plugin(&name, &values, &own, &origin, &built_in).map_err(mistake)?;
        if let Some((key, setting)) = settings.iter().find(|(key, _)| plugin.option(key).is_none())
        {
            let keys = KEYS.iter().chain(plugin.options).map(OptionSpec::name).chain(["options"]);
            return Err(setting.origin.mistake(format!("{name}: {}", unknown("key", key, keys))));
        }
        for OwnOption { spec, origin, .. } in &own {
            if plugin.options.iter().filter(|other| other.name() == spec.name()).count() > 1 {
                let cause = format!(
                    "it has the option `{}` already, from the format that it speaks or from profpipe",
                    spec.name()
                );
                return Err(origin.mistake(format!("{name}: {cause}")));
            }
        }
        registry.add(plugin).map_err(mistake)?;

        let of_format = values.text("speaks").and_then(|format| config.defaults.get(format));
        let mut defaults: Settings = of_format.map(|(_, it)| it.clone()).unwrap_or_default();
        defaults.retain(|key, _| plugin.option(key).is_some());
        defaults
            .extend(own.into_iter().filter_map(|it| Some((it.spec.name().into(), it.default?))));
        defaults.extend(settings);
        defaults.extend(config.defaults.remove(&name).into_iter().flat_map(|(_, own)| own));
        config.defaults.insert(name, (origin, defaults));
    }
    Ok(())
}

fn plugin(
    name: &str,
    values: &Values,
    own: &[OwnOption],
    origin: &Origin,
    built_in: &Registry,
) -> Result<Plugin> {
    let lacks = |key: &str| Error::usage(format!("needs the key `{key}`"));
    let kind = match values.text("kind").ok_or_else(|| lacks("kind"))? {
        "importer" => Kind::Importer,
        "transform" => Kind::Transform,
        _ => Kind::Exporter,
    };
    for (key, owner) in [("detect", Kind::Importer), ("endings", Kind::Exporter)] {
        if kind != owner && values.0.contains_key(key) {
            return Err(Error::usage(format!("only an {owner} takes `{key}`")));
        }
    }
    let mut words = values.texts("command").map(String::from);
    let command = Command {
        program: words.next().ok_or_else(|| lacks("command"))?,
        arguments: words.collect(),
        folder: origin.folder.clone(),
        timeout: Duration::MAX,
    };
    let speaks = values.text("speaks").ok_or_else(|| lacks("speaks"))?;
    let side = |side: Kind, unless: Kind| {
        (kind != unless).then(|| built_in.find(side, speaks).copied()).transpose()
    };
    let reader = side(Kind::Importer, Kind::Exporter)?;
    let writer = side(Kind::Exporter, Kind::Importer)?;

    let mut common = vec![TIMEOUT];
    common.extend(writer.map(|_| LOSSY));
    for option in writer.iter().chain(&reader).flat_map(|format| format.options) {
        if common.iter().all(|known| known.name() != option.name()) {
            common.push(*option);
        }
    }
    let own = &*Vec::from_iter(own.iter().map(|it| it.spec)).leak();
    let line = Vec::from_iter(values.texts("command")).join(" ");
    let usual_summary = format!("The command `{line}`, which speaks {speaks}");
    let summary = keep(values.text("summary").unwrap_or(&usual_summary));
    let endings = Vec::from_iter(values.texts("endings").map(|it| keep(&it.to_lowercase())));
    let name = keep(name);
    let construct =
        move |options| External::build(name, command.clone(), own, [reader, writer], options);
    let mut plugin = Plugin::new(kind, name, summary, Box::leak(Box::new(construct)))
        .with_options([own, &common].concat().leak())
        .with_endings(endings.leak())
        // Only its author knows what a command writes, and would not thank us for a refusal.
        .plain_text();
    plugin.needs_stacks = writer.is_some_and(|format| format.needs_stacks);
    let signature = values.text("detect").map(Pattern::new).transpose().map_err(Error::usage)?;
    plugin.signature = signature.map(|pattern| &*Box::leak(Box::new(pattern)));
    Ok(plugin)
}

/// Descriptors are constants, and these few are made once and needed until the program ends.
fn keep(text: &str) -> &'static str {
    String::from(text).leak()
}
