//! The browser's pages, which before version 17 were known by a docshell and a history entry.

use profpipe_core::model::Extra;
use rustc_hash::FxHashMap;
use serde_json::Value;

#[derive(Default)]
pub(super) struct Pages {
    pub list: Vec<Value>,
    /// The numbers made up for the pages of the latest process.
    windows: FxHashMap<(Value, Value), usize>,
    tabs: FxHashMap<Value, usize>,
}

impl Pages {
    pub(super) fn add(&mut self, pages: Vec<Value>, version: u32) {
        self.windows = FxHashMap::default();
        for page in pages {
            let Value::Object(mut page) = page else { continue };
            if version < 17 {
                self.number(&mut page);
            }
            if let Some(tab) = page.remove("browsingContextID") {
                page.insert("tabID".into(), tab);
            }
            self.list.push(page.into());
        }
    }

    fn number(&mut self, page: &mut Extra) {
        let [shell, entry, _] = ["docshellId", "historyId", "isSubFrame"]
            .map(|key| page.remove(key).unwrap_or_default());
        let (window, new_tab) = (self.list.len() + 1, self.tabs.len() + 1);
        page.insert("tabID".into(), (*self.tabs.entry(shell.clone()).or_insert(new_tab)).into());
        page.insert("innerWindowID".into(), window.into());
        page.insert("embedderInnerWindowID".into(), 0.into());
        self.windows.insert((shell, entry), window);
    }

    /// Has an old payload name its page by that number.
    pub(super) fn link(&self, payload: &mut Extra) {
        const KEYS: [&str; 2] = ["docShellId", "docshellHistoryId"];
        if !self.windows.is_empty() && KEYS.iter().all(|key| payload.contains_key(*key)) {
            let page = KEYS.map(|key| payload.remove(key).unwrap_or_default());
            if let Some(&window) = self.windows.get(&page.into()) {
                payload.insert("innerWindowID".into(), window.into());
            }
        }
    }
}
