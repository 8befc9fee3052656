//! Turns the opening and closing of frames into samples: one for each stretch between two events.

use profpipe_core::Result;
use profpipe_core::json::JsonReader;
use profpipe_core::model::{Builder, FrameId, StackId};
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

/// All values are in the file's own unit.
#[derive(Default)]
pub(super) struct Stretches {
    pub stacks: Vec<Option<StackId>>,
    pub starts: Vec<f64>,
    pub lengths: Vec<f64>,
    open: Option<StackId>,
    now: Option<f64>,
}

impl Stretches {
    pub(super) fn read(json: &mut JsonReader, builder: &mut Builder) -> Result<Self> {
        let mut stretches = Self::default();
        json.array(|json| {
            let event = json.parse()?;
            stretches.follow(&event, builder).map_err(|cause| json.error(cause))
        })?;
        Ok(stretches)
    }

    /// Ends the frames that are still open, and says whether there were any.
    pub(super) fn close_all(&mut self, end: Option<f64>) -> bool {
        if let Some(end) = end {
            self.advance(end);
        }
        self.open.take().is_some()
    }

    fn follow(&mut self, event: &Event, builder: &mut Builder) -> Result<(), String> {
        if let Some(now) = self.now.filter(|&now| event.at < now) {
            return Err(format!("the event at {} follows one at {now}", event.at));
        }
        self.advance(event.at);
        let frame = FrameId::from_index(event.frame as usize);
        let innermost = self.open.map(|stack| builder.profile.stacks.get(stack));
        self.open = match (&event.kind, innermost) {
            (Kind::Open, _) => Some(builder.stack(self.open, frame)),
            (Kind::Close, Some(row)) if row.frame == frame => row.parent,
            (Kind::Close, Some(row)) => {
                let inner = row.frame.index();
                return Err(format!("frame {} is closed while frame {inner} is open", event.frame));
            }
            (Kind::Close, None) => {
                return Err(format!("frame {} is closed, but is not open", event.frame));
            }
        };
        Ok(())
    }

    fn advance(&mut self, to: f64) {
        if let Some(now) = self.now.replace(to).filter(|&now| now < to && self.open.is_some()) {
            self.stacks.push(self.open);
            self.starts.push(now);
            self.lengths.push(to - now);
        }
    }
}
