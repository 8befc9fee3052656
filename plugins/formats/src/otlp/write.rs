//! Makes a pprof profile, and turns that into OTLP as OpenTelemetry's collector does.

use std::io::Write;

use indexmap::IndexSet;
use profpipe_core::analysis::WeightOption;
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter};
use profpipe_core::{Error, Result};
use prost::Message;
use rustc_hash::FxHashMap;

use super::key;
use super::wire::{self, AnyValue, Array, Attribute, Dictionary, KeyValue};
use crate::pprof::wire as pprof;

profpipe_core::options! {
    pub(super) struct OtlpExporter {
        /// Write JSON; by default, where the file's name ends in .json
        json: Option<bool>,
        ..weight: WeightOption,
    }
}

impl Exporter for OtlpExporter {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let name =
            cx.output_path().map(|path| path.to_string_lossy().to_lowercase()).unwrap_or_default();
        let is_json = self.json.unwrap_or(name.trim_end_matches(".gz").ends_with(".json"));
        let mut bytes = Vec::new();
        crate::pprof::write::write(&profiles[0], self.weight.name(), &mut bytes, cx)?;
        let data = translated(pprof::Profile::decode(&*bytes).map_err(Error::new)?)?;
        if is_json {
            serde_json::to_writer(&mut *out, &data)?;
            out.write_all(b"\n")?;
        } else {
            out.write_all(&data.encode_to_vec())?;
        }
        Ok(())
    }
}

/// Our pprof ids count from 1, and so are the indexes of tables that start with an empty entry.
fn translated(mut file: pprof::Profile) -> Result<wire::ProfilesData> {
    let mut tables = Tables::new(file.string_table.drain(..).map(Vec::from).collect());
    tables.add_code(&file);
    let mut attribute_indices = Vec::new();
    if !file.comment.is_empty() {
        let comments = list(file.comment.iter().map(|&index| tables.text(index)));
        attribute_indices.push(tables.attribute(key::COMMENTS, comments));
    }
    for (key, index) in [
        (key::DROP_FRAMES, file.drop_frames),
        (key::KEEP_FRAMES, file.keep_frames),
        (key::DOC_URL, file.doc_url),
    ] {
        attribute_indices.extend((index != 0).then(|| tables.attribute(key, tables.text(index))));
    }

    // Viewers show the first profile, whereas pprof shows the last type.
    let mut order = Vec::from_iter(0..file.sample_type.len());
    let named = file.sample_type.iter().position(|kind| kind.name == file.default_sample_type);
    order[..named.map_or(file.sample_type.len(), |it| it + 1)].rotate_right(1);
    let mut samples = Vec::new();
    for bytes in std::mem::take(&mut file.sample) {
        let sample = pprof::Sample::decode(&*bytes).map_err(Error::new)?;
        samples.push((tables.sample(&sample), sample.value));
    }
    let value_type = |it: pprof::ValueType| wire::ValueType {
        type_strindex: it.name as i32,
        unit_strindex: it.unit as i32,
    };
    let profiles = order.iter().map(|&column| wire::Profile {
        sample_type: value_type(file.sample_type[column]),
        samples: (samples.iter())
            .map(|(sample, values)| wire::Sample { values: vec![values[column]], ..sample.clone() })
            .collect(),
        time_unix_nano: file.time_nanos as u64,
        duration_nano: file.duration_nanos as u64,
        period_type: file.period_type.map(value_type),
        period: file.period,
        attribute_indices: attribute_indices.clone(),
    });

    let pair = |key: &str, value| KeyValue { key: key.into(), value: Some(value), key_strindex: 0 };
    let positions =
        order.iter().map(|&it| AnyValue { int_value: Some(it as i64), ..AnyValue::default() });
    let mut attributes = vec![pair(key::TYPE_ORDER, list(positions))];
    attributes
        .extend(named.map(|_| pair(key::DEFAULT_TYPE, tables.text(file.default_sample_type))));
    let scope = wire::ScopeProfiles {
        scope: wire::Scope { name: "profpipe".into(), attributes },
        profiles: profiles.collect(),
    };
    let resource = wire::ResourceProfiles { scope_profiles: vec![scope], ..Default::default() };
    Ok(wire::ProfilesData { resource_profiles: vec![resource], dictionary: tables.finish() })
}

