//! Spells out a processed profile of version 70 with every index resolved, for a person to read.
//! It shares no code with the importer.

use std::fmt::Write;

use serde_json::Value;

/// Rows beyond these are counted and not shown.
const MOST_ROWS: usize = 60;

pub fn describe(profile: &Value) -> String {
    let mut out = Description { profile, shared: &profile["shared"], text: String::new() };
    out.line(0, format!("meta {}", pairs(&profile["meta"], &["categories", "markerSchema"])));
    for (label, list) in [
        ("schema", &profile["meta"]["markerSchema"]),
        ("lib", &profile["libs"]),
        ("page", &profile["pages"]),
    ] {
        items(list).iter().for_each(|item| out.line(0, format!("{label} {}", pairs(item, &[]))));
    }
    items(&profile["threads"]).iter().for_each(|thread| out.thread(thread));
    for key in ["counters", "profilerOverhead"] {
        for counter in items(&profile[key]) {
            out.line(0, format!("\n{key} {}", pairs(counter, &["samples", "display"])));
            out.rows(&counter["samples"], |_, row| cells(&counter["samples"], row, &[]));
        }
    }
    out.text
}

struct Description<'a> {
    profile: &'a Value,
    shared: &'a Value,
    text: String,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64().map(|index| index as usize)
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn pairs(object: &Value, except: &[&str]) -> String {
    let members = object.as_object().unwrap().iter();
    let shown = members.filter(|(key, value)| !except.contains(&key.as_str()) && !is_blank(value));
    shown.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

fn cells(table: &Value, row: usize, except: &[&str]) -> String {
    let columns = table.as_object().unwrap().iter().filter(|(_, column)| column.is_array());
    pairs(
        &Value::Object(columns.map(|(name, column)| (name.clone(), column[row].clone())).collect()),
        except,
    )
}

impl Description<'_> {
    fn line(&mut self, indent: usize, line: String) {
        writeln!(self.text, "{:indent$}{line}", "").unwrap();
    }

    fn rows(&mut self, table: &Value, describe_row: impl Fn(&Self, usize) -> String) {
        let length = index(&table["length"]).unwrap();
        for row in 0..length.min(MOST_ROWS) {
            self.line(4, describe_row(self, row));
        }
        if length > MOST_ROWS {
            self.line(4, format!("... {} more", length - MOST_ROWS));
        }
    }

    fn thread(&mut self, thread: &Value) {
        let tables = ["samples", "jsAllocations", "nativeAllocations", "markers"];
        self.line(
            0,
            format!(
                "\nthread {} {}",
                thread["name"],
                pairs(thread, &[&tables[..], &["name"]].concat())
            ),
        );
        for (key, table) in tables.map(|key| (key, &thread[key])) {
            if index(&table["length"]).unwrap_or(0) == 0 {
                continue;
            }
            if key == "markers" {
                self.line(2, key.into());
                self.rows(table, |this, row| this.marker(table, row));
            } else {
                self.line(2, format!("{key}, weighted in {}", table["weightType"]));
                self.rows(table, |this, row| {
                    format!(
                        "{}: {}",
                        cells(table, row, &["stack", "profpipeIdle"]),
                        this.stack(&table["stack"][row])
                    )
                });
            }
        }
    }

    fn string(&self, value: &Value) -> String {
        self.shared["stringArray"][index(value).unwrap()].as_str().unwrap().replace('\n', "\\n")
    }

    fn stack(&self, stack: &Value) -> String {
        let table = &self.shared["stackTable"];
        let parent = |&row: &usize| {
            index(&table["prefixOffset"][row])
                .filter(|&offset| offset > 0)
                .map(|offset| row - offset)
        };
        let rows = std::iter::successors(index(stack), parent);
        let mut frames: Vec<String> =
            rows.map(|row| self.frame(index(&table["frame"][row]).unwrap())).collect();
        frames.reverse();
        if frames.is_empty() { "(no stack)".into() } else { frames.join(" > ") }
    }

    /// `file:line:column`, as far as it is known.
    fn place(&self, source: &Value, line: &Value, column: &Value) -> Option<String> {
        let file =
            index(source).map(|source| self.string(&self.shared["sources"]["filename"][source]));
        let numbers = [line, column].map(|number| index(number).map(|number| format!(":{number}")));
        Some(std::iter::once(file).chain(numbers).flatten().collect::<String>())
            .filter(|place| !place.is_empty())
    }

    fn frame(&self, row: usize) -> String {
        let shared = self.shared;
        let frame = |column: &str| &shared["frameTable"][column][row];
        let func = |column: &str| &shared["funcTable"][column][index(frame("func")).unwrap()];
        let resource = index(func("resource"))
            .map(|resource| self.string(&shared["resourceTable"]["name"][resource]));
        let lib = index(frame("lib"))
            .map(|lib| self.profile["libs"][lib]["name"].as_str().unwrap().to_owned());
        let code = match (&lib, frame("address").as_u64()) {
            (_, Some(address)) => {
                Some(format!("{}+{address:#x}", lib.as_deref().unwrap_or_default()))
            }
            (lib, None) => lib.clone(),
        };
        let original = index(frame("originalLocation")).and_then(|row| {
            let table = &shared["sourceLocationTable"];
            self.place(&table["source"][row], &table["line"][row], &table["column"][row])
        });
        let details = [
            code,
            resource.filter(|resource| Some(resource) != lib.as_ref()),
            index(frame("nativeSymbol")).map(|symbol| {
                format!("in {}", self.string(&shared["nativeSymbols"]["name"][symbol]))
            }),
            index(frame("inlineDepth"))
                .filter(|&depth| depth > 0)
                .map(|depth| format!("inline {depth}")),
            (func("isJS") == true).then(|| "js".into()),
            self.place(func("source"), func("lineNumber"), func("columnNumber")),
            self.place(&Value::Null, frame("line"), frame("column"))
                .map(|place| format!("at {}", &place[1..])),
            original.map(|place| format!("from {place}")),
            self.category(frame("category"), frame("subcategory")),
        ];
        let details: Vec<String> = details.into_iter().flatten().collect();
        let name = self.string(func("name"));
        if details.is_empty() { name } else { format!("{name} {{{}}}", details.join(", ")) }
    }

    fn category(&self, category: &Value, subcategory: &Value) -> Option<String> {
        let category = &self.profile["meta"]["categories"][index(category)?];
        let subcategory = index(subcategory)
            .filter(|&number| number > 0)
            .map(|number| &category["subcategories"][number]);
        let names: Vec<&str> = std::iter::once(&category["name"])
            .chain(subcategory)
            .map(|name| name.as_str().unwrap())
            .collect();
        Some(format!("#{}", names.join("/")))
    }

    fn marker(&self, table: &Value, row: usize) -> String {
        let mut data = table["data"][row].clone();
        let schemas = items(&self.profile["meta"]["markerSchema"])
            .iter()
            .filter(|schema| schema["name"] == data["type"]);
        let is_index = |field: &&Value| {
            field["format"].as_str().is_some_and(|f| f == "unique-string" || f.ends_with("flow-id"))
        };
        let fields = schemas.flat_map(|schema| items(&schema["fields"])).filter(is_index);
        let mut keys: Vec<&str> = fields.map(|field| field["key"].as_str().unwrap()).collect();
        keys.extend((data["type"] == "CompositorScreenshot").then_some("url"));
        for key in keys {
            if data[key].is_number() {
                data[key] = self.string(&data[key]).into();
            }
        }
        if data["cause"]["stack"].is_number() {
            data["cause"]["stack"] = self.stack(&data["cause"]["stack"]).into();
        }
        let category = self.category(&table["category"][row], &Value::Null).unwrap();
        let times = cells(table, row, &["name", "category", "data"]);
        format!("{:?} {times} {category} {data}", self.string(&table["name"][row]))
    }
}
