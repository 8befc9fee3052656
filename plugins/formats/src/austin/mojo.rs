//! MOJO: `MOJ`, a version, and events, each a byte for its type and then its fields.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use profpipe_core::import::{NO_SAMPLES, warn_of_replaced_text};
use profpipe_core::model::{CaveatKind, FrameId, Profile, StackId, ThreadId};
use profpipe_core::plugin::{Context, Input};
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::recording::{Mode, Recording};

const NEWEST_VERSION: i64 = 4;

/// The one string that is never defined.
const UNKNOWN_STRING: i64 = 1;

/// Text that starts with these letters goes on with no control character.
pub(super) fn starts(bytes: &[u8]) -> bool {
    matches!(bytes, [b'M', b'O', b'J', 1..=8, ..])
}

pub(super) fn read(input: Input, cx: &mut Context) -> Result<Profile> {
    let mut fields = Fields { bytes: BufReader::new(input.bytes()), offset: 4, has_ended: false };
    let mut head = [0; 4];
    fields.bytes.read_exact(&mut head)?;
    let version = i64::from(head[3]);
    if version > NEWEST_VERSION {
        return Err(Error::new(format!(
            "MOJO's version {version} is newer than {NEWEST_VERSION}; `mojo2austin` turns it into text"
        )));
    }

    let mut reader = Reader { version, ..Reader::default() };
    while !fields.bytes.fill_buf()?.is_empty() {
        let start = fields.offset;
        match reader.read_event(&mut fields) {
            Ok(()) => {}
            // Austin was killed, or the file was copied while it ran.
            Err(_) if fields.has_ended && reader.sample.is_some() => {
                let text =
                    format!("byte {start}: the file ends within a sample, and may lack more");
                cx.caveat(CaveatKind::LostSamples, text);
            }
            Err(error) => return Err(error.at(format!("byte {start}"))),
        }
    }
    reader.end_sample()?;
    let profile = reader.recording.builder.finish_named("Python");
    warn_of_replaced_text(&profile, cx);
    if profile.sample_count() == 0 {
        cx.warn(NO_SAMPLES);
    }
    Ok(profile)
}

struct Fields<R> {
    bytes: BufReader<R>,
    offset: u64,
    /// Whether the file ended within a field.
    has_ended: bool,
}

impl<R: Read> Fields<R> {
    fn byte(&mut self) -> Result<u8> {
        let mut byte = [0];
        let outcome: io::Result<()> = self.bytes.read_exact(&mut byte);
        self.has_ended = outcome.as_ref().is_err_and(|it| it.kind() == ErrorKind::UnexpectedEof);
        if self.has_ended {
            return Err(Error::new("the file ends within this event"));
        }
        outcome?;
        self.offset += 1;
        Ok(byte[0])
    }

    /// The first byte has a sign and six bits, and later ones seven. A high bit announces another.
    fn integer(&mut self) -> Result<i64> {
        let mut byte = self.byte()?;
        let is_negative = byte & 0x40 != 0;
        let (mut value, mut shift) = (i64::from(byte & 0x3f), 6);
        while byte & 0x80 != 0 {
            byte = self.byte()?;
            let bits = i64::from(byte & 0x7f).checked_shl(shift);
            value |= bits.ok_or_else(|| Error::new("a number has more than 64 bits"))?;
            shift += 7;
        }
        Ok(if is_negative { value.wrapping_neg() } else { value })
    }

    fn skip_integers(&mut self, number: usize) -> Result<()> {
        (0..number).try_for_each(|_| self.integer().map(drop))
    }

