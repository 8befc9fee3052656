//! Frames, and the libraries and categories that they name.

use profpipe_core::model::{
    Builder, Category, CategoryId, Frame, FrameId, Func, Lib, LibId, NativeSymbol, Profile,
    Resource, ResourceKind, StackId, SymbolId,
};
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::parse;
use crate::jsonl::wire::{self, FrameObject};

const USUAL_COLOR: &str = "grey";

#[derive(Default)]
pub(super) struct Code {
    /// By their JSON.
    frames: FxHashMap<Box<str>, FrameId>,
    libs: FxHashMap<String, LibId>,
    symbols: FxHashMap<(LibId, u64), SymbolId>,
    categories: FxHashMap<String, CategoryId>,
}

impl Code {
    pub(super) fn stack(
        &mut self,
        frames: &[wire::Frame],
        builder: &mut Builder,
    ) -> Result<Option<StackId>> {
        let mut stack = None;
        for (position, &json) in frames.iter().enumerate() {
            let frame = match self.frames.get(json.get()) {
                Some(&frame) => frame,
                None => {
                    let new = self
                        .frame(json, builder)
                        .map_err(|it| it.at(format!("stack[{position}]")))?;
                    *self.frames.entry(json.get().into()).or_insert(new)
                }
            };
            stack = Some(builder.stack(stack, frame));
        }
        Ok(stack)
    }

    fn frame(&mut self, json: wire::Frame, builder: &mut Builder) -> Result<FrameId> {
        let object: FrameObject = match json.get().as_bytes() {
            [b'"', ..] => return Ok(builder.named_frame(&parse::<String>(json)?)),
            [b'{', ..] => parse(json)?,
            _ => {
                return Err(Error::new(format!(
                    "expected a name or an object, found {}",
                    excerpt(json.get())
                )));
            }
        };
        let lib = object.library.map(|key| self.lib(key, builder));
        let mut func = Func::new(builder.string(&object.name));
        func.system_name = object.system_name.map(|name| builder.string(&name));
        func.source =
            object.file.filter(|it| !it.is_empty()).map(|file| builder.source_file(&file));
        (func.line, func.column) = (object.start_line, object.start_column);
        func.is_js = object.js.unwrap_or_default();
        let origin =
            object.origin.map(|name| Resource::new(ResourceKind::Unknown, builder.string(&name)));
        func.resource =
            lib.map(|lib| builder.lib_resource(lib)).or(origin.map(|it| builder.resource(it)));

        let mut frame = Frame::new(builder.func(func));
        (frame.lib, frame.line, frame.column) = (lib, object.line, object.column);
        frame.address = object.address.as_deref().map(address).transpose()?;
        frame.inline_depth = object.inlined.unwrap_or_default();
        if let Some((lib, start)) = lib.zip(object.symbol.as_deref().map(address).transpose()?) {
            let (symbols, name) =
                (&mut builder.profile.symbols, func.system_name.unwrap_or(func.name));
            let new = || symbols.push(NativeSymbol::new(lib, start, name));
            let symbol = *self.symbols.entry((lib, start)).or_insert_with(new);
            // An inlined call's symbol is its host's.
            if frame.inline_depth == 0 {
                symbols[symbol].name = name;
            }
            frame.symbol = Some(symbol);
        }
        frame.category = object.category.map(|key| self.category(key, builder));
        frame.recorded_name = object.recorded_name.map(|name| builder.string(&name));
        Ok(builder.frame(frame))
    }

    fn lib(&mut self, key: String, builder: &mut Builder) -> LibId {
        *self.libs.entry(key).or_insert_with_key(|key| builder.profile.libs.push(Lib::at(key)))
    }

    pub(super) fn category(&mut self, key: String, builder: &mut Builder) -> CategoryId {
        let categories = &mut builder.profile.categories;
        *self
            .categories
            .entry(key)
            .or_insert_with_key(|key| categories.push(Category::new(key, USUAL_COLOR)))
    }

    pub(super) fn declare_library(&mut self, line: wire::Library, builder: &mut Builder) {
        let id = self.lib(line.library.clone(), builder);
        let lib = &mut builder.profile.libs[id];
        lib.name = line.name.unwrap_or(line.library);
        lib.path = line.path.unwrap_or_else(|| lib.name.clone());
        lib.debug_name = line.debug_name.unwrap_or_else(|| lib.name.clone());
        lib.debug_path = line.debug_path.unwrap_or_else(|| lib.path.clone());
        (lib.breakpad_id, lib.code_id, lib.arch) = (line.debug_id, line.code_id, line.arch);
        (lib.has_file_offsets, lib.size) = (line.file_offsets, line.size);
    }

    pub(super) fn declare_category(&mut self, line: wire::Category, builder: &mut Builder) {
        let name = line.name.as_ref().unwrap_or(&line.category);
        let mut category = Category::new(name, line.color.as_deref().unwrap_or(USUAL_COLOR));
        category.subcategory = line.subcategory.unwrap_or(category.subcategory);
        category.idle |= line.idle;
        let id = self.category(line.category, builder);
        builder.profile.categories[id] = category;
    }

    /// A library may have got its name after its first use.
    pub(super) fn finish(self, profile: &mut Profile) {
        for resource in profile.resources.iter_mut() {
            if let Some(lib) = resource.lib {
                resource.name = profile.strings.intern(&profile.libs[lib].name);
            }
        }
    }
}

fn address(text: &str) -> Result<u64> {
    let number = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    number.ok_or_else(|| {
        Error::new(format!("expected an address such as \"0x1e40\", found {}", excerpt(text)))
    })
}
