//! profpipe beside `go tool pprof`.

use std::path::Path;

use crate::check::{leaves_of_profile, total, total_of_digest};
use crate::measure::{Job, in_turn, megabytes, report};
use crate::peers::{FROM_SIDECAR, ROUNDS, large_recording};

pub fn pprof(folder: &Path) {
    // Builds pprof if need be, and keeps the `go` command's own time out of the figures.
    Job::new(folder, "go", &["tool", "-n", "pprof"]).into_file("path.txt").run();
    let pprof = std::fs::read_to_string(folder.join("path.txt")).unwrap();
    digest(folder, pprof.trim());
    sum(folder, pprof.trim());
}

fn digest(folder: &Path, pprof: &str) {
    let input = large_recording(folder);
    Job::ours(folder, &["convert", input.to_str().unwrap(), FROM_SIDECAR, "-o", "in.pb.gz"]).run();
    let [theirs, ours] = in_turn(
        3,
        [
            Job::new(folder, pprof, &["-symbolize=none", "-top", "in.pb.gz"]).into_file("top.txt"),
            Job::ours(folder, &["digest", "in.pb.gz", "--json", "--weight=samples"])
                .into_file("digest.json"),
        ],
    );
    let samples = total(&leaves_of_profile(folder, "in.pb.gz", &["--weight=samples"]));
    assert_eq!(total_of_digest(&folder.join("digest.json")), samples);
    let title =
        format!("The large recording as pprof: {:.1} MB", megabytes(&folder.join("in.pb.gz")));
    report(&title, &[("pprof -top", theirs), ("profpipe digest", ours)]);
}

/// Ten fresh recordings, each a hundred times.
fn sum(folder: &Path, pprof: &str) {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/service.go");
    let files = Vec::from_iter((0..1000).map(|number| format!("{number}.pb.gz")));
    let files = Vec::from_iter(files.iter().map(String::as_str));
    Job::new(folder, "go", &["build", "-o", "service", source]).run();
    let service = folder.join("service");
    Job::new(folder, service.to_str().unwrap(), &[&[source], &files[..10]].concat()).run();
    for (number, file) in files.iter().enumerate().skip(10) {
        std::fs::copy(folder.join(files[number % 10]), folder.join(file)).unwrap();
    }
    let [theirs, ours] = in_turn(
        ROUNDS,
        [
            Job::new(folder, pprof, &[&["-proto"], &files[..]].concat()).into_file("theirs.pb.gz"),
            Job::ours(
                folder,
                &[&["convert", "-t", "sum", "-o", "ours.pb.gz"], &files[..]].concat(),
            ),
        ],
    );
    // pprof takes the parentheses out of type arguments.
    let leaves = |file| leaves_of_profile(folder, file, &["-t", r"rename=\[.*\]=>"]);
    assert!(total(&leaves("ours.pb.gz")) > 0 && leaves("ours.pb.gz") == leaves("theirs.pb.gz"));
    report("The sum of 1,000 Go profiles", &[("pprof -proto", theirs), ("profpipe convert", ours)]);
}
