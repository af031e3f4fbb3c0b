//! What can be told of a name's type from tokens alone.

use crate::hlsl::constants::Constants;
use crate::hlsl::evaluate::{Value, literal};
use crate::hlsl::source::Source;
use crate::hlsl::token::Kind;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

const INTEGERS: [&str; 7] = ["int", "uint", "dword", "bool", "min16int", "min12int", "min16uint"];
const FLOATS: [&str; 5] = ["float", "half", "double", "min16float", "min10float"];
/// Intrinsics whose result has their arguments' type.
const TYPE_PRESERVING: [&str; 4] = ["min", "max", "abs", "clamp"];

/// A built-in numeric type.
#[derive(Clone, Copy)]
pub(super) struct Numeric {
    pub is_integer: bool,
    /// 0 for a scalar, 1 for a vector, 2 for a matrix.
    pub rank: u8,
}

impl Numeric {
    pub fn named(name: &str) -> Option<Self> {
        INTEGERS.iter().chain(&FLOATS).find_map(|scalar| {
            let rank = match name.strip_prefix(scalar)?.as_bytes() {
                [] => 0,
                [b'1'..=b'4'] => 1,
                [b'1'..=b'4', b'x', b'1'..=b'4'] => 2,
                _ => return None,
            };
            Some(Self { is_integer: INTEGERS.contains(scalar), rank })
        })
    }
}

/// Whether the token at `index` is a name that follows a type.
pub(super) fn is_declared(source: &Source, index: usize) -> bool {
    let Some([ty, name]) = index.checked_sub(1).and_then(|ty| source.tokens.get(ty..=index)) else {
        return false;
    };
    name.is_word()
        && (ty.is_word() && !ty.is_any(&["return", "else", "case", "do"])
            || source.ends_template(index - 1))
}

pub(super) struct Names<'a> {
    source: &'a Source,
    constants: &'a Constants,
    /// The type in each declaration of a name, in any scope.
    types: HashMap<&'a str, Vec<&'a str>>,
    aliases: HashMap<&'a str, &'a str>,
    /// The functions and methods that the source declares.
    functions: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    pub fn new(source: &'a Source, constants: &'a Constants) -> Self {
        let mut names = Self {
            source,
            constants,
            types: HashMap::new(),
            aliases: HashMap::new(),
            functions: HashSet::new(),
        };
        for (index, pair) in source.tokens.windows(2).enumerate() {
            let (ty, name) = (&*pair[0].text, &*pair[1].text);
            if !is_declared(source, index + 1) {
                continue;
            }
            let ty = names.aliases.get(ty).copied().unwrap_or(ty);
            if source.before(index) == "typedef" {
                names.aliases.insert(name, ty);
            } else if source.text(index + 2) == "(" {
                names.functions.insert(name);
            } else if !source.tokens.get(index + 2).is_some_and(|next| next.is_word()) {
                names.types.entry(name).or_default().push(ty);
            }
        }
        names
    }

    pub fn is_function(&self, name: &str) -> bool {
        self.functions.contains(name)
    }

    /// The built-in type that `name` is, or is a typedef of.
    pub fn numeric(&self, name: &str) -> Option<Numeric> {
        Numeric::named(self.aliases.get(name).copied().unwrap_or(name))
    }

    /// Whether all the literals, variables and casts in `range` are known to be as `wanted`.
    pub fn all_are(&self, range: Range<usize>, wanted: impl Fn(Numeric) -> bool) -> bool {
        let of_value = |value| Numeric { is_integer: matches!(value, Value::Integer(..)), rank: 0 };
        let is_wanted = |ty: Option<Numeric>| ty.is_some_and(&wanted);
        range.into_iter().all(|index| {
            let token = &self.source.tokens[index];
            match (token.kind, self.types.get(&*token.text)) {
                (Kind::Number, _) => is_wanted(literal(&token.text).map(of_value)),
                (Kind::Word, _)
                    if token.is_any(&TYPE_PRESERVING) || self.source.text(index + 1) == "::" =>
                {
                    true
                }
                (Kind::Word, Some(types)) => types.iter().all(|ty| is_wanted(Numeric::named(ty))),
                (Kind::Word, None) if self.source.before(index) == "." => true,
                (Kind::Word, None) => is_wanted(
                    self.numeric(&token.text).or(self.constants.get(&token.text).map(of_value)),
                ),
                _ => true,
            }
        })
    }
}
