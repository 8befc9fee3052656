//! Zip archives as inputs.

use std::io::Write;

use rawzip::path::EntryPath;

use crate::support::tools::tool;
use crate::support::*;

/// Stores the files under just these names.
fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (name, content) in files {
        let file = archive.new_file(EntryPath::verbatim(name.as_bytes()));
        let (mut entry, config) =
            file.compression_method(rawzip::CompressionMethod::DEFLATE).start().unwrap();
        let deflater = flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::fast());
        let mut writer = config.wrap(deflater);
        writer.write_all(content).unwrap();
        let (deflater, descriptor) = writer.finish().unwrap();
        deflater.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

fn with_zip(files: &[(&str, &[u8])]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("runs.zip", zip(files));
    sandbox
}

#[test]
fn an_archive_gives_what_its_folder_gives() {
    let files: [(&str, &[u8]); 6] = [
        ("runs/b [1].folded", b"main;b 2\n"),
        ("runs/a.folded.gz", &gzip(b"main;a 1\n")),
        ("runs/notes", b"no profile\n"),
        ("runs/.hidden.folded", b"main;hidden 1\n"),
        ("runs/old/c.folded", b"main;c 4\n"),
        ("__MACOSX/runs/._b.folded", b"\0"),
    ];
    let sandbox = with_zip(&files);
    files.iter().for_each(|(name, content)| _ = sandbox.write(name, content));
    std::fs::copy(sandbox.path("runs.zip"), sandbox.path("download")).unwrap();
    for input in ["runs", "runs.zip", "download", "runs.zip/runs"] {
        let ran = sandbox.run(&["convert", input, "--to", "folded", "--strict"]).ok();
        assert_eq!(ran.says(&["1 other file (notes)"]).stdout, "main;a 1\nmain;b 2\n", "{input}");
    }
    assert_eq!(sandbox.folded(&["runs.zip/runs/b [1].folded"]), "main;b 2\n");
    sandbox.refuses(&["runs.zip/absent.json"], 1, &["runs.zip/absent.json", "no such file"]);
}

#[test]
fn its_folders_can_be_compared() {
    let sandbox = with_zip(&[("base/a.folded", b"main 10\n"), ("new\\a.folded", b"main 30\n")]);
    let diff = sandbox.run(&["diff", "runs.zip/base", "runs.zip/new", "--json"]).ok().json();
    assert_eq!((&diff["a"]["busy"], &diff["b"]["busy"]), (&10.into(), &30.into()));
    sandbox.refuses(&["runs.zip"], 1, &["no profile", "ARCHIVE/FOLDER"]);
}

#[test]
fn outputs_go_beside_it() {
    let sandbox = with_zip(&[("x/a.folded", b"a 1\n"), ("x/b.folded", b"b 2\n")]);
    sandbox.write("p.toml", "[[output]]\npath = '{dir}/{stem}.folded'\n");
    sandbox.run(&["run", "p.toml", "--each", "runs.zip"]).ok();
    assert_eq!([sandbox.read("a.folded"), sandbox.read("b.folded")], ["a 1\n", "b 2\n"]);
}

#[test]
fn every_format_is_read_from_it() {
    let sandbox = Sandbox::new();
    for (_, file) in crate::fixtures::fixtures_with_stacks() {
        sandbox.write("in.zip", zip(&[(file_name(&file), &std::fs::read(&file).unwrap())]));
        let member = format!("in.zip/{}", file_name(&file));
        assert_eq!(sandbox.folded(&[&member, PLAIN]), sandbox.folded(&[&file, PLAIN]), "{file}");
    }
}

#[test]
fn names_that_lead_out_or_come_twice_are_refused() {
    for name in ["../a.folded", "x/../../a.folded", "/a.folded", "..\\a.folded"] {
        with_zip(&[(name, b"a 1\n")]).refuses(&["runs.zip"], 1, &["leads out of the archive"]);
    }
    let twice = with_zip(&[("a.folded", b"a 1\n"), ("./a.folded", b"a 2\n")]);
    twice.refuses(&["runs.zip"], 1, &["a.folded", "twice"]);
}

