//! All that is said about an id: its names, its decorations, and what only the source knew.

use super::instruction::Operand;
use port_model::Location;
use spirv::{Decoration, LinkageType};

/// What a module says about one id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Notes {
    /// Its name; empty if it has none.
    pub name: String,
    /// Its decorations, but for its linkage.
    pub decorations: Vec<Decorated>,
    /// For a struct, those of its members, as far as any has some.
    pub members: Vec<MemberNotes>,
    /// The name under which it is imported or exported.
    pub linkage: Option<(String, LinkageType)>,
    /// Where it is declared.
    pub place: Option<Location>,
    /// Which of a function's parameters it writes.
    pub directions: Option<Vec<Direction>>,
    /// Whether the function runs the initialisers that its module's exports rely on.
    pub is_initialiser: bool,
    /// Variables with the same text here are one variable, whichever module they are in.
    pub identity: Option<String>,
    /// How firm a resource's binding is.
    pub claim: Option<Claim>,
    /// The size of wave that an entry point's function asks for.
    pub wave_size: Option<u32>,
    /// For an array of vectors that stores a matrix of integers, what those vectors are.
    pub matrix: Option<Order>,
}

/// What a module says about one member of a struct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemberNotes {
    /// Its name; empty if it has none.
    pub name: String,
    /// Its decorations.
    pub decorations: Vec<Decorated>,
    /// The members of the source that share this integer.
    pub bitfields: Vec<Bitfield>,
}

/// Some bits of an integer member.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bitfield {
    /// Its name in the source.
    pub name: String,
    /// Its lowest bit.
    pub offset: u32,
    /// Its number of bits.
    pub width: u32,
}

/// A decoration with its operands. Its kind is a number, so that newer ones pass through.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decorated {
    /// Which decoration it is.
    pub kind: u32,
    /// Its operands.
    pub operands: Vec<Operand>,
    /// Whether those are strings.
    pub is_text: bool,
}

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// To the function.
    In,
    /// From it.
    Out,
    /// Both ways.
    InOut,
}

/// How firmly a resource holds the binding that its compiler gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Claim {
    /// The source says nothing.
    None,
    /// A `register`, or a ready module's binding: it stays unless another resource has it.
    Preferred,
    /// A `vk::binding`: it always stays.
    Explicit,
}

/// Which vectors of a matrix lie together in memory, in the source's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// Its rows.
    RowMajor,
    /// Its columns.
    ColumnMajor,
}

impl Direction {
    /// Its word in HLSL.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::In => "in",
            Self::Out => "out",
            Self::InOut => "inout",
        }
    }
}

impl Decorated {
    /// A decoration whose operands are numbers.
    pub fn new(kind: Decoration, values: &[u32]) -> Self {
        let operands = values.iter().copied().map(Operand::Literal).collect();
        Self { kind: kind as u32, operands, is_text: false }
    }

    /// Whether it is of this kind.
    pub fn is(&self, kind: Decoration) -> bool {
        self.kind == kind as u32
    }

    /// Its operand, if it has one alone and that is a number.
    pub fn number(&self) -> Option<u32> {
        if let [Operand::Literal(number)] = self.operands[..] { Some(number) } else { None }
    }

    /// The ids among its operands.
    pub fn has_ids(&self) -> bool {
        matches!(self.operands[..], [Operand::Id(_), ..])
    }
}

impl Notes {
    pub(crate) const EMPTY: &Self = &Self {
        name: String::new(),
        decorations: Vec::new(),
        members: Vec::new(),
        linkage: None,
        place: None,
        directions: None,
        is_initialiser: false,
        identity: None,
        claim: None,
        wave_size: None,
        matrix: None,
    };

    /// Whether it has a decoration.
    pub fn has(&self, kind: Decoration) -> bool {
        self.decorations.iter().any(|it| it.is(kind))
    }

    /// The number that a decoration gives.
    pub fn number(&self, kind: Decoration) -> Option<u32> {
        self.decorations.iter().find(|it| it.is(kind))?.number()
    }

    /// Adds a decoration, in place of any of its kind.
    pub fn decorate(&mut self, kind: Decoration, values: &[u32]) -> &mut Self {
        self.undecorate(kind);
        self.decorations.push(Decorated::new(kind, values));
        self
    }

    /// Removes a decoration.
    pub fn undecorate(&mut self, kind: Decoration) {
        self.decorations.retain(|it| !it.is(kind));
    }

    /// The notes of a member.
    pub fn member(&self, index: usize) -> &MemberNotes {
        const NONE: &MemberNotes =
            &MemberNotes { name: String::new(), decorations: Vec::new(), bitfields: Vec::new() };
        self.members.get(index).unwrap_or(NONE)
    }

    /// The notes of a member, to change.
    pub fn member_mut(&mut self, index: usize) -> &mut MemberNotes {
        if self.members.len() <= index {
            self.members.resize_with(index + 1, MemberNotes::default);
        }
        &mut self.members[index]
    }

    /// The name of a member, or one made of its index.
    pub fn member_name(&self, index: usize) -> String {
        match self.member(index).name.as_str() {
            "" => format!("member{index}"),
            name => name.to_owned(),
        }
    }

    /// How firm its binding is. That of a ready module counts as preferred.
    pub fn claim(&self) -> Claim {
        match self.claim {
            Some(claim @ (Claim::Explicit | Claim::None)) => claim,
            _ if self.has(Decoration::Binding) => Claim::Preferred,
            _ => Claim::None,
        }
    }

    /// Its set and binding. As in Vulkan's languages, either is zero if it is not given.
    pub fn binding(&self) -> port_model::Binding {
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|kind| self.number(kind).unwrap_or_default());
        port_model::Binding { set, binding }
    }
}

impl MemberNotes {
    /// Whether it has a decoration.
    pub fn has(&self, kind: Decoration) -> bool {
        self.decorations.iter().any(|it| it.is(kind))
    }

    /// The number that a decoration gives.
    pub fn number(&self, kind: Decoration) -> Option<u32> {
        self.decorations.iter().find(|it| it.is(kind))?.number()
    }

    /// Adds a decoration, in place of any of its kind.
    pub fn decorate(&mut self, kind: Decoration, values: &[u32]) -> &mut Self {
        self.decorations.retain(|it| !it.is(kind));
        self.decorations.push(Decorated::new(kind, values));
        self
    }
}
