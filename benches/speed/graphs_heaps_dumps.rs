//! The generated recording as call graphs, heap profiles, dumps and a trace of .NET.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::json;

use crate::ecosystems::numbers;
use crate::synthetic::{FUNCTIONS, Recording, comma, name};

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

/// Writes an object of a nettrace file, whose blocks are aligned by their offset.
fn object(kind: &str, content: &[u8], offset: &mut usize, out: &mut impl Write) -> io::Result<()> {
    let mut bytes =
        [&[5, 5, 1, 2, 0, 0, 0, 2, 0, 0, 0, kind.len() as u8, 0, 0, 0], kind.as_bytes(), &[6]]
            .concat();
    if kind != "Trace" {
        bytes.extend((content.len() as u32).to_le_bytes());
        bytes.resize((*offset + bytes.len()).next_multiple_of(4) - *offset, 0);
    }
    bytes.extend(content.iter().chain([&6]));
    *offset += bytes.len();
    out.write_all(&bytes)
}

/// A block of one row, with its kind, its stack and its time.
fn event(fields: [u64; 3], payload: &[u8]) -> Vec<u8> {
    [&[4, 0, 1, 0, 0x89], &numbers(&fields)[..], &numbers(&[payload.len() as u64]), payload]
        .concat()
}

impl Recording {
    /// Each call has a block, as if every sample were a part of its own.
    pub fn callgrind(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "# callgrind format\nevents: Ir\nfl=app.c")?;
        (0..FUNCTIONS).try_for_each(|it| writeln!(out, "fn=({it}) {}", name(it)))?;
        self.each_sample(&mut |number, stack, _| {
            for call in stack.windows(2) {
                writeln!(
                    out,
                    "fn=({})\ncfn=({})\ncalls=1 1\n{} 1",
                    call[0],
                    call[1],
                    1 + number % 4
                )?;
            }
            writeln!(out, "fn=({})\n{} 1", stack[stack.len() - 1], 1 + number % 50)
        })
    }

    pub fn pstats(&self, out: &mut impl Write) -> io::Result<()> {
        let mut functions: BTreeMap<u32, (u32, u32, BTreeMap<u32, u32>)> = BTreeMap::new();
        self.each_sample(&mut |_, stack, _| {
            for (at, &function) in stack.iter().enumerate() {
                let (own, total, callers) = functions.entry(function).or_default();
                (*own, *total) = (*own + u32::from(at + 1 == stack.len()), *total + 1);
                at.checked_sub(1)
                    .into_iter()
                    .for_each(|caller| *callers.entry(stack[caller]).or_default() += 1);
            }
            Ok(())
        })?;
        let number = |it: u32| [&b"i"[..], &it.to_le_bytes()].concat();
        let key = |it: u32| {
            [&b")\x03z\x04a.pyi\x01\0\0\0z"[..], &[name(it).len() as u8], name(it).as_bytes()]
                .concat()
        };
        out.write_all(b"{")?;
        for (function, (own, total, callers)) in functions {
            out.write_all(
                &[
                    key(function),
                    b")\x05".into(),
                    [own, total, 0, 0].map(number).concat(),
                    b"{".into(),
                ]
                .concat(),
            )?;
            callers.into_iter().try_for_each(|(caller, count)| {
                out.write_all(&[key(caller), number(count)].concat())
            })?;
            out.write_all(b"0")?;
        }
        out.write_all(b")\x01z\x0b__sampled__T0")
    }

    pub fn dhat(&self, out: &mut impl Write) -> io::Result<()> {
        let frames =
            json!(Vec::from_iter((0..FUNCTIONS).map(|it| format!("0x1: {} (a.c:1)", name(it)))));
        write!(out, r#"{{"dhatFileVersion":2,"mode":"heap","ftbl":{frames},"pps":["#)?;
        self.each_sample(&mut |number, stack, _| {
            let frames = Vec::from_iter(stack.iter().rev());
            write!(out, r#"{}{{"tb":1,"tbk":1,"fs":{frames:?}}}"#, comma(number as usize))
        })?;
        write!(out, "]}}")
    }

    pub fn massif(&self, out: &mut impl Write) -> io::Result<()> {
        const DEPTH: usize = 30;
        let all = self.samples;
        writeln!(
            out,
            "time_unit: i\nsnapshot=0\ntime=0\nmem_heap_B={all}\nheap_tree=peak\nn{all}: {all} (heap)"
        )?;
        self.each_sample(&mut |_, stack, _| {
            let depth = stack.len().min(DEPTH);
            (1..=depth).zip(stack.iter().rev()).try_for_each(|(at, &it)| {
                writeln!(out, "{:at$}n{}: 1 0x1: {} (a.c:1)", "", u8::from(at < depth), name(it))
            })
        })
    }

    pub fn heaptrack(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "v 10400 3\nX ./app")?;
        (0..FUNCTIONS).try_for_each(|it| {
            writeln!(out, "s {:x} {}\ni 1 0 {:x}", name(it).len(), name(it), it + 1)
        })?;
        let leaves = self.each_call(|_, parent, function| {
            writeln!(out, "t {:x} {:x}", function + 1, parent.map_or(0, |row| row + 1))
        })?;
        leaves.iter().enumerate().try_for_each(|(kind, leaf)| {
            writeln!(out, "a 1 {:x}\n+ {kind:x}\n- {kind:x}", leaf + 1)
        })?;
        writeln!(out, "# strings: {FUNCTIONS}")
    }

    pub fn jemalloc(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "heap_v2/0")?;
        self.each_sample(&mut |_, stack, _| {
            let addresses =
                String::from_iter(stack.iter().rev().map(|it| format!(" {:#x}", 16 * it + 16)));
            writeln!(out, "@{addresses}\n  t*: 1: 1 [0: 0]")
        })?;
        writeln!(out, "MAPPED_LIBRARIES:")
    }

    pub fn goroutines(&self, out: &mut impl Write) -> io::Result<()> {
        self.blocks(["goroutine 1 [select]:", "main.", "(...)\n\ta.go:1", ""], out)
    }

    pub fn java_threads(&self, out: &mut impl Write) -> io::Result<()> {
        self.blocks(
            [
                "Full thread dump VM:\n\"main\" #1\n   java.lang.Thread.State: RUNNABLE",
                "\tat A.",
                "(A.java:1)",
                "",
            ],
            out,
        )
    }

    pub fn nettrace(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"Nettrace\x14\0\0\0!FastSerialization.1")?;
        let offset = &mut 32;
        object("Trace", &[0, 0, 0, 1000, 8, 0_u64].map(u64::to_le_bytes).concat(), offset, out)?;
        for (number, provider, id) in [
            (1_u32, "Microsoft-DotNETCore-SampleProfiler", 0_u32),
            (2, "Microsoft-Windows-DotNETRuntime", 143),
        ] {
            let kind =
                [&number.to_le_bytes()[..], &utf16(provider), &id.to_le_bytes(), &[0; 18]].concat();
            object("MetadataBlock", &event([0; 3], &kind), offset, out)?;
        }
        self.each_sample(&mut |number, stack, _| {
            let head = [1, 1, 8 * stack.len() as u32].map(u32::to_le_bytes).concat();
            let addresses = stack.iter().rev().flat_map(|&it| (u64::from(it) * 16).to_le_bytes());
            object("StackBlock", &Vec::from_iter(head.into_iter().chain(addresses)), offset, out)?;
            object("EventBlock", &event([1, 1, number], &[2, 0, 0, 0]), offset, out)
        })?;
        for function in 0..FUNCTIONS {
            let range = [0, 0, u64::from(function) * 16, 8].map(u64::to_le_bytes).concat();
            let method = [range, vec![0; 4], utf16("A"), utf16(&name(function))].concat();
            object("EventBlock", &event([2, 0, 0], &method), offset, out)?;
        }
        out.write_all(&[1])
    }
}
