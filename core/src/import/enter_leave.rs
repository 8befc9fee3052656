//! Turns the entering and leaving of functions into samples: a stretch from each event to the next.

use crate::model::{Builder, FrameId, LabelSetId, Samples, StackId, WeightType};

/// The calls of one thread. Times are in any one unit.
#[derive(Default)]
pub struct Calls {
    /// Each with its start, its length and its labels.
    stretches: Vec<(StackId, f64, f64, Option<LabelSetId>)>,
    labels: Option<LabelSetId>,
    open: Option<StackId>,
    now: Option<f64>,
}

impl Calls {
    /// Starts a call. It is an error if time runs backwards.
    pub fn enter(&mut self, frame: FrameId, at: f64, builder: &mut Builder) -> Result<(), String> {
        self.advance(at)?;
        self.open = Some(builder.stack(self.open, frame));
        Ok(())
    }

    /// Ends the innermost call, and returns its frame; none if no call is open.
    pub fn leave(&mut self, at: f64, builder: &Builder) -> Result<Option<FrameId>, String> {
        self.advance(at)?;
        let innermost = self.open.map(|stack| builder.profile.stacks.get(stack));
        self.open = innermost.and_then(|row| row.parent);
        Ok(innermost.map(|row| row.frame))
    }

    /// Gives these labels to the time from the last event on.
    pub fn set_labels(&mut self, labels: Option<LabelSetId>) {
        self.labels = labels;
    }

    /// Ends the calls that are still open, at `end` if that is later than the last event. Says
    /// whether there were any.
    pub fn leave_all(&mut self, end: Option<f64>) -> bool {
        end.into_iter().for_each(|end| drop(self.advance(end)));
        self.open.take().is_some()
    }

    /// Each stretch weighs its length. It has a time too, if `kind` is in a unit of time.
    pub fn into_samples(self, kind: WeightType) -> Samples {
        let unit_ns = kind.unit.in_nanoseconds();
        let in_ms = |time: f64| unit_ns.map(|ns| time * ns / 1e6);
        let mut samples = Samples::new([kind]);
        for (row, (stack, start, length, labels)) in self.stretches.into_iter().enumerate() {
            samples.push(Some(stack), in_ms(start), &[length]);
            samples.set_labels(row, labels);
            samples.set_stretch(row, in_ms(length).unwrap_or(0.0));
        }
        samples
    }

    fn advance(&mut self, to: f64) -> Result<(), String> {
        match (self.now, self.open) {
            (Some(now), _) if to < now => {
                return Err(format!("the event at {to} follows one at {now}"));
            }
            (Some(now), Some(stack)) if now < to => {
                self.stretches.push((stack, now, to - now, self.labels))
            }
            _ => {}
        }
        self.now = Some(to);
        Ok(())
    }
}
