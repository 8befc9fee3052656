//! Symbols from a `/symbolicate/v5` server.

use serde_json::{Value, json};

use super::mock::{Mock, TOKEN, dead_server, redirect, response, with_headers};
use super::{BREAKPAD_ID, Recording};
use crate::support::{Ran, gzip};

/// Functions of 0x100 bytes each, called `f1`, `f2` and so on.
fn plain_frame(address: u64) -> Value {
    json!({
        "module_offset": format!("{address:#x}"),
        "function": format!("f{}", address >> 8),
        "function_offset": format!("{:#x}", address & 0xff),
        "function_size": "0x100",
    })
}

fn two_frames() -> Recording {
    Recording::of(&[&[0x110, 0x220]])
}

/// The run must fail for this cause, and keep the token to itself.
#[track_caller]
fn assert_fails(url: &str, cause: &str) {
    let ran = two_frames().refuses(
        &["--server", url],
        1,
        &["the symbol server http://127.0.0.1:", cause],
    );
    assert!(!ran.stderr.contains(TOKEN), "{}", ran.stderr);
}

#[test]
fn each_address_is_asked_once_and_a_symbol_becomes_one_function() {
    let server = Mock::answering(plain_frame);
    let recording = Recording::of(&[&[0x110, 0x220], &[0x120, 0x220], &[0x110]]);
    assert_eq!(recording.folded(&["--server", &server.url(), "--strict"]), "f1 1\nf1;f2 2\n");

    let [request] = &server.requests()[..] else { panic!("expected one request") };
    assert_eq!(request.path, format!("/{TOKEN}/symbolicate/v5"));
    let job = json!({ "memoryMap": [["app", BREAKPAD_ID]], "stacks": [[[0, 0x110], [0, 0x120], [0, 0x220]]] });
    assert_eq!(request.body, json!({ "jobs": [job] }));
}

#[test]
fn inlined_calls_become_frames_with_files_and_lines() {
    let server = Mock::answering(|_| {
        json!({
            "function": "outer", "function_offset": "0x10", "file": "a.c", "line": 1,
            "inlines": [{ "function": "inner", "file": "c.h", "line": 3 }, { "file": "b.h", "line": 2 }],
        })
    });
    let (recording, url) = (Recording::of(&[&[0x110]]), server.url());
    assert_eq!(recording.folded(&["--server", &url]), "outer;<unnamed>;inner 1\n");
    assert_eq!(
        recording.places(&["--server", &url]),
        ["0x110 0 outer a.c:1", "0x110 1 <unnamed> b.h:2", "0x110 2 inner c.h:3"]
    );
    assert_eq!(
        recording.places(&["--server", &url, "--set", "symbolicate.inlines=false"]),
        ["0x110 0 outer a.c:1"]
    );
}

#[test]
fn a_bare_string_is_a_name_unless_it_is_an_address() {
    let server = Mock::answering(|address| json!(if address == 0x110 { "main" } else { "0x220" }));
    let folded =
        two_frames().folded_saying(&["--server", &server.url()], &["no names for 1 address"]);
    assert_eq!(folded, "main;0x220 1\n");
}

