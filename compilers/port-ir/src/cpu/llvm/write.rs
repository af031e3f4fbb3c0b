//! Writing a module.

use super::spelling::{BINARY, BRACKETS, CASTS, FLOAT_PREDICATES, INTEGER_PREDICATES, spelling};
use super::typed;
use crate::ir::{
    Call, Emitter, Function, Instruction, Linkage, Module, Opcode, Operand, Passing, Predicate,
    Type, Value, Variable,
};
use crate::syntax;
use std::collections::BTreeMap;
use std::fmt::{Display, Formatter, Result, from_fn};

/// The kind of pointers that a clang is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cpu) enum Pointers {
    Opaque,
    Typed,
}

pub(in crate::cpu) fn write(mut module: Module, pointers: Pointers) -> String {
    module.functions.iter_mut().for_each(spell_out_splats);
    if pointers == Pointers::Typed {
        typed::add_pointee_types(&mut module);
    }
    module.to_string()
}

/// LLVM has no such instruction.
fn spell_out_splats(function: &mut Function) {
    function.rewrite(&mut Emitter::new(".splat"), |instruction, code| {
        let (Opcode::Splat, [scalar]) = (&instruction.opcode, &*instruction.operands) else {
            return code.push(instruction);
        };
        let (none, lanes) = (Operand::undefined(&instruction.ty), instruction.ty.lanes().0);
        let one = code.emit(Instruction::insert(&none, scalar, 0));
        code.push(Instruction::shuffle(&one, &none, (0..lanes).map(|_| 0)).replacing(&instruction));
    });
}

fn list<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        let mut separators = std::iter::once("").chain(std::iter::repeat(", "));
        items.clone().into_iter().try_for_each(|item| {
            f.write_str(separators.next().unwrap_or_default())?;
            item.fmt(f)
        })
    })
}

fn name<'a>(sigil: &'a str, name: &'a str) -> impl Display {
    from_fn(move |f| match syntax::name(name).len() == name.len() && !name.starts_with('"') {
        true => f.write_str(sigil).and_then(|()| f.write_str(name)),
        false => write!(f, "{sigil}\"{}\"", syntax::escape(name)),
    })
}

fn space(space: u64) -> impl Display {
    from_fn(move |f| if space == 0 { Ok(()) } else { write!(f, " addrspace({space})") })
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        // Without this, the object would be named after a scratch file.
        writeln!(f, "source_filename = \"kernel\"")?;
        self.target.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        for (named, body) in &self.types.bodies {
            writeln!(f, "{} = type {body}", name("%", named))?;
        }
        self.variables.iter().try_for_each(|variable| writeln!(f, "{variable}"))?;
        self.functions.iter().try_for_each(|function| write!(f, "\n{function}"))?;
        let mut intrinsics = BTreeMap::new();
        for call in self.functions.iter().flat_map(Function::instructions) {
            if let Opcode::Note { kind, is_record: false } = &call.opcode {
                let parameters = vec![&Type::Metadata; call.operands.len()];
                intrinsics.insert(format!("llvm.dbg.{kind}"), (&call.ty, parameters));
            } else if let Some(callee) = call.callee().filter(|_| call.intrinsic().is_some()) {
                let parameters = call.operands.iter().map(|argument| &argument.ty).collect();
                intrinsics.insert(callee.to_owned(), (&call.ty, parameters));
            }
        }
        for (callee, (result, parameters)) in intrinsics {
            writeln!(f, "declare {result} @{callee}({})", list(&parameters))?;
        }
        self.metadata.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl Display for Linkage {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::Public => "",
            Self::Hidden => " hidden",
            Self::Internal => " internal",
            Self::Private => " private",
        })
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let external = if self.initializer.is_none() { " external" } else { "" };
        let kind = if self.is_constant { "constant" } else { "global" };
        let Self { linkage, ty, .. } = self;
        write!(
            f,
            "{} ={external}{linkage}{} {kind} {ty}",
            name("@", &self.name),
            space(self.space)
        )?;
        self.initializer.iter().try_for_each(|initializer| write!(f, " {}", initializer.value))?;
        self.align.iter().try_for_each(|align| write!(f, ", align {align}"))?;
        self.debug.iter().try_for_each(|node| write!(f, ", !dbg {node}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let parameters = self.parameters.iter().map(|it| match self.is_defined() {
            true => format!("{}{} {}", it.ty, it.passing, name("%", &it.name)),
            false => format!("{}{}", it.ty, it.passing),
        });
        let parameters = list(parameters.chain(self.is_variadic.then(|| "...".to_owned())));
        let keyword = if self.is_defined() { "define" } else { "declare" };
        let Self { linkage, result, .. } = self;
        write!(f, "{keyword}{linkage} {result} {}({parameters})", name("@", &self.name))?;
        self.attributes.iter().try_for_each(|attribute| write!(f, " {attribute}"))?;
        if !self.is_defined() {
            return writeln!(f);
        }
        self.debug.iter().try_for_each(|node| write!(f, " !dbg {node}"))?;
        writeln!(f, " {{")?;
        for block in &self.blocks {
            writeln!(f, "{}:", name("", &block.label))?;
            block.instructions.iter().try_for_each(|instruction| writeln!(f, "  {instruction}"))?;
        }
        writeln!(f, "}}")
    }
}

