use profpipe::serde_json::{self, Value, json};

fn report(args: &[&str]) -> Value {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_hottest"));
    let output = command.args(args).arg("tests/app.folded").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_report_has_the_numbers_of_top() {
    for (transform, expected) in [
        ("shallow=9", json!([["draw", 5], ["lex", 4], ["parse", 1]])),
        ("shallow=2", json!([["draw", 5], ["parse", 5]])),
    ] {
        let own = report(&["convert", "--to=hottest", "--set=hottest.style=json", "-t", transform]);
        assert_eq!(own["functions"], expected);
        assert_eq!((&own["busy"], &own["idle"]), (&json!(10), &json!(20)));

        let top = report(&["top", "--json", "-t", transform]);
        let rows = top["rows"].as_array().unwrap().iter().filter(|row| row["self"] != 0);
        assert_eq!(Value::from_iter(rows.map(|row| json!([row["name"], row["self"]]))), expected);
        assert_eq!((&own["busy"], &own["idle"]), (&top["busy"], &top["idle"]));
    }
}
