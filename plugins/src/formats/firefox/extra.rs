//! Where these formats keep what only they know.
//!
//! Release 0.1 promised plugins the `extra` fields with this content, so it stays there. They are
//! deprecated, and so the compiler keeps every other module away from them.

use profpipe_core::model::{Extra, Lib, Meta, Profile, Thread};

pub(crate) trait FirefoxExtra {
    fn firefox(&self) -> &Extra;
    fn firefox_mut(&mut self) -> &mut Extra;
}

macro_rules! kept_in_extra {
    ($($owner:ty),*) => {$(
        #[expect(deprecated)]
        impl FirefoxExtra for $owner {
            fn firefox(&self) -> &Extra {
                &self.extra
            }

            fn firefox_mut(&mut self) -> &mut Extra {
                &mut self.extra
            }
        }
    )*};
}

kept_in_extra!(Profile, Meta, Thread, Lib);
