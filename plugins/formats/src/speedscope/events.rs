//! The opening and closing of frames in an evented profile.

use profpipe_core::Result;
use profpipe_core::import::Calls;
use profpipe_core::json::JsonReader;
use profpipe_core::model::{Builder, FrameId};
use serde::Deserialize;

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: Kind,
    at: f64,
    frame: u32,
}

#[derive(Deserialize)]
enum Kind {
    #[serde(rename = "O")]
    Open,
    #[serde(rename = "C")]
    Close,
}

pub(super) fn read(json: &mut JsonReader, builder: &mut Builder) -> Result<Calls> {
    let mut calls = Calls::default();
    json.array(|json| {
        let event = json.parse()?;
        follow(&event, &mut calls, builder).map_err(|cause| json.error(cause))
    })?;
    Ok(calls)
}

fn follow(event: &Event, calls: &mut Calls, builder: &mut Builder) -> Result<(), String> {
    let frame = FrameId::from_index(event.frame as usize);
    match event.kind {
        Kind::Open => calls.enter(frame, event.at, builder),
        Kind::Close => match calls.leave(event.at, builder)? {
            Some(innermost) if innermost == frame => Ok(()),
            Some(innermost) => Err(format!(
                "frame {} is closed while frame {} is open",
                event.frame,
                innermost.index()
            )),
            None => Err(format!("frame {} is closed, but is not open", event.frame)),
        },
    }
}
