//! Runs neighbouring work-items side by side, one in each SIMD lane.
//!
//! LLVM vectorises only innermost loops, and the loop over work-items seldom is one. Here a whole
//! region is widened instead, whatever loops and branches it has. What all lanes agree on stays
//! scalar. Anything unusual (atomics, private arrays, wide vectors) leaves the region as it is.

mod control;
mod memory;
mod values;

use super::ir::{Block, Divergence, Function, Graph, Type, Types};
use std::collections::{BTreeSet, HashMap};
use std::fmt;

/// The position of the local id `x` among a region's parameters.
const X: usize = 6;
/// Beyond so many instructions, widening takes longer than a build should.
const LONGEST: usize = 4000;

/// An operand of the wide function.
#[derive(Clone)]
struct Register {
    ty: Type,
    name: String,
}

/// What a value of the scalar function has become.
#[derive(Clone)]
enum Value {
    Uniform(Register),
    /// A vector over the lanes for each component.
    Varying(Vec<Register>, Option<Line>),
}

/// Says that lane `n` is `first + n * stride`, provided that `holds` is true: wrapping may break it.
#[derive(Clone)]
struct Line {
    first: Register,
    stride: i64,
    holds: Register,
}

struct Widener<'a> {
    scalar: &'a Function,
    types: &'a Types,
    lanes: u64,
    graph: &'a Graph,
    divergence: Divergence,
    /// The stack slots. Whatever passes between blocks goes through one, for LLVM to promote.
    slots: Block,
    blocks: Vec<Block>,
    declarations: BTreeSet<String>,
    names: usize,
    /// The values of the current block, and the parameters.
    values: HashMap<&'a str, Value>,
    /// The slots of the values that other blocks use.
    spilled: HashMap<&'a str, Value>,
    /// The lanes that run the current block; none for all.
    mask: Option<Register>,
}

/// A function that does what `scalar` does for `x` and the ids after it, with the declarations
/// that it needs.
pub(super) fn widen(
    scalar: &Function,
    types: &Types,
    lanes: u64,
) -> Option<(Function, BTreeSet<String>)> {
    let x = scalar.parameter_names().nth(X).filter(|_| scalar.instructions().count() <= LONGEST)?;
    let graph = Graph::new(scalar);
    let (declarations, values, spilled) = Default::default();
    let mut widener = Widener {
        scalar,
        types,
        lanes,
        graph: &graph,
        divergence: Divergence::new(scalar, &graph, &[x]),
        slots: Block::new("%.slots"),
        blocks: vec![Block::new("%.start")],
        declarations,
        names: 0,
        values,
        spilled,
        mask: None,
    };
    widener.function(x)?;

    let Widener { mut slots, mut blocks, declarations, .. } = widener;
    slots.push("br label %.start");
    blocks.insert(0, slots);
    let (name, parameters) = (format!("{}.wide", scalar.name), scalar.parameters.clone());
    Some((
        Function { name, head: scalar.head.clone(), parameters, tail: scalar.tail.clone(), blocks },
        declarations,
    ))
}

impl Widener<'_> {
    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%.w{}", self.names)
    }

    fn wide(&self, lane: &Type) -> Type {
        Type::Vector(self.lanes, Box::new(lane.clone()))
    }

    /// Adds an instruction without a result.
    fn effect(&mut self, text: impl AsRef<str>) {
        self.blocks.last_mut().expect("there is always a current block").push(text);
    }

    /// Adds an instruction whose result is a `ty`.
    fn emit(&mut self, ty: &Type, text: impl fmt::Display) -> Register {
        let name = self.fresh();
        self.effect(format!("{name} = {text}"));
        Register { ty: ty.clone(), name }
    }

    /// Declares `function`, and gives the text of a call of it.
    fn call(&mut self, result: &Type, function: &str, arguments: &[Register]) -> String {
        self.declarations.insert(format!(
            "declare {result} @{function}({})",
            list(arguments.iter().map(|it| &it.ty))
        ));
        format!("call {result} @{function}({})", list(arguments))
    }

    /// A new slot. The register has the type of its contents, and the name of its address.
    fn slot(&mut self, ty: &Type) -> Register {
        let name = self.fresh();
        self.slots.push(format!("{name} = alloca {ty}"));
        Register { ty: ty.clone(), name }
    }

    fn load(&mut self, slot: &Register) -> Register {
        self.emit(&slot.ty, format_args!("load {}, ptr {}", slot.ty, slot.name))
    }

    /// Stores the lanes of `mask`, or all.
    fn store(&mut self, value: &Register, slot: &Register, mask: Option<&Register>) {
        let merged = mask.map(|mask| {
            let old = self.load(slot);
            self.emit(&slot.ty, format_args!("select {mask}, {value}, {old}"))
        });
        self.effect(format!("store {}, ptr {}", merged.as_ref().unwrap_or(value), slot.name));
    }

    /// The elements of `first` followed by `second` at `indices`.
    fn shuffle(
        &mut self,
        first: &Register,
        second: &Register,
        indices: impl Iterator<Item = u64>,
    ) -> Register {
        let indices: Vec<_> = indices.map(|index| format!("i32 {index}")).collect();
        let ty = Type::Vector(indices.len() as u64, Box::new(first.ty.lanes().1.clone()));
        self.emit(
            &ty,
            format_args!(
                "shufflevector {first}, {second}, <{} x i32> <{}>",
                indices.len(),
                list(&indices)
            ),
        )
    }

    fn splat(&mut self, scalar: &Register) -> Register {
        let ty = self.wide(&scalar.ty);
        let one = self.emit(&ty, format_args!("insertelement {ty} undef, {scalar}, i32 0"));
        self.shuffle(&one, &one, (0..self.lanes).map(|_| 0))
    }
}

impl Register {
    fn constant(ty: &Type, value: impl ToString) -> Self {
        Self { ty: ty.clone(), name: ty.splat(&value.to_string()) }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

impl Value {
    /// The same with each register replaced. `new` is told whether that has a value for each lane.
    fn map(&self, mut new: impl FnMut(&Register, bool) -> Register) -> Self {
        match self {
            Self::Uniform(register) => Self::Uniform(new(register, false)),
            Self::Varying(parts, line) => Self::Varying(
                parts.iter().map(|part| new(part, true)).collect(),
                line.as_ref().map(|it| Line {
                    first: new(&it.first, false),
                    stride: it.stride,
                    holds: new(&it.holds, false),
                }),
            ),
        }
    }
}

fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
