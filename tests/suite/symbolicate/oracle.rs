//! Random addresses of real binaries, held against `llvm-symbolizer`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::foreign_binaries::{build_mach_o, build_pe, uuid_of};
use super::{Recording, func_name, index, text};
use crate::support::tools::tool;
use crate::support::*;

/// Before version 15, it gives the line of the instruction after for a PDB's inlined calls.
const ORACLE: &str = "llvm-symbolizer-19";
const DRAWN: usize = 3000;

/// A function, its file's name and a line.
type Call = (String, String, u64);

/// The ways in which an answer may differ from the oracle's. Any other fails the test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Difference {
    /// Several symbols start at one address. We choose among them as perf does.
    Alias,
    /// The address is in no function, but in the padding after one or in data.
    Padding,
    /// We give the outermost function no line: its own code comes from several files, of which we
    /// keep one, or a PDB has its first line later and the oracle takes that.
    LineLeftOut,
    /// There is no line here. We name the function's own file, and the oracle the last one it saw.
    NoLine,
    /// A PDB has two lines for a function's first instruction. We take the later, as for DWARF.
    FirstInstruction,
    /// A PDB has two spellings of a lambda. We take the debugger's, and the oracle the linker's.
    Lambda,
}

struct Binary<'a> {
    sandbox: &'a Sandbox,
    path: &'a str,
    id: (&'a str, String),
    /// What relative addresses count from.
    base: u64,
}

fn hex(text: &str) -> u64 {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap()
}

fn short_file(path: &str) -> String {
    // The commit follows the file in our `git:` paths.
    let path = if path.starts_with("git:") { path.rsplit_once(':').unwrap().0 } else { path };
    path.rsplit(['/', '\\']).next().unwrap().into()
}

impl<'a> Binary<'a> {
    fn elf(sandbox: &'a Sandbox, path: &'a str) -> Self {
        let about = tool(sandbox, &format!("llvm-readelf --program-headers --notes {path}"));
        let word_after = |label: &str, skipped: usize| {
            about.split_once(label).unwrap().1.split_whitespace().nth(skipped).unwrap()
        };
        Self {
            sandbox,
            path,
            id: ("codeId", word_after("Build ID:", 0).into()),
            base: hex(word_after(" LOAD ", 1)),
        }
    }

    /// From all over the section of code.
    fn draw_addresses(&self) -> Vec<u64> {
        let sections = tool(self.sandbox, &format!("llvm-objdump --section-headers {}", self.path));
        let mut rows = sections.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let code = rows.find(|row| matches!(row[..], [_, ".text" | "__text", ..])).unwrap();
        let (size, start) = (hex(code[2]), hex(code[3]));
        assert!(size > 2 * DRAWN as u64);
        let (mut random, mut addresses) = (fastrand::Rng::with_seed(12), BTreeSet::new());
        while addresses.len() < DRAWN {
            addresses.insert(random.u64(start..start + size));
        }
        addresses.into_iter().collect()
    }

    fn demangled(&self, names: &str) -> String {
        self.sandbox.run_with_input(&["demangle"], names).ok().stdout
    }

