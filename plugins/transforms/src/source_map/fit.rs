//! Whether a script and a map are of the build that ran. No profile names that build, but in
//! another one the functions start elsewhere.

use std::path::Path;
use std::sync::LazyLock;

use oxc_sourcemap::Token;
use profpipe_core::model::{FuncId, Profile};
use profpipe_core::{Error, Result};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Code, Map, is_top_level};

/// The columns that are looked at from a place on.
const CONTEXT: usize = 80;

/// What may be out of place in the right build.
struct Tolerance {
    share: f64,
    /// The share is taken of at least so many places, if there are as many.
    of_at_least: usize,
}

const IN_SCRIPT: Tolerance = Tolerance { share: 0.1, of_at_least: 5 };
const OF_TOKENS: Tolerance = Tolerance { share: 0.01, of_at_least: 1000 };
/// The loosest, since a compiler makes functions that the sources do not have.
const IN_SOURCES: Tolerance = Tolerance { share: 1.0 / 3.0, of_at_least: 12 };

impl Tolerance {
    /// `fits` is in the order of the script. A change moves only what follows it, and a bundle's own
    /// code comes after its libraries, so every end of the script is judged by itself.
    fn is_exceeded(&self, fits: &[bool]) -> bool {
        let (fewest, mut stray) = (self.of_at_least.min(fits.len()), 0);
        (1..).zip(fits.iter().rev()).any(|(seen, &fits): (usize, _)| {
            stray += usize::from(!fits);
            stray as f64 > self.share * seen.max(fewest) as f64
        })
    }
}

/// Where the profile has a function. Lines and columns count from 0.
struct Place {
    line: u32,
    column: u32,
    /// If not, it is some place within the function.
    is_start: bool,
}

/// Returns whether there was anything to check the map by.
pub(super) fn check(map: &Map, code: &Code, profile: &Profile) -> Result<bool> {
    let places = places(code, profile);
    if let Some(bytecode) = &map.bytecode {
        let fits = |place: &Place| bytecode.tokens_of(place.column, &map.tokens).is_some();
        let verdicts = Vec::from_iter(places.iter().map(fits));
        if verdicts.contains(&false) {
            return Err(stray_functions(&map.text.file, &verdicts));
        }
        return Ok(true);
    }
    if map.script.lines.is_empty() {
        return check_sources(map, &places);
    }
    check_script(map, &places)?;
    check_tokens(map)?;
    Ok(true)
}

fn places(code: &Code, profile: &Profile) -> Vec<Place> {
    // Only Hermes gives frames a column. It places a function at its first word, or where it was running.
    let frames = code.frames.iter().map(|&id| profile.frames.get(id));
    let of_hermes = FxHashSet::from_iter(frames.filter(|it| it.column.is_some()).map(|it| it.func));
    let place = |&id: &FuncId| {
        let func = profile.funcs.get(id);
        let (line, column) = (func.line?.checked_sub(1)?, func.column?.checked_sub(1)?);
        // The top level and V8's `<instance_members_initializer>` are not written as functions.
        let is_written = !is_top_level(profile, id) && !profile.func_name(id).starts_with('<');
        let is_start = !of_hermes.contains(&id);
        is_written.then_some(Place { line, column, is_start })
    };
    let mut places = Vec::from_iter(code.funcs.iter().filter_map(place));
    places.sort_by_key(|place| (place.line, place.column));
    places
}

fn check_script(map: &Map, places: &[Place]) -> Result<()> {
    // A function is placed at its parameters, and a constructor that is not written at its class.
    static STARTS_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\(|(async|class|function)\b|[\w$]+\s*=>)").expect("a constant")
    });
    let fits = |place: &Place| {
        let (line, column) = (place.line as usize, place.column as usize);
        let text = map.script.text(line, column, column + CONTEXT);
        let is_in_code = !text.is_empty() && !map.script.is_within_word(line, column);
        is_in_code && (!place.is_start || STARTS_FUNCTION.is_match(&text))
    };
    let verdicts = Vec::from_iter(places.iter().map(fits));
    if IN_SCRIPT.is_exceeded(&verdicts) {
        return Err(stray_functions(&map.script.path, &verdicts));
    }
    Ok(())
}

/// The script may be the right one, and the map beside it left from an earlier build.
fn check_tokens(map: &Map) -> Result<()> {
    let is_stray = |token: &Token| {
        let (line, column) = (token.get_dst_line() as usize, token.get_dst_col() as usize);
        let is_beyond = map.script.lines.get(line).is_none_or(|line| column > line.len());
        // Some maps have a token for each character, but no name starts within a word.
        is_beyond || token.get_name_id().is_some() && map.script.is_within_word(line, column)
    };
    let tokens = map.tokens.iter().filter(|token| token.get_source_id().is_some());
    if OF_TOKENS.is_exceeded(&Vec::from_iter(tokens.map(|token| !is_stray(token)))) {
        return Err(Error::new(format!(
            "{} is from another build: its places are not those of {}",
            map.text.file.display(),
            map.script.path.display()
        )));
    }
    Ok(())
}

/// Without the script, a function must lead to the head of one in the sources that the map holds.
fn check_sources(map: &Map, places: &[Place]) -> Result<bool> {
    static HEADS_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = r"(async|class|export|function|get|set|static)\b";
        let assigned = r"[\w$]+\s*[=:]\s*(async\b|class\b|function\b|[(<]|[\w$]+\s*=>)";
        let named = r"[\w$#*]*\s*([(<]|=>)";
        Regex::new(&format!(r"^\s*({keyword}|{assigned}|{named})")).expect("a constant")
    });
    let mut sources: FxHashMap<u32, Vec<&str>> = FxHashMap::default();
    let mut fits = |place: &Place| {
        let token = map.up_to(Some(place.line + 1), Some(place.column + 1))?.last()?;
        let source = token.get_source_id()?;
        let content = map.map.get_source_content(source)?;
        let lines = sources.entry(source).or_insert_with(|| content.lines().collect());
        let (line, column) = (token.get_src_line() as usize, token.get_src_col() as usize);
        let units = lines.get(line)?.encode_utf16().skip(column).take(CONTEXT);
        let text = String::from_utf16_lossy(&Vec::from_iter(units));
        // A bundler wraps a whole file in a function, and a map of lines alone has no columns.
        let has_place = (line, column) != (0, 0) && token.get_dst_col() > 0;
        has_place.then(|| HEADS_FUNCTION.is_match(&text))
    };
    let verdicts = Vec::from_iter(places.iter().filter(|it| it.is_start).filter_map(&mut fits));
    if IN_SOURCES.is_exceeded(&verdicts) {
        let cause = stray_functions(&map.text.file, &verdicts);
        return Err(Error::new(format!("{cause}; the script beside it would tell for certain")));
    }
    Ok(!verdicts.is_empty())
}

fn stray_functions(file: &Path, verdicts: &[bool]) -> Error {
    let (file, all) = (file.display(), verdicts.len());
    let stray = verdicts.iter().filter(|&&fits| !fits).count();
    Error::new(format!(
        "{file} is from another build: no function starts at {stray} of the profile's {all} places"
    ))
}
