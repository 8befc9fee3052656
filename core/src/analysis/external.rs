//! Which functions are not the program's own.

use super::{Function, Functions, NO_STACK};
use crate::model::{Lib, Profile};
use crate::plugin::Wildcards;

/// In these languages a name starts with its package, which says more than the file.
const PACKAGED: [&str; 4] = [".go", ".java", ".kt", ".scala"];

crate::options! {
    /// The standard libraries, runtimes and dependencies.
    pub struct ExternalCode {
        /// The source files of standard libraries, runtimes and dependencies; `*` is any text
        #[shared("functions")]
        external_files: Wildcards = "[]",
        /// Likewise their binaries, by name or path
        #[shared("functions")]
        external_libraries: Wildcards = "[]",
        /// Likewise their functions, in Go and Java and wherever the file is not known
        #[shared("functions")]
        external_functions: Wildcards = "[]",
    }
}

impl ExternalCode {
    /// By function: whether it is the program's own.
    pub fn own_functions(&self, profile: &Profile, functions: &Functions) -> Vec<bool> {
        // Among scripts, what has neither a file nor a library is built into their runtime.
        let has_scripts = functions.all.iter().any(|it| it.is_script && it.file.is_some());
        let is_built_in = |it: &Function| has_scripts && it.file.is_none() && it.library.is_none();
        let is_own = functions.all.iter().map(|it| !is_built_in(it) && !self.contains(it));
        let mut is_own: Vec<bool> = is_own.collect();
        is_own[NO_STACK as usize] = false;
        let is_external = |lib: &Lib| self.external_libraries.matches(&lib.path);
        let libs = Vec::from_iter(profile.libs.iter().map(is_external));
        for (frame, &function) in profile.frames.iter().zip(&functions.by_frame) {
            // A script has none, wherever its compiled code lies.
            let has_library = functions.get(function).library.is_some();
            is_own[function as usize] &=
                !(has_library && frame.lib.is_some_and(|it| libs[it.index()]));
        }
        is_own
    }

    /// A user's `impl Trait for Vec` or `std::hash<Key>` has a library's name, in a file of the user's.
    fn contains(&self, function: &Function) -> bool {
        let file = function.file.as_deref();
        let name_tells =
            file.is_none_or(|file| PACKAGED.iter().any(|ending| file.ends_with(ending)));
        function.library.is_some_and(|library| self.external_libraries.matches(library))
            || file.is_some_and(|file| self.external_files.matches(&file.replace('\\', "/")))
            || name_tells && self.external_functions.matches(&function.name)
    }
}
