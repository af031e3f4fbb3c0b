//! Calls of the runtime, in the form that suits what the lanes agree on.

use super::operands::{is_wide, list, module, plain, wide};
use crate::ir::builtins::{Builtin, Class, Fields, Forms, Pure, Routine};
use crate::ir::{Operand, Type};

/// Neighbouring elements of up to so many words are loaded whole, and then sorted into lanes.
const WIDEST_ELEMENT: u32 = 8;

pub(super) fn call(builtin: &Builtin, result: &Type, operands: &[Operand]) -> Option<String> {
    Some(match (builtin, operands) {
        (Builtin::Pure(operation), _) => pure(*operation, operands),
        (Builtin::Call(routine), _) => routine_call(*routine, operands),
        (Builtin::Load(fields), [start, offset, is_valid, mask]) => {
            let varies = is_wide(&offset.ty) || is_wide(&is_valid.ty);
            Access::new(fields, [start, offset, is_valid], varies.then_some(mask)).load(result)
        }
        (Builtin::Store(fields), [start, offset, is_valid, values @ .., mask]) => {
            let varies = operands[..operands.len() - 1].iter().any(|it| is_wide(&it.ty));
            Access::new(fields, [start, offset, is_valid], varies.then_some(mask)).store(values)
        }
        (Builtin::Table(words), _) => format!(
            "{{ static TABLE: [u32; {}] = {words:?}; TABLE.as_ptr() as *mut u8 }}",
            words.len()
        ),
        _ => return None,
    })
}

pub(super) fn pure(pure: Pure, inputs: &[Operand]) -> String {
    let (ty, varies) = (&inputs[inputs.len() - 1].ty, inputs.iter().any(|it| is_wide(&it.ty)));
    let function = format!("{}::{}", module(ty), pure.name());
    if !varies && pure.forms() != Forms::Wide {
        return format!("{function}({})", list(inputs.iter().map(plain)));
    }
    let arguments = list(inputs.iter().map(wide));
    match pure.forms() {
        Forms::Wide if varies => format!("{}({arguments})", pure.name()),
        Forms::Wide => format!("lane_0({}({arguments}))", pure.name()),
        Forms::Both if *ty.lanes().1 != Type::I64 => format!("wide_{function}({arguments})"),
        _ => format!("map{}({function}, {arguments})", inputs.len()),
    }
}

fn routine_call(routine: Routine, inputs: &[Operand]) -> String {
    let is_row = matches!(routine, Routine::LoadOwn | Routine::StoreOwn)
        && !inputs[..3].iter().any(|it| is_wide(&it.ty));
    let (uniform, rest) = inputs.split_at(if is_row { 3 } else { routine.uniform_inputs() });
    let arguments = list(uniform.iter().map(plain).chain(rest.iter().map(wide)));
    let call = format!("{}{}({arguments})", routine.name(), if is_row { "_row" } else { "" });
    match routine.class() {
        Class::Check => format!("if is_checked({}) {{ {call} }}", plain(&inputs[0])),
        _ => call,
    }
}

struct Access<'a> {
    fields: &'a Fields,
    start: String,
    /// The arguments that say where after that, and for which lanes.
    place: String,
    varies: bool,
}

impl<'a> Access<'a> {
    /// Without a `mask`, it is made once for all lanes.
    fn new(
        fields: &'a Fields,
        [start, offset, is_valid]: [&Operand; 3],
        mask: Option<&Operand>,
    ) -> Self {
        let place = match mask {
            Some(mask) => {
                format!("{}, valid_lanes({}, {})", wide(offset), wide(is_valid), plain(mask))
            }
            None => format!("{}, {}", plain(offset), plain(is_valid)),
        };
        Self { fields, start: plain(start), place, varies: mask.is_some() }
    }

    /// The words of an element that is worth moving whole, and a bit for each that is a field.
    fn whole(&self) -> Option<(u32, u32)> {
        let Fields { offsets, element, .. } = self.fields;
        let words = element.filter(|size| self.varies && size % 4 == 0)? / 4;
        let fits = (2..=WIDEST_ELEMENT).contains(&words) && offsets.iter().all(|it| it / 4 < words);
        fits.then(|| (words, offsets.iter().fold(0, |bits, offset| bits | 1 << (offset / 4))))
    }

    fn load(&self, result: &Type) -> String {
        let Self { fields: Fields { offsets, is_contended, .. }, start, place, varies } = self;
        let (whole, function) = (self.whole(), if *varies { "load_words" } else { "load_word" });
        let field = |offset: &u32| match whole {
            Some(_) => format!("element[{}]", offset / 4),
            None => format!("{function}::<{is_contended}>(advance({start}, {offset}), {place})"),
        };
        let fields = list(offsets.iter().map(field));
        let fields = if let Type::Array(..) = result { format!("[{fields}]") } else { fields };
        match whole {
            Some((words, bits)) => format!(
                "{{ let element = load_elements::<{words}, {bits}, {is_contended}>({start}, {place}); {fields} }}"
            ),
            None => fields,
        }
    }

    fn store(&self, values: &[Operand]) -> String {
        let Self { fields: Fields { offsets, .. }, start, place, varies } = self;
        if let Some((words, bits)) = self.whole() {
            let position = |word: u32| offsets.iter().position(|it| it / 4 == word).unwrap_or(0);
            let element = list((0..words).map(|word| wide(&values[position(word)])));
            return format!("store_elements::<{words}, {bits}>({start}, {place}, [{element}])");
        }
        let field = |(value, offset)| match varies {
            true => format!("store_words(advance({start}, {offset}), {place}, {})", wide(value)),
            false => format!("store_word(advance({start}, {offset}), {place}, {})", plain(value)),
        };
        Vec::from_iter(values.iter().zip(offsets).map(field)).join(";\n")
    }
}
