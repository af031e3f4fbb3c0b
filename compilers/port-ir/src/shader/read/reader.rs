//! What is known while an entry point is read.

use crate::checks::{Event, Names, Space, Variable};
use crate::ir::builtins::{Kind, Routine};
use crate::shader::code::{Code, GROUP, Value, Var, ZERO, word};
use port_model::EntryPoint;
use port_spirv::ir::{
    Global, Id, IdMap, Instruction, Label, MatrixLayout, Module, Operand, TypeId,
};
use port_spirv::spec::Op;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// With the end of a sentence about the entry point.
pub(super) type Result<T> = std::result::Result<T, String>;

/// What to read, and for which device.
pub(in crate::shader) struct Target<'a> {
    pub entry: &'a EntryPoint,
    pub lanes: u32,
    pub is_checked: bool,
}

/// One of the numbers that a value is made of, with its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    Int(u32),
    Float(u32),
}

/// What a SPIR-V value has become: its scalars, or a place and the numbers that lead to it.
#[derive(Clone, Default)]
pub(super) struct Item {
    pub values: Vec<Value>,
    pub place: Option<Rc<Place>>,
}

/// A pointer or a handle. Its item's first value is the index into an array of resources, and each
/// further one belongs to a step.
#[derive(Clone)]
pub(super) struct Place {
    pub root: Root,
    /// The variable, and its number in reports.
    pub variable: (Id, u32),
    /// The way from the variable, for reports.
    pub path: String,
    pub ty: TypeId,
    pub matrix: MatrixLayout,
    /// The distance between the numbers of a vector, if they are not neighbours.
    pub spacing: Option<u32>,
    pub offset: u32,
    pub steps: Vec<Step>,
}

/// An index that is not known yet.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub stride: u32,
    /// None if the size of the buffer decides.
    pub length: Option<u32>,
    /// Where the array starts, were all earlier steps zero.
    pub start: u32,
    /// The array's number in reports.
    pub array: u32,
}

/// Where a variable lives. Outside buffers each scalar takes `unit` bytes.
#[derive(Clone, Copy)]
pub(super) enum Root {
    /// In registers, from this slot on.
    Slots(usize),
    Own {
        start: Value,
        unit: u32,
        size: u32,
    },
    Shared {
        start: Value,
        unit: u32,
        size: u32,
    },
    /// Constants.
    Table {
        start: Value,
        unit: u32,
    },
    /// The parameter of this index.
    Resource(usize),
    /// An image and a sampler. The item's second value is the index of the sampler.
    Sampled(usize, usize),
    /// One texel of an image. The item's further values are its coordinates.
    Texel(usize),
}

/// What all the writes to a private variable have been.
#[derive(Clone, PartialEq)]
pub(super) enum Writes {
    Constant(Vec<Value>),
    Various,
}

/// What one round of reading tells the next. It only ever grows.
#[derive(Default)]
pub(super) struct Facts {
    /// The private variables that need memory.
    pub indexed: IdMap<()>,
    pub writes: IdMap<Writes>,
    /// The numbers in reports, by variable and description.
    numbers: HashMap<(Id, Variable), u32>,
    pub has_news: bool,
}

/// Where control may go to leave the present block.
pub(super) struct Exit {
    /// None for the end of a function.
    pub label: Option<Label>,
    pub scope: usize,
    /// For a loop, the slots of its joins.
    pub carried: Option<Vec<usize>>,
    /// For a block, each statement that goes there, with the slots as they were.
    pub arrivals: Vec<(usize, Vec<Option<Value>>)>,
}

/// What the code has loaded of a parameter before all else.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub resource: Value,
    pub start: Value,
    pub size: Value,
}

pub(super) struct Reader<'a> {
    pub module: &'a Module,
    pub target: &'a Target<'a>,
    pub names: &'a mut Names,
    pub facts: Facts,
    pub code: Code,
    pub types: IdMap<TypeId>,
    pub scalars: IdMap<Rc<[Scalar]>>,
    /// Each value, with the slots that hold its scalars if it is used beyond its block.
    items: IdMap<(Item, Option<Range<usize>>)>,
    /// What each variable's scalars and such values are at this point of the code.
    pub slots: Vec<Option<Value>>,
    /// For each slot, whether it may change.
    pub is_mutable: Vec<bool>,
    pub exits: Vec<Exit>,
    /// The products that a sum may be fused with.
    pub products: HashMap<Var, [Value; 2]>,
    /// The byte address that each index of a word was made from.
    pub addresses: HashMap<Var, Value>,
    pub bound: Vec<Bound>,
    pub thread: Value,
    pub shared_size: u32,
    pub own_size: u32,
    pub stack_size: u32,
    /// The instructions that have been read, and the calls and branches that are open.
    pub length: usize,
    pub depth: usize,
}

pub(super) fn malformed() -> String {
    "has SPIR-V that breaks the specification".to_owned()
}

pub(super) fn lacking(what: impl std::fmt::Debug) -> String {
    format!("uses SPIR-V's `{what:?}`, which only a driver can run")
}

