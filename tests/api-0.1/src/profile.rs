//! The profile, its builder, its metadata and its threads.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::PathBuf;

use profpipe::Result;
use profpipe::model::{
    Builder, Category, CategoryId, Counter, Extra, Frame, FrameId, Frames, Func, FuncId, Funcs,
    Lib, LibId, List, LocationId, MarkerSchema, Markers, Meta, NativeSymbol, Pause, Payload,
    PayloadId, Process, ProcessId, Profile, Resource, ResourceId, Samples, Source, SourceId,
    SourceLocation, StackId, Stacks, Start, StrId, Strings, SymbolId, System, Thread, ThreadId,
    Tid, WeightChoice, WeightType,
};
use profpipe::plugin::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Auto;

fn profile<'a, Replacement, Successor>()
where
    Replacement: FnMut(FrameId) -> &'a [FrameId],
    Successor: FnMut(ThreadId) -> Option<ThreadId>,
{
    fields! { Profile {
        meta: Meta,
        strings: Strings,
        libs: List<LibId, Lib>,
        resources: List<ResourceId, Resource>,
        sources: List<SourceId, Source>,
        locations: List<LocationId, SourceLocation>,
        symbols: List<SymbolId, NativeSymbol>,
        funcs: Funcs,
        frames: Frames,
        stacks: Stacks,
        categories: List<CategoryId, Category>,
        payloads: List<PayloadId, Payload>,
        marker_schemas: Vec<MarkerSchema>,
        processes: List<ProcessId, Process>,
        threads: List<ThreadId, Thread>,
        counters: Vec<Counter>,
        overhead: Vec<Counter>,
        extra: Extra,
    }}
    functions! { Profile {
        shift_clocks: fn(&mut Profile, f64),
        func_name: fn(&Profile, FuncId) -> &str,
        func_of: fn(&Profile, FrameId) -> FuncId,
        frame_name: fn(&Profile, FrameId) -> &str,
        stack_names: fn(&Profile, StackId) -> Vec<&str>,
        is_unresolved: fn(&Profile, FuncId) -> bool,
        rename_func: fn(&mut Profile, FuncId, &str),
        sample_count: fn(&Profile) -> usize,
        compact: fn(&mut Profile),
        replace_frames: fn(&mut Profile, Replacement),
        remove_threads: fn(&mut Profile, Successor),
        validate: fn(&Profile) -> Result<()>,
        weight_types: fn(&Profile) -> Vec<&WeightType>,
        choose_weight: fn(&Profile, Option<&str>, &mut Context) -> Result<WeightChoice>,
    }}
    implements! { Profile: Auto + Clone + Debug + Default }
}

fn builder<'a, FrameIds, Names, Pid, IntoTid>()
where
    FrameIds: IntoIterator<Item = FrameId>,
    Names: IntoIterator<Item = &'a str>,
    Pid: ToString,
    IntoTid: Into<Tid>,
{
    fields! { Builder { profile: Profile } }
    functions! { Builder {
        new: fn() -> Builder,
        resume: fn(Profile) -> Builder,
        finish: fn(Builder) -> Profile,
        string: fn(&mut Builder, &str) -> StrId,
        lib: fn(&mut Builder, Lib) -> LibId,
        resource: fn(&mut Builder, Resource) -> ResourceId,
        source: fn(&mut Builder, Source) -> SourceId,
        location: fn(&mut Builder, SourceLocation) -> LocationId,
        symbol: fn(&mut Builder, NativeSymbol) -> SymbolId,
        category: fn(&mut Builder, Category) -> CategoryId,
        func: fn(&mut Builder, Func) -> FuncId,
        frame: fn(&mut Builder, Frame) -> FrameId,
        payload: fn(&mut Builder, Payload) -> PayloadId,
        source_file: fn(&mut Builder, &str) -> SourceId,
        lib_resource: fn(&mut Builder, LibId) -> ResourceId,
        named_frame: fn(&mut Builder, &str) -> FrameId,
        native_frame: fn(&mut Builder, &str, Option<LibId>) -> Frame,
        address_frame: fn(&mut Builder, u64, Option<LibId>) -> Frame,
        stack: fn(&mut Builder, Option<StackId>, FrameId) -> StackId,
        stack_of: fn(&mut Builder, FrameIds) -> Option<StackId>,
        named_stack: fn(&mut Builder, Names) -> Option<StackId>,
        process: fn(&mut Builder, Pid) -> ProcessId,
        thread: fn(&mut Builder, Pid, IntoTid, &str) -> ThreadId,
        sample: fn(&mut Builder, ThreadId, Option<StackId>, Option<f64>, f64),
    }}
    implements! { Builder: Auto + Debug + Default }
}

fn meta() {
    fields! { Meta {
        path: Option<PathBuf>,
        product: String,
        interval: Option<f64>,
        start: Start,
        recording_start: Option<f64>,
        recording_end: Option<f64>,
        system: Option<System>,
        main_executable: Option<String>,
        on_cpu_only: bool,
        symbolicated: Option<bool>,
        default_thread: Option<ThreadId>,
        visible_threads: Vec<ThreadId>,
        selected_threads: Vec<ThreadId>,
        extra: Extra,
    }}
    implements! { Meta: Auto + Clone + Debug + Default + PartialEq }
}

fn start() {
    variants! { Start { Unknown, Date(f64), Clock(f64) } }
    constant_patterns!(Start::Unknown);
    functions! { Start {
        from_ms: fn(f64) -> Start,
        ms: fn(Start) -> f64,
    }}
    implements! { Start: Auto + Copy + Debug + Default + PartialEq }
}

fn system() {
    variants! { System { MacOs, Linux, Windows } }
    constant_patterns!(System::Linux);
    implements! { System: Auto + Copy + Debug + Eq + Hash + Serialize + DeserializeOwned }
}

fn process<Pid: Display>() {
    fields! { Process {
        pid: String,
        name: Option<String>,
        role: Option<String>,
        start: Option<f64>,
        end: Option<f64>,
    }}
    functions! { Process { new: fn(Pid) -> Process } }
    implements! { Process: Auto + Clone + Debug + Default + PartialEq }
}

fn thread<IntoTid: Into<Tid>>() {
    fields! { Thread {
        process: ProcessId,
        tid: Tid,
        name: String,
        original_name: Option<String>,
        description: Option<String>,
        is_main: bool,
        start: Option<f64>,
        end: Option<f64>,
        pauses: Vec<Pause>,
        samples: Samples,
        allocations: Vec<Samples>,
        markers: Markers,
        extra: Extra,
    }}
    functions! { Thread { new: fn(ProcessId, IntoTid, &str) -> Thread } }
    fn sample_tables(thread: &Thread) -> impl Iterator<Item = &Samples> {
        Thread::sample_tables(thread)
    }
    fn sample_tables_mut(thread: &mut Thread) -> impl Iterator<Item = &mut Samples> {
        Thread::sample_tables_mut(thread)
    }
    implements! { Thread: Auto + Clone + Debug }
}

fn tid() {
    variants! { exhaustive Tid { Number(i64), Text(String) } }
    constant_patterns!(Tid::Number(0));
    implements! { Tid: Auto + Clone + Debug + Display + Eq + Hash }
    implements! { Tid: From<i64> + for<'a> From<&'a str> }
}

fn pause() {
    fields! { Pause { start: Option<f64>, end: Option<f64>, reason: String } }
    implements! { Pause: Auto + Clone + Debug + Default + PartialEq }
}
