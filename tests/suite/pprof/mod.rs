//! The `pprof` importer and exporter.

mod real_tools;

use crate::support::*;

/// A protocol buffer, encoded without the code under test.
#[derive(Clone, Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(mut self, mut number: u64) -> Self {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
        self
    }

    fn integer(self, field: u64, number: i64) -> Self {
        self.varint(field << 3).varint(number as u64)
    }

    fn bytes(self, field: u64, bytes: impl AsRef<[u8]>) -> Self {
        let mut message = self.varint(field << 3 | 2).varint(bytes.as_ref().len() as u64);
        message.0.extend(bytes.as_ref());
        message
    }

    fn strings(self, strings: &[&str]) -> Self {
        strings.iter().fold(self, |profile, text| profile.bytes(6, text))
    }

    fn sample(self, leaf_first: &[i64], values: &[i64], labels: &[Message]) -> Self {
        let sample = leaf_first.iter().fold(Self::default(), |sample, &id| sample.integer(1, id));
        let sample = values.iter().fold(sample, |sample, &value| sample.integer(2, value));
        self.bytes(2, labels.iter().fold(sample, |sample, label| sample.bytes(3, label)))
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A message whose fields 1, 2, 3 and so on are these integers.
fn row(integers: &[i64]) -> Message {
    (1..).zip(integers).fold(Message::default(), |row, (field, &n)| row.integer(field, n))
}

/// Counts samples. Location 7 is `inner` inlined in `outer`, and 9 is `outer`; strings go on at 5.
fn start() -> Message {
    Message::default()
        .strings(&["", "samples", "count", "outer", "inner"])
        .bytes(1, row(&[1, 2]))
        .bytes(5, row(&[100, 3]))
        .bytes(5, row(&[200, 0, 4]))
        .bytes(4, row(&[7]).bytes(4, row(&[200])).bytes(4, row(&[100])))
        .bytes(4, row(&[9]).bytes(4, row(&[100])))
}

fn holding(profile: Message) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in", profile);
    sandbox
}

#[test]
fn stacks_are_leaf_first_and_so_are_inlined_calls() {
    let sandbox = holding(start().sample(&[7, 9], &[3], &[]).sample(&[9], &[-2], &[]));
    assert_eq!(sandbox.folded(&["in"]), "outer -2\nouter;outer;inner 3\n");
}

#[test]
fn the_default_weight_is_the_named_one_or_else_the_last() {
    let profile =
        start().strings(&["space", "bytes"]).bytes(1, row(&[5, 6])).sample(&[9], &[1, 64], &[]);
    assert_eq!(holding(profile.clone()).folded(&["in"]), "outer 64\n");
    let sandbox = holding(profile.integer(14, 1));
    sandbox.run(&["convert", "in", "-o", "out.pprof"]).ok();
    for file in ["in", "out.pprof"] {
        assert_eq!(sandbox.folded(&[file]), "outer 1\n");
        assert_eq!(sandbox.folded(&[file, "--set=folded.weight=space"]), "outer 64\n");
    }
}

