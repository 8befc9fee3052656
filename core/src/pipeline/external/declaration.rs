//! The table `[external.NAME]`: what kind of plugin a command is, and which options it has.

use toml::Value;

use super::keep;
use crate::Result;
use crate::pipeline::params::is_name;
use crate::pipeline::toml_file::{Node, TomlFile};
use crate::pipeline::{Origin, Setting, Settings};
use crate::plugin::{OptionSpec, OptionType};
use crate::wording::unknown;

const TEXTS: OptionType = OptionType::List(&OptionType::Text);

/// The keys that declare a plugin. Any other key is the default of one of its options.
pub(super) const KEYS: [OptionSpec; 6] = [
    OptionSpec::new("kind", OptionType::Choice(&["importer", "transform", "exporter"]), ""),
    OptionSpec::new("command", TEXTS, ""),
    OptionSpec::new("speaks", OptionType::Text, ""),
    OptionSpec::new("summary", OptionType::Text, ""),
    OptionSpec::new("detect", OptionType::Regex, ""),
    OptionSpec::new("endings", TEXTS, ""),
];

const TYPES: [(&str, OptionType); 7] = [
    ("text", OptionType::Text),
    ("integer", OptionType::Integer),
    ("number", OptionType::Number),
    ("bool", OptionType::Bool),
    ("regex", OptionType::Regex),
    ("path", OptionType::Path),
    ("list", TEXTS),
];

const OPTION_KEYS: [OptionSpec; 5] = [
    OptionSpec::new("type", OptionType::Text, ""),
    OptionSpec::new("choices", TEXTS, ""),
    OptionSpec::new("help", OptionType::Text, ""),
    OptionSpec::new("main", OptionType::Bool, ""),
    OptionSpec::new("optional", OptionType::Bool, ""),
];

/// A stage's own keys.
const RESERVED: [&str; 5] = ["use", "path", "id", "side", "transform"];

#[derive(Clone, Debug)]
pub(in crate::pipeline) struct Declaration {
    pub(super) origin: Origin,
    pub(super) settings: Settings,
    options: Vec<(String, Origin, Settings)>,
}

/// An option that a command declares.
pub(super) struct OwnOption {
    pub spec: OptionSpec,
    pub default: Option<Setting>,
    pub origin: Origin,
}

impl Declaration {
    /// `settings` are those of `node`.
    pub(in crate::pipeline) fn read(
        file: &TomlFile,
        node: &Node,
        origin: Origin,
        mut settings: Settings,
    ) -> Result<Self> {
        settings.remove("options");
        let mut options = Vec::new();
        for (_, _, table) in file.entries(node)?.into_iter().filter(|(key, ..)| *key == "options") {
            for (name, origin, keys) in file.entries(table)? {
                if !keys.get_ref().is_table() {
                    return Err(origin.mistake(format!(
                        "declare it as `options.{name} = {{ type = \"text\", default = VALUE }}`"
                    )));
                }
                options.push((name.into(), origin, file.settings(keys)?));
            }
        }
        Ok(Self { origin, settings, options })
    }

    /// A transform's only option is its main one.
    pub(super) fn take_options(&mut self, plugin: &str) -> Result<Vec<OwnOption>> {
        let is_transform =
            self.settings.get("kind").is_some_and(|it| it.value.as_str() == Some("transform"));
        let is_alone = self.options.len() == 1;
        let mut options = Vec::new();
        for (name, origin, mut keys) in self.options.drain(..) {
            let owner = format!("{plugin}.options.{name}");
            let mistake = |cause: String| origin.mistake(format!("{owner}: {cause}"));
            if !is_name(&name) || RESERVED.contains(&&*name) {
                let reserved = RESERVED.join(", ");
                return Err(mistake(format!(
                    "a name may hold only letters, digits, `_` and `-`, and cannot be one of {reserved}"
                )));
            }
            let default = keys.remove("default");
            let values = Values::take(&owner, &OPTION_KEYS, &mut keys)?;
            if let Some((key, setting)) = keys.first_key_value() {
                let known = OPTION_KEYS.iter().map(OptionSpec::name).chain(["default"]);
                return Err(setting
                    .origin
                    .mistake(format!("{owner}: {}", unknown("key", key, known))));
            }
            let value_type = values.option_type().map_err(mistake)?;
            let mut spec = OptionSpec::new(
                keep(&name),
                value_type,
                keep(values.text("help").unwrap_or_default()),
            );
            if is_transform && (is_alone || values.is_true("main")) {
                spec = spec.main();
            }
            if default.is_none() && !values.is_true("optional") {
                spec = spec.required();
            }
            options.push(OwnOption { spec, default, origin });
        }
        Ok(options)
    }
}

/// Keys whose types have been checked.
pub(super) struct Values(pub toml::Table);

impl Values {
    pub(super) fn take(owner: &str, keys: &[OptionSpec], settings: &mut Settings) -> Result<Self> {
        let mut values = toml::Table::new();
        for key in keys {
            if let Some(setting) = settings.remove(key.name()) {
                values.insert(key.name().into(), setting.checked(owner, key)?);
            }
        }
        Ok(Self(values))
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).and_then(Value::as_str)
    }

    pub(super) fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        let items = self.0.get(key).and_then(Value::as_array);
        items.into_iter().flatten().filter_map(Value::as_str)
    }

    fn is_true(&self, key: &str) -> bool {
        self.0.get(key) == Some(&Value::Boolean(true))
    }

    fn option_type(&self) -> Result<OptionType, String> {
        let name = self.text("type").ok_or("needs the key `type`")?;
        let known = TYPES.iter().find(|(known, _)| *known == name);
        let (_, value_type) =
            known.ok_or_else(|| unknown("type", name, TYPES.map(|(name, _)| name)))?;
        let choices = Vec::from_iter(self.texts("choices").map(keep));
        match value_type {
            _ if choices.is_empty() => Ok(*value_type),
            OptionType::Text => Ok(OptionType::Choice(choices.leak())),
            _ => Err("only the type `text` takes `choices`".into()),
        }
    }
}
