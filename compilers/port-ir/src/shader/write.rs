//! The Rust function that runs one wave. `m` is the lanes that run, and is never empty where that
//! would matter. A barrier is an `await`, so `rustc` works out what a wave must keep over it.

use super::code::{Code, Fields, Operation, Shape, Statement, Step, Value, Var};
use super::lanes::Lanes;
use super::operations::{Class, Forms, Kind, Pure, Routine};
use std::fmt::Write;

/// So many steps of arithmetic cost less than a branch that is hard to predict.
const SHORT: usize = 12;
/// Neighbouring elements of up to so many words are loaded whole, and then sorted into lanes.
const WIDEST_ELEMENT: u32 = 8;

macro_rules! line {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        _ = writeln!($writer.text, "{text}");
    }};
}

struct Writer<'a> {
    code: &'a Code,
    lanes: Lanes,
    /// Whether a barrier has other waves to wait for.
    pauses: bool,
    open: Vec<usize>,
    text: String,
}

/// The statements of the function, whose parameters are `v0` and so on.
pub(super) fn body(code: &Code, pauses: bool) -> String {
    let mut writer =
        Writer { code, lanes: Lanes::new(code), pauses, open: Vec::new(), text: String::new() };
    for (position, statement) in code.statements.iter().enumerate() {
        match statement {
            Statement::Step(step) => writer.step(step),
            Statement::Open(scope) => writer.open(*scope, position),
            Statement::Close(scope) => writer.close(*scope, position),
            Statement::Exit(scope, values) => writer.exit(*scope, values),
        }
    }
    writer.text
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn name(var: &Var) -> String {
    format!("v{}", var.0)
}

/// The runtime's module for scalars of a kind. That for whole waves has `wide_` before it.
fn module(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => "flags",
        Kind::Word => "words",
        Kind::Long | Kind::Pointer => "longs",
    }
}

