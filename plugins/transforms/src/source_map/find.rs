//! From a script's URL to its file on this machine.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use profpipe_core::plugin::is_within_reach;
use profpipe_core::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bytecode::{self, BYTECODE};
use super::script::{MapText, Script, is_regular};

pub(super) struct Finder<'a> {
    dir: Option<&'a Path>,
    /// By a script in `dir`: the URLs that it could stand for.
    claims: FxHashMap<PathBuf, FxHashSet<&'a str>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(dir: Option<&'a Path>, urls: impl Iterator<Item = &'a String>) -> Self {
        let mut finder = Self { dir, claims: FxHashMap::default() };
        for url in urls {
            if let Some(path) = finder.in_dir(url) {
                finder.claims.entry(path).or_default().insert(without_query(url));
            }
        }
        finder
    }

    /// The script and its map, from `dir` or else from where it ran.
    pub(super) fn script(&self, url: &str, max_bytes: u64) -> Result<Option<(Script, MapText)>> {
        if url == BYTECODE {
            return self.dir.map_or(Ok(None), |dir| bytecode::find(dir, max_bytes));
        }
        let in_dir = self.in_dir(url);
        let disputed = in_dir.as_ref().filter(|path| self.claims[*path].len() > 1);
        let paths = in_dir.clone().filter(|_| disputed.is_none()).into_iter();
        for path in
            paths.chain(local_path(url).filter(|path| path.is_absolute() && is_within_reach(path)))
        {
            let script = Script::read(path, max_bytes)?;
            if let Some(map) = script.map(max_bytes)? {
                return Ok(Some((script, map)));
            }
        }
        disputed.map_or(Ok(None), |path| {
            Err(Error::new(format!(
                "{} fits several scripts; put it in subfolders as in its URL",
                path.display()
            )))
        })
    }

    /// The longest end of the URL's path for which `dir` has a script or a map.
    fn in_dir(&self, url: &str) -> Option<PathBuf> {
        const MOST_PARTS: usize = 32;
        let dir = self.dir.filter(|_| !url.starts_with("node:"))?;
        let path = if url.contains("://") { decoded(url) } else { url.into() };
        let is_name =
            |part: &&str| matches!(Path::new(part).components().next(), Some(Component::Normal(_)));
        let mut parts: Vec<&str> =
            path.rsplit(['/', '\\']).take_while(is_name).take(MOST_PARTS).collect();
        parts.reverse();
        // A package's `index.js` is not the bundle of that name.
        let package = parts.iter().rposition(|&part| part == "node_modules");
        let starts = 0..package.map_or(parts.len(), |at| at + 1);
        let mut paths = starts.map(|start| dir.join(PathBuf::from_iter(&parts[start..])));
        paths.find(|path| is_regular(path) || is_regular(&path.with_added_extension("map")))
    }
}

fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

pub(super) fn decoded(url: &str) -> String {
    percent_decode_str(without_query(url)).decode_utf8_lossy().into()
}

/// None for what is on another host, which includes a Windows share.
pub(super) fn local_path(url: &str) -> Option<PathBuf> {
    let path = match url.strip_prefix("file:///") {
        Some(path) if cfg!(windows) => decoded(path),
        Some(path) => format!("/{}", decoded(path)),
        None => url.into(),
    };
    let is_share = path.bytes().take(2).all(|byte| b"/\\".contains(&byte));
    (!is_share && !path.contains("://")).then(|| path.into())
}
