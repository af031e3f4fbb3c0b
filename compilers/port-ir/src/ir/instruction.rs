//! Instructions and values. A constant expression is an instruction inside a value.

use super::builtins::{Builtin, Class};
use super::types::Type;

/// What the library's calls of the runtime start with.
pub(super) const SERVICE: &str = "__port_";

/// The intrinsics that work lane by lane, and are named after the type of their result.
const LANEWISE: &str = "abs bitreverse bswap ceil copysign ctlz ctpop cttz fabs floor fma fmuladd \
    fshl fshr maxnum minnum nearbyint rint round sadd.sat smax smin sqrt ssub.sat trunc uadd.sat \
    umax umin usub.sat";

/// Other intrinsics whose result depends only on their arguments.
const PURE: &str = "canonicalize fptosi.sat fptoui.sat is.fpclass maximum maximumnum minimum \
    minimumnum ptrmask roundeven sadd.with.overflow scmp smul.with.overflow ssub.with.overflow \
    uadd.with.overflow ucmp umul.with.overflow usub.with.overflow vector.reduce.add \
    vector.reduce.and vector.reduce.mul vector.reduce.or vector.reduce.xor";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    /// A parameter, or an instruction's result.
    Local(String),
    /// The address of a variable or a function.
    Global(String),
    Integer(i128),
    /// The bits of a `half`.
    Half(u16),
    /// Another float, a string or a metadata node, as LLVM spells it.
    Literal(String),
    Zero,
    Undefined,
    Poison,
    Aggregate(Brackets, Vec<Operand>),
    Expression(Box<Instruction>),
}

/// The kind of an aggregate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Brackets {
    Vector,
    Array,
    Struct,
    PackedStruct,
    /// The values that a debugger computes a variable from.
    Locations,
}

/// A value with its type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operand {
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Instruction {
    pub result: Option<String>,
    /// That of the result.
    pub ty: Type,
    pub opcode: Opcode,
    /// As many as the opcode takes, in LLVM's order.
    pub operands: Vec<Operand>,
    /// The blocks that a terminator goes to, that a phi's operands come from, or that head loops.
    pub labels: Vec<String>,
    /// What the optimiser may assume, such as `nsw`. It is always right to drop them.
    pub flags: Vec<&'static str>,
    pub access: Access,
    /// Metadata, by kind.
    pub attachments: Vec<(String, String)>,
}

/// How an instruction touches memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Access {
    /// None for that of the type.
    pub align: Option<u64>,
    pub is_volatile: bool,
    /// The scope and the orderings of an atomic one.
    pub ordering: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Opcode {
    Binary(Binary),
    Negate,
    Compare(Predicate),
    Cast(Cast),
    Select,
    Freeze,
    /// `getelementptr` over elements of this type.
    Address(Type),
    ExtractLane,
    InsertLane,
    /// A vector that has the operand in every lane.
    Splat,
    /// With the lane that each lane is taken from, if it matters.
    Shuffle(Vec<Option<u64>>),
    /// With the indices that lead to the member.
    ExtractMember(Vec<i64>),
    InsertMember(Vec<i64>),
    Alloca(Type),
    Load,
    Store,
    /// An atomic update by this operator; none for an exchange.
    Modify(Option<Binary>),
    CompareExchange,
    Fence,
    Call(Call),
    /// Once widened, one that is not pure takes the active lanes last.
    Builtin(Builtin),
    Phi,
    /// Its block belongs to the loops of its labels, although it leaves them. So lanes that leave in
    /// different rounds do not run it together.
    Within,
    /// For a debugger alone: a `declare`, a `value` and so on. Newer LLVM has records for these.
    Note {
        kind: String,
        is_record: bool,
    },
    /// To its one label, or with a condition to the first if that holds and else to the second.
    Branch,
    /// To the label of the operand that equals the first; else to the first label.
    Switch,
    Return,
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cast {
    Truncate,
    ZeroExtend,
    SignExtend,
    FloatTruncate,
    FloatExtend,
    FloatToUnsigned,
    FloatToSigned,
    UnsignedToFloat,
    SignedToFloat,
    PointerToInteger,
    IntegerToPointer,
    Bits,
    Space,
}

/// Which outcomes of a comparison make it true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predicate {
    Equal,
    Unequal,
    Signed(Order),
    Unsigned(Order),
    /// With a bit each for equal, greater, less and unordered.
    Float(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Less,
    AtMost,
    AtLeast,
    Greater,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    /// None if the first operand points to the function.
    pub callee: Option<String>,
    /// For a variadic function, the number of its fixed parameters.
    pub fixed: Option<usize>,
    /// How each of the first arguments is passed.
    pub passing: Vec<Passing>,
}

/// What is known of a pointer that is passed to a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Passing {
    /// It points to the function's own copy of such a value.
    pub by_value: Option<Type>,
    pub align: Option<u64>,
    /// So many bytes may be read at any time.
    pub readable: Option<u64>,
    pub is_read_only: bool,
    pub is_unaliased: bool,
}

