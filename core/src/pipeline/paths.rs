//! Globs in input paths, and placeholders in output paths.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Stage;
use crate::input::Compression;
use crate::input::files::{archive_of, is_file};
use crate::wording::unknown;
use crate::{Error, Result};

const PLACEHOLDERS: [&str; 3] = ["dir", "stem", "ext"];

impl Stage {
    /// The path as seen from the current folder, with its globs and placeholders.
    pub(super) fn located_path(&self) -> Option<PathBuf> {
        let path = self.path.as_ref()?;
        let stands_alone = path == Path::new("-") || path.to_string_lossy().starts_with("{dir}");
        Some(if stands_alone { path.clone() } else { self.folder.join(path) })
    }

    /// The file that an input reads; none for standard input.
    pub fn input_path(&self) -> Option<PathBuf> {
        self.located_path().filter(|path| path != Path::new("-"))
    }

    /// The file that an output writes, given the first input's.
    pub fn output_path(&self, first_input: Option<&Path>) -> Result<Option<PathBuf>> {
        let Some(template) = self.path.as_ref().and_then(|path| path.to_str()) else {
            return Ok(self.located_path());
        };
        let input = first_input.unwrap_or(Path::new("stdin"));
        let filled = refuse_shell_syntax(template).and_then(|()| fill(template, input));
        let filled = filled.map_err(|cause| self.origin.mistake(cause))?;
        let stands_alone = template == "-" || template.starts_with("{dir}");
        Ok(Some(if stands_alone { filled } else { self.folder.join(filled) }))
    }

    pub(super) fn matching_files(&self) -> Result<Vec<PathBuf>> {
        let located = self.located_path().unwrap_or_default();
        let pattern = self.path.as_ref().and_then(|path| path.to_str());
        // A file that exists is meant as it stands, whatever characters its name has.
        let exists = || located.exists() || is_file(&located);
        let Some(pattern) = pattern.filter(|p| p.contains(['*', '?', '[']) && !exists()) else {
            return Ok(vec![located]);
        };
        let folder = glob::Pattern::escape(&self.folder.to_string_lossy());
        let matches = glob::glob(&Path::new(&folder).join(pattern).to_string_lossy());
        let matches =
            matches.map_err(|error| self.origin.mistake(format!("{pattern}: {error}")))?;
        let files = matches.collect::<Result<Vec<_>, _>>().map_err(Error::new)?;
        if files.is_empty() {
            return Err(Error::new("no file matches").at(located.display()));
        }
        Ok(files)
    }
}

/// Or else `$OUT/a.svg` would make a folder called `$OUT`.
pub(super) fn refuse_shell_syntax(path: &str) -> Result<(), String> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let variable = path.strip_prefix('$').map(|rest| rest.strip_prefix('{').unwrap_or(rest));
    let variable = variable.and_then(|rest| rest.split(|c| !is_in_name(c)).next());
    let (name, value) = match variable {
        Some(name) if !name.is_empty() => (name.to_lowercase(), format!("${name}")),
        _ if path.starts_with('~') => ("home".to_owned(), "$HOME".to_owned()),
        _ => return Ok(()),
    };
    Err(format!(
        "`{path}` is not expanded, since no shell reads it. Write the path in full; or declare `{name} = {{}}` under [params], \
         write `{{params.{name}}}`, and run with `--param {name}=\"{value}\"`. A file that is really called so is `./{path}`"
    ))
}

fn fill(template: &str, input: &Path) -> Result<PathBuf, String> {
    let (stem, ext) = split_name(input);
    // Nothing can be written into an archive.
    let dir = archive_of(input)
        .unwrap_or(input)
        .parent()
        .filter(|dir| !dir.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mut filled = OsString::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('{') {
        filled.push(before);
        if after.starts_with("param.") {
            return Err("unknown placeholder `param`; did you mean `params`?".into());
        }
        let word = after
            .split_once('}')
            .filter(|(w, _)| !w.is_empty() && w.chars().all(char::is_lowercase));
        match word {
            Some(("dir", _)) => filled.push(dir),
            Some(("stem", _)) => filled.push(&stem),
            Some(("ext", _)) => filled.push(&ext),
            Some((word, _)) => return Err(unknown("placeholder", word, PLACEHOLDERS)),
            None => filled.push("{"),
        }
        rest = word.map_or(after, |(_, after)| after);
    }
    filled.push(rest);
    Ok(filled.into())
}

/// `a.b.json.gz` is `a.b` and `.json.gz`. Only gzip is written, so `.zst` and `.xz` are dropped.
fn split_name(path: &Path) -> (OsString, OsString) {
    let mut stem = Path::new(path.file_name().unwrap_or_default());
    let mut ext = OsString::new();
    while let (Some(shorter), Some(last)) = (stem.file_stem(), stem.extension()) {
        stem = Path::new(shorter);
        let compression = Compression::by_ending(&last.to_string_lossy());
        if compression.is_none_or(|it| it == Compression::Gzip) {
            ext = [".".as_ref(), last, &ext].into_iter().collect();
        }
        if compression.is_none() {
            break;
        }
    }
    (stem.into(), ext)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_come_from_the_input() {
        for (template, input, output) in [
            ("{dir}/{stem}-x{ext}", "in/a.json.gz", "in/a-x.json.gz"),
            ("{stem}-x{ext}", "in/a.json.zst", "a-x.json"),
            ("{dir}/{stem}-x{ext}", "my.app.json", "./my.app-x.json"),
            ("{stem}{ext}.svg", "{ext}", "{ext}.svg"),
            ("{1}{ {stem}", "a.sym", "{1}{ a"),
        ] {
            assert_eq!(fill(template, Path::new(input)), Ok(output.into()));
        }
        let misspelt = fill("{stme}", Path::new("a"));
        assert_eq!(misspelt, Err("unknown placeholder `stme`; did you mean `stem`?".into()));
    }
}
