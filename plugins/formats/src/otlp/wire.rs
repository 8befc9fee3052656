//! The messages of protocol 1.10 and 1.11, as far as they are used, for protobuf and for JSON.
//! Entry 0 of each table is empty, and the index 0 stands for none.

use prost::Message;
use serde::{Deserialize, Serialize};

use crate::notes::is_default;

/// Declares a message. JSON leaves out defaults, and has 64-bit numbers as strings.
macro_rules! message {
    ($name:ident { $($(#[$more:meta])* $field:ident: $type:ty = [$($prost:tt)*];)* }) => {
        #[derive(Clone, PartialEq, Message, Deserialize, Serialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name {
            $(#[prost($($prost)*)] #[serde(skip_serializing_if = "is_default")] $(#[$more])* pub $field: $type,)*
        }
    };
}

message!(ProfilesData {
    resource_profiles: Vec<ResourceProfiles> = [message, repeated, tag = "1"];
    dictionary: Dictionary = [message, required, tag = "2"];
});

message!(ResourceProfiles {
    resource: Resource = [message, required, tag = "1"];
    scope_profiles: Vec<ScopeProfiles> = [message, repeated, tag = "2"];
});

message!(Resource {
    attributes: Vec<KeyValue> = [message, repeated, tag = "1"];
});

message!(ScopeProfiles {
    scope: Scope = [message, required, tag = "1"];
    profiles: Vec<Profile> = [message, repeated, tag = "2"];
});

message!(Scope {
    name: String = [string, tag = "1"];
    attributes: Vec<KeyValue> = [message, repeated, tag = "3"];
});

message!(Profile {
    sample_type: ValueType = [message, required, tag = "1"];
    #[serde(alias = "sample")]
    samples: Vec<Sample> = [message, repeated, tag = "2"];
    #[serde(with = "long")]
    time_unix_nano: u64 = [fixed64, tag = "3"];
    #[serde(with = "long")]
    duration_nano: u64 = [uint64, tag = "4"];
    period_type: Option<ValueType> = [message, optional, tag = "5"];
    #[serde(with = "long")]
    period: i64 = [int64, tag = "6"];
    attribute_indices: Vec<i32> = [int32, repeated, tag = "11"];
});

message!(ValueType {
    type_strindex: i32 = [int32, tag = "1"];
    unit_strindex: i32 = [int32, tag = "2"];
});

// Up to 1.9, field 2 held the values and 3 the attributes. Lists of the widest type take either.
message!(Sample {
    stack_index: i32 = [int32, tag = "1"];
    attribute_indices: Vec<i64> = [int64, repeated, tag = "2"];
    #[serde(skip)]
    link_index: Vec<i64> = [int64, repeated, tag = "3"];
    #[serde(with = "longs")]
    values: Vec<i64> = [int64, repeated, tag = "4"];
    #[serde(with = "longs")]
    timestamps_unix_nano: Vec<u64> = [fixed64, repeated, tag = "5"];
});

message!(Dictionary {
    mapping_table: Vec<Mapping> = [message, repeated, tag = "1"];
    location_table: Vec<Location> = [message, repeated, tag = "2"];
    function_table: Vec<Function> = [message, repeated, tag = "3"];
    link_table: Vec<Link> = [message, repeated, tag = "4"];
    #[serde(with = "texts")]
    string_table: Vec<Vec<u8>> = [bytes = "vec", repeated, tag = "5"];
    attribute_table: Vec<Attribute> = [message, repeated, tag = "6"];
    stack_table: Vec<Stack> = [message, repeated, tag = "7"];
});

message!(Mapping {
    #[serde(with = "long")]
    memory_start: u64 = [uint64, tag = "1"];
    #[serde(with = "long")]
    memory_limit: u64 = [uint64, tag = "2"];
    #[serde(with = "long")]
    file_offset: u64 = [uint64, tag = "3"];
    filename_strindex: i32 = [int32, tag = "4"];
    attribute_indices: Vec<i32> = [int32, repeated, tag = "5"];
});

message!(Location {
    mapping_index: i32 = [int32, tag = "1"];
    #[serde(with = "long")]
    address: u64 = [uint64, tag = "2"];
    #[serde(alias = "line")]
    lines: Vec<Line> = [message, repeated, tag = "3"];
});

message!(Line {
    function_index: i32 = [int32, tag = "1"];
    #[serde(with = "long")]
    line: i64 = [int64, tag = "2"];
    #[serde(with = "long")]
    column: i64 = [int64, tag = "3"];
});

message!(Function {
    name_strindex: i32 = [int32, tag = "1"];
    system_name_strindex: i32 = [int32, tag = "2"];
    filename_strindex: i32 = [int32, tag = "3"];
    #[serde(with = "long")]
    start_line: i64 = [int64, tag = "4"];
});

message!(Link {
    #[serde(skip)]
    trace_id: Vec<u8> = [bytes = "vec", tag = "1"];
    #[serde(skip)]
    span_id: Vec<u8> = [bytes = "vec", tag = "2"];
});

message!(Stack {
    location_indices: Vec<i32> = [int32, repeated, tag = "1"];
});

message!(Attribute {
    key_strindex: i32 = [int32, tag = "1"];
    value: Option<AnyValue> = [message, optional, tag = "2"];
    unit_strindex: i32 = [int32, tag = "3"];
});

message!(KeyValue {
    key: String = [string, tag = "1"];
    value: Option<AnyValue> = [message, optional, tag = "2"];
    key_strindex: i32 = [int32, tag = "3"];
});

// One of these.
message!(AnyValue {
    string_value: Option<String> = [string, optional, tag = "1"];
    bool_value: Option<bool> = [bool, optional, tag = "2"];
    #[serde(with = "optional_long")]
    int_value: Option<i64> = [int64, optional, tag = "3"];
    double_value: Option<f64> = [double, optional, tag = "4"];
    array_value: Option<Array> = [message, optional, tag = "5"];
    string_value_strindex: Option<i32> = [int32, optional, tag = "8"];
});

message!(Array {
    values: Vec<AnyValue> = [message, repeated, tag = "1"];
});

mod long {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use serde_json::Value;

    pub fn parse<T: std::str::FromStr, E: Error>(value: Value) -> Result<T, E> {
        let number = value.as_str().map_or_else(|| value.to_string().parse(), str::parse);
        number.map_err(|_| E::custom("expected a whole number"))
    }

    pub fn deserialize<'de, T: std::str::FromStr, D: Deserializer<'de>>(
        from: D,
    ) -> Result<T, D::Error> {
        parse(Value::deserialize(from)?)
    }

    pub fn serialize<S: Serializer>(
        number: &impl std::fmt::Display,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_str(number)
    }
}

mod optional_long {
    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
        super::long::deserialize(from).map(Some)
    }

    pub fn serialize<S: serde::Serializer>(number: &Option<i64>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&number.unwrap_or(0))
    }
}

mod longs {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn deserialize<'de, T: std::str::FromStr, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<T>, D::Error> {
        Vec::deserialize(from)?.into_iter().map(super::long::parse).collect()
    }

    pub fn serialize<S: Serializer>(numbers: &[impl ToString], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(numbers.iter().map(ToString::to_string))
    }
}

/// Bytes, because not every writer checks that its strings are UTF-8.
mod texts {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Vec<u8>>, D::Error> {
        Ok(Vec::deserialize(from)?.into_iter().map(String::into_bytes).collect())
    }

    pub fn serialize<S: Serializer>(texts: &[Vec<u8>], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(texts.iter().map(|bytes| String::from_utf8_lossy(bytes)))
    }
}