    /// Outermost first.
    fn oracle(&self, addresses: &[u64]) -> Vec<Vec<Call>> {
        let mut command = self.sandbox.program(ORACLE);
        command.args(["--output-style=JSON", "--no-demangle", "--obj", self.path]);
        let answers =
            Ran::of(command.args(addresses.iter().map(|address| format!("{address:#x}"))))
                .ok()
                .stdout;
        let answers: Value = serde_json::from_str(&answers).unwrap();
        let frames = answers
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|answer| answer["Symbol"].as_array().unwrap());
        let symbols: BTreeSet<&str> =
            frames.map(|frame| frame["FunctionName"].as_str().unwrap()).collect();
        let demangled =
            self.demangled(&symbols.iter().map(|symbol| format!("{symbol}\n")).collect::<String>());
        let names: BTreeMap<&str, &str> = symbols.into_iter().zip(demangled.lines()).collect();
        let call = |frame: &Value| {
            let text = |key: &str| frame[key].as_str().unwrap();
            (
                names[text("FunctionName")].to_owned(),
                short_file(text("FileName")),
                frame["Line"].as_u64().unwrap(),
            )
        };
        let calls =
            |answer: &Value| answer["Symbol"].as_array().unwrap().iter().rev().map(call).collect();
        answers.as_array().unwrap().iter().map(calls).collect()
    }

    /// Likewise, with where the symbol starts.
    fn ours(&self, addresses: &[u64]) -> Vec<(Vec<Call>, Option<u64>)> {
        let relative: Vec<[u64; 1]> =
            addresses.iter().map(|address| [address - self.base]).collect();
        let recording = Recording::of(&relative.iter().map(|stack| &stack[..]).collect::<Vec<_>>());
        recording
            .set_library(self.sandbox.path(self.path).to_str().unwrap(), (self.id.0, &self.id.1));
        let profile = recording.convert(&[]).json();
        let (shared, frames) = (&profile["shared"], &profile["shared"]["frameTable"]);
        let parent = |&row: &usize| {
            Some(row - index(&shared["stackTable"]["prefixOffset"][row])).filter(|&up| up < row)
        };
        let frame_of = |row: usize| index(&shared["stackTable"]["frame"][row]);
        let call = |frame: usize| {
            let func = index(&frames["func"][frame]);
            let source = shared["funcTable"]["source"][func].as_u64();
            let file = source.map(|source| {
                short_file(text(shared, &shared["sources"]["filename"][source as usize]))
            });
            let name = func_name(shared, func);
            let name = if name.starts_with("fun_") || name.starts_with("0x") { "" } else { name };
            (name.to_owned(), file.unwrap_or_default(), frames["line"][frame].as_u64().unwrap_or(0))
        };
        let answer = |stack: &Value| {
            let mut calls: Vec<Call> =
                std::iter::successors(Some(index(stack)), parent).map(frame_of).map(call).collect();
            calls.reverse();
            let symbol = frames["nativeSymbol"][frame_of(index(stack))].as_u64();
            (
                calls,
                symbol.map(|symbol| {
                    self.base
                        + shared["nativeSymbols"]["address"][symbol as usize].as_u64().unwrap()
                }),
            )
        };
        profile["threads"][0]["samples"]["stack"].as_array().unwrap().iter().map(answer).collect()
    }

    /// By address: the names there, and the greatest of their sizes.
    fn symbols(&self) -> BTreeMap<u64, (BTreeSet<String>, u64)> {
        let mut symbols: BTreeMap<u64, (BTreeSet<String>, u64)> = BTreeMap::new();
        for flag in ["--defined-only", "--dynamic"] {
            let listing =
                Ran::of(self.sandbox.program("llvm-nm").args(["--print-size", flag, self.path]))
                    .stdout;
            for line in self.demangled(&listing).lines().filter(|line| !line.starts_with(' ')) {
                let [address, size, _, name] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
                    continue;
                };
                let (names, longest) = symbols.entry(hex(address)).or_default();
                names.insert(name.into());
                *longest = hex(size).max(*longest);
            }
        }
        symbols
    }

    /// `spell` brings both sides' names to one form. `bounds` are the most addresses of each kind.
    #[track_caller]
    fn assert_agrees(&self, spell: fn(&str) -> String, bounds: &[(Difference, usize)]) -> usize {
        let (addresses, symbols) = (self.draw_addresses(), self.symbols());
        let mut counts: BTreeMap<Difference, usize> = BTreeMap::new();
        let (mut unexplained, mut named) = (Vec::new(), 0);
        for ((address, mut theirs), (mut ours, start)) in
            addresses.iter().zip(self.oracle(&addresses)).zip(self.ours(&addresses))
        {
            theirs.iter_mut().chain(&mut ours).for_each(|call| call.0 = spell(&call.0));
            let mut differences = BTreeSet::new();
            let nearest = symbols.range(..=address).next_back();
            if ours[0].0.is_empty()
                && nearest.is_some_and(|(start, (_, size))| address - start >= *size)
                && theirs != ours
            {
                differences.insert(Difference::Padding);
                theirs.clone_from(&ours);
            }
            // A PDB's last line of a function reaches over the padding for us.
            if self.path.ends_with(".exe")
                && ours[0].2 > 0
                && matches!(&theirs[..], [(_, file, 0)] if file.is_empty())
                && (theirs[0].0 == ours[0].0 || ours[0].0.contains("lambda"))
            {
                differences.insert(Difference::Padding);
                theirs.clone_from(&ours);
            }
            if self.path.ends_with(".exe") {
                if start == Some(*address) && ours[0].2 > theirs[0].2 {
                    differences.insert(Difference::FirstInstruction);
                    theirs[0].2 = ours[0].2;
                }
                let is_lambda = |call: &Call| call.0.contains("lambda");
                if ours[0].0 != theirs[0].0 && is_lambda(&ours[0]) && is_lambda(&theirs[0]) {
                    differences.insert(Difference::Lambda);
                    theirs[0].0.clone_from(&ours[0].0);
                }
            }
            let aliases = start.and_then(|start| symbols.get(&start));
            if ours[0].0 != theirs[0].0
                && aliases.is_some_and(|(names, _)| {
                    names.contains(&ours[0].0) && names.contains(&theirs[0].0)
                })
            {
                differences.insert(Difference::Alias);
                theirs[0].0.clone_from(&ours[0].0);
            }
            if ours[0].2 == 0 && theirs[0].2 > 0 {
                differences.insert(Difference::LineLeftOut);
                (theirs[0].1, theirs[0].2) = (ours[0].1.clone(), 0);
            }
            for (ours, theirs) in ours
                .iter()
                .zip(&mut theirs)
                .filter(|(ours, theirs)| ours.2 == 0 && theirs.2 == 0 && ours.1 != theirs.1)
            {
                differences.insert(Difference::NoLine);
                theirs.1.clone_from(&ours.1);
            }
            named += usize::from(!ours[0].0.is_empty());
            differences.into_iter().for_each(|kind| *counts.entry(kind).or_default() += 1);
            if ours != theirs {
                unexplained.push(format!("{address:#x}:\n  {ours:?}\n  {theirs:?}"));
            }
        }
        println!("{}: {named} named, {counts:?}", self.path);
        assert!(
            unexplained.is_empty(),
            "{} differ:\n{}",
            unexplained.len(),
            unexplained[..unexplained.len().min(6)].join("\n")
        );
        for (kind, count) in counts {
            let bound =
                bounds.iter().find(|(bounded, _)| *bounded == kind).map_or(0, |(_, bound)| *bound);
            assert!(count <= bound, "{count} addresses differ by {kind:?}");
        }
        named
    }
}

