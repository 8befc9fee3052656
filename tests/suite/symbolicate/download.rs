//! Downloads from a mock of debuginfod and of symbol stores. A file's format is known by its
//! content, so Breakpad's text stands in for every kind.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, SystemTime};

use super::mock::{Mock, TOKEN, dead_server, redirect, with_headers};
use super::{BREAKPAD_ID, Recording};
use crate::support::{Ran, gzip};

const BUILD: &str = "buildid/33221100554477668899aabbccddeeff01020304";
const RESOLVED: &str = "main 1\n";

fn symbols() -> Vec<u8> {
    format!("MODULE Linux x86_64 {BREAKPAD_ID} app\nFILE 0 a.c\nFUNC 100 40 0 main\n100 40 5 0\n")
        .into()
}

fn ok(body: &[u8]) -> Vec<u8> {
    with_headers(200, "", body)
}

fn status(code: u16) -> Vec<u8> {
    with_headers(code, "", b"")
}

fn always(reply: Vec<u8>) -> Mock {
    Mock::start(move |_, _| reply.clone())
}

/// Has only the files whose paths end like this.
fn having(ending: &'static str, reply: Vec<u8>) -> Mock {
    Mock::start(
        move |request, _| if request.path.ends_with(ending) { reply.clone() } else { status(404) },
    )
}

fn cabinet(content: &[u8]) -> Vec<u8> {
    let mut builder = cab::CabinetBuilder::new();
    builder.add_folder(cab::CompressionType::MsZip).add_file("app.pdb");
    let mut writer = builder.build(Cursor::new(Vec::new())).unwrap();
    writer.next_file().unwrap().unwrap().write_all(content).unwrap();
    writer.finish().unwrap().into_inner()
}

fn app() -> Recording {
    Recording::of(&[&[0x110]])
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.is_file().then(|| path.to_owned())),
    }
}

impl Recording {
    fn cached(&self) -> Vec<PathBuf> {
        files_under(&self.sandbox.path("cache"))
    }

    #[track_caller]
    fn resolves_from_store(&self, url: &str) {
        assert_eq!(self.folded(&["--symbol-store", url, "--strict"]), RESOLVED);
    }

    /// The run must warn of this cause, keep the token to itself, and cache nothing.
    #[track_caller]
    fn gets_nothing(&self, url: &str, args: &[&str], cause: &str) {
        let ran = self.convert(&[&["--to", "folded", "--symbol-store", url], args].concat());
        let ran =
            ran.says(&["warning: raw.json: downloading for app: the symbol server http", cause]);
        assert_eq!(ran.stdout, "0x110 1\n");
        assert!(!ran.stderr.contains(TOKEN), "{}", ran.stderr);
        assert_eq!(self.cached(), [] as [PathBuf; 0]);
    }
}

#[test]
fn a_file_is_downloaded_once_and_serves_for_that_server_alone() {
    let (store, recording) = (always(ok(&symbols())), app());
    let url = format!("{}/?key=1", store.url());
    assert_eq!(
        recording.folded_saying(&["--symbol-store", &url], &["downloaded 1 file"]),
        RESOLVED
    );
    recording.resolves_from_store(&url);
    assert_eq!(store.paths()[0], format!("/{TOKEN}/app/{BREAKPAD_ID}/app.sym?key=1"));
    assert_eq!(store.paths().len(), 1);

    let renamed = String::from_utf8(symbols()).unwrap().replace("main", "other");
    let other = always(ok(renamed.as_bytes()));
    assert_eq!(recording.folded(&["--symbol-store", &other.url()]), "other 1\n");
    recording.resolves_from_store(&url);
    assert_eq!(store.paths().len(), 1);
}

#[test]
fn a_damaged_file_in_the_cache_is_replaced() {
    let (store, recording) = (always(ok(&symbols())), app());
    recording.resolves_from_store(&store.url());
    std::fs::write(&recording.cached()[0], "").unwrap();
    recording.resolves_from_store(&store.url());
}

#[test]
fn a_pdb_is_asked_for_in_each_form() {
    let store = having(".pd_", ok(&cabinet(&symbols())));
    Recording::of_libraries(&["app.pdb"]).resolves_from_store(&store.origin);
    let expected =
        ["sym", "pdb", "pd_"].map(|ending| format!("/app.pdb/{BREAKPAD_ID}/app.{ending}"));
    assert_eq!(store.paths(), expected);
}

#[test]
fn gzipped_and_chunked_files_are_read() {
    let text = String::from_utf8(symbols()).unwrap();
    let chunked = format!(
        "HTTP/1.1 200 -\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{text}\r\n0\r\n\r\n",
        text.len()
    );
    let gzipped = gzip(&symbols());
    for reply in
        [with_headers(200, "Content-Encoding: gzip\r\n", &gzipped), ok(&gzipped), chunked.into()]
    {
        app().resolves_from_store(&always(reply).url());
    }
}

