//! The JDK's Flight Recorder, in every JVM that a command starts.

use profpipe_core::{Error, Result};

use super::{Invocation, Job, Launch};

/// A JVM's first line on its standard error starts so.
pub(super) const GREETING: &str = "Picked up JAVA_TOOL_OPTIONS:";

pub(super) fn in_java(invocation: &Invocation) -> Option<Invocation> {
    invocation.in_runtime(|name| matches!(name, "java" | "javaw"))
}

/// Java 8 fails to list modules.
pub(super) fn check(invocation: &Invocation) -> Result<()> {
    let listed =
        in_java(invocation).and_then(|java| java.command(&["--list-modules"]).output().ok());
    if listed.is_some_and(|it| !String::from_utf8_lossy(&it.stdout).contains("jdk.jfr")) {
        return Err(Error::new(
            "this Java lacks the module jdk.jfr; install a full JDK 11 or later, or use --recorder perf",
        ));
    }
    Ok(())
}

pub(super) fn launch(job: &Job) -> Launch {
    let mut recording =
        format!("settings=profile,dumponexit=true,filename={}", job.output.display());
    recording.extend(
        job.sampling
            .rate
            .map(|rate| format!(",jdk.ExecutionSample#period={}ms", (1000 / rate).max(1))),
    );
    let flags = job.sampling.flags.iter().map(|flag| flag.to_string_lossy());
    let (for_jvm, for_recording): (Vec<_>, Vec<_>) = flags.partition(|flag| flag.starts_with('-'));
    recording.extend(for_recording.iter().map(|setting| format!(",{setting}")));
    let options = [
        &format!("\"-XX:StartFlightRecording={recording}\""),
        // By default stacks end after 64 frames, and inlined code is charged to the next safepoint.
        "-XX:FlightRecorderOptions=stackdepth=2048 -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
        // Its notes would go into the program's output.
        "-Xlog:jfr*=error",
        &for_jvm.join(" "),
    ];
    let mut command = job.invocation.clone();
    command.add_options("JAVA_TOOL_OPTIONS", options.join(" ").trim_end());
    Launch { recorder: Vec::new(), command }
}
