//! Headless Chromium, which must be on the `PATH`.

use super::{Ran, Sandbox};

/// The page at `url` once its scripts have run.
pub fn dump_dom(url: &str) -> String {
    dump_dom_with(&[], url)
}

pub fn dump_dom_with(flags: &[&str], url: &str) -> String {
    let sandbox = Sandbox::new();
    let mut command = sandbox.program("chromium");
    command.args(["--headless", "--disable-gpu", "--no-first-run", "--virtual-time-budget=20000"]);
    // Nothing but the page under test is fetched.
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]);
    command.args(["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]);
    // Chromium's own sandbox does not start for root, as whom CI may run.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&sandbox.path("").metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    command.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    Ran::of(command.args(flags).args(["--dump-dom", url])).ok().stdout
}