#[test]
fn debuginfod_is_asked_for_the_executable_only_if_it_has_no_debug_file() {
    for (has, asked) in
        [("debuginfo", &["debuginfo"][..]), ("executable", &["debuginfo", "executable"])]
    {
        let server = having(has, ok(&symbols()));
        let flag = format!("--debuginfod={}", server.origin);
        assert_eq!(app().folded(&[&flag, "--strict"]), RESOLVED);
        assert_eq!(
            server.paths(),
            Vec::from_iter(asked.iter().map(|file| format!("/{BUILD}/{file}")))
        );
    }
}

#[test]
fn the_variable_counts_only_with_the_flag() {
    let (empty, full) = (always(status(404)), always(ok(&symbols())));
    let urls = format!("ima:ignore {}/ {} ", empty.origin, full.origin);
    let run = |urls: &str, args: &[&str]| app().folded_with("DEBUGINFOD_URLS", urls, args);
    assert_eq!(run(&urls, &[]).ok().stdout, "0x110 1\n");
    run(&full.origin, &[&format!("--debuginfod={}", empty.origin)]).ok();
    assert!(full.requests().is_empty());

    assert_eq!(run(&urls, &["--debuginfod"]).ok().stdout, RESOLVED);
    run(" ", &["--debuginfod"]).fails(2, &["DEBUGINFOD_URLS is empty"]);
    let ran = run(TOKEN, &["--debuginfod"]).fails(2, &["expected a URL", "in DEBUGINFOD_URLS"]);
    assert!(!ran.stderr.contains(TOKEN), "{}", ran.stderr);
}

#[test]
fn a_miss_is_remembered_for_a_while_and_for_that_server_alone() {
    let (store, recording) = (always(status(404)), app());
    let obstacle = format!("{} does not have it", store.origin);
    let ask = || recording.folded_saying(&["--symbol-store", &store.url()], &[&obstacle]);
    ask();
    ask();
    assert_eq!(store.requests().len(), 1);
    let miss = std::fs::File::create(&recording.cached()[0]).unwrap();
    miss.set_modified(SystemTime::now() - Duration::from_secs(601)).unwrap();
    ask();
    assert_eq!(store.requests().len(), 2);

    let other = always(ok(&symbols()));
    let both = ["--symbol-store", &store.url(), "--symbol-store", &other.url(), "--strict"];
    assert_eq!(recording.folded(&both), RESOLVED);
}

#[test]
fn redirects_are_followed_and_credentials_stay_with_their_server() {
    let elsewhere = always(ok(&symbols()));
    let target = elsewhere.url();
    let store = Mock::start(move |request, _| {
        redirect(if request.path == "/moved" { &target } else { "/moved" })
    });
    app().resolves_from_store(&store.origin.replace("//", "//me:hunter2@"));
    assert!(store.requests().iter().all(|request| request.has_credentials));
    assert!(!elsewhere.requests()[0].has_credentials);

    app().gets_nothing(&always(redirect("/again")).url(), &[], "redirects without end");
}

#[test]
fn a_cut_download_is_repeated_and_never_kept() {
    let cut = |mut bytes: Vec<u8>| {
        bytes.truncate(bytes.len() - 11);
        bytes
    };
    let no_length = [b"HTTP/1.0 200 -\r\n\r\n", &symbols()[..]].concat();
    for (reply, cause) in [
        (cut(ok(&symbols())), "broke off its reply"),
        (ok(&cut(gzip(&symbols()))), "broke off its reply"),
        (cut(no_length), "without its length"),
        (ok(&cut(cabinet(&symbols()))), "a damaged CAB archive"),
    ] {
        app().gets_nothing(&always(reply).url(), &[], cause);
    }
    let store = Mock::start(
        move |_, number| if number == 0 { cut(ok(&symbols())) } else { ok(&symbols()) },
    );
    app().resolves_from_store(&store.url());
}

#[test]
fn no_damage_to_an_archive_causes_a_panic() {
    let archive = cabinet(&symbols());
    // Each library gets the archive with another byte changed, and a wrong id keeps it uncached.
    let names = Vec::from_iter((0..archive.len()).map(|position| position.to_string()));
    let recording = Recording::of_libraries(&Vec::from_iter(names.iter().map(String::as_str)));
    recording.edit("raw.json", BREAKPAD_ID, &BREAKPAD_ID.replace('A', "B"));
    let store = Mock::start(move |request, _| {
        let mut archive = archive.clone();
        archive[request.path.split('/').nth(1).unwrap().parse::<usize>().unwrap()] ^= 0xff;
        ok(&archive)
    });
    let ran = recording.convert(&["--symbol-store", &store.origin]).says(&["damaged CAB"]);
    assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
}

#[test]
fn a_wrong_file_is_not_kept() {
    let other = String::from_utf8(symbols()).unwrap().replace("AA", "BB");
    app().gets_nothing(&always(ok(other.as_bytes())).url(), &[], "is from another build");
    app().gets_nothing(&always(ok(b"<html>Log in</html>")).url(), &[], "sent a wrong file");
}

#[test]
fn a_file_is_bounded_however_it_is_packed() {
    let large = [symbols(), vec![b'\n'; 100_000]].concat();
    for body in [gzip(&large), cabinet(&large), large] {
        app().gets_nothing(
            &always(ok(&body)).url(),
            &["--max-input-size", "64KiB"],
            "is larger than",
        );
    }
}

