//! How a report gets machine code from the plugins that read binaries.

use std::path::PathBuf;

use crate::model::{LibId, Profile};
use crate::{Error, Result};

/// The code of one symbol.
pub struct Routine {
    /// Its demangled name.
    pub name: String,
    /// All of them, in order.
    pub instructions: Vec<Instruction>,
}

/// One instruction.
pub struct Instruction {
    /// As the binary has it.
    pub address: u64,
    /// The mnemonic and its operands.
    pub text: String,
    /// The source file of the innermost call that it belongs to.
    pub file: Option<String>,
    /// The line there.
    pub line: Option<u32>,
    /// The sampled addresses that lie within it.
    pub sampled: Vec<u64>,
}

/// Given a library, the addresses whose routines are wanted, all its sampled addresses, and further
/// folders with binaries. Addresses are as the profile has them.
type Disassemble = fn(&Profile, LibId, [&[u64]; 2], &[PathBuf]) -> Result<Vec<Routine>>;

/// Finds the binary of the recorded build and decodes the routines that hold some addresses. Make
/// it known with [`register!`](crate::register).
pub struct Disassembler(pub Disassemble);

inventory::collect!(Disassembler);

impl Disassembler {
    /// The one that this program has.
    pub fn registered() -> Result<&'static Self> {
        inventory::iter::<Self>()
            .next()
            .ok_or_else(|| Error::new("this program has no disassembler"))
    }
}
