//! Samples, their weights, and counters.

use std::collections::BTreeMap;
use std::convert::identity;
use std::fmt::{Debug, Display};
use std::hash::Hash;

use profpipe::model::{
    Column, Columns, Counter, CpuDeltas, Extra, Samples, StackId, Thread, ThreadId, Unit,
    WeightChoice, WeightType, Weights,
};
use profpipe::serde_json::Value;

use crate::Auto;

fn samples<Kinds: IntoIterator<Item = WeightType>>() {
    fields! { Samples {
        stacks: Vec<Option<StackId>>,
        times: Option<Vec<f64>>,
        weights: Vec<Weights>,
        cpu: Option<CpuDeltas>,
        columns: Columns,
    }}
    functions! { Samples {
        new: fn(Kinds) -> Samples,
        len: fn(&Samples) -> usize,
        is_empty: fn(&Samples) -> bool,
        push: fn(&mut Samples, Option<StackId>, Option<f64>, &[f64]),
        select: fn(&mut Samples, &[usize]),
        sort_by_time: fn(&mut Samples),
    }}
    implements! { Samples: Auto + Clone + Debug + Default + PartialEq }
}

fn weights() {
    fields! { Weights { kind: WeightType, values: Vec<f64> } }
    functions! { Weights { new: fn(WeightType, Vec<f64>) -> Weights } }
    fields! { CpuDeltas { unit: Unit, values: Vec<f64> } }
    functions! { CpuDeltas { new: fn(Unit, Vec<f64>) -> CpuDeltas } }
    implements! { Weights, CpuDeltas: Auto + Clone + Debug + PartialEq }
}

fn weight_type() {
    fields! { WeightType { name: String, unit: Unit } }
    functions! { WeightType {
        new: fn(&str, Unit) -> WeightType,
        samples: fn() -> WeightType,
    }}
    implements! { WeightType: Auto + Clone + Debug + Eq + Hash }
}

fn weight_choice() {
    fields! { WeightChoice { kind: WeightType } }
    functions! { WeightChoice {
        of: for<'a> fn(&WeightChoice, &'a Thread) -> Option<(&'a Samples, &'a [f64])>,
    }}
    implements! { WeightChoice: Auto + Clone + Debug }
}

fn unit() {
    variants! { Unit {
        Samples, Nanoseconds, Microseconds, Milliseconds, Seconds, Bytes, Other(String),
    }}
    constant_patterns!(Unit::Samples);
    functions! { Unit {
        named: fn(&str) -> Unit,
        name: fn(&Unit) -> &str,
        in_nanoseconds: fn(&Unit) -> Option<f64>,
    }}
    implements! { Unit: Auto + Clone + Debug + Display + Eq + Hash }
}

fn column() {
    variants! { Column { Numbers(Vec<f64>), Values(Vec<Value>) } }
    functions! { Column {
        len: fn(&Column) -> usize,
        is_empty: fn(&Column) -> bool,
        get: fn(&Column, usize) -> Value,
        push: fn(&mut Column, Value),
    }}
    implements! { Column: Auto + Clone + Debug + Default + PartialEq }
    let _: fn(Columns) -> BTreeMap<String, Column> = identity;
}

fn counter() {
    fields! { Counter { thread: ThreadId, times: Vec<f64>, columns: Columns, extra: Extra } }
    functions! { Counter {
        new: fn(ThreadId) -> Counter,
        select: fn(&mut Counter, &[usize]),
    }}
    implements! { Counter: Auto + Clone + Debug }
}
