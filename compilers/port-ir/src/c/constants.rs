//! The numeric macros, constants and anonymous enums of the user's files.

use super::types;
use crate::limits;
use crate::unit::{Module, Node, Symbol, syntax};
use port_model::{Constant, Location, Number, Scalar};
use std::collections::{BTreeMap, HashMap};

/// The macros that may be numbers, and where each is defined. Only the compiler can say more.
pub fn macros(
    module: &Module<'_>,
    defines: &[(String, String)],
) -> BTreeMap<String, Option<Location>> {
    let (mut found, mut values) = (BTreeMap::new(), HashMap::new());
    let mut consider = |name: String, value: &str, location: Option<Location>| {
        values.insert(name.split('(').next().unwrap_or_default().to_owned(), value.to_owned());
        if !name.contains('(') && is_one_expression(value) {
            found.insert(name, location);
        }
    };
    for (name, value) in defines {
        consider(name.clone(), value, None);
    }
    for file in module.nodes("DIMacroFile").filter(Node::is_users) {
        let file_name = file.file().unwrap_or_default();
        for node in file.children("nodes").filter(|node| node.is("DIMacro")) {
            if let (Some(name), Some(value)) = (node.name(), node.field("value")) {
                let location = Location::new(&file_name, node.unsigned("line") as u32);
                consider(name, &syntax::unquote(value), Some(location));
            }
        }
    }
    let mut sizes = HashMap::new();
    found.retain(|name, _| expansion(name, &values, &mut sizes, 0) <= limits::CONSTANT_WORDS);
    found
}

/// About how many words `name` expands to; the most of all if it is no part of an expression.
fn expansion<'a>(
    name: &str,
    values: &'a HashMap<String, String>,
    sizes: &mut HashMap<&'a str, usize>,
    depth: usize,
) -> usize {
    let Some((name, value)) = values.get_key_value(name) else { return 1 };
    if let Some(&size) = sizes.get(name.as_str()) {
        return size;
    }
    if value.contains([';', '{', '}']) || depth > limits::MACRO_DEPTH {
        return usize::MAX;
    }
    // Within itself, a macro's name is just a word.
    sizes.insert(name, 1);
    let mut size = 1_usize;
    for word in value.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty())
    {
        size = size.saturating_add(expansion(word, values, sizes, depth + 1));
    }
    sizes.insert(name, size);
    size
}

/// Whether asking about `value` can neither derail the parser nor hide a list.
fn is_one_expression(value: &str) -> bool {
    let wrapped = format!("{value})");
    let balanced = |open, close| value.matches(open).count() == value.matches(close).count();
    !value.contains([';', '{', '}', '"', '#'])
        && !value.contains("_Pragma")
        && balanced('(', ')')
        && balanced('[', ']')
        // Comparisons and shifts are no brackets in C.
        && syntax::split(&wrapped.replace(['<', '>'], "+")).count() == 1
}

/// The value of a variable that is a constant number.
pub fn value(variable: &Symbol<'_>) -> Option<Number> {
    let ty = variable.debug()?.child("type")?;
    if !variable.has("constant") || ty.is_qualified("volatile_type") {
        return None;
    }
    let scalar = match ty.bare()? {
        ty if ty.is("DIBasicType") => types::scalar(ty).ok()?,
        ty if ty.tag() == "enumeration_type" => types::enumerators(ty).ok()?.0,
        _ => return None,
    };
    let (_, literal) = variable.initializer()?.split_once(' ')?;
    let double = || match literal.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => literal.parse().ok(),
    };
    match scalar {
        Scalar::F16 => u64::from_str_radix(literal.strip_prefix("0xH")?, 16).ok(),
        Scalar::F32 => Some((double()? as f32).to_bits().into()),
        Scalar::F64 => Some(double()?.to_bits()),
        _ => return integer(scalar, literal.parse().ok()?),
    }
    .map(|bits| Number { scalar, bits })
}

fn integer(scalar: Scalar, value: i128) -> Option<Number> {
    let spare = 64_u64.checked_sub(8 * scalar.size())?;
    Some(Number { scalar, bits: (value as u64) << spare >> spare })
}

/// The values of an enum that has no name: each an `int`, as in C, if it fits one.
pub fn enumerators(node: Node<'_>) -> Vec<Constant> {
    let Ok((wide, values)) = types::enumerators(node) else { return Vec::new() };
    let constant = |(name, value): (String, i128)| {
        let scalar = if i32::try_from(value).is_ok() { Scalar::I32 } else { wide };
        Some(Constant { name, value: integer(scalar, value)?, location: node.location() })
    };
    values.into_iter().filter_map(constant).collect()
}