/// What a call asks of the runtime or of its host. The library declares these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service<'a> {
    Barrier,
    Printf,
    /// The runtime's function that checked code tells of its events.
    Observe,
    /// The word that an image or a sampler is passed as.
    Handle,
    /// The sampler that is such a word.
    Sampler,
    /// The C library's function of this name.
    Libm(&'a str),
    /// A word that describes the work-item or its group, such as `size_0`.
    Word(&'a str),
}

impl<'a> Service<'a> {
    pub fn named(symbol: &'a str) -> Option<Self> {
        if symbol == "__translate_sampler_initializer" {
            return Some(Self::Sampler);
        }
        if symbol.starts_with("_Z13__port_handle") {
            return Some(Self::Handle);
        }
        Some(match symbol.strip_prefix(SERVICE)? {
            "barrier" => Self::Barrier,
            "printf" => Self::Printf,
            "observe" => Self::Observe,
            other => other.strip_prefix("libm_").map_or(Self::Word(other), Self::Libm),
        })
    }
}

impl Operand {
    pub fn local_name(&self) -> Option<&str> {
        if let Value::Local(name) = &self.value { Some(name) } else { None }
    }

    /// The number that it is, if it is a scalar constant.
    pub fn as_integer(&self) -> Option<i64> {
        if let Value::Integer(number) = self.value { number.try_into().ok() } else { None }
    }

    /// The operands that it is made of.
    pub fn inner(&self) -> &[Self] {
        match &self.value {
            Value::Aggregate(_, members) => members,
            Value::Expression(expression) => &expression.operands,
            _ => &[],
        }
    }

    /// Calls `visit` on all that it is made of, and then on itself.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        self.inner().iter().for_each(|inner| inner.visit(visit));
        visit(self);
    }

    /// The same, to change them.
    pub fn change(&mut self, change: &mut impl FnMut(&mut Self)) {
        match &mut self.value {
            Value::Aggregate(_, members) => members.iter_mut().for_each(|it| it.change(change)),
            Value::Expression(expression) => expression.change_operands(change),
            _ => {}
        }
        change(self);
    }

    /// The variables and functions that it names.
    pub fn symbols(&self) -> Vec<&str> {
        let mut symbols = Vec::new();
        self.visit(&mut |it| {
            if let Value::Global(name) = &it.value {
                symbols.push(name.as_str());
            }
        });
        symbols
    }
}

impl Instruction {
    pub fn callee(&self) -> Option<&str> {
        if let Opcode::Call(call) = &self.opcode { call.callee.as_deref() } else { None }
    }

    pub fn service(&self) -> Option<Service<'_>> {
        Service::named(self.callee()?)
    }

    /// The intrinsic that it calls, without `llvm.` and without the types that end its name.
    pub fn intrinsic(&self) -> Option<&str> {
        let mut name = self.callee()?.strip_prefix("llvm.")?;
        while let Some((stem, last)) = name.rsplit_once('.')
            && matches!(last.as_bytes(), [b'f' | b'i' | b'p' | b'v', b'0'..=b'9', ..])
        {
            name = stem;
        }
        Some(name)
    }

    /// The same, if that works lane by lane.
    pub fn lanewise_intrinsic(&self) -> Option<&str> {
        self.intrinsic().filter(|name| LANEWISE.split(' ').any(|it| it == *name))
    }

    pub fn is_division(&self) -> bool {
        use Binary::{SDiv, SRem, UDiv, URem};
        matches!(self.opcode, Opcode::Binary(UDiv | SDiv | URem | SRem))
    }

    pub fn is_barrier(&self) -> bool {
        self.service() == Some(Service::Barrier)
    }

    pub fn is_note(&self) -> bool {
        matches!(self.opcode, Opcode::Note { .. })
    }

    pub fn is_terminator(&self) -> bool {
        use Opcode::{Branch, Return, Switch, Unreachable};
        matches!(self.opcode, Branch | Switch | Return | Unreachable)
    }

    /// Whether its result depends only on its operands.
    pub fn is_pure(&self) -> bool {
        match self.opcode {
            Opcode::Binary(_)
            | Opcode::Negate
            | Opcode::Compare(_)
            | Opcode::Cast(_)
            | Opcode::Select
            | Opcode::Freeze
            | Opcode::Address(_)
            | Opcode::ExtractLane
            | Opcode::InsertLane
            | Opcode::Splat
            | Opcode::Shuffle(_)
            | Opcode::ExtractMember(_)
            | Opcode::InsertMember(_) => true,
            Opcode::Builtin(ref builtin) => builtin.class() == Class::Pure,
            Opcode::Call(_) => {
                self.lanewise_intrinsic().is_some()
                    || self.intrinsic().is_some_and(|name| PURE.split(' ').any(|it| it == name))
                    || matches!(self.service(), Some(Service::Libm(_)))
            }
            _ => false,
        }
    }

    /// Whether it is a load or a store that is neither volatile nor atomic.
    pub fn is_plain_access(&self) -> bool {
        matches!(self.opcode, Opcode::Load | Opcode::Store)
            && !self.access.is_volatile
            && self.access.ordering.is_none()
    }

    /// The index of the operand that it loads from or stores to.
    pub fn address_index(&self) -> Option<usize> {
        match self.opcode {
            Opcode::Load | Opcode::Modify(_) | Opcode::CompareExchange => Some(0),
            Opcode::Store => Some(1),
            _ => None,
        }
    }

    /// The parameters and results that it uses. What only a debugger sees is left out.
    pub fn uses(&self) -> impl Iterator<Item = &str> {
        let operands = if self.is_note() { &[] } else { &*self.operands };
        operands.iter().filter_map(Operand::local_name)
    }

    /// The variables and functions that it names.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.callee().into_iter().chain(self.operands.iter().flat_map(Operand::symbols))
    }

    /// Calls `change` on each operand, and on all that those are made of.
    pub fn change_operands(&mut self, change: &mut impl FnMut(&mut Operand)) {
        self.operands.iter_mut().for_each(|operand| operand.change(change));
    }

    /// Replaces each local value for which `new` has another.
    pub fn replace_uses(&mut self, mut new: impl FnMut(&str) -> Option<Value>) {
        self.change_operands(&mut |operand| {
            if let Some(value) = operand.local_name().and_then(&mut new) {
                operand.value = value;
            }
        });
    }
}
