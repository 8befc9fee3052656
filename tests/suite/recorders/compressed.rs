//! Inputs in zstd and xz, as their own tools write them.

use super::*;
use crate::fixtures::fixtures_with_stacks;
use crate::support::tools::tool;

#[test]
#[ignore = "needs zstd and xz"]
fn every_fixture_reads_the_same_compressed() {
    let sandbox = Sandbox::new();
    for (_, file) in fixtures_with_stacks().into_iter().filter(|(_, file)| !file.ends_with(".gz")) {
        let name = file_name(&file);
        let expected = sandbox.write(name, read(&file)).folded(&[name]);
        for (program, ending) in [("zstd", "zst"), ("xz", "xz")] {
            tool(&sandbox, &format!("{program} -qkf {name}"));
            assert_eq!(sandbox.folded(&[&format!("{name}.{ending}")]), expected, "{name}.{ending}");
        }
    }
}

#[test]
#[ignore = "needs zstd and xz"]
fn joined_files_add_up_and_a_cut_or_huge_one_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "main;work 1\n".repeat(200_000));
    for (program, file) in [("zstd", "a.zst"), ("xz", "a.xz")] {
        tool(&sandbox, &format!("{program} -qk a"));
        let bytes = read(sandbox.path(file));
        assert_eq!(sandbox.write("two", bytes.repeat(2)).folded(&["two"]), "main;work 400000\n");
        sandbox.write("cut", &bytes[..bytes.len() - 9]).refuses(
            &["cut"],
            1,
            &[program, "cut short"],
        );
        sandbox.refuses(&[file, "--max-input-size=1M"], 1, &["--max-input-size"]);
        sandbox
            .run(&["convert", "a", "-o", &format!("b.folded.{}", &file[2..])])
            .fails(2, &[".gz"]);
    }
}
