//! Most formats can say that code is unresolved or idle only by its name. That is read once, after
//! an import, so that no later stage goes by names.

use super::{Category, FuncId, Profile};
use crate::Result;

/// V8's name for it, which outlives the category in formats that have none.
const IDLE_FUNCTION: &str = "(idle)";

/// Whether a name is a bare address, such as `0x1e40`.
#[doc(hidden)]
pub fn is_address(name: &str) -> bool {
    let digits = name.strip_prefix("0x").unwrap_or_default();
    !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn stands_for_no_name(name: &str) -> bool {
    is_address(name) || name == "???"
}

/// The program of a command line, without its folder. The arguments may hold secrets.
pub fn program_of(command_line: &str) -> &str {
    let path = command_line.split_whitespace().next().unwrap_or_default();
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// py-spy has a frame for each process, in all its formats: `process 12:"python app.py --key=1"`.
fn without_arguments(name: &str) -> Option<String> {
    let (pid, command) = name.strip_prefix("process ")?.strip_suffix('"')?.split_once(":\"")?;
    Some(format!("process {pid}:\"{}\"", program_of(command)))
}

#[doc(hidden)]
impl Profile {
    /// Validates what an importer has made, and fills in the fields that follow from the rest.
    #[expect(deprecated, reason = "plugins of 0.1 read `on_cpu_only`")]
    pub fn finish_import(&mut self) -> Result<()> {
        self.validate()?;
        self.replace_strings(without_arguments);
        self.mark_unresolved(|_, name| stands_for_no_name(name));
        self.mark_idle();
        self.meta.on_cpu_only |= self.is_on_cpu_only();
        if self.meta.recorded_span().is_none() {
            self.meta.duration = self.duration();
        }
        Ok(())
    }

    /// A transform may give a function a name, and know nothing of its flag.
    pub fn finish_transform(&mut self) {
        self.mark_unresolved(|was_unresolved, name| was_unresolved && stands_for_no_name(name));
    }

    /// Whether there are samples, and all were taken while their thread ran.
    pub fn is_on_cpu_only(&self) -> bool {
        use super::Quantity::{CpuTime, Event};
        let tables = self.threads.iter().map(|thread| &thread.samples);
        let mut defaults =
            tables.filter(|table| !table.is_empty()).map(|t| &t.weights[0].kind).peekable();
        defaults.peek().is_some()
            && defaults.all(|kind| matches!(self.meta.describe(kind).quantity, CpuTime | Event(_)))
    }

    fn mark_unresolved(&mut self, is_unresolved: impl Fn(bool, &str) -> bool) {
        for (flag, &name) in self.funcs.is_unresolved.iter_mut().zip(&self.funcs.name) {
            *flag = is_unresolved(*flag, &self.strings[name]);
        }
    }

    fn mark_idle(&mut self) {
        let idle = Category::idle();
        self.categories.iter_mut().for_each(|category| category.idle |= category.name == idle.name);
        let Some(name) = self.strings.find(IDLE_FUNCTION) else { return };
        let is_named = |func: FuncId| self.funcs.name[func.index()] == name;
        let mut known = self.categories.ids().find(|&id| self.categories[id].idle);
        for (&func, category) in self.frames.func.iter().zip(&mut self.frames.category) {
            if is_named(func) && !category.is_some_and(|id| self.categories[id].idle) {
                *category = Some(*known.get_or_insert_with(|| self.categories.push(idle.clone())));
            }
        }
    }
}
