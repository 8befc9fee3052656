//! The generated recording, in the formats of Java, Chrome, Ruby, Android and the tracers.

use std::io::{self, Write};

use serde_json::json;

use crate::synthetic::{FUNCTIONS, Recording, comma, name};

/// Seven bits a byte, as both JFR and protocol buffers have them.
pub fn numbers(values: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut value in values.iter().copied() {
        while value > 0x7f {
            bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        bytes.push(value as u8);
    }
    bytes
}

fn counted(start: u8, bytes: &[u8]) -> Vec<u8> {
    [&[start], &numbers(&[bytes.len() as u64])[..], bytes].concat()
}

/// Its size counts itself, and is padded to four bytes.
fn jfr_event(body: &[u8]) -> Vec<u8> {
    let size = body.len() + 4;
    [
        &[0, 7, 14, 21]
            .map(|shift| (size >> shift) as u8 & 0x7f | if shift < 21 { 0x80 } else { 0 }),
        body,
    ]
    .concat()
}

fn jfr_metadata() -> Vec<u8> {
    const ELEMENTS: [&str; 12] = [
        "root",
        "class name long id 2",
        "class name java.lang.String id 3",
        "class name Method id 4",
        "field name name class 3",
        "class name Frame id 5",
        "field name method class 4 constantPool true",
        "class name Trace id 6",
        "field name frames class 5 dimension 1",
        "class name jdk.ExecutionSample id 7",
        "field name startTime class 2",
        "field name stackTrace class 6",
    ];
    let (mut strings, mut tree) = (Vec::new(), Vec::new());
    for (element, children) in ELEMENTS.iter().zip([6, 0, 0, 1, 0, 1, 0, 1, 0, 2, 0, 0]) {
        let first = strings.len() as u64;
        strings.extend(element.split(' ').map(|word| counted(3, word.as_bytes())));
        let attributes = first + 1..strings.len() as u64;
        tree.extend(
            [first, (attributes.end - attributes.start) / 2]
                .into_iter()
                .chain(attributes)
                .chain([children]),
        );
    }
    jfr_event(
        &[numbers(&[0, 0, 0, 0, strings.len() as u64]), strings.concat(), numbers(&tree)].concat(),
    )
}

impl Recording {
    pub fn jfr(&self, out: &mut impl Write) -> io::Result<()> {
        let methods = (0..FUNCTIONS)
            .flat_map(|it| [numbers(&[it.into()]), counted(3, name(it).as_bytes())].concat());
        let pool = [numbers(&[1, 0, 0, 0, 0, 1, 4, FUNCTIONS.into()]), methods.collect()].concat();
        let mut events = [jfr_metadata(), jfr_event(&pool)].concat();
        self.each_sample(&mut |number, stack, _| {
            let frames = stack.iter().rev().map(|&function| function.into());
            let fields = Vec::from_iter([7, number, stack.len() as u64].into_iter().chain(frames));
            events.write_all(&jfr_event(&numbers(&fields)))
        })?;
        let header = [68 + events.len() as u64, 68, 68, 0, 0, 0, 1000].map(u64::to_be_bytes);
        out.write_all(&[b"FLR\0\0\x02\0\0", header.as_flattened(), &[0, 0, 0, 1], &events].concat())
    }

    pub fn simpleperf(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"SIMPLEPERF\x01\0")?;
        let mut record = |key, body: &[u8]| {
            let record = counted(key, body);
            out.write_all(&[&(record.len() as u32).to_le_bytes(), &record[..]].concat())
        };
        self.each_sample(&mut |number, stack, _| {
            let calls =
                stack.iter().rev().flat_map(|&it| counted(0x1a, &numbers(&[0x18, it.into()])));
            record(0x0a, &[numbers(&[0x08, number * 1_000_000]), calls.collect()].concat())
        })?;
        record(
            0x1a,
            &Vec::from_iter((0..FUNCTIONS).flat_map(|it| counted(0x1a, name(it).as_bytes()))),
        )?;
        out.write_all(&[0; 4])
    }

    pub fn trace_events(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, r#"{{"traceEvents":[],"stackFrames":{{"#)?;
        let leaves = self.each_call(|row, parent, function| {
            write!(
                out,
                r#"{}"{row}":{}"#,
                comma(row),
                json!({"name": name(function), "parent": parent})
            )
        })?;
        write!(out, r#"}},"samples":["#)?;
        for (number, leaf) in leaves.iter().enumerate() {
            write!(out, r#"{}{{"ts":{},"sf":{leaf}}}"#, comma(number), number * 1000)?;
        }
        write!(out, "]}}")
    }

    pub fn heapprofile(&self, out: &mut impl Write) -> io::Result<()> {
        write!(
            out,
            r#"{{"head":{{"callFrame":{{"functionName":"(root)"}},"selfSize":0,"children":["#
        )?;
        let mut depth = 0;
        self.each_sample(&mut |_, stack, shared| {
            write!(out, "{}{}", "]}".repeat(depth - shared), comma(depth - shared))?;
            depth = stack.len();
            (shared..depth).try_for_each(|at| {
                let (name, size) = (name(stack[at]), u8::from(at + 1 == depth));
                write!(
                    out,
                    r#"{{"callFrame":{{"functionName":"{name}"}},"selfSize":{size},"children":["#
                )
            })
        })?;
        write!(out, "{}}}", "]}".repeat(depth + 1))
    }

    pub fn stackprof(&self, out: &mut impl Write) -> io::Result<()> {
        let frames = serde_json::Map::from_iter(
            (0..FUNCTIONS).map(|it| (it.to_string(), json!({"name": name(it)}))),
        );
        write!(
            out,
            r#"{{"mode":"cpu","samples":{},"frames":{},"raw":["#,
            self.samples,
            json!(frames)
        )?;
        self.each_sample(&mut |number, stack, _| {
            write!(out, "{}{},", comma(number as usize), stack.len())?;
            stack.iter().try_for_each(|function| write!(out, "{function},"))?;
            write!(out, "1")
        })?;
        write!(out, "]}}")
    }

    /// What stands before a stack, before each frame, after each frame and after the stack.
    pub fn blocks(
        &self,
        [start, before, after, end]: [&str; 4],
        out: &mut impl Write,
    ) -> io::Result<()> {
        self.each_sample(&mut |_, stack, _| {
            writeln!(out, "{start}")?;
            stack.iter().rev().try_for_each(|&it| writeln!(out, "{before}{}{after}", name(it)))?;
            writeln!(out, "{end}")
        })
    }
}
