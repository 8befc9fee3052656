#[test]
fn a_log_is_detected_and_converted() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_profpipe-with-tracelog"))
        .args(["convert", "tests/app.log", "--to", "folded", "--set", "folded.threads=true"])
        .output()
        .unwrap();
    insta::assert_snapshot!(String::from_utf8_lossy(&output.stdout), @r"
    ui;main 1
    ui;main;draw 2
    worker;run;parse 1
    ");
}
