//! .NET's EventPipe.

use super::*;
use crate::support::tools::tool;

#[test]
#[ignore = "needs the .NET SDK"]
fn a_trace_has_the_planted_shares_and_allocations() {
    let (sandbox, root) = (with_program("Shares.cs"), installed("dotnet/lib/dotnet"));
    let only = |folder: &str| {
        std::fs::read_dir(format!("{root}/{folder}")).unwrap().next().unwrap().unwrap().path()
    };
    let (sdk, runtime) = (only("sdk"), only("shared/Microsoft.NETCore.App"));
    let dotnet = format!(
        "env DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 {root}/dotnet"
    );
    tool(
        &sandbox,
        &format!(
            "{dotnet} {}/Roslyn/bincore/csc.dll -o -r:{}/System.Private.CoreLib.dll Shares.cs",
            sdk.display(),
            runtime.display()
        ),
    );
    let framework = r#"{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}"#;
    sandbox.write("Shares.runtimeconfig.json", framework);
    let record = |file: &str, settings: &str| {
        tool(
            &sandbox,
            &format!(
                "env DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath={file} {settings} {dotnet} Shares.exe 100"
            ),
        )
    };
    record("usual.nettrace", "");
    let top = sandbox.top("usual.nettrace", "--strict");
    assert_near(top.total("Shares.Heavy") / top.total("Shares.Spin"), 0.75, 0.1);
    assert!(
        top.own("Shares.Spin") > top.number("busy") * 0.3 && top.number("idle") > 20.0,
        "{}",
        top.json
    );
    // Each array takes 1,000 bytes with its header.
    assert_near(
        sandbox.top("usual.nettrace", "--weight alloc_space").own("Shares.Litter"),
        400e6,
        4e6,
    );
    record(
        "sampled.nettrace",
        "DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x80000000000:4",
    );
    assert_near(sandbox.top("sampled.nettrace", "").own("Shares.Litter"), 400e6, 30e6);

    sandbox.write("cut.nettrace", &read(sandbox.path("usual.nettrace"))[..200_000]);
    sandbox.run(&["top", "cut.nettrace"]).ok().says(&["the trace is cut short"]);
}

#[test]
fn a_later_version_is_named() {
    Sandbox::new().write("a", [&b"Nettrace\0\0\0\0\x06"[..], &[0; 40]].concat()).refuses(
        &["a"],
        1,
        &["version 6 of nettrace"],
    );
}