impl Writer<'_> {
    fn plain(&self, value: Value) -> String {
        match value {
            Value::Var(var) => name(&var),
            Value::Constant(Kind::Bool, bits) => (bits != 0).to_string(),
            Value::Constant(Kind::Word, bits) => format!("{bits}u32"),
            Value::Constant(Kind::Long, bits) => format!("{bits}u64"),
            Value::Constant(Kind::Pointer, _) => "core::ptr::null_mut()".to_owned(),
            Value::Unwritten(kind, _) => self.plain(Value::Constant(kind, 0)),
        }
    }

    /// `value` for each lane.
    fn wide(&self, value: Value) -> String {
        match self.lanes.varies(value) {
            true => self.plain(value),
            false => {
                format!("wide_{}::splat({})", module(self.code.kind(value)), self.plain(value))
            }
        }
    }

    /// `value` in the form that `join` has.
    fn as_for(&self, join: Var, value: Value) -> String {
        if self.lanes.varies(Value::Var(join)) { self.wide(value) } else { self.plain(value) }
    }

    fn step(&mut self, Step { results, operation, inputs, .. }: &Step) {
        let varies = inputs.iter().any(|&it| self.lanes.varies(it));
        let pattern = match &**results {
            [only] => name(only),
            [] => "()".to_owned(),
            several => format!("[{}]", list(several.iter().map(name))),
        };
        match operation {
            Operation::Pure(pure) => {
                line!(self, "let {pattern} = {};", self.pure(*pure, inputs, varies))
            }
            Operation::Call(routine) => {
                line!(self, "let {pattern} = {};", self.call(*routine, inputs))
            }
            Operation::Load(fields) => self.load(fields, results, inputs, varies),
            Operation::Store(fields) => self.store(fields, inputs, varies),
            Operation::Stack(words) => line!(
                self,
                "let mut {pattern}_room = MaybeUninit::<[Words; {words}]>::uninit();\n\
                 let {pattern} = {pattern}_room.as_mut_ptr() as *mut u8;"
            ),
            Operation::Table(words) => line!(
                self,
                "let {pattern} = {{ static TABLE: [u32; {}] = {words:?}; TABLE.as_ptr() as *mut u8 }};",
                words.len()
            ),
            Operation::Barrier if self.pauses => line!(self, "Pause(false).await;"),
            Operation::Barrier => {}
        }
    }

    fn pure(&self, pure: Pure, inputs: &[Value], varies: bool) -> String {
        let kind = self.code.kind(inputs[inputs.len() - 1]);
        let function = format!("{}::{}", module(kind), pure.name());
        if !varies && pure.forms() != Forms::Wide {
            return format!("{function}({})", list(inputs.iter().map(|&it| self.plain(it))));
        }
        let wide = list(inputs.iter().map(|&it| self.wide(it)));
        match pure.forms() {
            Forms::Wide if varies => format!("{}({wide})", pure.name()),
            Forms::Wide => format!("lane_0({}({wide}))", pure.name()),
            Forms::Both if kind != Kind::Long => format!("wide_{function}({wide})"),
            _ => format!("map{}({function}, {wide})", inputs.len()),
        }
    }

    fn call(&self, routine: Routine, inputs: &[Value]) -> String {
        let (uniform, rest) = inputs.split_at(routine.uniform_inputs());
        let (mut name, mut uniform) = (routine.name().to_owned(), uniform);
        let mut rest = rest;
        if matches!(routine, Routine::LoadOwn | Routine::StoreOwn)
            && !rest[..2].iter().any(|&it| self.lanes.varies(it))
        {
            (uniform, rest) = inputs.split_at(3);
            name.push_str("_row");
        }
        let arguments =
            uniform.iter().map(|&it| self.plain(it)).chain(rest.iter().map(|&it| self.wide(it)));
        match (routine.class(), list(arguments)) {
            (Class::Uniform, arguments) => format!("{name}({arguments})"),
            (Class::Check, arguments) => format!("if is_checked(v0) {{ {name}({arguments}, m) }}"),
            (_, arguments) if inputs.is_empty() => format!("{name}(m{arguments})"),
            (_, arguments) => format!("{name}({arguments}, m)"),
        }
    }

    /// The words of an element that is worth moving whole, and a bit for each that is a field.
    fn whole(fields: &Fields) -> Option<(u32, u32)> {
        let words = fields.element.filter(|size| size % 4 == 0)? / 4;
        let fits =
            (2..=WIDEST_ELEMENT).contains(&words) && fields.offsets.iter().all(|it| it / 4 < words);
        fits.then(|| {
            (words, fields.offsets.iter().fold(0, |bits, offset| bits | 1 << (offset / 4)))
        })
    }

    fn place(&self, inputs: &[Value], varies: bool) -> String {
        let [offset, is_valid] =
            [1, 2].map(|at| if varies { self.wide(inputs[at]) } else { self.plain(inputs[at]) });
        match varies {
            true => format!("{offset}, valid_lanes({is_valid}, m)"),
            false => format!("{offset}, {is_valid}"),
        }
    }

    fn load(&mut self, fields: &Fields, results: &[Var], inputs: &[Value], varies: bool) {
        let (start, place, contended) =
            (self.plain(inputs[0]), self.place(inputs, varies), fields.is_contended);
        let whole = Self::whole(fields).filter(|_| varies);
        if let Some((words, bits)) = whole {
            line!(
                self,
                "let element = load_elements::<{words}, {bits}, {contended}>({start}, {place});"
            );
        }
        for (result, offset) in results.iter().map(name).zip(&fields.offsets) {
            let function = if varies { "load_words" } else { "load_word" };
            match whole {
                Some(_) => line!(self, "let {result} = element[{}];", offset / 4),
                None => line!(
                    self,
                    "let {result} = {function}::<{contended}>(advance({start}, {offset}), {place});"
                ),
            }
        }
    }

    fn store(&mut self, fields: &Fields, inputs: &[Value], varies: bool) {
        let (start, place, values) =
            (self.plain(inputs[0]), self.place(inputs, varies), &inputs[3..]);
        if let Some((words, bits)) = Self::whole(fields).filter(|_| varies) {
            let position =
                |word: u32| fields.offsets.iter().position(|it| it / 4 == word).unwrap_or(0);
            let element = list((0..words).map(|word| self.wide(values[position(word)])));
            return line!(
                self,
                "store_elements::<{words}, {bits}>({start}, {place}, [{element}]);"
            );
        }
        for (&value, offset) in values.iter().zip(&fields.offsets) {
            let (function, value) = if varies {
                ("store_words", self.wide(value))
            } else {
                ("store_word", self.plain(value))
            };
            line!(self, "{function}(advance({start}, {offset}), {place}, {value});");
        }
    }

    /// Goes on with whichever lanes wait next.
    fn give_way(&self) -> String {
        let waiting = self.open.iter().rfind(|&&scope| self.lanes.gathers[scope]);
        waiting.map_or("return".to_owned(), |scope| format!("break 's{scope}"))
    }

    /// Whether what follows `position` may as well run with no lane.
    fn is_short(&self, position: usize) -> bool {
        let is_cheap = |it: &&Statement| matches!(it, Statement::Step(Step { operation: Operation::Pure(pure), .. }) if pure.forms() == Forms::Both);
        let next = self.code.statements[position + 1..].iter().take(SHORT).find(|it| !is_cheap(it));
        matches!(next, Some(Statement::Exit(target, _)) if self.lanes.gathers[*target])
    }

    fn skip_if_idle(&mut self, position: usize) {
        if !self.is_short(position) {
            line!(self, "if is_none(m) {{ {}; }}", self.give_way());
        }
    }

    fn open(&mut self, index: usize, position: usize) {
        let (scope, gathers) = (&self.code.scopes[index], self.lanes.gathers[index]);
        self.open.push(index);
        for (at, &join) in scope.joins.iter().enumerate() {
            let first = match &scope.shape {
                Shape::Loop(values) => values[at],
                _ => Value::Constant(self.code.kinds[join.0], 0),
            };
            line!(self, "let mut {} = {};", name(&join), self.as_for(join, first));
        }
        match scope.shape {
            Shape::If(condition) if gathers => {
                let condition = self.plain(condition);
                line!(self, "let rest{index} = wide_flags::without(m, {condition});");
                line!(self, "m = wide_flags::and(m, {condition});\n's{index}: {{");
                return self.skip_if_idle(position);
            }
            Shape::If(condition) => return line!(self, "if {} {{", self.plain(condition)),
            Shape::Loop(_) => line!(self, "loop {{"),
            Shape::Block | Shape::Idle => {}
        }
        if gathers {
            let start = if self.lanes.is_crossed[index] { "wide_flags::splat(false)" } else { "m" };
            line!(self, "let mut rest{index} = {start};");
        }
        line!(self, "'s{index}: {{");
    }

    fn close(&mut self, index: usize, position: usize) {
        let shape = &self.code.scopes[index].shape;
        self.open.pop();
        line!(self, "}}");
        if self.lanes.gathers[index] {
            line!(self, "m = rest{index};");
            match shape {
                Shape::Loop(_) => line!(self, "if is_none(m) {{ {}; }}", self.give_way()),
                Shape::Block if !self.lanes.is_crossed[index] => {}
                _ => self.skip_if_idle(position),
            }
        }
        if let Shape::Loop(_) = shape {
            line!(self, "}}");
        }
    }

    fn exit(&mut self, target: usize, values: &[Value]) {
        let (joins, gathers) = (&self.code.scopes[target].joins, self.lanes.gathers[target]);
        // All are read before any is set, since a loop's joins may trade places.
        for (&join, &value) in joins.iter().zip(values) {
            let (old, new) = (name(&join), self.as_for(join, value));
            match self.code.kinds[join.0] {
                _ if !gathers => line!(self, "let next_{old} = {new};"),
                Kind::Long => line!(self, "let next_{old} = map3(longs::select, m, {new}, {old});"),
                kind => {
                    line!(self, "let next_{old} = wide_{}::select(m, {new}, {old});", module(kind))
                }
            }
        }
        for join in joins.iter().map(name) {
            line!(self, "{join} = next_{join};");
        }
        if !gathers {
            return line!(self, "break 's{target};");
        }
        if self.lanes.is_crossed[target] {
            line!(self, "rest{target} = wide_flags::or(rest{target}, m);");
        }
        line!(self, "{};", self.give_way());
    }
}
