//! What the command line changes in a pipeline.

use super::config::IDLE;
use super::setup::find_option;
use super::{Origin, Pipeline, Setting, Setup, Stage};
use crate::Result;
use crate::plugin::{Kind, OptionSpec, OptionValue, Plugin, Wildcards};

impl Setup {
    /// Sets an option, read by its type, on every stage of that name that declares it. The name
    /// `idle` stands for the pipeline's lists of waits.
    pub fn set(
        &self,
        pipeline: &mut Pipeline,
        name: &str,
        key: &str,
        text: &str,
        origin: &Origin,
    ) -> Result<()> {
        if name == IDLE {
            let list = Setting { value: Wildcards::TYPE.read(text), origin: origin.clone() };
            pipeline.idle.insert(key.into(), list);
            return Ok(());
        }
        self.change(pipeline, name, key, origin, |option, _| option.value_type().read(text))
    }

    /// Sets an option on every stage that declares it, whatever its plugin.
    pub fn set_everywhere(
        &self,
        pipeline: &mut Pipeline,
        key: &str,
        text: &str,
        origin: &Origin,
    ) -> Result<()> {
        let plugins = self.registry.all().iter();
        let is_used = self.change_stages(pipeline, plugins, key, origin, |option, _| {
            option.value_type().read(text)
        })?;
        is_used
            .then_some(())
            .ok_or_else(|| origin.mistake(format!("no stage of the pipeline takes `{key}`")))
    }

    /// Like [`Setup::set`], but adds items to the list that the stage would have had.
    pub fn extend(
        &self,
        pipeline: &mut Pipeline,
        name: &str,
        key: &str,
        items: &[String],
        origin: &Origin,
    ) -> Result<()> {
        self.change(pipeline, name, key, origin, |_, current| {
            let mut list = current.and_then(|list| list.as_array().cloned()).unwrap_or_default();
            list.extend(items.iter().cloned().map(toml::Value::String));
            list.into()
        })
    }

    /// Sets the option that `-t NAME=VALUE` stands for.
    pub fn set_main(&self, transform: &mut Stage, text: &str) -> Result<()> {
        let plugin = self.plugin_of(Kind::Transform, transform)?;
        let origin = transform.origin.clone();
        let option = plugin.options.iter().find(|option| option.is_main());
        let option =
            option.ok_or_else(|| origin.mistake(format!("`{}` takes no value", plugin.name)))?;
        transform.options.insert(
            option.name().into(),
            Setting { value: option.value_type().read(text), origin },
        );
        Ok(())
    }

    fn change(
        &self,
        pipeline: &mut Pipeline,
        name: &str,
        key: &str,
        origin: &Origin,
        new_value: impl Fn(&OptionSpec, Option<toml::Value>) -> toml::Value,
    ) -> Result<()> {
        let plugins = self.registry.named(name).map_err(|error| origin.mistake(error))?;
        find_option(name, &plugins, key).map_err(|error| origin.mistake(error))?;
        if !self.change_stages(pipeline, plugins.into_iter(), key, origin, new_value)? {
            return Err(
                origin.mistake(format!("the pipeline has no `{name}` stage that takes `{key}`"))
            );
        }
        Ok(())
    }

    /// Returns whether any stage of these plugins has the option.
    fn change_stages<'a>(
        &self,
        pipeline: &mut Pipeline,
        plugins: impl Iterator<Item = &'a Plugin>,
        key: &str,
        origin: &Origin,
        new_value: impl Fn(&OptionSpec, Option<toml::Value>) -> toml::Value,
    ) -> Result<bool> {
        let mut is_used = false;
        for plugin in plugins {
            let Some(option) = plugin.option(key) else { continue };
            for stage in stages_of(pipeline, plugin) {
                let value = new_value(option, self.value_of(plugin, option, &stage.options)?);
                stage.options.insert(key.into(), Setting { value, origin: origin.clone() });
                is_used = true;
            }
        }
        Ok(is_used)
    }
}

/// An input that names no importer may turn out to be any.
fn stages_of<'a>(
    pipeline: &'a mut Pipeline,
    plugin: &'a Plugin,
) -> impl Iterator<Item = &'a mut Stage> {
    let stages = match plugin.kind {
        Kind::Importer => &mut pipeline.inputs,
        Kind::Transform => &mut pipeline.transforms,
        Kind::Exporter => &mut pipeline.outputs,
    };
    stages.iter_mut().filter(|stage| match &stage.plugin {
        Some(name) => plugin.names().any(|known| known == name),
        None => plugin.kind == Kind::Importer,
    })
}
