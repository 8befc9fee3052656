//! The JDK's flight recorder, and async-profiler.

use super::*;
use crate::support::tools::tool;

#[test]
fn a_sleep_is_idle_under_the_kernel_s_frames_too() {
    let wall = top("ap-cpu-and-wall-kernel-frames.jfr.gz", "--weight wall");
    assert_eq!(wall.number("total"), 379.0);
    assert_near(wall.number("busy"), 24.0, 2.0);
}

#[test]
fn cpu_and_wall_samples_of_one_event_are_told_apart_by_their_state() {
    let file = "ap-cpu-and-wall-nobatch.jfr.gz";
    assert_eq!(top(file, "").number("total"), 205.0);
    assert_eq!(top(file, "--weight wall").number("total"), 644.0);
    assert_info_shows(file, &[], "CPU time, every 10 ms");
    assert_info_shows(file, &["--weight=wall"], "wall time, every 100 ms");
}

#[test]
fn a_batch_of_wall_samples_is_spread_over_its_time() {
    let second = top("ap-wall-batched.jfr.gz", "--thread sleeper --idle -t time-range=1s..2s");
    assert_near(second.number("total"), 100.0, 2.0);
    assert_info_shows("ap-wall-default-interval.jfr.gz", &[], "every 50 ms");
}

/// What stands before a tool's name: nothing for the JDK on the PATH, and JDK 25's folder.
fn jdks() -> [String; 2] {
    [String::new(), installed("jdk-25/bin/")]
}

fn compiled(jdk: &str, class: &str) -> Sandbox {
    let sandbox = with_program(&format!("{class}.java"));
    tool(&sandbox, &format!("{jdk}javac {class}.java"));
    sandbox
}

/// The values of these events, as the JDK's own tool prints them.
fn events(sandbox: &Sandbox, jdk: &str, names: &str) -> Vec<Value> {
    let printed = tool(sandbox, &format!("{jdk}jfr print --json --events {names} p.jfr"));
    let printed: Value = serde_json::from_str(&printed).unwrap();
    printed["recording"]["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["values"].clone())
        .collect()
}

fn nanoseconds(event: &Value) -> f64 {
    let seconds =
        event["duration"].as_str().unwrap().trim_start_matches("PT").trim_end_matches('S');
    seconds.parse::<f64>().unwrap() * 1e9
}

#[test]
#[ignore = "needs JDK 17 and 25"]
fn allocations_from_before_the_recording_are_left_out() {
    for jdk in jdks() {
        let sandbox = compiled(&jdk, "Oven");
        tool(&sandbox, &format!("{jdk}java Oven alloc p.jfr"));
        let allocated = sandbox.top("p.jfr", "--weight alloc_space");
        let samples = events(&sandbox, &jdk, "ObjectAllocationSample");
        let in_big =
            samples.iter().filter(|it| it["stackTrace"]["frames"][0]["method"]["name"] == "big");
        assert_eq!(
            allocated.own("Oven.big"),
            in_big.map(|it| it["weight"].as_f64().unwrap()).sum::<f64>()
        );
        // It allocates a hundred times as much as `small`.
        assert!(allocated.total("Oven.big") > 0.95 * allocated.number("total"));
    }
}

#[test]
#[ignore = "needs JDK 17 and 25"]
fn samples_waits_and_old_objects_agree_with_jfr_print() {
    for jdk in jdks() {
        let sandbox = compiled(&jdk, "App");
        tool(&sandbox, &format!("{jdk}java -XX:StartFlightRecording=filename=p.jfr App"));
        let total = |weight: &str| {
            sandbox.top("p.jfr", &format!("--strict --weight {weight}")).number("total")
        };
        assert_eq!(total("samples"), events(&sandbox, &jdk, "ExecutionSample").len() as f64);
        for (weight, names) in
            [("sleep_wait", "ThreadSleep"), ("socket_wait", "SocketRead,SocketWrite")]
        {
            let theirs: f64 = events(&sandbox, &jdk, names).iter().map(nanoseconds).sum();
            assert!(theirs > 1e9, "{names}");
            assert_near(total(weight), theirs, 1e3);
        }
        let info = sandbox.run(&["info", "p.jfr"]).ok().stdout;
        assert!(info.contains("jdk.CPULoad") || info.contains("Flag"), "{info}");

        // Only these settings give old objects their stacks.
        tool(
            &sandbox,
            &format!("{jdk}java -XX:StartFlightRecording=filename=p.jfr,settings=profile App"),
        );
        let old = events(&sandbox, &jdk, "OldObjectSample");
        let is_leak = |it: &&Value| it["stackTrace"]["frames"][0]["method"]["name"] == "remember";
        let ours = sandbox.top("p.jfr", "--weight old_objects");
        assert_eq!(ours.number("total"), old.len() as f64);
        assert_eq!(ours.own("App.remember"), old.iter().filter(is_leak).count() as f64);
    }
}

#[test]
#[ignore = "needs JDK 17 and 25"]
fn a_lambda_is_the_same_function_in_two_runs() {
    for jdk in jdks() {
        let sandbox = compiled(&jdk, "Oven");
        // With a further argument, it makes another lambda first.
        for (file, arguments) in [("a.jfr", "cpu"), ("b.jfr", "cpu other")] {
            tool(
                &sandbox,
                &format!("{jdk}java -XX:StartFlightRecording=filename={file} Oven {arguments}"),
            );
        }
        let lambdas = ["a.jfr", "b.jfr"].map(|file| {
            let answer = sandbox.top(file, "");
            Vec::from_iter(
                answer
                    .names()
                    .into_iter()
                    .filter(|it| it.starts_with("Oven$$Lambda"))
                    .map(String::from),
            )
        });
        assert_eq!(lambdas, [["Oven$$Lambda.applyAsLong"]; 2]);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs JDK 25"]
fn cpu_time_samples_give_the_planted_two_seconds_at_any_throttle() {
    let jdk = installed("jdk-25/bin/");
    let sandbox = compiled(&jdk, "Work");
    for throttle in ["", ",jdk.CPUTimeSample#throttle=1ms"] {
        let settings = format!("filename=p.jfr,jdk.CPUTimeSample#enabled=true{throttle}");
        tool(&sandbox, &format!("{jdk}java -XX:StartFlightRecording={settings} Work cpu"));
        sandbox.run(&["convert", "p.jfr", "--weight=cpu", "-o", "p.pb.gz"]).ok();
        for file in ["p.jfr", "p.pb.gz"] {
            assert_near(sandbox.top(file, "--weight cpu").total("Work.spin"), 2e9, 0.3e9);
        }
    }
}
