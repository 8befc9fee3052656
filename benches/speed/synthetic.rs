//! Makes inputs, the same on every run.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

pub const EXAMPLE_SAMPLES: u64 = 3960;
pub const FUNCTIONS: u32 = 3000;

/// The example recording with its threads so many times over, beside its sidecar.
pub fn repeated_example(folder: &Path, copies: u64) -> PathBuf {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let mut text = String::new();
    GzDecoder::new(File::open(examples.join("lean-small.json.gz")).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    let (head, rest) = text.split_once(r#""threads":["#).unwrap();
    let (threads, tail) = rest.rsplit_once(r#"],"pages":"#).unwrap();
    let path = folder.join("repeated.json.gz");
    let mut out = GzEncoder::new(File::create(&path).unwrap(), Compression::new(2));
    write!(out, r#"{head}"threads":[{threads}"#).unwrap();
    (1..copies).for_each(|_| write!(out, ",{threads}").unwrap());
    write!(out, r#"],"pages":{tail}"#).unwrap();
    out.finish().unwrap();
    std::fs::copy(
        examples.join("lean-small.json.syms.json"),
        folder.join("repeated.json.syms.json"),
    )
    .unwrap();
    path
}

/// One thread, sampled every millisecond, whose stack changes by a few frames each time. New
/// stacks keep appearing, so the call tree grows with the number of samples.
pub struct Recording {
    pub seed: u64,
    pub samples: u64,
}

/// A sample's functions from the root, and how many of them it shares with the sample before.
pub type Visit<'a> = dyn FnMut(u64, &[u32], usize) -> io::Result<()> + 'a;

pub fn name(function: u32) -> String {
    format!("module_{}_function_{function}", function % 50)
}

fn address(function: u32) -> u64 {
    0x1_0000_0000 + u64::from(function) * 256
}

impl Recording {
    pub fn new(samples: u64) -> Self {
        Self { seed: 1, samples }
    }

    /// Returns the number of samples.
    pub fn write(&self, format: &str, path: &Path) -> u64 {
        let out = &mut BufWriter::new(File::create(path).unwrap());
        let written = match format {
            "folded" => self.folded(out),
            "perf-script" => self.perf_script(out),
            "macos-sample" => self.macos_sample(out),
            "spindump" => self.spindump(out),
            "xctrace" => self.xctrace(out),
            "servo" => self.servo(out),
            "gecko" => self.gecko(out),
            "cpuprofile" => self.cpuprofile(out),
            "jfr" => self.jfr(out),
            "trace-events" => self.trace_events(out),
            "heapprofile" => self.heapprofile(out),
            "stackprof" => self.stackprof(out),
            "simpleperf" => self.simpleperf(out),
            "dtrace" => self.blocks(["", "              app`", "+0x10", "                1"], out),
            "bpftrace" => self.blocks(["@[", "    ", "+16", "]: 1"], out),
            "callgrind" => self.callgrind(out),
            "pstats" => self.pstats(out),
            "dhat" => self.dhat(out),
            "massif" => self.massif(out),
            "heaptrack" => self.heaptrack(out),
            "jemalloc" => self.jemalloc(out),
            "goroutines" => self.goroutines(out),
            "java-threads" => self.java_threads(out),
            "nettrace" => self.nettrace(out),
            _ => panic!("no generator for {format}"),
        };
        written.and_then(|()| out.flush()).unwrap();
        self.samples
    }

    pub fn each_sample(&self, visit: &mut Visit) -> io::Result<()> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut stack: Vec<u32> = Vec::new();
        (0..self.samples).try_for_each(|number| {
            let returns = if random.u8(..20) == 0 {
                random.usize(..=stack.len())
            } else {
                random.usize(1..9)
            };
            let shared = stack.len().saturating_sub(returns).min(60);
            stack.truncate(shared);
            (0..random.usize(3..11)).for_each(|_| stack.push(random.u32(..FUNCTIONS)));
            visit(number, &stack, shared)
        })
    }

    /// Each call as a new row of a tree: its number, its parent's and its function. Returns each
    /// sample's row.
    pub fn each_call(
        &self,
        mut visit: impl FnMut(usize, Option<usize>, u32) -> io::Result<()>,
    ) -> io::Result<Vec<usize>> {
        let (mut rows, mut path, mut leaves) = (0.., Vec::new(), Vec::new());
        self.each_sample(&mut |_, stack, shared| {
            path.truncate(shared);
            for (&function, row) in stack[shared..].iter().zip(&mut rows) {
                visit(row, path.last().copied(), function)?;
                path.push(row);
            }
            leaves.extend(path.last());
            Ok(())
        })?;
        Ok(leaves)
    }

    fn folded(&self, out: &mut impl Write) -> io::Result<()> {
        self.each_sample(&mut |_, stack, _| {
            writeln!(out, "{} 1", stack.iter().map(|&f| name(f)).collect::<Vec<_>>().join(";"))
        })
    }

    fn perf_script(&self, out: &mut impl Write) -> io::Result<()> {
        self.each_sample(&mut |number, stack, _| {
            writeln!(out, "app 7 {:.6}: 1000000 cpu-clock:", 100.0 + number as f64 / 1e3)?;
            for &function in stack.iter().rev() {
                writeln!(
                    out,
                    "\t{:16x} {}+0x10 (/opt/app/lib/libapp.so)",
                    function * 256 + 16,
                    name(function)
                )?;
            }
            writeln!(out)
        })
    }

    /// Each line of a call graph: its indentation, its count and its function.
    fn each_line(
        &self,
        mut visit: impl FnMut(usize, u32, u32) -> io::Result<()>,
    ) -> io::Result<()> {
        // Rows come parents first, so in the order of the report; only the counts are yet unknown.
        let mut parents: Vec<Option<u32>> = Vec::new();
        let leaves = self.each_call(|_, parent, _| {
            parents.push(parent.map(|parent| parent as u32));
            Ok(())
        })?;
        let mut counts = vec![0_u32; parents.len()];
        for leaf in leaves {
            std::iter::successors(Some(leaf as u32), |&row| parents[row as usize])
                .for_each(|row| counts[row as usize] += 1);
        }
        let mut counts = counts.into_iter();
        self.each_sample(&mut |_, stack, shared| {
            let mut calls = stack.iter().enumerate().skip(shared).zip(&mut counts);
            calls.try_for_each(|((depth, &function), count)| visit(2 * depth, count, function))
        })
    }

    fn macos_sample(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "Analysis of sampling app (pid 7) every 1 millisecond\n\nCall graph:")?;
        writeln!(out, "    {} Thread_7", self.samples)?;
        self.each_line(|indent, count, function| {
            let (name, address) = (name(function), address(function));
            writeln!(out, "    + {:indent$}{count} {name}  (in app) + 16  [{address:#x}]", "")
        })?;
        writeln!(out, "\nTotal number in stack (recursive counted multiple, when >=5):\n")
    }

    fn spindump(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "Process: app [7]\n  Thread 0x7    {0} samples (1-{0})", self.samples)?;
        self.each_line(|indent, count, function| {
            let (name, offset, address) = (name(function), function * 256, address(function));
            writeln!(out, "  {:indent$}{count}  {name} + 0 (app + {offset}) [{address:#x}]", "")
        })?;
        writeln!(out, "\n  Binary Images:")
    }

    fn xctrace(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, r#"<trace-query-result><node><schema name="time-profile"/>"#)?;
        let mut is_known = vec![false; FUNCTIONS as usize];
        self.each_sample(&mut |number, stack, _| {
            let (id, time) = (u64::from(FUNCTIONS) + 2 * number, number * 1_000_000);
            write!(
                out,
                r#"<row><sample-time id="{id}">{time}</sample-time><thread><tid>7</tid></thread>"#
            )?;
            write!(out, r#"<weight>1000000</weight><backtrace id="{}">"#, id + 1)?;
            for &id in stack.iter().rev() {
                match std::mem::replace(&mut is_known[id as usize], true) {
                    true => write!(out, r#"<frame ref="{id}"/>"#)?,
                    false => write!(
                        out,
                        r#"<frame id="{id}" name="{}" addr="{:#x}"/>"#,
                        name(id),
                        address(id)
                    )?,
                }
            }
            writeln!(out, "</backtrace></row>")
        })?;
        writeln!(out, "</node></trace-query-result>")
    }

    fn servo(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, r#"{{"rate":1,"start":0,"data":["#)?;
        self.each_sample(&mut |number, stack, _| {
            let frames = stack.iter().map(|&f| format!(r#"{{"name":"{}","filename":"lib.rs","lineno":{f}}}"#, name(f)));
            let (comma, frames) = (comma(number as usize), frames.collect::<Vec<_>>().join(","));
            write!(out, r#"{comma}{{"name":null,"namespace":1,"index":1,"type":"Script","time":{number},"frames":[{frames}]}}"#)
        })?;
        write!(out, "]}}")
    }

    fn gecko(&self, out: &mut impl Write) -> io::Result<()> {
        let pid = self.seed + 1;
        write!(
            out,
            r#"{{"meta":{{"version":24,"interval":1,"startTime":1700000000000}},"libs":[],"threads":[{{"name":"main","#
        )?;
        write!(
            out,
            r#""pid":{pid},"tid":{pid},"stackTable":{{"schema":{{"prefix":0,"frame":1}},"data":["#
        )?;
        let (mut frames, mut names) = (HashMap::new(), Vec::new());
        let leaves = self.each_call(|row, parent, function| {
            let frame = frames.entry(function).or_insert_with(|| {
                names.push(name(function));
                names.len() - 1
            });
            write!(out, "{}[{},{frame}]", comma(row), serde_json::json!(parent))
        })?;
        write!(out, r#"]}},"samples":{{"schema":{{"stack":0,"time":1}},"data":["#)?;
        leaves
            .iter()
            .enumerate()
            .try_for_each(|(time, leaf)| write!(out, "{}[{leaf},{time}]", comma(time)))?;
        let frames: Vec<[usize; 1]> = (0..names.len()).map(|name| [name]).collect();
        write!(
            out,
            r#"]}},"frameTable":{{"schema":{{"location":0}},"data":{frames:?}}},"stringTable":{names:?}}}]}}"#
        )
    }

    fn cpuprofile(&self, out: &mut impl Write) -> io::Result<()> {
        write!(
            out,
            r#"{{"nodes":[{{"id":1,"callFrame":{{"functionName":"(root)","url":"","lineNumber":-1}}}}"#
        )?;
        let leaves = self.each_call(|row, parent, function| {
            let (id, parent, name) = (row + 2, parent.map_or(1, |parent| parent + 2), name(function));
            write!(out, r#",{{"id":{id},"parent":{parent},"callFrame":{{"functionName":"{name}","url":"app.js","lineNumber":{function}}}}}"#)
        })?;
        let (ids, deltas): (Vec<usize>, Vec<u32>) =
            leaves.iter().map(|leaf| (leaf + 2, 1000)).unzip();
        write!(
            out,
            r#"],"startTime":0,"endTime":{},"samples":{ids:?},"timeDeltas":{deltas:?}}}"#,
            (self.samples + 1) * 1000
        )
    }
}

pub fn comma(position: usize) -> &'static str {
    if position == 0 { "" } else { "," }
}