#[test]
fn its_files_share_the_limit_on_size() {
    let text = "a 1\n".repeat(1000).into_bytes();
    for content in [gzip(&text), text] {
        let sandbox = with_zip(&[("a.folded", &content), ("b.folded", &content)]);
        assert_eq!(sandbox.folded(&["runs.zip", "--max-input-size=8000"]), "a 2000\n");
        sandbox.refuses(&["runs.zip", "--max-input-size=7999"], 1, &["runs.zip", "the limit"]);
        sandbox.refuses(&["runs.zip/a.folded", "--max-input-size=3999"], 1, &["the limit"]);
    }
}

#[test]
fn damage_and_what_is_not_read_are_named() {
    let good = zip(&[("a.folded", "a 1\n".repeat(1000).as_bytes())]);
    let entry = good.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    let sandbox = Sandbox::new();
    // The flags, the method, the checksum, and a size that is too small.
    for (offset, bits, words) in
        [(8, 1, "encrypted"), (10, 4, "not by deflate"), (16, 1, "damaged"), (25, 15, "damaged")]
    {
        let mut bytes = good.clone();
        bytes[entry + offset] ^= bits;
        sandbox.write("in.zip", bytes).refuses(&["in.zip"], 1, &["a.folded", words]);
    }
    sandbox.write("in.zip", &good[..entry]).refuses(&["in.zip"], 1, &["in.zip", "cut short"]);
    sandbox.run_with_input(&["convert", "-"], &good).fails(1, &["zip archive", "plain file"]);
    with_zip(&[("in.zip", &good)]).refuses(&["runs.zip"], 1, &["no profile"]);
    with_zip(&[("a.trace/form.template", b"")]).refuses(&["runs.zip"], 1, &["Instruments"]);
}

#[test]
fn a_changed_byte_never_changes_a_count() {
    let good = zip(&[("a.folded", b"a 1\n"), ("b.folded", b"b 2\n")]);
    let sandbox = Sandbox::new();
    for at in 0..good.len() {
        let mut bytes = good.clone();
        bytes[at] ^= 0xff;
        let ran =
            sandbox.write("in.zip", bytes).run(&["convert", "in.zip", "--to=folded", "--strict"]);
        assert!(ran.status == Some(1) || ran.stdout == "a 1\nb 2\n", "byte {at}: {ran:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_command_that_reads_archives_gets_them_whole() {
    let sandbox = with_zip(&[("a.folded", b"a 1\n")]);
    let importer = "[external.mine]\nkind = 'importer'\nspeaks = 'folded'\n\
                    command = ['sh', '-c', 'head -c 2; echo \" 5\"']\n";
    sandbox.write("config/profpipe/plugins.toml", importer);
    assert_eq!(sandbox.folded(&["runs.zip", "--from", "mine"]), "PK 5\n");
    assert_eq!(sandbox.folded(&["runs.zip"]), "a 1\n");
    sandbox.write("config/profpipe/plugins.toml", format!("{importer}detect = '^PK'\n"));
    assert_eq!(sandbox.folded(&["runs.zip"]), "PK 5\n");
}

#[test]
#[ignore = "needs zip"]
fn what_zip_writes_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("runs/a.folded", "a 1\n".repeat(100_000)).write("runs/b.folded", "b 2\n");
    for (number, flag) in ["-9", "-0", "-fz", "-fd"].into_iter().enumerate() {
        tool(&sandbox, &format!("zip -r {flag} {number}.zip runs"));
        assert_eq!(sandbox.folded(&[&format!("{number}.zip")]), "a 100000\nb 2\n", "{flag}");
    }
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus"]
    fn a_sidecar_is_found_in_it() {
        let names = ["lean-small.json.gz", "lean-small.json.syms.json"];
        let paths = names.map(|name| corpus(&format!("samply/{name}")));
        let [profile, sidecar] = paths.each_ref().map(|path| std::fs::read(path).unwrap());
        let sandbox = with_zip(&[(names[0], &profile), (names[1], &sidecar)]);
        let folded = |input| sandbox.folded(&[input, "--set=symbolicate.sources=sidecar"]);
        assert!(folded("runs.zip") == folded(&paths[0]));
    }
}