#[test]
fn a_failing_server_gives_a_warning_even_if_another_has_the_file() {
    let (dead, _sockets) = dead_server();
    app().gets_nothing(&dead.replace("//", &format!("//me:{TOKEN}@")), &[], "cannot be reached");
    for code in [401, 403, 503] {
        app().gets_nothing(&always(status(code)).url(), &[], &format!("status {code}"));
    }
    let store = always(ok(&symbols()));
    let after = |first: &str| {
        let args = ["--symbol-store", first, "--symbol-store", &store.url(), "--strict"];
        app().folded_with("DEBUGINFOD_URLS", "", &args)
    };
    after(&dead).fails(1, &["cannot be reached", "1 warning"]);
    assert_eq!(after(&always(status(403)).url()).ok().stdout, RESOLVED);
}

#[test]
fn a_server_that_keeps_failing_is_not_asked_for_every_library() {
    let names = Vec::from_iter((0..40).map(|number| format!("lib{number}")));
    let recording = Recording::of_libraries(&Vec::from_iter(names.iter().map(String::as_str)));
    let store = always(status(503));
    recording.folded_saying(&["--symbol-store", &store.url()], &["and 32 more: the symbol server"]);
    assert!(store.requests().len() <= 16 * 3);
}

#[test]
fn libraries_are_downloaded_side_by_side() {
    let (arrived, signal) = (Mutex::new(0), Condvar::new());
    let store = Mock::start(move |_, _| {
        let mut arrived = arrived.lock().unwrap();
        *arrived += 1;
        signal.notify_all();
        let waited =
            signal.wait_timeout_while(arrived, Duration::from_secs(20), |count| *count < 3);
        if waited.unwrap().1.timed_out() { status(400) } else { ok(&symbols()) }
    });
    Recording::of_libraries(&["a", "b", "c"]).convert(&[
        "--symbol-store",
        &store.url(),
        "--strict",
    ]);
}

#[test]
fn no_name_changes_the_url_or_leaves_the_cache() {
    for (name, segment) in [
        ("../../up", Some("up")),
        (r"..\..\up", Some("up")),
        ("a?b#c %2e@é\r\n", Some("a%3Fb%23c%20%252e%40%C3%A9%0D%0A")),
        ("..", None),
        ("a/", None),
    ] {
        let (store, recording) = (always(ok(&symbols())), Recording::of_libraries(&[name]));
        recording.convert(&["--symbol-store", &store.origin]);
        let path = segment.map(|segment| format!("/{segment}/{BREAKPAD_ID}/{segment}.sym"));
        assert_eq!(store.paths(), path.as_slice());
        let cached = format!("debugid/{BREAKPAD_ID}/symbols.sym");
        let mut files = files_under(&recording.sandbox.path(""));
        files.retain(|file| !file.ends_with("raw.json"));
        assert_eq!(files, recording.cached());
        assert_eq!(files.len(), path.iter().count());
        assert!(files.iter().all(|file| file.ends_with(&cached)), "{files:?}");
    }
}

#[test]
fn a_private_authority_is_trusted_and_https_is_never_left() {
    let plain = always(ok(&symbols()));
    let target = plain.url();
    let (store, authority) = Mock::start_tls(move |request, _| {
        if request.path.starts_with("/moved") { redirect(&target) } else { ok(&symbols()) }
    });
    let recording = app();
    recording.gets_nothing(&store.url(), &[], "invalid peer certificate");
    recording.sandbox.write("ca.pem", authority);
    let run =
        |url: &str| recording.folded_with("SSL_CERT_FILE", "ca.pem", &["--symbol-store", url]).ok();
    let ran = run(&format!("{}/moved", store.origin)).says(&["from HTTPS to plain HTTP"]);
    assert!(plain.requests().is_empty() && !ran.stderr.contains(TOKEN), "{}", ran.stderr);
    assert_eq!(run(&store.url()).stdout, RESOLVED);
}

#[test]
fn what_prevents_downloads_is_told() {
    let (store, recording) = (always(ok(&symbols())), app());
    let args = ["--symbol-store", &store.url(), "--set", "symbolicate.sources=sidecar"];
    recording.folded_saying(&args, &["nothing is downloaded"]);
    assert!(store.requests().is_empty());
    recording.sandbox.write("cache", "not a folder");
    recording.folded_saying(&args[..2], &["cannot be kept in"]);
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_shows_the_progress() {
    let store = Mock::start(|_, _| {
        std::thread::sleep(Duration::from_millis(500));
        ok(&symbols())
    });
    let sandbox = app().sandbox;
    let line = format!("\"$PROFPIPE\" convert raw.json -o out.json --symbol-store {}", store.url());
    let mut script = sandbox.program("script");
    script.args(["-qec", &line, "/dev/null"]).env("PROFPIPE", env!("CARGO_BIN_EXE_profpipe"));
    let ran =
        Ran::of(script.env("TERM", "xterm").env("XDG_CACHE_HOME", sandbox.path("cache"))).ok();
    assert!(ran.stdout.contains("downloading: 0 of 1 library"), "{}", ran.stdout);
}
