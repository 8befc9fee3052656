use json_slabs::Builder;
use serde_json::{Value, json};

use crate::input::Input;
use crate::json::{JsonReader, JsonWriter, NO_INDEX};
use crate::model::Column;

fn reader(builder: Builder, root: &str) -> JsonReader {
    Input::from_bytes(builder.finish(root.as_bytes())).json_or_slabs().unwrap()
}

#[test]
fn every_type_of_number_is_a_column_and_a_column_of_indexes() {
    let slabs = || {
        let mut builder = Builder::new();
        builder.add_slab(&[-1_i8, 127]);
        builder.add_slab(&[0_u8, 255]);
        builder.add_slab(&[-1_i16, 300]);
        builder.add_slab(&[0_u16, 65535]);
        builder.add_slab(&[-1_i32, 70_000]);
        builder.add_slab(&[0_u32, 3_000_000_000]);
        builder.add_slab(&[-1_f32, 2.0]);
        builder.add_slab(&[-1_f64, 3.0]);
        builder.add_slab(&[-1_i64, 4]);
        builder.add_slab(&[0_u64, 5]);
        reader(builder, &Value::from_iter((1..=10).map(|slab| json!({"$s": slab}))).to_string())
    };
    let firsts = [-1, 0, -1, 0, -1, 0, -1, -1, -1, 0];
    let seconds = [127_u32, 255, 300, 65535, 70_000, 3_000_000_000, 2, 3, 4, 5];
    let pairs = || firsts.into_iter().zip(seconds);
    let columns = pairs().map(|(a, b)| Column::Numbers(vec![a.into(), b.into()]));
    assert_eq!(slabs().list(JsonReader::column), Ok(columns.collect()));
    let indexes = pairs().map(|(a, b)| vec![if a < 0 { NO_INDEX } else { 0 }, b]);
    assert_eq!(slabs().list(JsonReader::indexes), Ok(indexes.collect()));
}

#[test]
fn a_value_that_is_parsed_whole_has_its_references_followed() {
    let mut builder = Builder::new();
    builder.add_slab(&[1.5, 2.0]);
    builder.add_json_slab(br#"{"a": { "$s" : 1 }, "b": {"$s":3}}"#.into());
    builder.add_json_slab(b"7".into());
    builder.add_slab(&[8_u8]);
    builder.add_json_slab(b"9".into());
    let root = r#"[[{"$s":2}], {"$s":4}, {"$s":5}, {"$s":1, "c":0}, ["{\"$s\":1}"]]"#;
    let mut reader = reader(builder, root);
    assert_eq!(
        Value::from(reader.list(JsonReader::parse::<Value>).unwrap()),
        json!([[{"a": [1.5, 2], "b": 7}], [8], 9, {"$s": 1, "c": 0}, ["{\"$s\":1}"]])
    );
    assert_eq!(reader.finish(), Ok(()));
}

#[test]
fn a_file_beyond_4_gib_is_refused_before_a_byte_is_written() {
    let mut out = Vec::new();
    let outcome = JsonWriter::slab_document(&mut out, |json| {
        json.indexes("fits", 0..1 << 29)?;
        json.indexes("does not", 0..1 << 29)
    });
    assert!(outcome.unwrap_err().to_string().contains("cannot be larger than 4 GiB"));
    assert!(out.is_empty());
}
