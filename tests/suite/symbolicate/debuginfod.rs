//! A stripped program, and elfutils' debuginfod with its debug file.

use super::Recording;
use crate::support::tools::tool;
use crate::support::{Ran, Sandbox, fixture};

/// The one that `Recording::of` records.
const BUILD_ID: &str = "33221100554477668899aabbccddeeff01020304";

/// debuginfod listens on every interface, so this runs where there is only loopback.
const SESSION: &str = r#"
ip link set lo up
debuginfod -F -d :memory: -t0 -g0 -p 8002 "$SERVED" 2>server.log &
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
export DEBUGINFOD_URLS=http://127.0.0.1:8002

for artifact in debuginfo executable; do
  tries=0
  until DEBUGINFOD_CACHE_PATH=probe$tries debuginfod-find $artifact "$BUILD_ID" >/dev/null 2>&1; do
    tries=$((tries + 1))
    [ $tries -lt 300 ] || { cat server.log >&2; exit 1; }
    sleep 0.1
  done
done

"$PROFPIPE" convert raw.json -o unasked.folded
"$PROFPIPE" convert raw.json --debuginfod --strict -o served.folded
XDG_CACHE_HOME=$PWD/other "$PROFPIPE" convert offsets.json --debuginfod --strict -o offsets.folded
kill $server
wait $server || true
"$PROFPIPE" convert raw.json --debuginfod --strict -o cached.folded
"#;

#[test]
#[ignore = "needs cc, binutils, debuginfod, ip and unshare"]
fn a_stripped_program_gets_its_inlined_calls_and_again_with_the_server_gone() {
    let served = Sandbox::new();
    std::fs::copy(fixture("programs/spin.c"), served.path("spin.c")).unwrap();
    tool(&served, &format!("cc -g -O1 -fPIE -pie -Wl,--build-id=0x{BUILD_ID} spin.c -o app"));
    let symbols = tool(&served, "nm -S app");
    let mut hot = symbols.lines().find(|line| line.ends_with(" l_alloc")).unwrap().split(' ');
    let [start, size] = [(); 2].map(|()| u64::from_str_radix(hot.next().unwrap(), 16).unwrap());
    tool(&served, "objcopy --only-keep-debug app app.debug");
    tool(&served, "strip app");

    let addresses = Vec::from_iter(start..start + size);
    let recording = Recording::of(&Vec::from_iter(addresses.chunks(1)));
    let sandbox = &recording.sandbox;
    sandbox.write("bin/app", std::fs::read(served.path("app")).unwrap());
    // As from pprof, of a program that is elsewhere. In this one, offsets equal addresses.
    let elsewhere = sandbox.read("raw.json").replace("bin/app", "gone/app");
    sandbox.write(
        "offsets.json",
        elsewhere.replace(r#""codeId""#, r#""addressesAreFileOffsets":true,"codeId""#),
    );

    let mut session = sandbox.program("unshare");
    session.args(["--map-root-user", "--net", "sh", "-ec", SESSION]);
    session.env("PROFPIPE", env!("CARGO_BIN_EXE_profpipe")).env("BUILD_ID", BUILD_ID);
    session.env("SERVED", served.path("")).env("XDG_CACHE_HOME", sandbox.path("cache"));
    Ran::of(&mut session).ok().says(&["downloaded 1 file", "downloaded 2 files"]);

    assert!(!sandbox.read("unasked.folded").contains("l_alloc"));
    let folded = sandbox.read("served.folded");
    assert!(folded.contains("l_alloc;churn;mix "), "{folded}");
    assert_eq!(sandbox.read("cached.folded"), folded);
    assert_eq!(sandbox.read("offsets.folded"), folded);
}
