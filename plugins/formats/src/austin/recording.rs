//! What Austin's two forms have in common: a header, and samples with the numbers of a mode.

use profpipe_core::import::as_idle;
use profpipe_core::model::{Builder, Quantity, Samples, StackId, ThreadId, Tid, Unit, WeightType};
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};
use serde::Deserialize;

/// What the numbers after a stack are.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    Wall,
    Cpu,
    /// By how much the process's memory grew.
    Memory,
    /// Wall time, whether the thread was idle, and memory.
    Full,
}

impl Mode {
    fn weights(self) -> Vec<WeightType> {
        let [wall, cpu] = ["wall", "cpu"].map(|name| WeightType::new(name, Unit::Microseconds));
        let memory = WeightType::new("memory", Unit::Bytes).measuring(Quantity::RetainedMemory);
        let samples = |of: &WeightType| WeightType::samples().measuring(of.quantity.clone());
        match self {
            Self::Wall => vec![wall.clone(), samples(&wall)],
            Self::Cpu => vec![cpu.clone(), samples(&cpu)],
            Self::Memory => vec![memory],
            Self::Full => vec![wall.clone(), samples(&wall), cpu, memory],
        }
    }
}

#[derive(Default)]
pub(super) struct Recording {
    pub builder: Builder,
    pub mode: Option<Mode>,
}

impl Recording {
    pub(super) fn read_header(&mut self, key: &str, value: &str) -> Result<()> {
        let micros = value.parse::<u64>().ok().filter(|&micros| micros > 0);
        let ms = micros.map(|micros| micros as f64 / 1e3);
        let meta = &mut self.builder.profile.meta;
        match key {
            "interval" => meta.interval = ms,
            // Files that were joined end to end each give their own.
            "duration" => meta.duration = ms.map(|ms| ms + meta.duration.unwrap_or(0.0)),
            "mode" => {
                let mode = serde_json::from_value(value.into()).map_err(|_| {
                    Error::new(format!(
                        "the mode {} is none of wall, cpu, memory and full",
                        excerpt(value)
                    ))
                })?;
                if self.mode.replace(mode).is_some_and(|earlier| earlier != mode) {
                    return Err(Error::new("the mode changes; give each recording its own file"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// `id` is `0:12`, an interpreter and a thread; older versions give only the thread.
    pub(super) fn thread(&mut self, pid: &str, id: &str) -> ThreadId {
        let id = id.strip_prefix("0:").unwrap_or(id);
        let thread = self.builder.thread(pid, Tid::parse(id), &format!("Thread {id}"));
        self.builder.profile.threads[thread].is_main = id == pid;
        thread
    }

    /// None if the numbers do not fit the mode.
    pub(super) fn add(
        &mut self,
        thread: ThreadId,
        stack: Option<StackId>,
        numbers: &[f64],
    ) -> Option<()> {
        let mode = self.mode?;
        let (weights, is_idle) = match (mode, numbers) {
            (Mode::Full, &[time, idle, memory]) => {
                ([time, 1.0, if idle == 0.0 { time } else { 0.0 }, memory], idle != 0.0)
            }
            (Mode::Wall | Mode::Cpu | Mode::Memory, &[number]) => ([number, 1.0, 0.0, 0.0], false),
            _ => return None,
        };
        let stack = stack.map(|it| if is_idle { as_idle(it, &mut self.builder) } else { it });
        let samples = &mut self.builder.profile.threads[thread].tables[0];
        if samples.is_empty() {
            *samples = Samples::new(mode.weights());
        }
        samples.push(stack, None, &weights);
        Some(())
    }
}
