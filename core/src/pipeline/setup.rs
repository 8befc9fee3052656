//! Plugins together with their defaults: all that is needed to build a stage.

use super::config::{FUNCTIONS, IDLE};
use super::{Config, Origin, Registry, Setting, Settings, Stage};
use crate::plugin::{Exporter, IdleLists, Importer, Instance, Kind, OptionSpec, Plugin, Transform};
use crate::wording::unknown;
use crate::{Error, Result};

pub struct Setup {
    pub registry: Registry,
    pub config: Config,
    /// The exporter of an output that has neither `use` nor a file name.
    pub default_exporter: &'static str,
}

macro_rules! builders {
    ($($method:ident -> $kind:ident;)*) => {$(
        pub fn $method(&self, plugin: &Plugin, stage: &Stage) -> Result<Box<dyn $kind>> {
            match self.build(plugin, stage)? {
                Instance::$kind(instance) => Ok(instance),
                _ => Err(stage.origin.mistake(format!("`{}` is no {}", plugin.name, Kind::$kind))),
            }
        }
    )*};
}

impl Setup {
    /// Checks all defaults, so that a mistake shows whether or not its plugin is used.
    pub fn new(
        mut registry: Registry,
        mut config: Config,
        default_exporter: &'static str,
    ) -> Result<Self> {
        super::external::register(&mut registry, &mut config)?;
        for (name, (origin, settings)) in &config.defaults {
            let plugins = registry.named(name).map_err(|error| origin.mistake(error))?;
            check_settings(name, &plugins, settings)?;
        }
        let options = registry.all().iter().flat_map(|plugin| plugin.options);
        let shared = options.filter(|option| option.shared_with == Some(FUNCTIONS));
        checked_table(FUNCTIONS, &Vec::from_iter(shared.copied()), &config.functions)?;
        checked_table(IDLE, IdleLists::OPTIONS, &config.idle)?;
        Ok(Self { registry, config, default_exporter })
    }

    /// Those of plugins.toml, unless a pipeline has its own.
    pub fn idle_lists(&self, own: &Settings) -> Result<IdleLists> {
        let defaults = IdleLists::OPTIONS.iter();
        let mut lists: toml::Table =
            defaults.filter_map(|it| Some((it.name().into(), it.default_value()?))).collect();
        for layer in [&self.config.idle, own] {
            lists.extend(checked_table(IDLE, IdleLists::OPTIONS, layer)?);
        }
        lists.try_into().map_err(Error::usage)
    }

    builders! {
        importer -> Importer;
        transform -> Transform;
        exporter -> Exporter;
    }

    /// The plugin that a stage names.
    pub fn plugin_of(&self, kind: Kind, stage: &Stage) -> Result<&Plugin> {
        let nameless = || match kind {
            Kind::Transform => stage
                .origin
                .mistake("name the transform with `use`, or a pipeline to include with `pipeline`"),
            _ => stage.origin.mistake(format!("name the {kind} with `use`")),
        };
        let name = stage.plugin.as_deref().ok_or_else(nameless)?;
        self.registry.find(kind, name).map_err(|error| stage.origin.mistake(error))
    }

    /// The value of an option: from `settings`, else from plugins.toml, else from the code.
    pub fn value_of(
        &self,
        plugin: &Plugin,
        option: &OptionSpec,
        settings: &Settings,
    ) -> Result<Option<toml::Value>> {
        let in_code =
            option.default_value().map(|value| Setting { value, origin: Origin::default() });
        let setting = self.setting_of(plugin, option.name(), settings).or(in_code.as_ref());
        setting.map(|setting| setting.checked(plugin.name, option)).transpose()
    }

    fn setting_of<'a>(
        &'a self,
        plugin: &Plugin,
        key: &str,
        settings: &'a Settings,
    ) -> Option<&'a Setting> {
        let shared_with = plugin.option(key).and_then(|option| option.shared_with);
        let defaults =
            plugin.names().chain(shared_with).filter_map(|it| self.config.defaults.get(it));
        std::iter::once(settings)
            .chain(defaults.map(|(_, settings)| settings))
            .chain((shared_with == Some(FUNCTIONS)).then_some(&self.config.functions))
            .find_map(|layer| layer.get(key))
    }

    fn build(&self, plugin: &Plugin, stage: &Stage) -> Result<Instance> {
        // The options of an input that names no importer were checked against all of them.
        if stage.plugin.is_some() {
            check_settings(plugin.name, &[plugin], &stage.options)?;
        }
        let mistake = |cause: Error| stage.origin.mistake(cause.at(plugin.name));
        let mut table = toml::Table::new();
        for option in plugin.options {
            match self.value_of(plugin, option, &stage.options)? {
                Some(value) => drop(table.insert(option.name().into(), value)),
                None if option.is_required() => return Err(mistake(missing(plugin, option))),
                None => {}
            }
        }
        (plugin.construct)(table).map_err(|cause| match &cause.option {
            Some(key) => {
                let origin = self
                    .setting_of(plugin, key, &stage.options)
                    .map_or(&stage.origin, |set| &set.origin);
                origin.mistake(format!("{}.{key}: {cause}", plugin.name))
            }
            None => mistake(cause),
        })
    }
}

fn missing(plugin: &Plugin, option: &OptionSpec) -> Error {
    let hint = if option.is_main() {
        format!(", as in `-t {}=VALUE`", plugin.name)
    } else {
        String::new()
    };
    Error::usage(format!("needs the option `{}`{hint}", option.name()))
}

/// The values of a table that belongs to no plugin, each checked against the option of its name.
fn checked_table(name: &str, options: &[OptionSpec], settings: &Settings) -> Result<toml::Table> {
    let check = |(key, setting): (&String, &Setting)| {
        let Some(option) = options.iter().find(|option| option.name() == key) else {
            let cause = unknown("list", key, options.iter().map(OptionSpec::name));
            return Err(setting.origin.mistake(format!("{name}: {cause}")));
        };
        Ok((key.clone(), setting.checked(name, option)?))
    };
    settings.iter().map(check).collect()
}

/// Checks that each setting is an option of one of `plugins`, and of the right type.
pub(super) fn check_settings(owner: &str, plugins: &[&Plugin], settings: &Settings) -> Result<()> {
    for (key, setting) in settings {
        let option =
            find_option(owner, plugins, key).map_err(|error| setting.origin.mistake(error))?;
        setting.checked(owner, option)?;
    }
    Ok(())
}

pub(super) fn find_option(
    owner: &str,
    plugins: &[&Plugin],
    key: &str,
) -> Result<&'static OptionSpec> {
    plugins.iter().find_map(|plugin| plugin.option(key)).ok_or_else(|| {
        let options = plugins.iter().flat_map(|plugin| plugin.options).map(OptionSpec::name);
        if key == "transform" {
            let cause = "only an input or an output has transforms of its own, each a table: `transform = [{ use = \"NAME\" }]`";
            return Error::usage(cause).at(owner);
        }
        let own_keys = ["use", "path", "transform"].into_iter();
        let own_keys = own_keys.filter(|own| strsim::damerau_levenshtein(own, key) == 1);
        Error::usage(unknown("option", key, options.chain(own_keys))).at(owner)
    })
}
