//! Keeps an output from destroying another output, or an input that it cannot stand for.

use std::path::{Path, PathBuf};

use super::plan::{Output, Plan};
use crate::input::files::archive_of;
use crate::model::Profile;
use crate::{Error, Result};

impl Plan<'_> {
    /// The files that a run replaces. Fails if one cannot be made, two are the same, or a report
    /// would replace an input.
    pub fn output_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for Output { destination, plugin, .. } in &self.outputs {
            let Some(file) = destination.target().map_err(|error| error.at(destination))? else {
                continue;
            };
            if files.contains(&file) {
                return Err(Error::usage("two outputs have this path").at(destination));
            }
            let mut inputs = self.inputs.iter().filter_map(|input| input.input_path());
            if plugin.is_report() && file.exists() && inputs.any(|it| is_in_file(&it, &file)) {
                let cause = format!("the `{}` report would replace this input", plugin.name);
                return Err(Error::usage(cause).at(destination));
            }
            files.push(file);
        }
        Ok(files)
    }

    /// A path that is made from an input's name meets that input by accident, unless the pipeline
    /// rewrites it in its own format.
    pub(super) fn check_stem_paths(&self, imported: &[Profile]) -> Result<()> {
        for Output { destination, plugin, .. } in self.outputs.iter().filter(|it| it.has_stem) {
            let Some(file) = destination.target()?.filter(|file| file.exists()) else { continue };
            for meta in imported.iter().map(|profile| &profile.meta) {
                if let Some((path, format)) = meta.path.as_ref().zip(meta.format)
                    && format != plugin.name
                    && is_in_file(path, &file)
                {
                    let cause = format!(
                        "`{}` output would replace this `{format}` input; add something to {{stem}} in its path",
                        plugin.name
                    );
                    return Err(Error::usage(cause).at(destination));
                }
            }
        }
        Ok(())
    }
}

fn is_in_file(input: &Path, file: &Path) -> bool {
    let (input, file) = (archive_of(input).unwrap_or(input).canonicalize(), file.canonicalize());
    input.is_ok_and(|input| file.is_ok_and(|file| input == file))
}
