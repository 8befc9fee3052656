//! A JSON Schema of pipeline files, for editors. It is made from the registry.

use serde_json::{Map, Value, json};

use super::migrate::IDLE_KEYS;
use super::{Settings, Setup};
use crate::Result;
use crate::plugin::{IdleLists, Kind, OptionSpec, OptionType, Plugin};

impl Setup {
    pub fn schema(&self) -> Result<Value> {
        let mut definitions = Map::new();
        for kind in [Kind::Importer, Kind::Transform, Kind::Exporter] {
            definitions.insert(kind.to_string(), self.stage_schema(kind)?);
            definitions.insert(format!("known-{kind}"), self.known_stage_schema(kind));
        }
        definitions.insert(
            "parameter".into(),
            json!({"type": "string", "pattern": r"\{params\.[A-Za-z0-9_-]+\}"}),
        );
        let idle = Map::from_iter(
            IdleLists::OPTIONS.iter().map(|it| (it.name().into(), option_schema(it))),
        );
        let value = json!({"not": {"type": "object"}});
        let name = json!({"pattern": "^[A-Za-z0-9_-]+$"});
        let param = table(json!({
            "default": described("Without one, the parameter is required", value.clone()),
            "help": {"type": "string"},
        }));
        let mut test = table(json!({
            "name": {"type": "string", "minLength": 1},
            "input": described("Read this in place of the pipeline's inputs", one_or_more_texts()),
            "params": {"type": "object", "additionalProperties": value},
        }));
        test["required"] = json!(["name"]);
        let mut schema = table(json!({
            "plugins": described("A plugins.toml to add, which can run commands", json!({"type": "string"})),
            "params": {"type": "object", "propertyNames": name, "additionalProperties": param},
            "input": list_of("importer"),
            "transform": list_of("transform"),
            "output": list_of("exporter"),
            "idle": described("The functions in which a thread waits", table(idle.into())),
            "test": described("The runs of `profpipe test`", json!({"type": "array", "items": test})),
        }));
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["title"] = "A profpipe pipeline".into();
        // A pipeline's own plugins.toml may add plugins of any name.
        schema["if"] = json!({"properties": {"plugins": false}});
        schema["then"] = json!({"properties": {
            "input": list_of("known-importer"),
            "transform": list_of("known-transform"),
            "output": list_of("known-exporter"),
        }});
        schema["definitions"] = definitions.into();
        Ok(schema)
    }

    fn names(&self, kind: Kind) -> Value {
        let named = |plugin: &Plugin| {
            let summary = plugin.summary;
            plugin.names().map(move |name| json!({"const": name, "description": summary}))
        };
        self.registry.of_kind(kind).flat_map(named).collect()
    }

    /// A stage whose plugins are all in the registry.
    fn known_stage_schema(&self, kind: Kind) -> Value {
        let names = Vec::from_iter(self.registry.of_kind(kind).flat_map(Plugin::names));
        json!({"type": "object", "properties": {
            "use": {"anyOf": [{"enum": names}, reference("parameter")]},
            "transform": list_of("known-transform"),
        }})
    }

    fn stage_schema(&self, kind: Kind) -> Result<Value> {
        let mut keys = json!({
            "use": {"description": format!("The {kind}"), "anyOf": [{"anyOf": self.names(kind)}, {"type": "string"}]},
            "id": {"description": "What `--set ID.KEY=VALUE` and snapshots call this stage", "type": "string"},
        });
        let branch = described("Transforms for this stage alone", list_of("transform"));
        match kind {
            Kind::Importer => {
                keys["path"] = described("A file, a folder or a glob", one_or_more_texts());
                keys["side"] =
                    json!({"description": "Its side in a diff", "enum": ["base", "new"]});
                keys["transform"] = branch;
            }
            Kind::Transform => {
                keys["pipeline"] =
                    json!({"description": "Include this pipeline's transforms", "type": "string"});
            }
            Kind::Exporter => {
                keys["path"] =
                    json!({"description": "Without one, standard output", "type": "string"});
                keys["transform"] = branch;
            }
        }
        let mut own_keys = Map::from_iter(
            keys.as_object().into_iter().flatten().map(|(key, _)| (key.clone(), true.into())),
        );
        if kind != Kind::Importer {
            for (old, new) in IDLE_KEYS {
                own_keys.insert(
                    old.into(),
                    json!({"description": format!("Now `{new}` under [idle]")}),
                );
            }
        }

        let mut rules = Vec::new();
        let mut of_any = own_keys.clone();
        for plugin in self.registry.of_kind(kind) {
            let is_used = json!({"required": ["use"], "properties": {"use": {"enum": Vec::from_iter(plugin.names())}}});
            rules.push(
                json!({"if": is_used, "then": self.plugin_schema(plugin, own_keys.clone())?}),
            );
            for option in plugin.options {
                of_any.entry(option.name()).or_insert(json!({"description": option.doc()}));
            }
        }
        let nameless = match kind {
            Kind::Transform => json!({"required": ["pipeline"], "maxProperties": 1}),
            _ => table(of_any.into()),
        };
        rules.push(json!({"if": {"properties": {"use": false}}, "then": nameless}));
        Ok(json!({"type": "object", "properties": keys, "allOf": rules}))
    }

    /// It requires no option, since `--set` or plugins.toml may give any.
    fn plugin_schema(&self, plugin: &Plugin, mut keys: Map<String, Value>) -> Result<Value> {
        keys.remove("pipeline");
        for option in plugin.options {
            let mut schema = option_schema(option);
            if let Some(default) =
                self.value_of(plugin, option, &Settings::new())?.filter(|it| !it.is_array())
            {
                schema["default"] = serde_json::to_value(default)?;
            }
            keys.insert(option.name().into(), schema);
        }
        Ok(table(keys.into()))
    }
}

fn option_schema(option: &OptionSpec) -> Value {
    described(option.doc(), type_schema(option.value_type()))
}

fn type_schema(value_type: OptionType) -> Value {
    let or_parameter = |own: Value| json!({"anyOf": [own, reference("parameter")]});
    match value_type {
        OptionType::Bool => or_parameter(json!({"type": "boolean"})),
        OptionType::Integer => or_parameter(json!({"type": "integer"})),
        OptionType::Number => or_parameter(json!({"type": "number"})),
        OptionType::Choice(words) => or_parameter(json!({"enum": words})),
        OptionType::Path => json!({"type": "string"}),
        OptionType::Text | OptionType::Regex | OptionType::NamePattern => {
            json!({"anyOf": [{"type": "string"}, {"type": "integer"}]})
        }
        OptionType::List(item) => {
            json!({"anyOf": [{"type": "array", "items": type_schema(*item)}, type_schema(*item)]})
        }
    }
}

fn table(keys: Value) -> Value {
    json!({"type": "object", "properties": keys, "additionalProperties": false})
}

fn described(description: &str, mut schema: Value) -> Value {
    schema["description"] = description.into();
    schema
}

fn reference(definition: &str) -> Value {
    json!({"$ref": format!("#/definitions/{definition}")})
}

fn list_of(definition: &str) -> Value {
    json!({"type": "array", "items": reference(definition)})
}

fn one_or_more_texts() -> Value {
    json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}, "minItems": 1}]})
}
