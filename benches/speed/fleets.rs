//! How memory grows with the number of inputs.

use std::path::Path;

use crate::check::total_of_digest;
use crate::measure::Job;
use crate::synthetic::Recording;

const COUNTS: [u64; 4] = [10, 100, 1_000, 10_000];
const DISTINCT: u64 = 10;
const SAMPLES_A_FILE: u64 = 50;

pub fn tenfold(folder: &Path) {
    for seed in 0..DISTINCT {
        Recording { seed, samples: SAMPLES_A_FILE }.write("gecko", &folder.join("gecko"));
        Job::ours(folder, &["convert", "gecko", "-o", &format!("{seed}.pb.gz")]).run();
    }
    for count in COUNTS {
        std::fs::create_dir(folder.join(count.to_string())).unwrap();
        for number in 0..count {
            let original = folder.join(format!("{}.pb.gz", number % DISTINCT));
            std::fs::hard_link(original, folder.join(format!("{count}/{number}.pb.gz"))).unwrap();
        }
    }
    println!("\nMiB for folders of {COUNTS:?} pprof files, and the time for the last");
    for command in [
        "convert IN -t sum -o sum.pb.gz",
        "top IN --json --weight=samples",
        "tree IN",
        "counters IN",
        "info IN",
        "markers IN",
        "convert IN -o page.html",
        "convert IN -o graph.svg",
        "digest IN",
        "diff 10 IN --watch=function_7",
    ] {
        let costs = COUNTS.map(|count| {
            let command = command.replace("IN", &count.to_string());
            let cost =
                Job::ours(folder, &Vec::from_iter(command.split(' '))).into_file("out").run();
            if command.starts_with("top") {
                assert_eq!(total_of_digest(&folder.join("out")), count * SAMPLES_A_FILE);
            }
            cost
        });
        let memory = String::from_iter(costs.map(|cost| format!("{:5.0}", cost.mebibytes)));
        println!("  {command:34}{memory} {:7.2} s", costs[COUNTS.len() - 1].seconds);
    }
}
