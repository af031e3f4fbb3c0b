//! One instruction, taken apart on demand.

use super::{Type, Types};
use crate::syntax::{self, bracketed, names, rename, split, words};
use std::fmt;

const BINARY: &[&str] = &[
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv", "frem",
];
const CASTS: &[&str] = &[
    "trunc",
    "zext",
    "sext",
    "fptrunc",
    "fpext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "ptrtoint",
    "inttoptr",
    "bitcast",
    "addrspacecast",
];

#[derive(Clone, Debug)]
pub(in crate::cpu) struct Instruction {
    /// With its `%`.
    pub result: Option<String>,
    pub text: String,
}

/// A value with its type.
#[derive(Clone, Debug)]
pub(in crate::cpu) struct Operand<'a> {
    pub ty: Type,
    pub value: &'a str,
}

impl Instruction {
    pub fn parse(line: &str) -> Self {
        let (result, text) = match line.split_once(" = ").filter(|_| line.starts_with('%')) {
            Some((result, text)) => (Some(result.to_owned()), text),
            None => (None, line),
        };
        // A tail call promises to use no stack slot of its caller, which moving it may break.
        Self { result, text: text.strip_prefix("tail ").unwrap_or(text).to_owned() }
    }

    pub fn opcode(&self) -> &str {
        self.text.split([' ', '(', ',']).next().unwrap_or_default()
    }

    pub fn is_binary(&self) -> bool {
        BINARY.contains(&self.opcode())
    }

    pub fn is_cast(&self) -> bool {
        CASTS.contains(&self.opcode())
    }

    pub fn is_division(&self) -> bool {
        matches!(self.opcode(), "udiv" | "sdiv" | "urem" | "srem")
    }

    /// Whether it only describes the source for a debugger.
    pub fn is_debug_note(&self) -> bool {
        self.text.starts_with("#dbg_") || self.calls("llvm.dbg.")
    }

    /// Whether its result depends only on its operands.
    pub fn is_pure(&self) -> bool {
        const OTHERS: &[&str] = &[
            "icmp",
            "fcmp",
            "fneg",
            "select",
            "freeze",
            "getelementptr",
            "extractelement",
            "insertelement",
            "shufflevector",
            "extractvalue",
            "insertvalue",
        ];
        let is_pure_call =
            self.result.is_some() && (self.calls("llvm.") || self.calls("__port_libm_"));
        self.is_binary() || self.is_cast() || OTHERS.contains(&self.opcode()) || is_pure_call
    }

    /// Whether it is a load or a store that is neither volatile nor atomic.
    pub fn is_plain_access(&self) -> bool {
        matches!(self.opcode(), "load" | "store") && self.prefix() == self.opcode()
    }

    /// The called function, without its `@`.
    pub fn callee(&self) -> Option<&str> {
        names(&self.text, '@')
            .next()
            .filter(|_| self.opcode() == "call")
            .map(|(_, name)| &name[1..])
    }

