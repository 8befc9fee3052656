use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::Result;
use crate::text::Text;

fn reader_in_pieces(text: &str, piece: usize) -> JsonReader {
    let characters: Vec<char> = text.chars().collect();
    JsonReader::new(Text::from_chunks(characters.chunks(piece).map(String::from_iter).collect()))
}

fn whole<T>(
    text: &str,
    piece: usize,
    read: impl FnOnce(&mut JsonReader) -> Result<T>,
) -> Result<T> {
    let mut reader = reader_in_pieces(text, piece);
    let value = read(&mut reader)?;
    reader.finish().map(|()| value)
}

fn walk(reader: &mut JsonReader) -> Result<Value> {
    Ok(match reader.peek()? {
        Some(b'[') => reader.list(walk)?.into(),
        Some(b'"') => reader.string(|text| text.into())?,
        Some(b'{') => {
            let mut members = serde_json::Map::new();
            reader.object(|reader, key| {
                walk(reader).map(|value| drop(members.insert(key.into(), value)))
            })?;
            members.into()
        }
        _ => reader.parse()?,
    })
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = r#"[a"\\\[\]{}λ\n,]{0,6}"#;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        (-1e9..1e9).prop_map(Value::from),
        text.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::btree_map(text, inner, 0..5).prop_map(|map| json!(map)),
        ]
    })
}

/// Mostly valid arrays of integers of every length, with the odd intruder.
fn number_arrays() -> impl Strategy<Value = String> {
    let element = prop_oneof![
        60 => "[1-9][0-9]{0,8}|0",
        8 => r"[0-9]{1,8}\.[0-9]{0,10}",
        3 => "null|-1| 7|7 |1e2|2\\.0",
        1 => "0[0-9]|-5|1\\.5|4294967295||:|/|é|1 2|NaN|true|false|falsey|nullx",
    ];
    prop::collection::vec(element, 0..60).prop_map(|elements| format!("[{}]", elements.join(",")))
}

#[test]
fn an_object_ends_at_its_brace_wherever_blocks_begin() {
    for padding in 0..130 {
        let padding = "x".repeat(padding);
        let object =
            format!(r#"{{"{padding}":"}}","a":{{"b\"{{":"\\","c":[{{}}]}},"{padding}{{":1}}"#);
        serde_json::from_str::<Value>(&object).unwrap();
        let mut reader = JsonReader::from_text(format!("[{object},{}]", "{},".repeat(50)));
        reader.enter_array().unwrap();
        assert!(reader.next_element().unwrap());
        assert_eq!(reader.peek_raw().unwrap(), object.as_bytes());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn walking_and_skipping_agree_with_serde_json(value in any_json(), piece in 1..40_usize, pretty: bool) {
        let text = if pretty { format!("{value:#}") } else { value.to_string() };
        prop_assert_eq!(whole(&text, piece, walk).unwrap(), value);
        prop_assert!(whole(&text, piece, JsonReader::skip).is_ok());
    }

    #[test]
    fn number_columns_agree_with_serde_json(text in number_arrays(), piece in 1..200_usize) {
        let as_index = |number: Option<f64>| match number {
            None | Some(-1.0) => Some(NO_INDEX),
            Some(n) => ((0.0..4294967295.0).contains(&n) && n.fract() == 0.0).then_some(n as u32),
        };
        let plain = serde_json::from_str::<Vec<Option<f64>>>(&text).ok();
        let indexes: Option<Vec<u32>> = plain.and_then(|numbers| numbers.into_iter().map(as_index).collect());
        prop_assert_eq!(whole(&text, piece, JsonReader::indexes).ok(), indexes);

        let normal = |value: Value| value.as_f64().map_or(value, number);
        let plain = serde_json::from_str::<Vec<Value>>(&text).ok();
        let column = whole(&text, piece, JsonReader::column).ok();
        prop_assert_eq!(
            column.map(|column| (0..column.len()).map(|row| normal(column.get(row))).collect::<Vec<_>>()),
            plain.map(|values| values.into_iter().map(normal).collect())
        );
    }
}

#[test]
fn errors_give_line_column_and_path() {
    let text = "{\"a\": [\n{\"b\": [1,22,333,4444,55555,x,6,7,8,9]}]}";
    for piece in [1, 7, 100] {
        let read = |r: &mut JsonReader| {
            r.object(|r, _| r.array(|r| r.object(|r, _| r.indexes().map(drop))))
        };
        let error = whole(text, piece, read).unwrap_err().to_string();
        assert!(
            error.starts_with("line 2, column 28, in a[0].b[5]: expected a number, found \"x"),
            "{error}"
        );
    }
    let error = whole("{\"a\": {\"b\":\n [1, true]}}", 5, |r| {
        r.object(|r, _| r.parse::<std::collections::BTreeMap<String, Vec<u8>>>().map(drop))
    });
    assert_eq!(
        error.unwrap_err().to_string(),
        "line 2, column 9, in a.b[1]: invalid type: boolean `true`, expected u8"
    );
}

#[test]
fn half_a_surrogate_pair_is_replaced_and_a_whole_one_kept() {
    let text: String = whole(r#""\ud83d\ude00 \ud83d \\ud83d""#, 4, JsonReader::parse).unwrap();
    assert_eq!(text, "😀 \u{fffd} \\ud83d");
}

#[test]
fn a_million_brackets_are_an_error() {
    let text = "[".repeat(1_000_000) + &"]".repeat(1_000_000);
    let error = whole(&text, 100_000, JsonReader::parse::<Value>).unwrap_err().to_string();
    assert!(error.ends_with("recursion limit exceeded"), "{error}");
}

#[test]
fn written_indexes_agree_with_serde_json() {
    let around_powers =
        (0..10).flat_map(|power| [10_u32.pow(power) - 1, 10_u32.pow(power), u32::MAX]);
    // Each half of eight digits is converted by itself, so this covers every case of either.
    let halves = (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_001]);
    let indexes: Vec<u32> = around_powers.chain(halves).collect();
    for length in (0..2000).step_by(30).chain([1, indexes.len()]) {
        let mut text = Vec::new();
        JsonWriter::document(&mut text, |json| {
            json.indexes("a", indexes[..length].iter().copied())
        })
        .unwrap();
        assert!(text == format!("{}\n", json!({"a": &indexes[..length]})).into_bytes(), "{length}");
    }
}