#[test]
fn a_resolved_profile_causes_no_request() {
    let server = Mock::answering(plain_frame);
    let recording = two_frames();
    recording.convert_in_place(&["--server", &server.url()]);
    assert_eq!(recording.folded(&["--server", &server.url()]), "f1;f2 1\n");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn many_addresses_go_in_batches() {
    let server = Mock::answering(plain_frame);
    let addresses: Vec<u64> = (0..10_240).collect();
    let stacks: Vec<&[u64]> = addresses.chunks(1).collect();
    let folded = Recording::of(&stacks).folded(&["--server", &server.url()]);
    assert_eq!(
        folded.lines().filter(|line| line.starts_with('f') && line.ends_with(" 256")).count(),
        40
    );
    let batches: Vec<Vec<u64>> =
        server.requests().iter().map(|request| request.addresses()).collect();
    assert_eq!((batches.len(), batches.concat()), (2, addresses));
}

#[test]
fn a_reply_over_ten_mebibytes_is_read() {
    let name = "f".repeat(6 << 20);
    let expected = format!("{name};{name} 1\n");
    let server = Mock::answering(move |_| json!({ "function": name }));
    assert!(two_frames().folded(&["--server", &server.url()]) == expected);
}

#[test]
fn a_reply_far_larger_than_its_request_can_need_is_refused() {
    let reply =
        |frames: &str| format!(r#"{{"results":[{{"stacks":[[{frames}"f"]]}}]}}"#).into_bytes();
    let (long, many) = (reply(&" ".repeat(17 << 20)), reply(&"{},".repeat(100_000)));
    let gzipped = |body| with_headers(200, "Content-Encoding: gzip\r\n", &gzip(body));
    for bytes in [with_headers(200, "", &long), gzipped(&long), gzipped(&many)] {
        let server = Mock::start(move |_, _| bytes.clone());
        assert_fails(&server.url(), "sent a reply far too large for 2 addresses");
        assert_eq!(server.requests().len(), 1);
    }
    let honest = gzipped(&reply(r#""a\",[{","#));
    let server = Mock::start(move |_, _| honest.clone());
    assert_eq!(two_frames().folded(&["--server", &server.url()]), "a\",[{;f 1\n");
}

#[test]
fn a_name_that_eliot_refuses_costs_only_its_own_library() {
    let eliot = Mock::start(|request, _| match request.body.to_string().contains("[vdso]") {
        true => response(400, r#"{"title": "job 0 has invalid modules"}"#),
        false => request.answer(plain_frame),
    });
    let recording = Recording::of_libraries(&["[vdso]", "app"]);
    let words = ["[vdso] (50.0%: the server does not accept its name"];
    assert_eq!(recording.folded_saying(&["--server", &eliot.url()], &words), "0x110 1\nf1 1\n");

    let samply = Mock::answering(plain_frame);
    recording.convert(&["--server", &samply.url(), "--strict"]);
    assert_fails(&Mock::start(|_, _| response(400, "")).url(), "status 400");
}

#[test]
fn a_private_authority_is_trusted_once_it_is_named() {
    let (server, authority) = Mock::start_tls(|request, _| request.answer(plain_frame));
    let (recording, args) = (two_frames(), ["--server", &server.url()]);
    recording.refuses(&args, 1, &["invalid peer certificate", "SSL_CERT_FILE"]);
    recording.sandbox.write("ca.pem", authority);
    assert_eq!(recording.folded_with("SSL_CERT_FILE", "ca.pem", &args).ok().stdout, "f1;f2 1\n");
}

#[test]
fn temporary_failures_are_retried() {
    let server = Mock::start(|request, number| match number {
        0 => response(429, ""),
        1 => response(503, ""),
        2 => request.answer(plain_frame)[..100].to_owned(),
        3 => response(200, "<html>"),
        _ => request.answer(plain_frame),
    });
    assert_eq!(two_frames().folded(&["--server", &server.url(), "--strict"]), "f1;f2 1\n");
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn a_server_that_stays_broken_fails_the_run() {
    let server = Mock::start(|_, _| response(500, "out of disk"));
    assert_fails(&server.url(), "status 500 Internal Server Error: out of disk (tried 5 times)");
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn a_dead_server_fails_the_run() {
    let (url, _sockets) = dead_server();
    assert_fails(&url, "cannot be reached");
}

#[test]
fn a_wrong_token_fails_at_once() {
    let server = Mock::start(|request, _| response(404, format!("no route {}", request.path)));
    assert_fails(
        &server.url(),
        "404 Not Found: no route /<token>/symbolicate/v5; check the URL and its token",
    );
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn an_error_with_status_200_fails_the_run() {
    let server = Mock::start(|request, _| {
        response(200, json!({ "error": format!("bad URL {}", request.path) }))
    });
    assert_fails(&server.url(), "reported an error: bad URL /<token>/");
}

#[test]
fn nonsense_fails_the_run() {
    let both = |frame: Value| json!({ "results": [{ "stacks": [[frame, frame]] }] }).to_string();
    for (body, cause) in [
        ("<html>".to_owned(), "not the expected JSON"),
        ("{}".to_owned(), "`results` should hold exactly one entry"),
        (r#"{"results":[{"stacks":[["f"]]}]}"#.to_owned(), "1 frame for 2 addresses"),
        (both(json!(7)), "a frame is neither a name nor an object"),
        (both(plain_frame(0x110)), "asked about 0x220, it describes 0x110"),
        (
            both(json!({ "function": "f", "function_offset": "0x111" })),
            "cannot lie 0x111 bytes into",
        ),
        (both(json!({ "function": "f", "function_size": "big" })), "`big` is not a hexadecimal"),
    ] {
        assert_fails(&Mock::start(move |_, _| response(200, &body)).url(), cause);
    }
    assert_fails(&Mock::start(|_, _| "SSH-2.0\r\n\r\n".to_owned()).url(), "does not speak HTTP");
}

#[test]
fn a_redirect_is_not_followed() {
    let other = Mock::answering(plain_frame);
    let reply = redirect(&other.url());
    assert_fails(&Mock::start(move |_, _| reply.clone()).url(), "redirects are not followed");
    assert!(other.requests().is_empty());
}

#[test]
fn a_library_that_the_server_lacks_is_left_to_the_next_source() {
    let server = Mock::start(|_, _| {
        let module = format!("app/{BREAKPAD_ID}");
        let result = json!({ "stacks": [[{}, null]], "found_modules": { module: false } });
        response(200, json!({ "results": [result] }))
    });
    let recording = two_frames();
    recording.add_sidecar(&[(0x110, "main")]);
    let folded = recording
        .folded_saying(&["--server", &server.url()], &["app (100.0%: the server does not have it"]);
    assert_eq!(folded, "main;0x220 1\n");
}

#[test]
fn no_proxy_catches_loopback() {
    let proxy = Mock::start(|_, _| response(403, ""));
    let server = Mock::answering(plain_frame);
    let recording = two_frames();
    let mut command = recording.sandbox.command(&[
        "convert",
        "raw.json",
        "--to",
        "folded",
        "--server",
        &server.url(),
    ]);
    command.envs(["ALL_PROXY", "HTTP_PROXY", "http_proxy"].map(|name| (name, &proxy.origin)));
    command.env_remove("NO_PROXY").env_remove("no_proxy");
    assert_eq!(Ran::of(&mut command).ok().stdout, "f1;f2 1\n");
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_malformed_url_is_refused_without_being_shown() {
    let ran = two_frames().refuses(
        &["--server", &format!("127.0.0.1:3000/{TOKEN}")],
        2,
        &["expected a URL"],
    );
    assert!(!ran.stderr.contains(TOKEN), "{}", ran.stderr);
}