#[test]
fn labels_make_threads_and_the_others_are_kept() {
    let profile = start()
        .strings(&["thread_name", "io", "tid", "size", "bytes"])
        .sample(&[9], &[1], &[row(&[5, 6])])
        .sample(&[9], &[2], &[row(&[7, 0, 42]), row(&[8, 0, 16, 9])])
        .sample(&[9], &[4], &[]);
    let sandbox = holding(profile);
    sandbox.run(&["convert", "in", "-o", "out.pb.gz"]).ok();
    for file in ["in", "out.pb.gz"] {
        let folded = sandbox.folded(&[file, "--set=folded.threads=true"]);
        assert_eq!(folded, "Thread 42;outer 2\nall;outer 4\nio;outer 1\n");
        assert!(sandbox.describe(&[file]).contains(r#"[["size",16,"bytes"],["tid",42,""]]"#));
    }
}

#[test]
fn threads_and_processes_survive() {
    let (sandbox, original) = (Sandbox::new(), example("lean-small.json.gz"));
    let threads = |file: &str| -> Vec<String> {
        let profile = sandbox.run(&["convert", file, "--no-default-transforms"]).ok().json();
        let threads = profile["threads"].as_array().unwrap().iter();
        let sampled = threads.filter(|thread| thread["samples"]["length"] != 0);
        let keys = ["name", "tid", "processName", "pid"];
        sampled
            .map(|thread| keys.map(|key| thread[key].to_string().replace('"', "")).join("/"))
            .collect()
    };
    let args = ["convert", &original, "--no-default-transforms", "-v", "-o", "out.pb.gz"];
    sandbox.run(&args).ok().says(&["pprof cannot hold this profile's times"]);
    assert_eq!(threads("out.pb.gz"), threads(&original));
}

#[test]
fn an_unnamed_location_is_an_offset_in_its_file() {
    let profile = start()
        .strings(&["/lib/libz.so.1", "abcd"])
        .bytes(3, row(&[1, 0x7000, 0x9000, 0x1000, 5, 6]))
        .bytes(4, row(&[1, 1, 0x7010]))
        .bytes(4, row(&[2, 0, 0xbeef]))
        .bytes(4, row(&[3]))
        .sample(&[3, 2, 1], &[1], &[]);
    let sandbox = holding(profile);
    sandbox.run(&["convert", "in", "-o", "out.pb.gz"]).ok();
    for file in ["in", "out.pb.gz"] {
        let text = sandbox.describe(&[file]);
        // The caller is moved back into its call, and only once.
        assert!(
            text.contains("0x1010 {libz.so.1+0x100f} > 0xbeef {+0xbeef} > [unknown]"),
            "{text}"
        );
        assert!(text.contains(r#"addressesAreFileOffsets=true codeId="abcd""#), "{text}");
    }
}

#[test]
fn fractions_of_time_become_nanoseconds_and_others_are_rounded_with_a_warning() {
    let sandbox = Sandbox::new();
    let timed = fixture("speedscope/sampled.speedscope.json");
    sandbox.run(&["convert", &timed, "--strict", "-o", "time.pb.gz"]).ok();
    assert!(sandbox.folded(&["time.pb.gz"]).ends_with("run;walk 500000\n"));

    sandbox.write("in", "a 0.5\na 0.5\nb 2.25\n");
    sandbox.run(&["convert", "in", "-o", "out.pb.gz"]).ok().says(&["for 1 stack", "by -0.25"]);
    assert_eq!(sandbox.folded(&["out.pb.gz"]), "a 1\nb 2\n");
    sandbox.write("in", "a 100000000000000000000\n");
    sandbox.refuses(&["in", "--to=pprof"], 1, &["too large for pprof"]);
}

#[test]
fn faults_are_named() {
    let mut cut = start().sample(&[9], &[1], &[]);
    cut.0.pop();
    for (profile, words) in [
        (cut, "the file is cut short or damaged"),
        (start().varint(2 << 3 | 2).varint(1 << 60), "the file is cut short or damaged"),
        (
            start().sample(&[9], &[1], &[]).sample(&[8], &[1], &[]),
            "sample 1: location 8 does not exist",
        ),
        (start().sample(&[9], &[1, 2], &[]), "sample 0: it has 2 values for 1 sample type"),
        (start().sample(&[9], &[1], &[row(&[-1])]), "sample 0: string -1 is beyond the table of 5"),
        (start().bytes(4, row(&[1]).bytes(4, row(&[5]))), "location 1: function 5 does not exist"),
        (start().bytes(4, row(&[9])), "location 9 is defined twice"),
        (start().bytes(5, row(&[1, 99])), "function 1: string 99 is beyond"),
        (Message::default().bytes(1, row(&[1, 2])).sample(&[], &[1], &[]), "has no string table"),
    ] {
        holding(profile).refuses(&["in"], 1, &[words]);
    }
    Sandbox::new().write("in", "heap profile: 1: 8 [2: 16] @ heap/1048576\n").refuses(
        &["in"],
        1,
        &["-proto"],
    );
}

#[test]
fn a_small_file_cannot_spell_out_a_huge_profile() {
    let inlines = (0..20_000).fold(row(&[1]), |location, _| location.bytes(4, row(&[100])));
    let deep = start().bytes(4, inlines).sample(&[1; 20_000], &[1], &[]);
    let labels = vec![row(&[3, 5]); 20_000];
    let wordy = start().strings(&[&"x".repeat(100_000)]).sample(&[9], &[1], &labels);
    for profile in [deep, wordy] {
        holding(profile).refuses(&["in"], 1, &["than a real profile has"]);
    }
}
