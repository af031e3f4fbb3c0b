//! Holds `tables.rs` equal to rspirv's grammar, and writes it under `UPDATE_SNAPSHOTS=1`.
//!
//! The rest of rspirv, a builder and a parser, would be a tenth of a user's first build.

use rspirv::dr::Operand;
use rspirv::grammar::{INSTRUCTION_TABLE, Instruction, OperandKind};
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ImageFormat, ImageOperands};

const HEAD: &str = "\
//! Generated from rspirv by `generate.rs`. Do not edit.

use super::{Count::{self, *}, Kind::*};
use spirv::Capability as Cap;
";

/// The enumerant that a word stands for, if any.
type Enumerant = fn(u32) -> Option<Operand>;

const CAPABILITY: Enumerant = |word| Capability::from_u32(word).map(Operand::Capability);

/// The name of each function that gives the capabilities of an enumerant.
const NEEDS: [(&str, Enumerant); 6] = [
    ("implied_by", CAPABILITY),
    ("built_in_needs", |word| BuiltIn::from_u32(word).map(Operand::BuiltIn)),
    ("decoration_needs", |word| Decoration::from_u32(word).map(Operand::Decoration)),
    ("format_needs", |word| ImageFormat::from_u32(word).map(Operand::ImageFormat)),
    ("mode_needs", |word| ExecutionMode::from_u32(word).map(Operand::ExecutionMode)),
    ("image_operand_needs", |word| {
        ImageOperands::from_bits(word)
            .filter(|_| word.is_power_of_two())
            .map(Operand::ImageOperands)
    }),
];

#[test]
fn the_tables_are_rspirvs() {
    let instructions = |describe: fn(&Instruction<'_>) -> String| {
        Vec::from_iter(INSTRUCTION_TABLE.iter().map(|it| (it.opcode as u32, describe(it))))
    };
    let mut text = HEAD.to_owned() + &function("operands_of", "Count", &instructions(operands));
    text += &function("instruction_needs", "Cap", &instructions(|it| list(it.capabilities)));
    for (name, enumerant) in NEEDS {
        let needs = each(enumerant, |it| list(&it.required_capabilities()));
        text += &function(name, "Cap", &needs);
    }
    let extensions = each(CAPABILITY, |it| format!("{:?}", it.required_extensions()));
    text += &function("extensions_of", "&'static str", &extensions);
    test_support::assert_snapshot("src/grammar/tables.rs", &text);
}

/// Enumerants have 16 bits, but for the flags of a mask.
fn each(enumerant: Enumerant, describe: fn(&Operand) -> String) -> Vec<(u32, String)> {
    let words = (0..1 << 16).chain((16..32).map(|bit| 1 << bit));
    words.filter_map(|word| Some((word, describe(&enumerant(word)?)))).collect()
}

/// A function from a word to its list. Words with equal lists share an arm.
fn function(name: &str, element: &str, lists: &[(u32, String)]) -> String {
    let mut arms: Vec<(String, &str)> = Vec::new();
    for (word, list) in lists.iter().filter(|(_, list)| list != "[]") {
        match arms.iter_mut().find(|(_, known)| known == list) {
            Some((words, _)) => *words += &format!(" | {word}"),
            None => arms.push((word.to_string(), list)),
        }
    }
    let mut text = format!("\npub(crate) fn {name}(word: u32) -> &'static [{element}] {{\n");
    text += "    match word {\n";
    for (words, list) in arms {
        text += &wrapped(&format!("{words} => &{list},"));
    }
    text + "        _ => &[],\n    }\n}\n"
}

fn wrapped(arm: &str) -> String {
    let mut lines = vec![" ".repeat(7)];
    for word in arm.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < 100) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(" ".repeat(12) + word),
        }
    }
    lines.join("\n") + "\n"
}

fn list(capabilities: &[Capability]) -> String {
    let names = Vec::from_iter(capabilities.iter().map(|it| format!("Cap::{it:?}")));
    format!("[{}]", names.join(", "))
}

fn operands(instruction: &Instruction<'_>) -> String {
    let operands = instruction.operands.iter();
    let counted = operands.map(|it| format!("{:?}({})", it.quantifier, kind(it.kind)));
    format!("[{}]", Vec::from_iter(counted).join(", "))
}

fn kind(kind: OperandKind) -> &'static str {
    use OperandKind::*;
    match kind {
        IdResultType => "ResultType",
        IdResult => "ResultId",
        IdRef | IdScope | IdMemorySemantics => "Id",
        LiteralString => "Text",
        LiteralContextDependentNumber | LoopControl => "Literals",
        Decoration | ExecutionMode => "Parameterised",
        ImageOperands | TensorAddressingOperands | TensorOperands => "MaskAndIds",
        MemoryAccess => "MemoryAccess",
        LiteralSpecConstantOpInteger => "ConstantOperation",
        PairLiteralIntegerIdRef => "Case",
        PairIdRefLiteralInteger => "IdAndLiteral",
        PairIdRefIdRef => "TwoIds",
        _ => "Literal",
    }
}
