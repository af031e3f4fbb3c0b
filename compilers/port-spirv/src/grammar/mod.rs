//! SPIR-V's grammar, as functions from the word of an opcode or an enumerant to a list, which is
//! empty for an unknown word.
//!
//! | Function | Gives |
//! |---|---|
//! | `operands_of` | an instruction's operands |
//! | `instruction_needs` and its kin | the capabilities of which one must be declared |
//! | `implied_by`, `extensions_of` | what a capability declares too, and the extensions that offer it |

#[cfg(test)]
mod generate;
#[rustfmt::skip]
#[allow(clippy::manual_range_patterns, reason = "the arms are generated")]
mod tables;

pub(crate) use tables::*;

/// The kinds of operand, as far as they differ in which words are ids.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    ResultType,
    ResultId,
    Id,
    Literal,
    /// One or more, to the end of the instruction.
    Literals,
    Text,
    /// A decoration or an execution mode, and its parameters.
    Parameterised,
    MaskAndIds,
    MemoryAccess,
    /// The opcode and the operands of an `OpSpecConstantOp`.
    ConstantOperation,
    /// A literal as wide as the selector of its `OpSwitch`, and a label.
    Case,
    IdAndLiteral,
    TwoIds,
}

/// An operand, and how often it comes.
#[derive(Clone, Copy)]
pub(crate) enum Count {
    One(Kind),
    ZeroOrOne(Kind),
    ZeroOrMore(Kind),
}
