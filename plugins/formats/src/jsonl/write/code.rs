//! Frames, and the libraries and categories that they name.

use profpipe_core::Result;
use profpipe_core::model::{Category, CategoryId, Frame, Profile, StackId};
use serde_json::value::{RawValue, to_raw_value};

use super::{Lines, distinct};
use crate::jsonl::wire;

pub(super) struct Code<'a> {
    profile: &'a Profile,
    /// What lines call each, by its id.
    libs: Vec<String>,
    categories: Vec<String>,
    frames: Vec<Box<RawValue>>,
}

impl<'a> Code<'a> {
    pub(super) fn new(profile: &'a Profile) -> Result<Self> {
        let libs = distinct(profile.libs.iter().map(|lib| lib.name.clone()));
        let named = |category: &Category| match &*category.subcategory {
            "Other" => category.name.clone(),
            subcategory => format!("{}/{subcategory}", category.name),
        };
        let categories = distinct(profile.categories.iter().map(named));
        let mut code = Self { profile, libs, categories, frames: Vec::new() };
        code.frames =
            profile.frames.iter().map(|frame| code.frame(frame)).collect::<Result<_>>()?;
        Ok(code)
    }

    /// From the root to the leaf.
    pub(super) fn stack(&self, stack: Option<StackId>) -> Vec<wire::Frame<'_>> {
        let frames = stack.into_iter().flat_map(|stack| self.profile.stacks.frames(stack));
        let mut frames = Vec::from_iter(frames.map(|frame| &*self.frames[frame.index()]));
        frames.reverse();
        frames
    }

    pub(super) fn category(&self, id: Option<CategoryId>) -> Option<String> {
        id.map(|id| self.categories[id.index()].clone())
    }

    pub(super) fn declare(&self, lines: &mut Lines) -> Result<()> {
        for (lib, key) in self.profile.libs.iter().zip(&self.libs) {
            let unless = |text: &String, usual: &String| (text != usual).then(|| text.clone());
            let library = wire::Library {
                library: key.clone(),
                name: unless(&lib.name, key),
                path: unless(&lib.path, &lib.name),
                debug_name: unless(&lib.debug_name, &lib.name),
                debug_path: unless(&lib.debug_path, &lib.path),
                debug_id: lib.breakpad_id.clone(),
                code_id: lib.code_id.clone(),
                arch: lib.arch.clone(),
                file_offsets: lib.has_file_offsets,
                size: lib.size,
            };
            lines.typed("library", library)?;
        }
        for (category, key) in self.profile.categories.iter().zip(&self.categories) {
            let Category { name, color, subcategory, idle, .. } = category.clone();
            let (name, color, subcategory) = (Some(name), Some(color), Some(subcategory));
            lines.typed(
                "category",
                wire::Category { category: key.clone(), name, subcategory, color, idle },
            )?;
        }
        Ok(())
    }

    /// A bare name where nothing else is known.
    fn frame(&self, frame: Frame) -> Result<Box<RawValue>> {
        let (profile, func) = (self.profile, self.profile.funcs.get(frame.func));
        let text = |id| profile.strings[id].to_owned();
        let resource = func.resource.map(|id| profile.resources[id]);
        let object = wire::FrameObject {
            name: text(func.name),
            file: profile.func_file(frame.func).map(String::from),
            line: frame.line,
            column: frame.column,
            start_line: func.line,
            start_column: func.column,
            library: frame.lib.map(|lib| self.libs[lib.index()].clone()),
            address: frame.address.map(|address| format!("{address:#x}")),
            symbol: frame.symbol.map(|id| format!("{:#x}", profile.symbols[id].address)),
            inlined: Some(frame.inline_depth).filter(|&depth| depth > 0),
            category: self.category(frame.category),
            js: func.is_js.then_some(true),
            origin: resource.filter(|_| frame.lib.is_none()).map(|it| text(it.name)),
            system_name: func.system_name.map(text),
            recorded_name: frame.recorded_name.map(text),
        };
        let is_bare = object == wire::FrameObject { name: text(func.name), ..Default::default() };
        Ok(if is_bare { to_raw_value(&object.name) } else { to_raw_value(&object) }?)
    }
}