use Difference::*;

#[test]
#[ignore = "needs gcc and llvm"]
fn a_large_executable_that_is_not_position_independent() {
    let sandbox = Sandbox::new();
    let compiler = tool(&sandbox, "gcc -print-prog-name=cc1");
    let binary = Binary::elf(&sandbox, compiler.trim());
    assert_ne!(binary.base, 0);
    // It is stripped, and has only the names that it exports.
    assert!(binary.assert_agrees(str::to_owned, &[(Alias, 30), (Padding, 30)]) > DRAWN / 4);
}

#[test]
#[ignore = "needs g++ and llvm"]
fn a_cpp_program_with_dwarf() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.cpp", read(fixture("programs/shop.cpp")));
    tool(&sandbox, "g++ -std=c++17 -O2 -g -gz -Wl,--build-id shop.cpp -o shop");
    let bounds = [(Alias, 60), (Padding, 60), (LineLeftOut, 60), (NoLine, 30)];
    assert!(Binary::elf(&sandbox, "shop").assert_agrees(str::to_owned, &bounds) > DRAWN - 100);
}

#[test]
#[ignore = "needs llvm"]
fn a_rust_program_with_dwarf() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.rs", read(fixture("programs/shop.rs")));
    tool(&sandbox, "rustc --edition 2024 -O -g -Clink-arg=-Wl,--build-id shop.rs");
    let bounds = [(Alias, 60), (Padding, 90), (LineLeftOut, 60), (NoLine, 500)];
    assert!(Binary::elf(&sandbox, "shop").assert_agrees(str::to_owned, &bounds) > DRAWN - 150);
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn a_mach_o_program_with_a_dsym() {
    let sandbox = build_mach_o();
    tool(&sandbox, "dsymutil oven");
    std::fs::remove_file(sandbox.path("oven.o")).unwrap();
    let binary = Binary {
        sandbox: &sandbox,
        path: "oven",
        id: ("codeId", uuid_of(&sandbox, "oven")),
        base: 0x1_0000_0000,
    };
    assert_eq!(binary.assert_agrees(str::to_owned, &[(NoLine, 30)]), DRAWN);
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn a_pe_program_with_a_pdb() {
    let (sandbox, id) = build_pe();
    let binary =
        Binary { sandbox: &sandbox, path: "oven.exe", id: ("breakpadId", id), base: 0x1_4000_0000 };
    // The oracle leaves Microsoft's mangling as it is, and gives other names without parameters.
    let spell = |name: &str| {
        let name =
            if name.starts_with('?') { samply_symbols::demangle_any(name) } else { name.into() };
        name.rsplit_once('(').map_or(&*name, |(name, _)| name).to_owned()
    };
    let bounds = [(Padding, 500), (LineLeftOut, 30), (FirstInstruction, 30), (Lambda, 900)];
    assert_eq!(binary.assert_agrees(spell, &bounds), DRAWN);
}
