//! The objects of a trace. Times are microseconds. Hermes writes numbers as strings.

use std::fmt::Write;

use profpipe_core::Result;
use profpipe_core::json::JsonReader;
use profpipe_core::model::Tid;
use serde_json::Value;

/// One is read into again and again, since there are millions.
#[derive(Default)]
pub(super) struct Event {
    pub ph: String,
    pub name: Id,
    pub cat: Id,
    pub ts: Option<f64>,
    pub dur: Option<f64>,
    pub place: Place,
    /// Shared by the events that belong together.
    pub id: Id,
    /// As they are written, or empty. Most recur, and need not be parsed again.
    pub raw_args: Vec<u8>,
}

impl Event {
    pub(super) fn read(&mut self, json: &mut JsonReader) -> Result<()> {
        let Self { ph, name, cat, ts, dur, place: Place { pid, tid }, id, raw_args } = self;
        let texts = [&mut *ph, &mut name.0, &mut cat.0, &mut pid.0, &mut tid.0, &mut id.0];
        texts.into_iter().for_each(String::clear);
        raw_args.clear();
        (*ts, *dur) = (None, None);
        json.object(|json, key| match key {
            "ph" => json.string(|text| text.clone_into(ph)),
            "name" => name.read(json),
            "cat" => cat.read(json),
            "ts" => number(json).map(|time| *ts = time),
            "dur" => number(json).map(|length| *dur = length),
            "pid" => pid.read(json),
            "tid" => tid.read(json),
            "id" | "id2" => id.read(json),
            "args" => json.raw(|raw| raw.clone_into(raw_args)),
            _ => json.skip(),
        })
    }

    pub(super) fn args(&self) -> Result<Value> {
        if self.raw_args.is_empty() {
            return Ok(Value::Null);
        }
        let args = serde_json::from_slice(&self.raw_args);
        args.map_err(|error| profpipe_core::Error::from(error).at("its `args`"))
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub pid: Id,
    pub tid: Id,
}

#[derive(Default)]
pub(super) struct Sample {
    pub ts: Option<f64>,
    pub place: Place,
    pub sf: Option<Id>,
    pub weight: Option<f64>,
}

impl Sample {
    pub(super) fn read(json: &mut JsonReader) -> Result<Self> {
        let mut sample = Self::default();
        json.object(|json, key| match key {
            "ts" => number(json).map(|time| sample.ts = time),
            "pid" => sample.place.pid.read(json),
            "tid" => sample.place.tid.read(json),
            "sf" => Id::unless_null(json).map(|frame| sample.sf = frame),
            "weight" => number(json).map(|weight| sample.weight = weight),
            _ => json.skip(),
        })?;
        Ok(sample)
    }
}

#[derive(Default)]
pub(super) struct StackFrame {
    pub name: String,
    pub parent: Option<Id>,
    /// Hermes: where the function starts, counted from 1.
    pub func_line: Option<f64>,
    pub func_column: Option<f64>,
    /// Hermes without debug information: the function's place in the bytecode, and the place within it.
    pub func_virt_addr: Option<f64>,
    pub offset: Option<f64>,
}

impl StackFrame {
    pub(super) fn read(json: &mut JsonReader) -> Result<Self> {
        let mut frame = Self::default();
        json.object(|json, key| match key {
            "name" => json.string(|name| frame.name = name.into()),
            "parent" => Id::unless_null(json).map(|parent| frame.parent = parent),
            "funcLine" => number(json).map(|line| frame.func_line = line),
            "funcColumn" => number(json).map(|column| frame.func_column = column),
            "funcVirtAddr" => number(json).map(|address| frame.func_virt_addr = address),
            "offset" => number(json).map(|offset| frame.offset = offset),
            _ => json.skip(),
        })?;
        Ok(frame)
    }
}

/// Any value, as text.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Id(pub String);

impl Id {
    fn read(&mut self, json: &mut JsonReader) -> Result<()> {
        self.0.clear();
        if json.peek()? == Some(b'"') {
            return json.string(|text| self.0.push_str(text));
        }
        let raw = json.peek_raw()?;
        if raw.iter().all(u8::is_ascii_digit) {
            raw.iter().for_each(|&digit| self.0.push(char::from(digit)));
            return json.skip();
        }
        let value: Option<Value> = json.parse()?;
        value.into_iter().for_each(|value| _ = write!(self.0, "{value}"));
        Ok(())
    }

    fn unless_null(json: &mut JsonReader) -> Result<Option<Self>> {
        let mut id = Self::default();
        if json.null()? { Ok(None) } else { id.read(json).map(|()| Some(id)) }
    }

    pub(super) fn tid(&self) -> Tid {
        Tid::parse(if self.0.is_empty() { "0" } else { &self.0 })
    }
}

/// Of an argument, which may be written as text too.
pub(super) fn number_in(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn number(json: &mut JsonReader) -> Result<Option<f64>> {
    if json.peek()? != Some(b'"') {
        return json.number();
    }
    let number = json.string(|text| text.parse().ok().filter(|it: &f64| it.is_finite()))?;
    number.map(Some).ok_or_else(|| json.error("expected a number"))
}
