//! What profilers of Java, JavaScript, Go, Python and Ruby write into a name beside the name.

use std::sync::LazyLock;

use regex::Regex;

use super::brackets::group_length;

const JS_ENDINGS: [&str; 6] = ["js", "mjs", "cjs", "jsx", "ts", "tsx"];
const OTHER_SCRIPT_ENDINGS: [&str; 8] = ["py", "pyw", "rb", "php", "lua", "pl", "pm", "tcl"];
const V8_KINDS: [&str; 6] =
    ["JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"];

/// A name that says where its code is.
#[derive(Debug, Default, PartialEq)]
pub struct Located<'a> {
    pub name: &'a str,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// Then the line is where the function starts, and not the one that was running.
    pub is_js: bool,
}

fn has_ending(file: &str, endings: &[&str]) -> bool {
    file.rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending))
}

/// Whether a source file is of a language such as JavaScript or Python.
pub fn is_script(file: &str) -> bool {
    has_ending(file, &JS_ENDINGS)
        || has_ending(file, &OTHER_SCRIPT_ENDINGS)
        || ["<frozen ", "<string>", "<built-in>"].iter().any(|start| file.starts_with(start))
}

/// `libc.so.6` and the like.
pub fn is_library(file: &str) -> bool {
    let unversioned = file.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    has_ending(unversioned, &["so", "dylib", "dll", "pyd"])
}

/// Splits `file:line:column`, of which the numbers may be missing.
pub fn split_place(place: &str) -> (&str, Option<u32>, Option<u32>) {
    fn split_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    match split_number(place).map(|(rest, last)| (rest, last, split_number(rest))) {
        Some((_, column, Some((file, line)))) => (file, Some(line), Some(column)),
        Some((file, line, None)) => (file, Some(line), None),
        None => (place, None, None),
    }
}

/// V8's `JS:*f a.js:3:9`, py-spy's `f (a.py:3)`, rbspy's `f - a.rb:3` and Python's `a.py:f:3`.
pub fn located(name: &str) -> Option<Located<'_>> {
    if let Some(rest) = V8_KINDS.iter().find_map(|kind| name.strip_prefix(kind))
        && !rest.starts_with(':')
    {
        // The mark tells how far the code was optimised. `get x` is one name.
        let rest = rest.trim_start_matches(['*', '~', '^', '+', '\'']);
        let skipped = if rest.starts_with("get ") || rest.starts_with("set ") { 4 } else { 0 };
        let space = rest[skipped..].find(' ').map(|at| at + skipped).or(rest.find(' '));
        let (name, place) = rest.split_at(space.unwrap_or(rest.len()));
        let (file, line, column) = split_place(place.trim_start());
        let name = if name.is_empty() { "(anonymous)" } else { name };
        let file = Some(file).filter(|file| !file.is_empty());
        return Some(Located { name, file, line, column, is_js: true });
    }
    if let Some((rest, line)) = name.rsplit_once(':')
        && let Ok(line) = line.parse::<i32>()
        && let Some((file, name)) = rest.rsplit_once(':').filter(|(file, name)| {
            is_script(file) && !name.is_empty() && name.parse::<u32>().is_err()
        })
    {
        let line = line.try_into().ok();
        return Some(Located { name, file: Some(file), line, ..Located::default() });
    }
    if !name.contains(' ') {
        return None;
    }
    let bracketed = name.strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
    let (name, place) = bracketed.or_else(|| name.rsplit_once(" - "))?;
    let (file, line, column) = split_place(place);
    let is_native = line.is_some() && file.contains('.') || is_library(file) && !file.contains(' ');
    let is_file = is_script(file) || bracketed.is_some() && is_native;
    let is_js = has_ending(file, &JS_ENDINGS);
    (is_file && !name.is_empty()).then_some(Located { name, file: Some(file), line, column, is_js })
}

/// The class of a Java lambda is numbered as it is loaded, and named after its address:
/// `App$$Lambda$88+0x00007f.360062456.run` is `App$$Lambda.run`. None if there is nothing to remove.
pub(super) fn without_lambda_address(name: &str) -> Option<String> {
    static LAMBDA: LazyLock<Regex> = LazyLock::new(|| {
        let address = r"(?:[+/._]0x[0-9a-f]+|[/.][0-9]+\b)";
        Regex::new(&format!(
            r"(\$\$Lambda(?:\$[\w$<>]*?)??)(?:(?:\$[0-9a-f]*[0-9][0-9a-f]*\b){address}*|{address}+)"
        ))
        .expect("a constant")
    });
    if !name.contains("$$Lambda") {
        return None;
    }
    let steady = LAMBDA.replace_all(name, "$1");
    (steady != name).then(|| steady.into())
}

/// async-profiler's marks of compiled, inlined and interpreted code, and Go's of assembly.
pub(super) fn without_tier(name: &str) -> &str {
    let marks = ["_[j]", "_[i]", "_[0]", "_[1]", ".abi0"];
    marks.iter().find_map(|mark| name.strip_suffix(mark)).unwrap_or(name)
}

/// `Lshop/Tin;.fill([BI)V` without its types. In folded stacks, `;` has become `:`.
pub(super) fn java_method(name: &str) -> Option<&str> {
    fn skip_type(text: &str) -> Option<&str> {
        let text = text.trim_start_matches('[');
        match text.strip_prefix('L') {
            Some(class) => Some(class.split_once([';', ':'])?.1),
            None => text.strip_prefix(['B', 'C', 'D', 'F', 'I', 'J', 'S', 'Z', 'V']),
        }
    }
    let (method, types) = name.split_once('(')?;
    let (mut parameters, result) = types.split_once(')')?;
    while !parameters.is_empty() {
        parameters = skip_type(parameters)?;
    }
    (skip_type(result)?.is_empty() && !method.is_empty()).then_some(method)
}

/// `main.(*List[go.shape.int]).Push` without its type arguments; none if it has none.
pub(super) fn go_generic(name: &str) -> Option<String> {
    let start_in = |text: &str| ["[...]", "[go.shape."].iter().filter_map(|it| text.find(it)).min();
    // Starting a search for several bytes takes longer than one for a single byte.
    start_in(&name[name.find('[')?..])?;
    let (mut bare, mut rest) = (String::new(), name);
    while let Some(start) = start_in(rest) {
        bare.push_str(&rest[..start]);
        rest = &rest[start + group_length(&rest[start..])?..];
    }
    Some(bare + rest).filter(|bare| !bare.is_empty())
}
