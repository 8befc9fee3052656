//! `symbolicate`, and the demanglers that follow it.

mod corpus;
mod debuginfod;
mod download;
mod foreign_binaries;
mod local;
mod mock;
mod oracle;
mod real_program;
mod server;
mod sidecar;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, file_name, read_json};

const BREAKPAD_ID: &str = "00112233445566778899AABBCCDDEEFF0";

/// A folder with the unsymbolicated profile `raw.json`.
struct Recording {
    sandbox: Sandbox,
}

impl Recording {
    /// One sample for each stack of addresses, all in the library `bin/app`.
    fn of(stacks: &[&[u64]]) -> Self {
        let (mut addresses, mut parents, mut leaves) = (Vec::new(), Vec::new(), Vec::new());
        for stack in stacks {
            leaves.push(stack.iter().fold(None, |parent, &address| {
                addresses.push(address);
                parents.push(parent);
                Some(parents.len() - 1)
            }));
        }
        let length = addresses.len();
        let rows: Vec<usize> = (0..length).collect();
        let names = addresses.iter().map(|address| format!("{address:#x}")).chain(["app".into()]);
        let profile = json!({
            "meta": { "preprocessedProfileVersion": 55, "interval": 1, "symbolicated": false },
            "libs": [{
                "name": "app", "debugName": "app", "path": "bin/app", "debugPath": "bin/app",
                "breakpadId": BREAKPAD_ID, "codeId": "33221100554477668899aabbccddeeff01020304",
            }],
            "threads": [{
                "name": "app", "pid": "1", "tid": 1,
                "stringArray": names.collect::<Vec<_>>(),
                "resourceTable": { "length": 1, "lib": [0], "name": [length], "type": [1] },
                "funcTable": { "length": length, "name": rows, "resource": vec![0; length] },
                "frameTable": { "length": length, "func": rows, "address": addresses },
                "stackTable": { "length": length, "prefix": parents, "frame": rows },
                "samples": { "length": leaves.len(), "stack": leaves, "time": rows[..leaves.len()] },
            }],
        });
        let sandbox = Sandbox::new();
        sandbox.write("raw.json", profile.to_string());
        Self { sandbox }
    }

    /// One sample at 0x110 in each of these libraries. All are of one build.
    fn of_libraries(names: &[&str]) -> Self {
        let recording = Self::of(&vec![&[0x110][..]; names.len()]);
        let mut profile = read_json(recording.sandbox.path("raw.json"));
        let lib = |name| json!({ "name": name, "debugName": name, "breakpadId": BREAKPAD_ID });
        profile["libs"] = names.iter().map(lib).collect();
        let (length, rows) = (names.len(), Vec::from_iter(0..names.len()));
        let thread = &mut profile["threads"][0];
        thread["resourceTable"] = json!({
            "length": length, "lib": rows, "name": vec![length; length], "type": vec![1; length],
        });
        thread["funcTable"]["resource"] = json!(rows);
        recording.sandbox.write("raw.json", profile.to_string());
        recording
    }

    /// Each address is a symbol of its own, with `frames` that would be wrong to use.
    fn add_sidecar(&self, symbols: &[(u64, &str)]) {
        let rows = || symbols.iter().map(|symbol| symbol.0).zip(0..);
        let frames = json!([{ "function": 0, "line": 1 }, { "function": 0, "line": 2 }]);
        let symbol =
            |(rva, row)| json!({ "rva": rva, "size": 16, "symbol": row, "frames": frames });
        let sidecar = json!({
            "data": [{
                "debug_name": "app", "debug_id": "00112233-4455-6677-8899-aabbccddeeff", "code_id": "",
                "symbol_table": rows().map(symbol).collect::<Vec<_>>(),
                "known_addresses": rows().collect::<Vec<(u64, u32)>>(),
            }],
            "string_table": symbols.iter().map(|symbol| symbol.1).collect::<Vec<_>>(),
        });
        self.sandbox.write("raw.syms.json", sidecar.to_string());
    }

    /// Has the library be this file, known by this id: `codeId` or `breakpadId`, and its value.
    fn set_library(&self, path: &str, (key, id): (&str, &str)) {
        let mut profile = read_json(self.sandbox.path("raw.json"));
        let name = file_name(path);
        profile["libs"][0] = json!({"name": name, "debugName": name, "path": path, key: id});
        self.sandbox.write("raw.json", profile.to_string());
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        let text = self.sandbox.read(file);
        assert!(text.contains(from), "no {from} in {text}");
        self.sandbox.write(file, text.replace(from, to));
    }

    #[track_caller]
    fn convert(&self, args: &[&str]) -> Ran {
        self.sandbox.run(&[&["convert", "raw.json"], args].concat()).ok()
    }

    #[track_caller]
    fn convert_in_place(&self, args: &[&str]) {
        self.convert(&[&["-o", "raw.json"], args].concat());
    }

    #[track_caller]
    fn folded(&self, args: &[&str]) -> String {
        self.folded_saying(args, &[])
    }

    /// The folded stacks of a run whose messages must hold these words.
    #[track_caller]
    fn folded_saying(&self, args: &[&str], words: &[&str]) -> String {
        self.convert(&[&["--to", "folded"], args].concat()).says(words).stdout
    }

    /// Converts to folded stacks with one more variable in the environment.
    fn folded_with(&self, variable: &str, value: &str, args: &[&str]) -> Ran {
        let mut command = self.sandbox.command(&["convert", "raw.json", "--to", "folded"]);
        Ran::of(command.args(args).env(variable, value))
    }

    #[track_caller]
    fn refuses(&self, args: &[&str], status: i32, words: &[&str]) -> Ran {
        self.sandbox.refuses(&[&["raw.json"], args].concat(), status, words)
    }

    /// The distinct frames of the result, sorted: address, inline depth, function, file and line.
    fn places(&self, args: &[&str]) -> Vec<String> {
        let shared = self.convert(args).json()["shared"].take();
        let frames = &shared["frameTable"];
        let place = |row: usize| {
            let func = index(&frames["func"][row]);
            let (address, depth) = (index(&frames["address"][row]), &frames["inlineDepth"][row]);
            let mut place = format!("{address:#x} {depth} {}", func_name(&shared, func));
            if let Some(source) = shared["funcTable"]["source"][func].as_u64() {
                let file = text(&shared, &shared["sources"]["filename"][source as usize]);
                place += &format!(" {file}:{}", frames["line"][row]);
            }
            place
        };
        let rows = (0..index(&frames["length"])).filter(|&row| frames["address"][row].is_u64());
        rows.map(place).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn text<'a>(shared: &'a Value, string: &Value) -> &'a str {
    shared["stringArray"][index(string)].as_str().unwrap()
}

fn func_name(shared: &Value, func: usize) -> &str {
    text(shared, &shared["funcTable"]["name"][func])
}
