//! stackprof.

use super::*;
use crate::support::tools::tool;

#[test]
fn a_template_s_negative_line_and_a_missing_name_are_read() {
    let file = input("stackprof-template-negative-line.json");
    let (sandbox, mut json) = (Sandbox::new(), read_json(&file));
    assert_eq!(sandbox.top(&file, "").json["total"], json["samples"]);
    for frame in json["frames"].as_object_mut().unwrap().values_mut() {
        frame.as_object_mut().unwrap().remove("name");
    }
    assert_eq!(sandbox.write("in", json.to_string()).top("in", "").json["total"], json["samples"]);
}

#[test]
fn a_sample_stands_for_the_time_that_really_passed() {
    assert_info_shows("stackprof-cpu-1s.json", &[], "every 4 ms");
    let time = top("stackprof-long-sample.json", "--weight time");
    assert_eq!((time.own("Module#using"), time.number("total")), (91_000.0, 100_000.0));
}

#[test]
#[ignore = "needs stackprof"]
fn a_fresh_dump_is_named_and_its_json_agrees_with_stackprof_s_report() {
    let program = "require 'stackprof'
        def knead; i = 0; i += 1 while i < 30_000_000; end
        def bake; i = 0; i += 1 while i < 10_000_000; end
        StackProf.run(raw: true, out: 'a.dump') { knead; bake }";
    let sandbox = Sandbox::new();
    tool(sandbox.write("a.rb", program), "ruby a.rb");
    sandbox.refuses(&["a.dump"], 1, &["stackprof --json"]);
    let ours = sandbox.write("a.json", tool(&sandbox, "stackprof --json a.dump")).top("a.json", "");
    let report = tool(&sandbox, "stackprof a.dump");
    for name in ["Object#knead", "Object#bake"] {
        // TOTAL (pct) SAMPLES (pct) FRAME
        let row = report.lines().find(|line| line.ends_with(name)).unwrap();
        let numbers =
            Vec::from_iter(row.split_whitespace().filter_map(|it| it.parse::<f64>().ok()));
        assert_eq!([ours.total(name), ours.own(name)], numbers[..]);
    }
}
