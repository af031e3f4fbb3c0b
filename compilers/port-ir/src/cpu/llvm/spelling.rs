//! LLVM's words, which the reader and the writer share.

use crate::ir::{Binary, Brackets, Cast, Order, Predicate};

pub(super) const BINARY: &[(&str, Binary)] = &[
    ("add", Binary::Add),
    ("sub", Binary::Sub),
    ("mul", Binary::Mul),
    ("udiv", Binary::UDiv),
    ("sdiv", Binary::SDiv),
    ("urem", Binary::URem),
    ("srem", Binary::SRem),
    ("shl", Binary::Shl),
    ("lshr", Binary::LShr),
    ("ashr", Binary::AShr),
    ("and", Binary::And),
    ("or", Binary::Or),
    ("xor", Binary::Xor),
    ("fadd", Binary::FAdd),
    ("fsub", Binary::FSub),
    ("fmul", Binary::FMul),
    ("fdiv", Binary::FDiv),
    ("frem", Binary::FRem),
];

pub(super) const CASTS: &[(&str, Cast)] = &[
    ("bitcast", Cast::Bits),
    ("trunc", Cast::Truncate),
    ("zext", Cast::ZeroExtend),
    ("sext", Cast::SignExtend),
    ("fptrunc", Cast::FloatTruncate),
    ("fpext", Cast::FloatExtend),
    ("fptoui", Cast::FloatToUnsigned),
    ("fptosi", Cast::FloatToSigned),
    ("uitofp", Cast::UnsignedToFloat),
    ("sitofp", Cast::SignedToFloat),
    ("ptrtoint", Cast::PointerToInteger),
    ("ptrtoaddr", Cast::PointerToInteger),
    ("inttoptr", Cast::IntegerToPointer),
    ("addrspacecast", Cast::Space),
];

/// Each that opens before any that it starts with.
pub(super) const BRACKETS: &[([&str; 2], Brackets)] = &[
    (["<{", "}>"], Brackets::PackedStruct),
    (["<", ">"], Brackets::Vector),
    (["[", "]"], Brackets::Array),
    (["{", "}"], Brackets::Struct),
    (["!DIArgList(", ")"], Brackets::Locations),
];

pub(super) const FLAGS: &[&str] = &[
    "nsw", "nuw", "inbounds", "nusw", "exact", "disjoint", "nneg", "samesign", "fast", "nnan",
    "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "weak",
];

pub(super) const INTEGER_PREDICATES: &[(&str, Predicate)] = &[
    ("eq", Predicate::Equal),
    ("ne", Predicate::Unequal),
    ("ult", Predicate::Unsigned(Order::Less)),
    ("ule", Predicate::Unsigned(Order::AtMost)),
    ("uge", Predicate::Unsigned(Order::AtLeast)),
    ("ugt", Predicate::Unsigned(Order::Greater)),
    ("slt", Predicate::Signed(Order::Less)),
    ("sle", Predicate::Signed(Order::AtMost)),
    ("sge", Predicate::Signed(Order::AtLeast)),
    ("sgt", Predicate::Signed(Order::Greater)),
];

/// By the bits of [`Predicate::Float`].
pub(super) const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];

pub(super) fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(spelling, _)| *spelling == word).map(|(_, meaning)| *meaning)
}

pub(super) fn spelling<S: Copy, T: PartialEq>(table: &[(S, T)], meaning: T) -> S {
    table.iter().find(|row| row.1 == meaning).expect("each table is whole").0
}
