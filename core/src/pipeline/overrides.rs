//! What the command line changes in a pipeline.

use super::config::IDLE;
use super::setup::find_option;
use super::{Origin, Pipeline, Setting, Setup, Stage};
use crate::Result;
use crate::plugin::{Kind, OptionSpec, OptionValue, Plugin, Wildcards};
use crate::wording::unknown;

impl Setup {
    /// Sets an option, read by its type, on the stage with this id, or else on every stage of that
    /// name that declares it. The name `idle` stands for the pipeline's lists of waits.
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
        let new_value = |option: &OptionSpec, _| option.value_type().read(text);
        let is_used = self.change_stages(pipeline, |_, _| true, key, origin, new_value)?;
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
        let (mut ids, mut with_id) = (Vec::new(), Vec::new());
        pipeline.for_each_stage(|kind, stage| {
            if stage.id.as_deref() == Some(name) {
                with_id = self.candidates(kind, stage);
            }
            ids.extend(stage.id.clone());
            Ok(())
        })?;
        let is_id = ids.iter().any(|id| id == name);
        let plugins = if is_id { with_id } else { self.plugins_called(name, &ids, origin)? };
        find_option(name, &plugins, key).map_err(|error| origin.mistake(error))?;
        let is_meant = |plugin: &Plugin, stage: &Stage| match is_id {
            true => stage.id.as_deref() == Some(name),
            false => plugin.names().any(|known| known == name),
        };
        if !self.change_stages(pipeline, is_meant, key, origin, new_value)? {
            return Err(
                origin.mistake(format!("the pipeline has no `{name}` stage that takes `{key}`"))
            );
        }
        Ok(())
    }

    fn plugins_called(&self, name: &str, ids: &[String], origin: &Origin) -> Result<Vec<&Plugin>> {
        self.registry.named(name).map_err(|error| {
            let names = self.registry.all().iter().map(|plugin| plugin.name);
            match ids {
                [] => origin.mistake(error),
                _ => origin.mistake(unknown(
                    "plugin or id",
                    name,
                    ids.iter().map(|id| &**id).chain(names.map(|it| it as &str)),
                )),
            }
        })
    }

    /// Returns whether any stage that is meant has the option.
    fn change_stages(
        &self,
        pipeline: &mut Pipeline,
        is_meant: impl Fn(&Plugin, &Stage) -> bool,
        key: &str,
        origin: &Origin,
        new_value: impl Fn(&OptionSpec, Option<toml::Value>) -> toml::Value,
    ) -> Result<bool> {
        let mut is_used = false;
        pipeline.for_each_stage(|kind, stage| {
            let plugins = self.candidates(kind, stage).into_iter();
            let mut meant = plugins.filter(|plugin| is_meant(plugin, stage));
            if let Some((plugin, option)) = meant.find_map(|it| Some((it, it.option(key)?))) {
                let value = new_value(option, self.value_of(plugin, option, &stage.options)?);
                stage.options.insert(key.into(), Setting { value, origin: origin.clone() });
                is_used = true;
            }
            Ok(())
        })?;
        Ok(is_used)
    }
}
