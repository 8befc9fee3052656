//! What the arguments of an event say. Most recur, so each text is read once.

use profpipe_core::Result;
use profpipe_core::model::{
    Builder, Frame, FrameId, Func, Label, LabelSetId, LabelValue, Payload, PayloadId, Source, StrId,
};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::wire::Event;

pub(super) const PAYLOAD_TYPE: &str = "TraceEvent";

#[derive(Clone, Copy)]
pub(super) struct Args {
    pub payload: Option<PayloadId>,
    /// clang ends with sums of its events.
    pub is_summary: bool,
    /// What a compiler worked on, such as a header or a template.
    detail: Option<StrId>,
    /// py-spy adds where the function is.
    file: Option<StrId>,
    line: Option<u32>,
}

#[derive(Default)]
pub(super) struct KnownArgs(FxHashMap<Box<[u8]>, Args>);

impl KnownArgs {
    pub(super) fn of(&mut self, event: &Event, builder: &mut Builder) -> Result<Args> {
        if let Some(&known) = self.0.get(&*event.raw_args) {
            return Ok(known);
        }
        let args = event.args()?;
        let has_any = args.as_object().is_some_and(|args| !args.is_empty());
        let payload = has_any.then(|| json!({"type": PAYLOAD_TYPE, "args": args.to_string()}));
        let read = Args {
            payload: payload.map(|json| builder.payload(Payload::new(json, Vec::new()))),
            is_summary: args.get("avg ms").is_some(),
            detail: args["detail"]
                .as_str()
                .filter(|it| !it.is_empty())
                .map(|it| builder.string(it)),
            file: args["filename"].as_str().map(|file| builder.string(file)),
            line: args["line"].as_u64().and_then(|line| line.try_into().ok()).filter(|&it| it > 0),
        };
        Ok(*self.0.entry(event.raw_args[..].into()).or_insert(read))
    }
}

impl Args {
    pub(super) fn labels(self, builder: &mut Builder) -> Option<LabelSetId> {
        let value = LabelValue::Text(self.detail?);
        let label = Label::new(builder.string("detail"), value);
        builder.labels([label])
    }

    pub(super) fn frame(self, name: StrId, builder: &mut Builder) -> FrameId {
        let mut func = Func::new(name);
        func.source = self.file.map(|file| builder.source(Source::new(file)));
        let mut frame = Frame::new(builder.func(func));
        frame.line = self.line;
        builder.frame(frame)
    }
}
