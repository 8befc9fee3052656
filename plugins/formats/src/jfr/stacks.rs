//! Turns a chunk's stack traces into stacks.

use profpipe_core::model::{Builder, Category, FrameId, Lib, StackId};
use rustc_hash::FxHashMap;

use super::chunk::Value;

/// Those of one chunk.
#[derive(Default)]
pub(super) struct Stacks<'a> {
    traces: FxHashMap<usize, (Option<StackId>, bool)>,
    /// By their bytes.
    frames: FxHashMap<&'a [u8], FrameId>,
}

impl<'a> Stacks<'a> {
    /// A trace's stack, and whether it was cut short.
    pub(super) fn stack(
        &mut self,
        trace: Value<'a>,
        builder: &mut Builder,
    ) -> (Option<StackId>, bool) {
        *self.traces.entry(trace.at).or_insert_with(|| {
            let calls = trace.items("frames").unwrap_or_default();
            let frame_of =
                |(call, bytes)| *self.frames.entry(bytes).or_insert_with(|| frame(call, builder));
            let frames = Vec::from_iter(calls.into_iter().rev().map(frame_of));
            (builder.stack_of(frames), trace.number("truncated") == Some(1))
        })
    }
}

fn frame(call: Value, builder: &mut Builder) -> FrameId {
    let method = call.get("method");
    let name = method.and_then(|method| method.text("name")).unwrap_or("[unknown]".into());
    let class = method.and_then(|method| method.get("type")?.text("name"));
    // In the JDK's files `Native` is a Java method. async-profiler gives C functions a made-up signature.
    let is_java =
        method.and_then(|it| it.text("descriptor")).is_some_and(|it| !it.ends_with(")L;"));
    let native = match call.text("type").as_deref() {
        Some("Kernel") => Some(Category::kernel()),
        Some("C++") => Some(Category::new("Native", "blue")),
        Some("Native") if !is_java || class.is_none() => Some(Category::new("Native", "blue")),
        _ => None,
    };
    let mut frame = match class {
        Some(class) if native.is_none() => {
            builder.native_frame(&format!("{}.{name}", class_name(&class)), None)
        }
        library => {
            let lib = library.map(|path| builder.lib(Lib::at(&path)));
            builder.native_frame(&name, lib)
        }
    };
    frame.category =
        Some(builder.category(native.unwrap_or_else(|| Category::new("Java", "green"))));
    let line = call.number("lineNumber").and_then(|line| line.try_into().ok());
    frame.line = line.filter(|&line| line > 0);
    builder.frame(frame)
}

/// As Java's source has it: `java.lang.String[]` for `[Ljava/lang/String;`.
pub(super) fn class_name(recorded: &str) -> String {
    let element = recorded.trim_start_matches('[');
    let dimensions = recorded.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "B" => "byte",
        "C" => "char",
        "D" => "double",
        "F" => "float",
        "I" => "int",
        "J" => "long",
        "S" => "short",
        "Z" => "boolean",
        _ => element.strip_prefix('L').and_then(|class| class.strip_suffix(';')).unwrap_or(element),
    };
    element.replace('/', ".") + &"[]".repeat(dimensions)
}
