//! Plugins that are commands, declared in plugins.toml as `[external.NAME]`.

mod command;
mod stage;

use std::time::Duration;

use toml::Value;

use self::command::Command;
use self::stage::{External, TIMEOUT};
use super::{Config, Origin, Registry, Settings};
use crate::plugin::{Kind, OptionSpec, OptionType, Pattern, Plugin};
use crate::wording::unknown;
use crate::{Error, Result};

const TEXTS: OptionType = OptionType::List(&OptionType::Text);

/// The keys that declare a plugin. Any other key is the default of one of its options.
const KEYS: [OptionSpec; 6] = [
    OptionSpec::new("kind", OptionType::Choice(&["importer", "transform", "exporter"]), ""),
    OptionSpec::new("command", TEXTS, ""),
    OptionSpec::new("speaks", OptionType::Text, ""),
    OptionSpec::new("summary", OptionType::Text, ""),
    OptionSpec::new("detect", OptionType::Regex, ""),
    OptionSpec::new("endings", TEXTS, ""),
];

/// Adds the declared plugins to the registry, and their options' defaults to the configuration.
pub(super) fn register(registry: &mut Registry, config: &mut Config) -> Result<()> {
    let built_in = registry.clone();
    for (name, (origin, mut settings)) in std::mem::take(&mut config.externals) {
        let declaration = Declaration::take(&name, &origin, &mut settings)?;
        let mistake = |error: Error| origin.mistake(error.at(&name));
        let (plugin, speaks) = declaration.plugin(&name, &built_in).map_err(mistake)?;
        if let Some((key, setting)) = settings.iter().find(|(key, _)| plugin.option(key).is_none())
        {
            let keys = KEYS.iter().chain(plugin.options).map(OptionSpec::name);
            return Err(setting.origin.mistake(format!("{name}: {}", unknown("key", key, keys))));
        }
        registry.add(plugin).map_err(mistake)?;

        let mut defaults =
            config.defaults.get(&speaks).map(|(_, settings)| settings.clone()).unwrap_or_default();
        defaults.retain(|key, _| plugin.option(key).is_some());
        defaults.extend(settings);
        defaults.extend(config.defaults.remove(&name).into_iter().flat_map(|(_, own)| own));
        config.defaults.insert(name, (origin, defaults));
    }
    Ok(())
}

struct Declaration<'a> {
    values: toml::Table,
    origin: &'a Origin,
}

impl<'a> Declaration<'a> {
    fn take(name: &str, origin: &'a Origin, settings: &mut Settings) -> Result<Self> {
        let mut values = toml::Table::new();
        for key in &KEYS {
            if let Some(setting) = settings.remove(key.name()) {
                values.insert(key.name().into(), setting.checked(name, key)?);
            }
        }
        Ok(Self { values, origin })
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.values.get(key).and_then(Value::as_str)
    }

    fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.values
            .get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
    }

    /// The plugin, and the name of the format that it speaks.
    fn plugin(&self, name: &str, built_in: &Registry) -> Result<(Plugin, String)> {
        let lacks = |key: &str| Error::usage(format!("needs the key `{key}`"));
        let kind = match self.text("kind").ok_or_else(|| lacks("kind"))? {
            "importer" => Kind::Importer,
            "transform" => Kind::Transform,
            _ => Kind::Exporter,
        };
        for (key, owner) in [("detect", Kind::Importer), ("endings", Kind::Exporter)] {
            if kind != owner && self.values.contains_key(key) {
                return Err(Error::usage(format!("only an {owner} takes `{key}`")));
            }
        }
        let mut words = self.texts("command").map(String::from);
        let program = words.next().ok_or_else(|| lacks("command"))?;
        let command = Command {
            program,
            arguments: words.collect(),
            folder: self.origin.folder.clone(),
            timeout: Duration::MAX,
        };
        let speaks = self.text("speaks").ok_or_else(|| lacks("speaks"))?;
        let side = |side: Kind, unless: Kind| {
            (kind != unless).then(|| built_in.find(side, speaks).copied()).transpose()
        };
        let (reader, writer) =
            (side(Kind::Importer, Kind::Exporter)?, side(Kind::Exporter, Kind::Importer)?);

        let mut options = vec![TIMEOUT];
        for option in writer.iter().chain(&reader).flat_map(|format| format.options) {
            if options.iter().all(|known| known.name() != option.name()) {
                options.push(*option);
            }
        }
        let usual_summary = format!(
            "The command `{}`, which speaks {speaks}",
            self.texts("command").collect::<Vec<_>>().join(" ")
        );
        let endings =
            self.texts("endings").map(|ending| keep(&ending.to_lowercase())).collect::<Vec<_>>();
        let name = keep(name);
        let construct =
            move |options| External::build(name, command.clone(), reader, writer, options);
        let mut plugin = Plugin::new(
            kind,
            name,
            keep(self.text("summary").unwrap_or(&usual_summary)),
            Box::leak(Box::new(construct)),
        )
        .with_options(options.leak())
        .with_endings(endings.leak())
        // Only its author knows what a command writes, and would not thank us for a refusal.
        .plain_text();
        let signature = self.text("detect").map(Pattern::new).transpose().map_err(Error::usage)?;
        plugin.signature = signature.map(|pattern| &*Box::leak(Box::new(pattern)));
        Ok((plugin, speaks.into()))
    }
}

/// Descriptors are constants, and these few are made once and needed until the program ends.
fn keep(text: &str) -> &'static str {
    String::from(text).leak()
}