    pub fn calls(&self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.starts_with(prefix))
    }

    /// Every local name in it: values, labels and named types.
    pub fn uses(&self) -> impl Iterator<Item = &str> {
        names(&self.text, '%').map(|(_, name)| name)
    }

    pub fn rename_uses(&mut self, new: impl FnMut(&str) -> Option<String>) {
        self.text = rename(&self.text, '%', new);
    }

    /// The blocks that a terminator may go to.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        let labels = names(&self.text, '%').filter(|(at, _)| self.text[..*at].ends_with("label "));
        labels.map(|(_, label)| label)
    }

    /// The opcode and its flags: all before the first type.
    pub fn prefix(&self) -> &str {
        self.text[..self.text.len() - from_first_type(&self.text).len()].trim_end()
    }

    /// The first type in it.
    pub fn first_type(&self) -> Option<Type> {
        Some(Type::parse(from_first_type(&self.text))?.0)
    }

    pub fn alignment(&self) -> u64 {
        split(&self.text)
            .find_map(|part| part.strip_prefix("align ")?.parse().ok())
            .map_or(1, |align: u32| align.max(1).into())
    }

    /// The operands in order; a call's arguments. A type that stands alone has an empty value.
    pub fn operands(&self) -> Vec<Operand<'_>> {
        if self.opcode() == "call" {
            let list = names(&self.text, '@')
                .next()
                .and_then(|(at, name)| bracketed(&self.text[at + name.len()..]));
            return list
                .into_iter()
                .flat_map(|(list, _)| split(list))
                .filter_map(Operand::parse)
                .collect();
        }
        let mut parts = split(from_first_type(&self.text));
        if self.is_binary() || matches!(self.opcode(), "icmp" | "fcmp") {
            // The second has no type of its own.
            let first = parts.next().and_then(Operand::parse);
            let second =
                first.clone().zip(parts.next()).map(|(first, value)| Operand { value, ..first });
            return first.into_iter().chain(second).collect();
        }
        let without_target = |part| {
            if self.is_cast() {
                str::rsplit_once(part, " to ").map_or(part, |it| it.0)
            } else {
                part
            }
        };
        parts.map(without_target).filter_map(Operand::parse).collect()
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(&self) -> Vec<(&str, &str)> {
        let list = Type::parse(from_first_type(&self.text)).map_or("", |(_, rest)| rest);
        let pairs = split(list).filter(|part| part.starts_with('[')).filter_map(bracketed);
        pairs.filter_map(|(pair, _)| pair.trim().rsplit_once(", ")).collect()
    }

    /// The type of the result; none if there is no result, or it is not known here.
    pub fn result_type(&self, types: &Types) -> Option<Type> {
        let operand = |index: usize| self.operands().into_iter().nth(index).map(|it| it.ty);
        let like = |shape: Type, lane: Type| match shape {
            Type::Vector(count, _) => Type::Vector(count, Box::new(lane)),
            _ => lane,
        };
        match self.opcode() {
            _ if self.is_cast() => {
                Some(Type::parse(split(&self.text).next()?.rsplit_once(" to ")?.1)?.0)
            }
            "icmp" | "fcmp" => Some(like(operand(0)?, Type::BOOL)),
            "alloca" => Some(Type::Pointer(0)),
            "select" | "getelementptr" | "atomicrmw" => operand(1),
            "cmpxchg" => {
                Some(Type::Struct { fields: vec![operand(1)?, Type::BOOL], packed: false })
            }
            "extractelement" => Some(operand(0)?.lanes().1.clone()),
            "shufflevector" => Some(like(operand(2)?, operand(0)?.lanes().1.clone())),
            "extractvalue" => {
                let mut path = split(&self.text).filter_map(|part| part.parse::<usize>().ok());
                path.try_fold(self.first_type()?, |outer, index| match types.resolve(&outer) {
                    Type::Struct { fields, .. } => fields.get(index).cloned(),
                    Type::Array(_, element) => Some((**element).clone()),
                    _ => None,
                })
            }
            _ => self.first_type().filter(|_| self.result.is_some()),
        }
    }
}

impl<'a> Operand<'a> {
    /// From a type, any attributes, and a value.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (ty, rest) = Type::parse(text)?;
        let starts_expression = |word: &&str| {
            *word == "splat"
                || *word == "getelementptr"
                || BINARY.contains(word)
                || CASTS.contains(word)
        };
        let start = words(rest).find(starts_expression).or_else(|| words(rest).last());
        Some(Self {
            ty,
            value: start.map_or("", |word| &rest[word.as_ptr().addr() - rest.as_ptr().addr()..]),
        })
    }

    /// The number that it is, if it is a scalar constant.
    pub fn integer(&self) -> Option<i64> {
        self.value.parse().ok()
    }
}

/// `text` from its first type on.
fn from_first_type(text: &str) -> &str {
    let is_type = |word: &&str| {
        !word[syntax::name(word).len()..].starts_with('(') && Type::parse(word).is_some()
    };
    words(text)
        .find(is_type)
        .map_or("", |word| &text[word.as_ptr().addr() - text.as_ptr().addr()..])
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.result.iter().try_for_each(|result| write!(f, "{result} = "))?;
        f.write_str(&self.text)
    }
}

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.value)
    }
}