impl Display for Passing {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(if self.is_unaliased { " noalias" } else { "" })?;
        f.write_str(if self.is_read_only { " readonly" } else { "" })?;
        self.by_value.iter().try_for_each(|ty| write!(f, " byval({ty})"))?;
        self.align.iter().try_for_each(|align| write!(f, " align {align}"))?;
        self.readable.iter().try_for_each(|size| write!(f, " dereferenceable({size})"))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Metadata => f.write_str("metadata"),
            Self::Integer(bits) => write!(f, "i{bits}"),
            Self::Float(16) => f.write_str("half"),
            Self::Float(32) => f.write_str("float"),
            Self::Float(_) => f.write_str("double"),
            Self::Pointer(number) => write!(f, "ptr{}", space(*number)),
            Self::PointerTo(pointee, number) => write!(f, "{pointee}{}*", space(*number)),
            Self::Vector(count, lane) => write!(f, "<{count} x {lane}>"),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct { fields, packed: true } => write!(f, "<{{ {} }}>", list(fields)),
            Self::Struct { fields, .. } => write!(f, "{{ {} }}", list(fields)),
            Self::Named(named) => name("%", named).fmt(f),
            Self::Function { result, parameters, is_variadic } => {
                let parameters = parameters.iter().map(Self::to_string);
                let parameters = parameters.chain(is_variadic.then(|| "...".to_owned()));
                write!(f, "{result} ({})", list(parameters))
            }
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} {}", self.ty, self.value)
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Local(local) => name("%", local).fmt(f),
            Self::Global(global) => name("@", global).fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::Half(bits) => write!(f, "0xH{bits:04X}"),
            Self::Literal(text) => f.write_str(text),
            Self::Zero => f.write_str("zeroinitializer"),
            Self::Undefined => f.write_str("undef"),
            Self::Poison => f.write_str("poison"),
            Self::Aggregate(kind, members) => {
                let [open, close] = spelling(BRACKETS, *kind);
                write!(f, "{open}{}{close}", list(members))
            }
            Self::Expression(it) => {
                write!(f, "{} ({})", from_fn(|f| head(it, f)), from_fn(|f| operands(it, true, f)))
            }
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.result.iter().try_for_each(|result| write!(f, "{} = ", name("%", result)))?;
        head(self, f)?;
        let is_bare =
            matches!(self.opcode, Opcode::Note { .. } | Opcode::Fence | Opcode::Unreachable);
        f.write_str(if is_bare { "" } else { " " })?;
        operands(self, false, f)?;
        self.access.ordering.iter().try_for_each(|ordering| write!(f, " {ordering}"))?;
        self.access.align.iter().try_for_each(|align| write!(f, ", align {align}"))?;
        self.attachments.iter().try_for_each(|(kind, node)| write!(f, ", !{kind} {node}"))
    }
}

