//! Writes perf.data by the kernel's `perf_event.h`, for what cannot be recorded everywhere.

pub const KERNEL: u16 = 1;
pub const USER: u16 = 2;
pub const IN_KERNEL: u64 = -128_i64 as u64;
pub const IN_PROGRAM: u64 = -512_i64 as u64;

/// The address, the thread, the time, the period and the event's id.
const USUAL_FIELDS: u64 = 1 | 1 << 1 | 1 << 2 | 1 << 8 | 1 << 16;
pub const COUNTERS: u64 = 1 << 4;
pub const CHAIN: u64 = 1 << 5;
pub const STACK_COPY: u64 = 1 << 12 | 1 << 13;

/// Its events are the software ones, in the kernel's order: `cpu-clock`, `task-clock`, `page-faults`.
#[derive(Clone, Default)]
pub struct Recording {
    pub is_big_endian: bool,
    pub events: u64,
    /// What samples hold beside the usual fields.
    pub fields: u64,
    pub read_format: u64,
    pub registers: u64,
    pub records: Vec<u8>,
}

impl Recording {
    pub fn new() -> Self {
        Self { events: 1, fields: CHAIN, ..Self::default() }
    }

    fn number(&self, value: u64, width: usize) -> Vec<u8> {
        match self.is_big_endian {
            true => value.to_be_bytes()[8 - width..].into(),
            false => value.to_le_bytes()[..width].into(),
        }
    }

    fn numbers(&self, values: &[u64], width: usize) -> Vec<u8> {
        values.iter().flat_map(|&value| self.number(value, width)).collect()
    }

    fn padded(text: &str) -> Vec<u8> {
        [text.as_bytes(), &[0; 8][text.len() % 8..]].concat()
    }

    pub fn record(&mut self, kind: u64, misc: u16, body: &[u8]) -> &mut Self {
        let head = [self.number(kind, 4), self.numbers(&[misc.into(), 8 + body.len() as u64], 2)];
        self.records.extend([&head.concat(), body].concat());
        self
    }

    /// A record that is no sample ends with its thread, time and event.
    fn stamped(&mut self, kind: u64, misc: u16, time: u64, body: &[Vec<u8>]) -> &mut Self {
        let stamp = self.numbers(&[0, time, 100], 8);
        self.record(kind, misc, &[body.concat(), stamp].concat())
    }

    pub fn exec(&mut self, time: u64, pid: u64, name: &str) -> &mut Self {
        self.stamped(3, 1 << 13, time, &[self.numbers(&[pid, pid], 4), Self::padded(name)])
    }

    pub fn fork(&mut self, time: u64, parent: u64, [pid, tid]: [u64; 2]) -> &mut Self {
        let ids = self.numbers(&[pid, parent, tid, parent], 4);
        self.stamped(7, 0, time, &[ids, self.number(time, 8)])
    }

    /// `extent` is the start, the length and the offset in the file.
    pub fn map(
        &mut self,
        time: u64,
        pid: u64,
        extent: [u64; 3],
        path: &str,
        id: &[u8],
    ) -> &mut Self {
        let mode = if pid == u64::MAX { KERNEL } else { USER };
        let mut identity = [&[id.len() as u8, 0, 0, 0], id].concat();
        identity.resize(24, 0);
        let (ids, extent) = (self.numbers(&[pid, pid], 4), self.numbers(&extent, 8));
        let body = [ids, extent, identity, self.numbers(&[5, 2], 4), Self::padded(path)];
        self.stamped(10, mode | u16::from(!id.is_empty()) << 14, time, &body)
    }

    pub fn lost(&mut self, samples: u64) -> &mut Self {
        self.stamped(2, 0, 1, &[self.numbers(&[100, samples], 8)])
    }

    /// `rest` are the words of `fields`. The period is 1000.
    pub fn sample_with(&mut self, time: u64, ids: [u64; 2], rest: &[u64]) -> &mut Self {
        let (first, ids) = (self.numbers(&[100, 0xbad], 8), self.numbers(&ids, 4));
        let body = [first, ids, self.numbers(&[time, 1000], 8), self.numbers(rest, 8)];
        self.record(9, USER, &body.concat())
    }

    /// The chain is leaf first.
    pub fn sample(&mut self, time: u64, pid: u64, chain: &[u64]) -> &mut Self {
        self.sample_with(time, [pid, pid], &[&[chain.len() as u64 + 1, IN_PROGRAM], chain].concat())
    }

    fn attributes(&self, event: u64) -> Vec<u8> {
        const ALL_HAVE_IDS: u64 = 1 << 18;
        const OWN_CLOCK: u64 = 1 << 25;
        const MONOTONIC: u64 = 1;
        let flags = ALL_HAVE_IDS | OWN_CLOCK;
        let flags = if self.is_big_endian { flags.reverse_bits() } else { flags };
        let words = [event, 1000, USUAL_FIELDS | self.fields, self.read_format, flags, 0, 0, 0, 0];
        let (words, last) = (self.numbers(&words, 8), self.numbers(&[0, MONOTONIC], 4));
        [self.numbers(&[1, 96], 4), words, self.number(self.registers, 8), last].concat()
    }

    fn magic(&self) -> Vec<u8> {
        self.number(u64::from_le_bytes(*b"PERFILE2"), 8)
    }

    pub fn pipe(&self) -> Vec<u8> {
        let mut head = Self { records: Vec::new(), ..self.clone() };
        for event in 0..self.events {
            head.record(64, 0, &[self.attributes(event), self.number(100 + event, 8)].concat());
        }
        [self.magic(), self.number(16, 8), head.records, self.records.clone()].concat()
    }

    pub fn file(&self) -> Vec<u8> {
        let (table, size) = (104 + 8 * self.events, 112 * self.events);
        let header =
            [104, 112, table, size, table + size, self.records.len() as u64, 0, 0, 0, 0, 0, 0];
        let mut bytes = [self.magic(), self.numbers(&header, 8)].concat();
        bytes.extend((0..self.events).flat_map(|event| self.number(100 + event, 8)));
        for event in 0..self.events {
            bytes.extend([self.attributes(event), self.numbers(&[104 + 8 * event, 8], 8)].concat());
        }
        [bytes, self.records.clone()].concat()
    }
}
