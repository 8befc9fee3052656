//! Turns bytes into instructions.

use iced_x86::{DecoderOptions, Formatter, GasFormatter};
use profpipe_core::{Error, Result};
use samply_symbols::object::Architecture;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

pub(super) struct Decoded {
    pub address: u64,
    pub text: String,
    /// Where it calls or jumps to.
    pub target: Option<u64>,
}

pub(super) fn decode(architecture: Architecture, code: &[u8], start: u64) -> Result<Vec<Decoded>> {
    match architecture {
        Architecture::X86_64 => Ok(x86(64, code, start)),
        Architecture::I386 => Ok(x86(32, code, start)),
        Architecture::Aarch64 => Ok(arm64(code, start)),
        other => Err(Error::new(format!(
            "its code is for {other:?}, and only x86 and ARM64 are decoded"
        ))),
    }
}

/// In AT&T's syntax, as perf and objdump write it.
fn x86(bits: u32, code: &[u8], start: u64) -> Vec<Decoded> {
    let mut formatter = GasFormatter::new();
    let options = formatter.options_mut();
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_rip_relative_addresses(true);
    options.set_first_operand_char_index(7);
    let decoded = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        let target = Some(instruction.near_branch_target()).filter(|&target| target != 0);
        Decoded { address: instruction.ip(), text, target }
    };
    iced_x86::Decoder::with_ip(bits, code, start, DecoderOptions::NONE)
        .into_iter()
        .map(decoded)
        .collect()
}

fn arm64(code: &[u8], start: u64) -> Vec<Decoded> {
    let decoded = |(word, address): (&[u8], u64)| {
        let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
            return Decoded { address, text: "(unknown)".into(), target: None };
        };
        // `adrp` counts from the start of a page.
        let from = if instruction.opcode == Opcode::ADRP { address & !0xfff } else { address };
        let target = instruction.operands.iter().find_map(|operand| match operand {
            Operand::PCOffset(offset) => Some(from.wrapping_add_signed(*offset)),
            _ => None,
        });
        let text = instruction.to_string();
        let absolute =
            text.rsplit_once('$').zip(target).map(|((start, _), to)| format!("{start}{to:#x}"));
        Decoded {
            address,
            text: absolute.unwrap_or(text),
            target: target.filter(|_| instruction.opcode != Opcode::ADRP),
        }
    };
    code.chunks_exact(4).zip((start..).step_by(4)).map(decoded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(architecture: Architecture, code: &[u8]) -> Vec<String> {
        let all = decode(architecture, code, 0x1004).unwrap().into_iter();
        all.map(|it| format!("{:x} {}", it.address, it.text)).collect()
    }

    #[test]
    fn branches_show_where_they_go() {
        let x86 = texts(Architecture::X86_64, &[0x48, 0x01, 0xd0, 0x75, 0xfb]);
        assert_eq!(x86, ["1004 add    %rdx,%rax", "1007 jne    0x1004"]);
        let words = [0x8b01_0000_u32, 0x17ff_ffff, 0xb000_0000].map(u32::to_le_bytes).concat();
        let arm = texts(Architecture::Aarch64, &words);
        assert_eq!(arm, ["1004 add x0, x0, x1", "1008 b 0x1004", "100c adrp x0, 0x2000"]);
    }
}
