//! The events that were recorded, whose attributes tell what each record holds.

use byteorder::{BigEndian, LittleEndian};
use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::{
    PerfEventAttr, RawEventRecord, RecordParseInfo, RecordType,
};
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::fields::Fields;
use super::records::Record;

const HARDWARE: [&str; 10] = [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
];
const SOFTWARE: [&str; 7] = [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
];

pub(super) struct Event {
    pub name: String,
    pub attributes: PerfEventAttr,
    pub layout: RecordParseInfo,
    /// These two are whole: the parsed attributes drop the bits that their crate does not know.
    pub read_format: u64,
    pub branch_format: u64,
}

#[derive(Default)]
pub(super) struct Events {
    pub all: Vec<Event>,
    by_id: FxHashMap<u64, usize>,
}

impl Events {
    /// `ids` stand for the event in records, one for each core or thread.
    pub(super) fn add(&mut self, attributes: Fields, ids: Fields) -> Result<()> {
        let position = self.all.len();
        let unreadable = || Error::new(format!("cannot read the attributes of event {position}"));
        self.all.push(Event::parse(attributes).ok_or_else(unreadable)?);
        self.by_id.extend(ids.map(|id| (id, position)));
        Ok(())
    }

    pub(super) fn with_id(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    /// An event that was recorded without ids is known by its position.
    pub(super) fn rename(&mut self, id: Option<u64>, position: Option<usize>, name: &str) {
        let position = id.and_then(|id| self.with_id(id)).or(position);
        if let Some(event) = position.and_then(|at| self.all.get_mut(at)) {
            event.name = name.into();
        }
    }

    /// The event of a record that the kernel wrote. Those that perf makes up have the id 0.
    pub(super) fn of(&self, record: Record) -> Option<usize> {
        match &self.all[..] {
            [] => None,
            [_] => Some(0),
            [first, ..] => match first.raw(record).id() {
                None | Some(0) => Some(0),
                Some(id) => self.with_id(id),
            },
        }
    }

    /// Whether samples and the records beside them all tell their time.
    pub(super) fn are_timed(&self) -> bool {
        self.all.iter().all(|event| event.layout.nonsample_record_time_offset_from_end.is_some())
    }
}

impl Event {
    fn parse(fields: Fields) -> Option<Self> {
        const READ_FORMAT: u64 = 32;
        const FLAGS: usize = 40;
        const BRANCH_FORMAT: u64 = 72;
        const CLOCK: usize = 92;
        const LAST_KNOWN_CLOCK: u32 = 9;
        let (mut head, mut bytes) = (fields, fields.rest.to_vec());
        let (kind, _size, config) = (head.u32()?, head.u32()?, head.u64()?);
        // The flags are a C bit field, which such machines fill from the highest bit down.
        if fields.is_big_endian {
            let flags = fields.word_at(FLAGS as u64)?.reverse_bits();
            bytes[FLAGS..FLAGS + 8].copy_from_slice(&flags.to_be_bytes());
        }
        // The crate refuses events that are newer than it is, and their kind shapes no record.
        bytes[..4].fill(0xff);
        // Likewise for clocks, such as TAI.
        let clock = fields.rest.get(CLOCK..).and_then(|rest| Fields { rest, ..fields }.u32());
        if clock.is_some_and(|clock| clock > LAST_KNOWN_CLOCK) {
            bytes[CLOCK..CLOCK + 4].fill(0);
        }
        let (parsed, endianness) = match fields.is_big_endian {
            true => (PerfEventAttr::parse::<_, BigEndian>(&*bytes), Endianness::BigEndian),
            false => (PerfEventAttr::parse::<_, LittleEndian>(&*bytes), Endianness::LittleEndian),
        };
        let attributes = parsed.ok()?.0;
        Some(Self {
            name: usual_name(kind, config),
            layout: RecordParseInfo::new(&attributes, endianness),
            attributes,
            read_format: fields.word_at(READ_FORMAT)?,
            branch_format: fields.word_at(BRANCH_FORMAT).unwrap_or(0),
        })
    }

    pub(super) fn raw<'a>(&self, record: Record<'a>) -> RawEventRecord<'a> {
        let kind = RecordType(record.kind);
        RawEventRecord::new(kind, record.misc, record.fields.rest.into(), self.layout)
    }
}

/// For a recording that does not name its events, such as one that was killed.
fn usual_name(kind: u32, config: u64) -> String {
    // The upper half names the kind of core.
    let position = config as u32 as usize;
    match (kind, HARDWARE.get(position), SOFTWARE.get(position)) {
        (0, Some(&name), _) | (1, _, Some(&name)) => name.into(),
        (2, ..) => format!("tracepoint-{config}"),
        (4, ..) => format!("r{config:x}"),
        _ => format!("event-{kind}-{config:x}"),
    }
}