/// The opcode, and the words that follow it.
fn head(instruction: &Instruction, f: &mut Formatter<'_>) -> Result {
    let Instruction { opcode, access, .. } = instruction;
    f.write_str(match opcode {
        Opcode::Binary(operator) => spelling(BINARY, *operator),
        Opcode::Cast(cast) => spelling(CASTS, *cast),
        Opcode::Compare(Predicate::Float(_)) => "fcmp",
        Opcode::Compare(_) => "icmp",
        Opcode::Negate => "fneg",
        Opcode::Select => "select",
        Opcode::Freeze => "freeze",
        Opcode::Address(_) => "getelementptr",
        Opcode::ExtractLane => "extractelement",
        Opcode::InsertLane => "insertelement",
        Opcode::Shuffle(_) => "shufflevector",
        Opcode::ExtractMember(_) => "extractvalue",
        Opcode::InsertMember(_) => "insertvalue",
        Opcode::Alloca(_) => "alloca",
        Opcode::Load if access.ordering.is_some() => "load atomic",
        Opcode::Load => "load",
        Opcode::Store if access.ordering.is_some() => "store atomic",
        Opcode::Store => "store",
        Opcode::Modify(_) => "atomicrmw",
        Opcode::CompareExchange => "cmpxchg",
        Opcode::Fence => "fence",
        Opcode::Call(_) => "call",
        Opcode::Phi => "phi",
        // Port's own, which no clang is given.
        Opcode::Splat => "splat",
        Opcode::Builtin(_) => "builtin",
        Opcode::Within => "within",
        Opcode::Note { is_record: true, .. } => "#dbg_",
        Opcode::Note { .. } => "call void @llvm.dbg.",
        Opcode::Branch => "br",
        Opcode::Switch => "switch",
        Opcode::Return => "ret",
        Opcode::Unreachable => "unreachable",
    })?;
    instruction.flags.iter().try_for_each(|flag| write!(f, " {flag}"))?;
    f.write_str(if access.is_volatile { " volatile" } else { "" })?;
    match opcode {
        Opcode::Compare(Predicate::Float(bits)) => {
            write!(f, " {}", FLOAT_PREDICATES[usize::from(*bits)])
        }
        Opcode::Compare(predicate) => write!(f, " {}", spelling(INTEGER_PREDICATES, *predicate)),
        Opcode::Modify(operator) => {
            write!(f, " {}", operator.map_or("xchg", |it| spelling(BINARY, it)))
        }
        _ => Ok(()),
    }
}

fn operands(instruction: &Instruction, is_constant: bool, f: &mut Formatter<'_>) -> Result {
    let Instruction { opcode, ty, operands, labels, .. } = instruction;
    let (all, label) = (list(operands), |at: usize| name("%", &labels[at]));
    match (opcode, &**operands) {
        (Opcode::Binary(_) | Opcode::Compare(_), [left, right]) if !is_constant => {
            write!(f, "{left}, {}", right.value)
        }
        (Opcode::Cast(_), _) => write!(f, "{all} to {ty}"),
        (Opcode::Address(element), _) => write!(f, "{element}, {all}"),
        (Opcode::Load, _) => write!(f, "{ty}, {all}"),
        (Opcode::Alloca(allocated), _) => allocated.fmt(f),
        (Opcode::ExtractMember(path) | Opcode::InsertMember(path), _) => {
            write!(f, "{all}, {}", list(path))
        }
        (Opcode::Shuffle(lanes), _) => {
            let lane = |it: &Option<u64>| it.map_or("i32 undef".into(), |it| format!("i32 {it}"));
            write!(f, "{all}, <{} x i32> <{}>", lanes.len(), list(lanes.iter().map(lane)))
        }
        (Opcode::Call(it), _) => call(instruction, it, f),
        (Opcode::Builtin(builtin), _) => write!(f, "{ty} {builtin:?}({all})"),
        (Opcode::Within, _) => list((0..labels.len()).map(label)).fmt(f),
        (Opcode::Phi, _) => {
            let edge = |(at, it): (_, &Operand)| format!("[ {}, {} ]", it.value, label(at));
            write!(f, "{ty} {}", list(operands.iter().enumerate().map(edge)))
        }
        (Opcode::Note { kind, is_record }, _) => {
            let prefix = if *is_record { "" } else { "metadata " };
            let argument = |it: &Operand| match it.ty {
                Type::Metadata => format!("{prefix}{}", it.value),
                _ => format!("{prefix}{it}"),
            };
            write!(f, "{kind}({})", list(operands.iter().map(argument)))
        }
        (Opcode::Branch, []) => write!(f, "label {}", label(0)),
        (Opcode::Branch, _) => write!(f, "{all}, label {}, label {}", label(0), label(1)),
        (Opcode::Switch, [value, cases @ ..]) => {
            write!(f, "{value}, label {} [", label(0))?;
            (1..)
                .zip(cases)
                .try_for_each(|(at, case)| write!(f, " {case}, label {}", label(at)))?;
            f.write_str(" ]")
        }
        (Opcode::Return, []) => f.write_str("void"),
        _ => all.fmt(f),
    }
}

fn call(instruction: &Instruction, call: &Call, f: &mut Formatter<'_>) -> Result {
    let (callee, arguments) = match &call.callee {
        Some(callee) => (&Value::Global(callee.clone()), &*instruction.operands),
        None => (&instruction.operands[0].value, &instruction.operands[1..]),
    };
    match call.fixed {
        Some(_) => typed::signature(instruction, call).fmt(f)?,
        None => instruction.ty.fmt(f)?,
    }
    let argument = |(index, it): (usize, &Operand)| match call.passing.get(index) {
        Some(passing) => format!("{}{passing} {}", it.ty, it.value),
        None => it.to_string(),
    };
    write!(f, " {callee}({})", list(arguments.iter().enumerate().map(argument)))
}
