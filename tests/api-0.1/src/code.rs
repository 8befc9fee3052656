//! The rows that describe code.

use std::fmt::Debug;
use std::hash::Hash;

use profpipe::model::{
    Category, CategoryId, Extra, Frame, FrameId, Func, FuncId, Lib, LibId, LocationId,
    NativeSymbol, Resource, ResourceId, ResourceKind, Source, SourceId, SourceLocation, Stack,
    StackId, StrId, SymbolId,
};

use crate::Auto;

fn lib() {
    fields! { Lib {
        name: String,
        path: String,
        debug_name: String,
        debug_path: String,
        breakpad_id: String,
        code_id: Option<String>,
        arch: Option<String>,
        extra: Extra,
    }}
    functions! { Lib { at: fn(&str) -> Lib } }
    implements! { Lib: Auto + Clone + Debug + Default + Eq + Hash }
}

fn native_symbol() {
    fields! { NativeSymbol { lib: LibId, address: u64, name: StrId, size: Option<u32> } }
    functions! { NativeSymbol { new: fn(LibId, u64, StrId) -> NativeSymbol } }
    implements! { NativeSymbol: Auto + Copy + Debug + Eq + Hash }
}

fn resource() {
    fields! { Resource {
        kind: ResourceKind,
        name: StrId,
        host: Option<StrId>,
        lib: Option<LibId>,
    }}
    functions! { Resource { new: fn(ResourceKind, StrId) -> Resource } }
    variants! { ResourceKind { Unknown, Library, Addon, WebHost, OtherHost, Url } }
    constant_patterns!(ResourceKind::Unknown);
    implements! { Resource, ResourceKind: Auto + Copy + Debug + Eq + Hash }
}

fn source() {
    fields! { Source {
        file: StrId,
        id: Option<StrId>,
        start_line: u32,
        start_column: u32,
        source_map_url: Option<StrId>,
        content: Option<StrId>,
    }}
    functions! { Source { new: fn(StrId) -> Source } }
    fields! { SourceLocation { source: SourceId, line: Option<u32>, column: Option<u32> } }
    functions! { SourceLocation { new: fn(SourceId, Option<u32>, Option<u32>) -> SourceLocation } }
    implements! { Source, SourceLocation: Auto + Copy + Debug + Eq + Hash }
}

fn category() {
    fields! { Category { name: String, color: String, subcategory: String } }
    functions! { Category {
        new: fn(&str, &str) -> Category,
        idle: fn() -> Category,
        is_idle: fn(&Category) -> bool,
    }}
    implements! { Category: Auto + Clone + Debug + Eq + Hash }
}

fn func() {
    fields! { Func {
        name: StrId,
        system_name: Option<StrId>,
        resource: Option<ResourceId>,
        source: Option<SourceId>,
        line: Option<u32>,
        column: Option<u32>,
        original_location: Option<LocationId>,
        is_js: bool,
        relevant_for_js: bool,
    }}
    functions! { Func { new: fn(StrId) -> Func } }
    implements! { Func: Auto + Copy + Debug + Eq + Hash }
}

fn frame() {
    fields! { Frame {
        func: FuncId,
        lib: Option<LibId>,
        address: Option<u64>,
        symbol: Option<SymbolId>,
        inline_depth: u32,
        line: Option<u32>,
        column: Option<u32>,
        original_location: Option<LocationId>,
        category: Option<CategoryId>,
        page: u64,
    }}
    functions! { Frame { new: fn(FuncId) -> Frame } }
    implements! { Frame: Auto + Copy + Debug + Eq + Hash }
}

fn stack() {
    fields! { Stack { parent: Option<StackId>, frame: FrameId } }
    functions! { Stack { new: fn(Option<StackId>, FrameId) -> Stack } }
    implements! { Stack: Auto + Copy + Debug + Eq + Hash }
}
