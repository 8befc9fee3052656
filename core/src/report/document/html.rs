//! A document as one HTML file that may ask for nothing else.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{Document, Line, Markup, Table};

const STYLE: &str = include_str!("report.css");
const MARKUP: Markup =
    Markup { text: escaped, name: code, strong: ["<strong>", "</strong>"], shows_folders: false };
const WITHOUT_TAGS: Markup =
    Markup { text: escaped, name: escaped, strong: [""; 2], shows_folders: false };

/// What makes a document interactive. None of it may hold unescaped text from a file.
pub struct Application<'a> {
    /// A style sheet.
    pub style: &'a str,
    /// Goes between the document's lines and its tables.
    pub body: &'a str,
    /// A JavaScript module.
    pub script: &'a str,
}

/// A whole HTML file, with names cut at so many characters.
pub fn html_document(
    document: &Document,
    name_width: usize,
    application: Option<Application>,
) -> String {
    let Application { style, body, script } =
        application.unwrap_or(Application { style: "", body: "", script: "" });
    // A browser hashes line ends as LF, whatever a checkout made of them.
    let [style, script] = [[STYLE, style].concat(), script.into()].map(|it| it.replace('\r', ""));
    let [style_hash, script_hash] =
        [&style, &script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let line = |line: &Line| line.render(name_width, &MARKUP);
    let [title, heading] = [WITHOUT_TAGS, MARKUP].map(|it| document.title.render(usize::MAX, &it));
    let lines = String::from_iter(document.lines.iter().map(|it| format!("<p>{}</p>\n", line(it))));
    let tables = String::from_iter(document.tables.iter().map(|it| table(it, line)));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>{heading}</h1>
{lines}</header>
{body}{tables}<script type="module">{script}</script>
</body>
</html>
"#
    )
}

fn table(table: &Table, line: impl Fn(&Line) -> String) -> String {
    let mut html = format!("<section class=\"report\">\n<h2>{}</h2>\n", line(&table.title));
    if !table.rows.is_empty() {
        let grid = table.grid(true);
        html += "<table>\n<tr>";
        html.extend(grid.headings.iter().map(|it| format!("<th>{}</th>", escaped(it))));
        html += "</tr>\n";
        for (row, cells) in table.rows.iter().zip(&grid.rows) {
            html += "<tr>";
            html.extend(cells.iter().map(|it| format!("<td>{}</td>", escaped(it))));
            html += &format!("<td>{}</td></tr>\n", line(&row.label));
        }
        html += "</table>\n";
    }
    html.extend(table.footer.iter().map(|footer| format!("<p>{}</p>\n", line(footer))));
    html + "</section>\n"
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn code(name: &str) -> String {
    format!("<code>{}</code>", escaped(name))
}