fn list(values: impl Iterator<Item = AnyValue>) -> AnyValue {
    AnyValue { array_value: Some(Array { values: values.collect() }), ..AnyValue::default() }
}

/// No table may hold an entry twice.
struct Tables {
    dictionary: Dictionary,
    strings: IndexSet<Vec<u8>>,
    stacks: IndexSet<Vec<i32>>,
    /// By their encoding.
    attributes: FxHashMap<Vec<u8>, i32>,
}

impl Tables {
    fn new(strings: Vec<Vec<u8>>) -> Self {
        let dictionary = Dictionary {
            mapping_table: vec![Default::default()],
            location_table: vec![Default::default()],
            function_table: vec![Default::default()],
            link_table: vec![wire::Link { trace_id: vec![0; 16], span_id: vec![0; 8] }],
            attribute_table: vec![Default::default()],
            ..Dictionary::default()
        };
        Self {
            dictionary,
            strings: strings.into_iter().collect(),
            stacks: [Vec::new()].into(),
            attributes: FxHashMap::default(),
        }
    }

    fn text(&self, index: i64) -> AnyValue {
        AnyValue {
            string_value: Some(String::from_utf8_lossy(&self.strings[index as usize]).into()),
            ..AnyValue::default()
        }
    }

    fn attribute(&mut self, key: &str, value: AnyValue) -> i32 {
        let key_strindex = self.strings.insert_full(key.into()).0 as i32;
        self.index_of(Attribute { key_strindex, value: Some(value), unit_strindex: 0 })
    }

    fn index_of(&mut self, attribute: Attribute) -> i32 {
        let table = &mut self.dictionary.attribute_table;
        *self.attributes.entry(attribute.encode_to_vec()).or_insert_with(|| {
            table.push(attribute);
            table.len() as i32 - 1
        })
    }

    /// Without its value.
    fn sample(&mut self, sample: &pprof::Sample) -> wire::Sample {
        let attribute = |label: &pprof::Label| {
            let number = AnyValue { int_value: Some(label.number), ..AnyValue::default() };
            let value = Some(if label.text == 0 { number } else { self.text(label.text) });
            let unit_strindex =
                if label.unit == label.key && label.number == 0 { 0 } else { label.unit as i32 };
            i64::from(self.index_of(Attribute {
                key_strindex: label.key as i32,
                value,
                unit_strindex,
            }))
        };
        let attribute_indices = sample.label.iter().map(attribute).collect();
        let stack_index =
            self.stacks.insert_full(sample.location_id.iter().map(|&id| id as i32).collect()).0
                as i32;
        wire::Sample { stack_index, attribute_indices, ..Default::default() }
    }

    fn add_code(&mut self, file: &pprof::Profile) {
        for row in &file.mapping {
            let yes = AnyValue { bool_value: Some(true), ..AnyValue::default() };
            let build_id =
                (row.build_id != 0).then(|| self.attribute(key::BUILD_ID, self.text(row.build_id)));
            let has_functions = row.has_functions.then(|| self.attribute(key::HAS_FUNCTIONS, yes));
            self.dictionary.mapping_table.push(wire::Mapping {
                memory_start: row.memory_start,
                memory_limit: row.memory_limit,
                file_offset: row.file_offset,
                filename_strindex: row.filename as i32,
                attribute_indices: build_id.into_iter().chain(has_functions).collect(),
            });
        }
        self.dictionary.function_table.extend(file.function.iter().map(|row| wire::Function {
            name_strindex: row.name as i32,
            system_name_strindex: row.system_name as i32,
            filename_strindex: row.filename as i32,
            start_line: row.start_line,
        }));
        let line = |it: &pprof::Line| wire::Line {
            function_index: it.function_id as i32,
            line: it.line,
            column: it.column,
        };
        self.dictionary.location_table.extend(file.location.iter().map(|row| wire::Location {
            mapping_index: row.mapping_id as i32,
            address: row.address,
            lines: row.line.iter().map(line).collect(),
        }));
    }

    fn finish(self) -> Dictionary {
        let stack_table = self
            .stacks
            .into_iter()
            .map(|location_indices| wire::Stack { location_indices })
            .collect();
        Dictionary {
            string_table: self.strings.into_iter().collect(),
            stack_table,
            ..self.dictionary
        }
    }
}