    fn string(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        loop {
            match self.byte()? {
                0 => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
                byte => bytes.push(byte),
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Call {
    frame: FrameId,
    is_python: bool,
}

/// A sample, as far as it has been read.
struct Sample {
    thread: ThreadId,
    /// Outermost first.
    calls: Vec<Call>,
    /// Whether the Python stack of the thread's last sample lies under the calls.
    repeats: bool,
    time: Option<f64>,
    memory: Option<f64>,
    is_idle: bool,
    /// So many of the next frames are those of an asyncio task, and not the thread's.
    task_frames: i64,
}

#[derive(Default)]
struct Reader {
    version: i64,
    recording: Recording,
    sample: Option<Sample>,
    /// Each process has keys of its own.
    pid: i64,
    strings: FxHashMap<(i64, i64), String>,
    frames: FxHashMap<(i64, i64), Call>,
    last_python_stacks: FxHashMap<ThreadId, Option<StackId>>,
}

impl Reader {
    fn read_event(&mut self, fields: &mut Fields<impl Read>) -> Result<()> {
        match fields.byte()? {
            1 => self.recording.read_header(&fields.string()?, &fields.string()?)?,
            2 => self.start_sample(fields)?,
            3 => self.define_frame(fields)?,
            4 => self.push_named("", "INVALID")?,
            5 => self.push_defined(fields.integer()?)?,
            6 => self.push_named("kernel", &fields.string()?)?,
            7 => self.push_named("", "GC")?,
            8 => self.sample()?.is_idle = true,
            9 => self.sample()?.time = Some(fields.integer()? as f64),
            10 => self.sample()?.memory = Some(fields.integer()? as f64),
            11 => drop(self.strings.insert((self.pid, fields.integer()?), fields.string()?)),
            // A use of a string, and the task that runs.
            12 | 16 => fields.skip_integers(1)?,
            13 => self.sample()?.repeats = true,
            14 => {
                fields.skip_integers(2)?;
                self.sample()?.task_frames = fields.integer()?;
            }
            // A task and its waiter.
            15 => fields.skip_integers(2)?,
            other => return Err(Error::new(format!("no event has the type {other}"))),
        }
        Ok(())
    }

    fn sample(&mut self) -> Result<&mut Sample> {
        self.sample.as_mut().ok_or_else(|| Error::new("expected the start of a sample"))
    }

    fn start_sample(&mut self, fields: &mut Fields<impl Read>) -> Result<()> {
        let pid = fields.integer()?;
        let interpreter = if self.version >= 3 { fields.integer()? } else { 0 };
        let id = fields.string()?;
        let id = u64::from_str_radix(&id, 16).map_or(id, |number| number.to_string());
        self.end_sample()?;
        self.pid = pid;
        self.sample = Some(Sample {
            thread: self.recording.thread(&pid.to_string(), &format!("{interpreter}:{id}")),
            calls: Vec::new(),
            repeats: false,
            time: None,
            memory: None,
            is_idle: false,
            task_frames: 0,
        });
        Ok(())
    }

    fn define_frame(&mut self, fields: &mut Fields<impl Read>) -> Result<()> {
        let key = fields.integer()?;
        let mut string = || match fields.integer()? {
            UNKNOWN_STRING => Ok("<unknown>"),
            key => (self.strings.get(&(self.pid, key)).map(String::as_str))
                .ok_or_else(|| Error::new(format!("no string has the key {key}"))),
        };
        let (file, name) = (string()?, string()?);
        let line = fields.integer()?.try_into().ok();
        // The last line, and the columns.
        fields.skip_integers(if self.version >= 2 { 3 } else { 0 })?;
        let frame = self.recording.builder.source_frame(name, file, None, line);
        let is_python = file.ends_with(".py") || (file.starts_with('<') && file.ends_with('>'));
        self.frames.insert((self.pid, key), Call { frame, is_python });
        Ok(())
    }

    fn push_defined(&mut self, key: i64) -> Result<()> {
        let call = self.frames.get(&(self.pid, key)).copied();
        let call = call.ok_or_else(|| Error::new(format!("no frame has the key {key}")))?;
        let sample = self.sample()?;
        match sample.task_frames {
            1.. => sample.task_frames -= 1,
            _ => sample.calls.push(call),
        }
        Ok(())
    }

    fn push_named(&mut self, file: &str, name: &str) -> Result<()> {
        let frame = self.recording.builder.source_frame(name, file, None, None);
        self.sample()?.calls.push(Call { frame, is_python: false });
        Ok(())
    }

    fn end_sample(&mut self) -> Result<()> {
        let Some(sample) = self.sample.take() else { return Ok(()) };
        let python_stack = self.last_python_stacks.entry(sample.thread).or_default();
        *python_stack = python_stack.filter(|_| sample.repeats);
        let mut stack = *python_stack;
        for call in sample.calls {
            stack = Some(self.recording.builder.stack(stack, call.frame));
            if call.is_python {
                *python_stack = stack;
            }
        }
        let mode = self.recording.mode.ok_or_else(|| Error::new("the header names no mode"))?;
        let numbers: &[f64] = match (mode, sample.time, sample.memory) {
            (Mode::Full, Some(time), Some(memory)) => &[time, f64::from(sample.is_idle), memory],
            (Mode::Wall | Mode::Cpu, Some(number), _) | (Mode::Memory, _, Some(number)) => {
                &[number]
            }
            // Austin gave up on this sample, and counts it among its errors.
            _ => return Ok(()),
        };
        self.recording.add(sample.thread, stack, numbers);
        Ok(())
    }
}
