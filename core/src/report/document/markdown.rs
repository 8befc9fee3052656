//! A document for a pull request comment, in GitHub's Markdown.

use super::{Document, Line, Markup};

const MARKUP: Markup = Markup { text, name: code, strong: ["**"; 2], shows_folders: true };

pub(super) fn render(document: &Document, name_width: usize) -> String {
    let line = |line: &Line| line.render(name_width, &MARKUP).replace('\n', " ");
    let mut blocks = vec![format!("### {}", document.title.render(usize::MAX, &MARKUP))];
    blocks.extend(document.lines.iter().map(line));
    for table in &document.tables {
        blocks.push(format!("**{}**", line(&table.title)));
        if !table.rows.is_empty() {
            let rule = format!("|{}---|", "--:|".repeat(table.columns.len() - 1));
            let grid = table.grid(true);
            let headings = Vec::from_iter(grid.headings.iter().map(|heading| text(heading)));
            let mut rows = vec![format!("| {} |", headings.join(" | ")), rule];
            rows.extend(table.rows.iter().zip(&grid.rows).map(|(row, cells)| {
                let cells = String::from_iter(cells.iter().map(|cell| text(cell) + " | "));
                format!("| {cells}{} |", line(&row.label))
            }));
            blocks.push(rows.join("\n"));
        }
        blocks.extend(table.footer.iter().map(line));
    }
    blocks.join("\n\n") + "\n"
}

/// Our own words need little escaping, but a unit among them may be anything.
fn text(words: &str) -> String {
    let mut escaped = String::new();
    for character in words.chars() {
        if "\\`*_[]<>|&~@#$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Renderers disagree on how a code span in a table holds `|`, so such names are HTML.
fn code(name: &str) -> String {
    if !name.contains(['`', '|']) && !name.trim().is_empty() && !name.ends_with('\\') {
        return format!("`{name}`");
    }
    let escaped = name.chars().map(|character| match character {
        _ if character.is_ascii_punctuation() => format!("&#{};", character as u32),
        _ => character.into(),
    });
    format!("<code>{}</code>", escaped.collect::<String>())
}