impl Scalar {
    pub fn kind(self) -> Kind {
        match self {
            Self::Bool => Kind::Bool,
            Self::Int(64) | Self::Float(64) => Kind::Long,
            _ => Kind::Word,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 32,
            Self::Int(width) | Self::Float(width) => width,
        }
    }

    /// The constant whose bits are the low ones of `bits`.
    pub fn bits(self, bits: u64) -> Value {
        Value::Constant(self.kind(), bits & u64::MAX >> (64 - self.width()))
    }

    /// For a float, the constant nearest to `number`.
    pub fn real(self, number: f64) -> Value {
        match self.kind() {
            Kind::Long => Value::Constant(Kind::Long, number.to_bits()),
            _ => word((number as f32).to_bits()),
        }
    }
}

impl Item {
    pub fn of(values: Vec<Value>) -> Self {
        Self { values, place: None }
    }
}

impl Facts {
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }
}

impl<'a> Reader<'a> {
    pub fn new(
        module: &'a Module,
        target: &'a Target<'a>,
        names: &'a mut Names,
        facts: Facts,
    ) -> Self {
        Self {
            module,
            target,
            names,
            facts,
            code: Code::new(),
            types: module.value_types(),
            scalars: IdMap::default(),
            items: IdMap::default(),
            slots: Vec::new(),
            is_mutable: Vec::new(),
            exits: Vec::new(),
            products: HashMap::new(),
            addresses: HashMap::new(),
            bound: Vec::new(),
            thread: ZERO,
            shared_size: 0,
            own_size: 0,
            stack_size: 0,
            length: 0,
            depth: 0,
        }
    }

    /// New slots, with these contents.
    pub fn allocate(
        &mut self,
        values: impl IntoIterator<Item = Option<Value>>,
        is_mutable: bool,
    ) -> Range<usize> {
        let first = self.is_mutable.len();
        self.slots.resize(first, None);
        self.slots.extend(values);
        self.is_mutable.resize(self.slots.len(), is_mutable);
        first..self.slots.len()
    }

    pub fn in_slots(&self, slots: Range<usize>) -> Result<Vec<Value>> {
        self.slots.get(slots).and_then(|all| all.iter().copied().collect()).ok_or_else(malformed)
    }

    /// `travels` says that it is used beyond its block, and so perhaps beyond its scope.
    pub fn define(&mut self, id: Id, item: Item, travels: bool) {
        let needs_slots = travels && item.values.iter().any(|it| it.var().is_some());
        let slots =
            needs_slots.then(|| self.allocate(item.values.iter().copied().map(Some), false));
        self.items.insert(id, (item, slots));
    }

    pub fn item(&self, id: Id) -> Result<Item> {
        match self.items.get(id) {
            Some((item, None)) => Ok(item.clone()),
            Some((item, Some(slots))) => {
                Ok(Item { values: self.in_slots(slots.clone())?, place: item.place.clone() })
            }
            None => match self.module.global(id) {
                Some(Global::Value(Instruction { op, .. })) if *op != Op::ExtInst => {
                    Err(lacking(op))
                }
                _ => Err(malformed()),
            },
        }
    }

    pub fn values(&self, id: Id) -> Result<Vec<Value>> {
        let item = self.item(id)?;
        item.place
            .is_none()
            .then_some(item.values)
            .ok_or_else(|| "chooses a pointer or a resource at run time".to_owned())
    }

    pub fn value(&self, id: Id) -> Result<Value> {
        self.values(id)?.first().copied().ok_or_else(malformed)
    }

    pub fn place(&self, id: Id) -> Result<(Rc<Place>, Vec<Value>)> {
        let Item { values, place } = self.item(id)?;
        Ok((place.ok_or_else(malformed)?, values))
    }

    pub fn type_of(&self, id: Id) -> Result<TypeId> {
        self.types.get(id).copied().ok_or_else(malformed)
    }

    /// The number by which reports name `path`, within `variable`.
    pub fn number(&mut self, variable: Id, path: &str, element: u32, space: Space) -> u32 {
        if !self.target.is_checked {
            return 0;
        }
        let description = Variable { name: path.to_owned(), element: element.into(), space };
        let known = self.facts.numbers.entry((variable, description));
        *known.or_insert_with_key(|(_, it)| self.names.variable(it.clone()))
    }

    /// For the checked device: tells of `event` in each lane where it `happens`.
    pub fn report(
        &mut self,
        event: Event,
        variable: u32,
        [number, limit]: [Value; 2],
        happens: Value,
    ) {
        if self.target.is_checked {
            let (event, site) = (word(event as u32), word(self.code.site));
            self.code.call(
                Routine::Report,
                &[GROUP, event, site, limit, self.thread, word(variable), number, happens],
            );
        }
    }
}

/// The ids that an instruction's operands start with.
pub(super) fn ids<const N: usize>(operands: &[Operand]) -> Result<[Id; N]> {
    let all = Vec::from_iter(operands.iter().map_while(Operand::id).take(N));
    all.try_into().map_err(|_| malformed())
}
