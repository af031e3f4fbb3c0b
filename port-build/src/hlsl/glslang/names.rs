//! What can be told of a name's type from tokens alone.

use crate::hlsl::constants::Constants;
use crate::hlsl::evaluate::{Value, literal};
use crate::hlsl::source::Source;
use crate::hlsl::token::Kind;
use port_model::Diagnostic;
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

/// Spells `vector<float, 2>` as `float2` and a bare `matrix` as `float4x4`, so that each numeric
/// type has one name.
pub(super) fn shorten_types(source: Source) -> Result<Source, Diagnostic> {
    let (mut tokens, mut index) = (Vec::with_capacity(source.tokens.len()), 0);
    while let Some(token) = source.tokens.get(index) {
        let short = match std::array::from_fn::<_, 8, _>(|offset| source.text(index + offset)) {
            ["vector", "<", scalar, ",", lanes, ">", ..] => Some((format!("{scalar}{lanes}"), 6)),
            ["matrix", "<", scalar, ",", rows, ",", columns, ">"] => {
                Some((format!("{scalar}{rows}x{columns}"), 8))
            }
            ["matrix", next, ..] if next != "<" => Some(("float4x4".to_owned(), 1)),
            _ => None,
        };
        let short = short.filter(|(name, _)| Numeric::named(name).is_some());
        tokens.push(short.as_ref().map_or(token.clone(), |(name, _)| token.with(Kind::Word, name)));
        index += short.map_or(1, |(_, length)| length);
    }
    Source::new(source.files, tokens)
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

/// The name at `first`, and those that share its type after commas.
pub(super) fn declarators(source: &Source, first: usize) -> impl Iterator<Item = usize> {
    let next = |&name: &usize| {
        let ends =
            |&index: &usize| matches!(source.text(index), "," | ";") || is_declared(source, index);
        let comma = source.level(name).skip(1).find(ends)?;
        let ends_name = matches!(source.text(comma + 2), "," | ";" | "=" | "[" | ":");
        (source.text(comma) == "," && ends_name).then_some(comma + 1)
    };
    std::iter::successors(Some(first), next)
}

/// What a call with the name of an intrinsic may mean.
#[derive(PartialEq)]
pub(super) enum Callee {
    Intrinsic,
    /// A function of the source's.
    Own,
    /// Either, by the types of its arguments or of its object.
    Either,
}

pub(super) struct Names<'a> {
    source: &'a Source,
    constants: &'a Constants,
    /// The type in each declaration of a name, in any scope.
    types: HashMap<&'a str, HashSet<&'a str>>,
    aliases: HashMap<&'a str, &'a str>,
    /// The `(` of each function and method that the source declares.
    functions: HashMap<&'a str, Vec<usize>>,
    /// The braces of the struct or namespace around each of those, if there is one.
    owners: HashMap<usize, Range<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(source: &'a Source, constants: &'a Constants) -> Self {
        let mut names = Self {
            source,
            constants,
            types: HashMap::new(),
            aliases: HashMap::new(),
            functions: HashMap::new(),
            owners: HashMap::new(),
        };
        let mut braces: Vec<Range<usize>> = Vec::new();
        for (index, pair) in source.tokens.windows(2).enumerate() {
            let (ty, name) = (&*pair[0].text, &*pair[1].text);
            braces.pop_if(|open| open.end == index);
            braces.extend((ty == "{").then(|| index..source.partner(index)));
            if !is_declared(source, index + 1) {
                continue;
            }
            let ty = names.aliases.get(ty).copied().unwrap_or(ty);
            if source.before(index) == "typedef" {
                names.aliases.insert(name, ty);
            } else if source.text(index + 2) == "(" {
                names.functions.entry(name).or_default().push(index + 2);
                names.owners.extend(braces.last().map(|owner| (index + 2, owner.clone())));
            } else if !source.tokens.get(index + 2).is_some_and(|next| next.is_word()) {
                for name in declarators(source, index + 1) {
                    names.types.entry(source.text(name)).or_default().insert(ty);
                }
            }
        }
        names
    }

    pub fn is_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    /// The `(` of each function and method called `name`.
    pub fn parameter_lists(&self, name: &str) -> &[usize] {
        self.functions.get(name).map_or(&[], Vec::as_slice)
    }

    /// What the call or declaration whose name is at `index` means.
    pub fn callee(&self, index: usize) -> Callee {
        let source = self.source;
        let Some(own) = self.functions.get(source.text(index)) else { return Callee::Intrinsic };
        if source.before(index) == "." {
            // The only methods that need mending are those of byte-address buffers.
            let object = index.wrapping_sub(2);
            let is_raw = |ty: &&str| ty.ends_with("ByteAddressBuffer");
            return match self.types.get(source.text(object)) {
                Some(types) if types.iter().all(is_raw) => Callee::Intrinsic,
                Some(types) if types.iter().any(is_raw) => Callee::Either,
                _ => Callee::Own,
            };
        }
        let hides = |open| self.owners.get(open).is_some_and(|owner| owner.contains(&index));
        if source.before(index) == "::" || is_declared(source, index) || own.iter().any(hides) {
            return Callee::Own;
        }
        let given = source.list(index + 1).len();
        let fits = |&open: &usize| {
            let parameters = source.list(open);
            let needed = parameters.iter().filter(|&range| !source.has(range.clone(), "="));
            !self.owners.contains_key(&open) && (needed.count()..=parameters.len()).contains(&given)
        };
        if own.iter().any(fits) { Callee::Either } else { Callee::Intrinsic }
    }

    /// The built-in type that `name` is, or is a typedef of.
    pub fn numeric(&self, name: &str) -> Option<Numeric> {
        Numeric::named(self.aliases.get(name).copied().unwrap_or(name))
    }

    /// Whether the expression in `range` is surely of a floating-point type, by its first operand.
    pub fn is_float(&self, range: &Range<usize>) -> bool {
        const RETYPING: [&str; 9] = ["<", ">", "<=", ">=", "==", "!=", "&&", "||", "?"];
        let (source, first) = (self.source, range.start);
        source.tokens.get(first).is_some_and(|token| token.kind != Kind::Punctuation)
            && !TYPE_PRESERVING.contains(&source.text(first))
            && source.text(first + 1) != "::"
            && self.all_are(first..first + 1, |ty| !ty.is_integer)
            && source.find(first, &RETYPING) >= range.end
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
