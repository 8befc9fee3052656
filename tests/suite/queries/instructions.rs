//! `top --by address` and `peek --asm`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::tools::tool;
use crate::support::*;

#[test]
fn an_address_is_one_row_whatever_was_inlined_there() {
    let host = json!({"name": "work", "library": "app", "address": "0x10", "symbol": "0x8"});
    let inlined =
        json!({"name": "step", "library": "app", "address": "0x10", "symbol": "0x8", "inlined": 1});
    let other = json!({"name": "work", "library": "app", "address": "0x14", "symbol": "0x8"});
    let lines = [json!([host, inlined]), json!([host]), json!([other])];
    let sandbox = Sandbox::new();
    sandbox.write(
        "p.jsonl",
        String::from_iter(lines.map(|stack| format!("{}\n", json!({"stack": stack})))),
    );
    let top = sandbox.top("p.jsonl", "--by address");
    assert_eq!(top.names(), ["0x10 work", "0x14 work"]);
    assert_eq!((top.own("0x10 work"), top.total("0x10 work")), (2.0, 2.0));
    sandbox
        .run(&["peek", "p.jsonl", "work", "--asm"])
        .ok()
        .says(&["does not say which build of app ran"]);
}

const PROGRAM: &str = "volatile unsigned long sink;
static inline unsigned long step(unsigned long x, long i) { return x * x / (i | 1) + i; }
__attribute__((noinline)) void work(long n) {
  unsigned long x = 1;
  for (long i = 0; i < n; i++) x = step(x, i);
  sink = x;
}
int main(void) { work(60000000); return 0; }
";

fn instructions(sandbox: &Sandbox, file: &str, function: &str, flags: &[&str]) -> Vec<Value> {
    let args =
        [&["peek", file, function, "--asm", "--json", "--weight", "samples"], flags].concat();
    sandbox.run(&args).ok().json()["functions"][0]["instructions"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs perf, a C compiler and lld"]
fn instructions_equal_perf_annotate_s() {
    for linking in ["-pie", "-no-pie", "-fuse-ld=lld"] {
        let sandbox = Sandbox::new();
        sandbox.write("work.c", PROGRAM);
        tool(&sandbox, &format!("cc -O2 -g -Wl,--build-id {linking} work.c -o work"));
        tool(&sandbox, "perf record -q -N -e cpu-clock:u -o perf.data ./work");
        // Lines such as `   12 :   114c:   add    %rdx,%rax`.
        let annotated = tool(&sandbox, "perf annotate -i perf.data --stdio -n --no-source -s work");
        let parse = |line: &str| {
            let [count, address, text] = Vec::from_iter(line.splitn(3, ':').map(str::trim))[..]
            else {
                return None;
            };
            let mnemonic = text.split_whitespace().next()?.to_owned();
            Some((format!("0x{address}"), (count.parse::<u64>().ok()?, mnemonic)))
        };
        let theirs = BTreeMap::from_iter(annotated.lines().filter_map(parse));
        let ours = instructions(&sandbox, "perf.data", "work", &[]);
        assert_eq!(ours.len(), theirs.len(), "{annotated}");
        for it in &ours {
            let (count, mnemonic) = &theirs[it["address"].as_str().unwrap()];
            assert_eq!(it["self"], *count, "{it}");
            assert!(*count == 0 || it["text"].as_str().unwrap().starts_with(mnemonic), "{it}");
        }
        assert!(theirs.values().map(|it| it.0).sum::<u64>() > 50);
        let division =
            ours.iter().find(|it| it["text"].as_str().unwrap().starts_with("div")).unwrap();
        assert!(
            division["line"] == 2 && division["source"].as_str().unwrap().contains("step("),
            "{division}"
        );

        // Only the recorded build will do.
        sandbox.run(&["convert", "perf.data", "-o", "p.json"]).ok();
        sandbox.write("kept/work", read(sandbox.path("work")));
        tool(&sandbox, "cc -O1 -g -Wl,--build-id work.c -o work");
        sandbox.run(&["peek", "p.json", "work", "--asm"]).ok().says(&["is from another build"]);
        assert_eq!(
            instructions(&sandbox, "p.json", "work", &["--symbol-dir", "kept"]).len(),
            ours.len()
        );
    }
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn arm64_code_equals_objdump_s() {
    let sandbox = Sandbox::new();
    sandbox.write("work.c", PROGRAM);
    let id = "00112233445566778899aabbccddeeff00112233";
    tool(
        &sandbox,
        &format!(
            "clang --target=aarch64-linux-gnu -O1 -g -fPIC -shared -nostdlib -fuse-ld=lld -Wl,--build-id=0x{id} work.c -o libwork.so"
        ),
    );
    let listing =
        tool(&sandbox, "llvm-objdump --no-show-raw-insn --disassemble-symbols=work libwork.so");
    let parse = |line: &str| {
        let (address, text) = line.strip_prefix(' ')?.split_once(':')?;
        Some(json!([format!("0x{}", address.trim()), text.split_whitespace().next()?]))
    };
    let theirs = Vec::from_iter(listing.lines().filter_map(parse));
    let library = json!({"type": "library", "library": "libwork.so", "code_id": id});
    let sample =
        json!({"stack": [{"name": "?", "library": "libwork.so", "address": theirs[2][0]}]});
    sandbox.write("p.jsonl", format!("{library}\n{sample}\n"));
    let ours = instructions(&sandbox, "p.jsonl", "work", &["--symbol-dir", "."]);
    let row = |it: &Value| json!([it["address"], it["text"].as_str().unwrap().split(' ').next()]);
    assert_eq!(Vec::from_iter(ours.iter().map(row)), theirs);
    assert_eq!(ours[2]["self"], 1);
}
