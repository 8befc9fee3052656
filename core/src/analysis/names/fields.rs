//! Moves the files, lines and libraries that profilers write into names to the model's fields.

use rustc_hash::FxHashMap;

use super::profilers::{is_library, located};
use crate::model::{Builder, FuncId, Lib, LibId, Profile, is_address};

/// What the frames of a function get in its place.
struct Replacement {
    func: FuncId,
    line: Option<u32>,
    lib: Option<LibId>,
}

pub(crate) fn move_places_to_fields(profile: &mut Profile) {
    let is_misfiled = |&func: &FuncId| match profile.func_file(func) {
        // py-spy gives native code its library for a file.
        Some(file) => is_library(file),
        None => located(profile.func_name(func)).is_some(),
    };
    let misfiled: Vec<FuncId> = profile.funcs.ids().filter(is_misfiled).collect();
    if misfiled.is_empty() {
        return;
    }
    let mut builder = Builder::resume(std::mem::take(profile));
    let replacements: FxHashMap<FuncId, Replacement> =
        misfiled.into_iter().map(|func| (func, replacement(func, &mut builder))).collect();
    *profile = builder.finish();
    for id in profile.frames.ids() {
        let mut frame = profile.frames.get(id);
        let Some(new) = replacements.get(&frame.func) else { continue };
        let recorded = profile.funcs.get(frame.func).name;
        frame.recorded_name = Some(recorded).filter(|&it| it != profile.funcs.get(new.func).name);
        frame.func = new.func;
        frame.line = frame.line.or(new.line);
        frame.lib = frame.lib.or(new.lib);
        profile.frames.set(id, frame);
    }
    profile.compact_code();
}

fn replacement(id: FuncId, builder: &mut Builder) -> Replacement {
    let mut func = builder.profile.funcs.get(id);
    let mut file = builder.profile.func_file(id).map(String::from);
    let (recorded, mut line) = (builder.profile.func_name(id).to_owned(), None);
    if let Some(place) = located(&recorded).filter(|_| file.is_none()) {
        func.name = builder.string(place.name);
        func.is_unresolved = is_address(place.name);
        file = place.file.map(String::from);
        if place.is_js {
            (func.is_js, func.line, func.column) = (true, place.line, place.column);
        } else {
            line = place.line.filter(|&line| line > 0);
        }
    }
    let lib = file.take_if(|file| is_library(file)).map(|file| builder.lib(Lib::at(&file)));
    func.source = file.map(|file| builder.source_file(&file));
    func.resource = lib.map(|lib| builder.lib_resource(lib)).or(func.resource);
    Replacement { func: builder.func(func), line, lib }
}
