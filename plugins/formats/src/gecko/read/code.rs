//! From the locations of one process to functions and frames.

use profpipe_core::Result;
use profpipe_core::model::{
    Builder, CategoryId, Extra, Frame, Func, LibId, Resource, ResourceId, ResourceKind, Source,
    SourceId,
};
use profpipe_core::plugin::Context;
use rustc_hash::FxHashMap;

use super::super::location::{self, Location, Script};
use super::super::wire::Table;
use super::header::Header;
use super::libs::Libs;

pub(super) struct Code<'a> {
    pub header: &'a Header,
    libs: Libs,
    sources: Table,
    /// By key: the symbols that have been parsed.
    symbols: FxHashMap<&'a str, Frame>,
    categories: FxHashMap<(u32, u32), Option<CategoryId>>,
}

impl<'a> Code<'a> {
    pub(super) fn new(header: &'a Header, libs: Vec<Extra>, sources: Table) -> Result<Self> {
        let libs = Libs::read(libs, header)?;
        let (symbols, categories) = Default::default();
        Ok(Self { header, libs, sources, symbols, categories })
    }

    pub(super) fn finish(self, cx: &mut Context) {
        if self.categories.values().any(Option::is_none) {
            cx.warn("some frames or markers have a category that `meta` lacks, and get none");
        }
    }

    pub(super) fn category(
        &mut self,
        category: Option<u32>,
        subcategory: Option<u32>,
        builder: &mut Builder,
    ) -> Option<CategoryId> {
        let (category, subcategory) = (category?, subcategory.unwrap_or(0));
        *self.categories.entry((category, subcategory)).or_insert_with(|| {
            self.header.categories.get(category, subcategory).map(|row| builder.category(row))
        })
    }

    /// The frame, yet to be interned, that a location or a key of the symbols stands for.
    pub(super) fn frame(
        &mut self,
        key: &str,
        relevant_for_js: bool,
        builder: &mut Builder,
    ) -> Result<Frame> {
        let Some((key, symbol)) = self.header.symbols.get_key_value(key) else {
            return self.parse(key, key, relevant_for_js, builder);
        };
        if let Some(&frame) = self.symbols.get(&**key) {
            return Ok(frame);
        }
        let frame = self.parse(key, symbol, relevant_for_js, builder)?;
        self.symbols.insert(key, frame);
        Ok(frame)
    }

    fn parse(
        &mut self,
        key: &str,
        mut text: &str,
        mut relevant_for_js: bool,
        builder: &mut Builder,
    ) -> Result<Frame> {
        let header = self.header;
        if header.version < 14 {
            let entry = text.strip_prefix("AutoEntryScript ");
            relevant_for_js = entry.is_some() || is_dom_call(text);
            text = entry.unwrap_or(text);
        }
        let location = match Location::parse(text) {
            // The viewer looks no further at what starts like an address.
            Location::Native { .. } | Location::Script(_)
                if !header.is_legacy && text.starts_with("0x") =>
            {
                Location::Label
            }
            location => location,
        };
        Ok(match location {
            Location::Address(address) => self.unresolved(text, address, builder),
            // Firefox lists some libraries without a name, and the key still tells which it is.
            Location::Native { name, lib: "" } if self.place(name, key, builder).is_none() => {
                builder.native_frame(name, None)
            }
            Location::Native { name, lib } => self.native(name, lib, key, builder),
            Location::Script(script) => self.script(&script, builder)?,
            Location::Label => {
                let mut func = Func::new(builder.string(text));
                func.relevant_for_js = relevant_for_js;
                Frame::new(builder.func(func))
            }
        })
    }

    fn unresolved(&mut self, text: &str, address: u64, builder: &mut Builder) -> Frame {
        // In our own files, an address that is in a library says so.
        let place =
            self.header.notes.is_none().then(|| self.libs.locate(address, builder)).flatten();
        let (lib, address) = place.map_or((None, address), |(lib, relative)| (Some(lib), relative));
        if self.header.is_legacy && lib.is_some() {
            return builder.address_frame(address, lib);
        }
        // The viewer names the function by the absolute address.
        let mut frame = builder.native_frame(text, lib);
        frame.address = Some(address);
        frame
    }

