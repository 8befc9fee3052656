//! `profpipe serve`.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::serving::Serving;
use crate::support::*;

const HOST: &str = "Host: 127.0.0.1";
const VIEWER: &str = "Origin: https://profiler.firefox.com";

fn serve(sandbox: &Sandbox, flags: &[&str]) -> Serving {
    Serving::start(
        sandbox.command(
            &[&["serve", &fixture("processed/samply-raw.json"), "-n", "-q"], flags].concat(),
        ),
    )
}

#[test]
fn the_viewer_gets_the_gzipped_profile_with_its_names() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &["-P", "0"]);
    let port = server.address().rsplit(':').next().unwrap();
    let token = server.path().split('/').nth(1).unwrap();
    assert_eq!(
        server.viewer_url,
        format!(
            "https://profiler.firefox.com/from-url/http%3A%2F%2F127.0.0.1%3A{port}%2F{token}%2Fprofile.json"
        )
    );
    let profile = server.profile();
    assert_eq!(
        describe::describe(&profile),
        sandbox.describe(&[&fixture("processed/samply-raw.json")])
    );
    assert_eq!(profile["meta"]["symbolicated"], true, "or the viewer would look names up again");

    let (head, body) = server.ask("GET PROFILE", &[HOST, VIEWER]);
    for line in [
        "http/1.1 200 ok",
        "content-encoding: gzip",
        "access-control-allow-origin: https://profiler.firefox.com\r",
        &format!("content-length: {}\r", body.len()),
    ] {
        assert!(head.contains(line), "{head}");
    }
    assert_eq!(server.ask("HEAD PROFILE", &[HOST, VIEWER]), (head, Vec::new()));
    let (preflight, _) = server
        .ask("OPTIONS PROFILE", &[HOST, VIEWER, "Access-Control-Request-Private-Network: true"]);
    assert!(
        preflight.starts_with("http/1.1 204")
            && preflight.contains("access-control-allow-private-network: true"),
        "{preflight}"
    );
}

#[test]
fn nobody_else_gets_anything() {
    let server = serve(&Sandbox::new(), &["-P", "0", "--viewer", "http://localhost:4242/"]);
    let cases: [(&str, &[&str], &str); 15] = [
        ("GET PROFILE", &["Host: [::1]:80", "Origin: http://localhost:4242"], "200"),
        ("GET PROFILE", &[HOST, VIEWER], "403"),
        ("GET PROFILE", &[HOST, "Origin: http://localhost:42420"], "403"),
        ("GET PROFILE", &[HOST, "Origin: null"], "403"),
        ("OPTIONS PROFILE", &[HOST, VIEWER], "403"),
        ("GET PROFILE", &["Host: rebound.example"], "403"),
        ("GET PROFILE", &["Host: 127.0.0.1.rebound.example"], "403"),
        ("GET PROFILE", &[HOST, "Host: rebound.example"], "403"),
        ("GET PROFILE", &[], "403"),
        ("GET /", &[HOST], "404"),
        ("GET /profile.json", &[HOST], "404"),
        ("GET /00000000000000000000000000000000/profile.json", &[HOST], "404"),
        ("POST PROFILE", &[HOST], "404"),
        ("POST /symbolicate/v5", &[HOST], "404"),
        ("not a request", &[HOST], "400"),
    ];
    for (request, headers, status) in cases {
        let (head, body) = server.ask(request, headers);
        assert!(head.starts_with(&format!("http/1.1 {status}")), "{request} {headers:?}: {head}");
        assert_eq!(body.is_empty(), status != "200");
        assert!(status != "403" || !head.contains("access-control-allow"));
    }
}

#[test]
fn stalled_clients_hold_up_nobody() {
    let server = serve(&Sandbox::new(), &["-P", "0"]);
    let mut stalled: Vec<TcpStream> =
        (0..40).map(|_| TcpStream::connect(server.address()).unwrap()).collect();
    stalled
        .iter_mut()
        .for_each(|stream| write!(stream, "GET {} HTTP/1.1\r\n", server.path()).unwrap());
    assert_eq!(server.profile()["meta"]["product"], "lean");
    // Still open, so the answer above did not wait for this one to time out.
    stalled[0].write_all(b"Host: localhost\r\n\r\n").unwrap();
    let mut status = [0; 12];
    stalled[0].read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
}

#[test]
fn a_taken_port_is_passed_over_unless_it_was_asked_for() {
    let sandbox = Sandbox::new();
    let (first, second) = (serve(&sandbox, &[]), serve(&sandbox, &[]));
    let port =
        |server: &Serving| server.address().rsplit(':').next().unwrap().parse::<u16>().unwrap();
    assert!(3457 <= port(&first) && port(&first) != port(&second));
    assert!(first.path() != second.path() && first.path().len() > 32, "each has its own token");
    let taken = port(&first).to_string();
    sandbox
        .run(&["serve", "absent.json", "-n", "-P", &taken])
        .fails(1, &[&format!("cannot listen on port {taken}")]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_it_cleanly() {
    let sandbox = Sandbox::new();
    let mut server = serve(&sandbox, &["-P", "0"]);
    Ran::of(sandbox.program("sh").args(["-c", "kill -INT $0", &server.child.id().to_string()]))
        .ok();
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
}

#[test]
#[ignore = "needs profiler-cli"]
fn the_real_loader_loads_it_by_url() {
    let server = serve(&Sandbox::new(), &["-P", "0"]);
    let functions = loader::Loader::open(&server.url).functions(0);
    assert!(
        functions.contains(&serde_json::json!(["Demo.solve [λ, arity↓]", "lean", 2, 3])),
        "{functions:?}"
    );
}

/// What Chromium makes of a page, served by `site`, that fetches `url`.
fn fetched_by_page(site: &TcpListener, url: &str) -> String {
    let page = format!(
        "<body><script>fetch('{url}').then(r => r.json()).then(p => 'stacks ' + p.shared.stackTable.length, e => 'refused ' + e.name)\
         .then(text => document.body.textContent = text)</script>"
    );
    let (site, address) = (site.try_clone().unwrap(), site.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in site.incoming().flatten() {
            let answer = format!(
                "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\n\r\n{page}",
                page.len()
            );
            std::thread::spawn(move || {
                stream.read(&mut [0; 8192]).and_then(|_| stream.write_all(answer.as_bytes()))
            });
        }
    });
    browser::dump_dom(&format!("http://{address}/"))
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_reads_it_from_the_viewers_origin_and_from_no_other() {
    let [viewer, stranger] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let origin = format!("http://{}", viewer.local_addr().unwrap());
    // Several megabytes, so that the browser must inflate many blocks as one gzip member.
    let args = [
        "serve",
        &example("lean-small.json.gz"),
        "--no-default-transforms",
        "-n",
        "-q",
        "-P",
        "0",
        "--viewer",
        &origin,
    ];
    let sandbox = Sandbox::new();
    let server = Serving::start(sandbox.command(&args));
    let stacks = server.profile()["shared"]["stackTable"]["length"].take();
    let page = fetched_by_page(&viewer, &server.url);
    assert!(page.contains(&format!("<body>stacks {stacks}</body>")), "{page}");
    let page = fetched_by_page(&stranger, &server.url);
    assert!(page.contains("<body>refused TypeError</body>"), "{page}");
}