    fn native(&mut self, name: &str, lib_name: &str, key: &str, builder: &mut Builder) -> Frame {
        let place = self.place(name, key, builder);
        let lib = place.map_or_else(|| self.libs.named(lib_name, builder), |(lib, _)| lib);
        let mut resource = Resource::new(ResourceKind::Library, builder.string(lib_name));
        resource.lib = Some(lib);
        let mut func = Func::new(builder.string(name));
        func.resource = Some(builder.resource(resource));
        let mut frame = Frame::new(builder.func(func));
        (frame.lib, frame.address) = (Some(lib), place.map(|(_, address)| address));
        frame
    }

    /// A name that is an address is still to be resolved, for which the key may tell enough.
    fn place(&mut self, name: &str, key: &str, builder: &mut Builder) -> Option<(LibId, u64)> {
        location::address(name)?;
        // Only our files have the libraries for keys like `<pid>:0x...`; others kept one process's.
        let address = match self.header.notes {
            Some(_) => key.rsplit_once(':')?.1.split('.').next()?,
            None => key,
        };
        self.libs.locate(location::address(address)?, builder)
    }

    fn script(&self, script: &Script, builder: &mut Builder) -> Result<Frame> {
        let mut func = Func::new(match script.name {
            "" => builder.string(&format!("(root scope) {}", script.url)),
            name => builder.string(name),
        });
        func.is_js = true;
        func.resource = Some(self.script_resource(script.url, builder));
        func.source = Some(self.source(script, builder)?);
        (func.line, func.column) = (script.line, script.column);
        Ok(Frame::new(builder.func(func)))
    }

    fn script_resource(&self, url: &str, builder: &mut Builder) -> ResourceId {
        let origin = origin(url);
        let extension = origin.as_ref().and_then(|origin| self.header.extensions.get(origin));
        let (kind, name, host) = match (&origin, extension) {
            (_, Some((id, name))) => {
                (ResourceKind::Addon, format!("Extension \"{name}\" (ID: {id})"), Some(&**id))
            }
            (Some(origin), _) => (ResourceKind::WebHost, origin.clone(), origin.rsplit('/').next()),
            (None, _) => (ResourceKind::Url, url.to_owned(), None),
        };
        let mut resource = Resource::new(kind, builder.string(&name));
        resource.host = host.map(|host| builder.string(host));
        builder.resource(resource)
    }

    fn source(&self, script: &Script, builder: &mut Builder) -> Result<SourceId> {
        let Some(row) = script.source.filter(|&row| (row as usize) < self.sources.len()) else {
            return Ok(builder.source_file(script.url));
        };
        let row = self.sources.row(row as usize);
        let mut text =
            |column| row.value(column).map(|value| value.as_str().map(|text| builder.string(text)));
        let (file, id, old_id) = (text("filename")?, text("id")?, text("uuid")?);
        let source_map_url = text("sourceMapURL")?;
        let mut source = Source::new(file.unwrap_or_else(|| builder.string(script.url)));
        (source.id, source.source_map_url) = (id.or(old_id), source_map_url);
        source.start_line = row.unsigned("startLine").unwrap_or(1);
        source.start_column = row.unsigned("startColumn").unwrap_or(1);
        Ok(builder.source(source))
    }
}

/// `https://host:8080` for a script from a site or an extension.
pub(super) fn origin(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://")?;
    let usual_port = match scheme {
        "http" => ":80",
        "https" => ":443",
        "moz-extension" => "",
        _ => return None,
    };
    let host = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host = host.strip_suffix(usual_port).unwrap_or(host).to_lowercase();
    (!host.is_empty()).then(|| format!("{scheme}://{host}"))
}

/// Labels like `get Element.id` and `Image constructor`, which version 14 began to flag.
fn is_dom_call(label: &str) -> bool {
    let is_word = |text: &str| {
        !text.is_empty() && text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
    };
    let call = label.strip_prefix("get ").or_else(|| label.strip_prefix("set ")).unwrap_or(label);
    call.strip_suffix(" constructor").is_some_and(is_word)
        || call.split_once('.').is_some_and(|(class, member)| is_word(class) && is_word(member))
}
