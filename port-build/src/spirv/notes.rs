//! Names, decorations, and the facts that Port's front ends leave for its linker.

use super::instruction::{Id, Instruction, Operand};
use super::module::Module;
use port_model::Location;
use rspirv::spirv::{Decoration, LinkageType, Op};

const FACT_PREFIX: &str = "port.";

/// What the source says of an id, and SPIR-V has no word for.
///
/// A fact is stored as a further `OpName`. It thus survives in a `.spv` file, and other linkers
/// pass it by, where a decoration would make them find an import unlike its export.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fact {
    /// Where it is declared, as `line:file`.
    Place,
    /// A function's `in`, `out` and `inout`, with commas between.
    Directions,
    /// The function runs the `static` initialisers that its module's exports rely on.
    Initialiser,
    /// Variables with the same text here are one variable.
    Identity,
    /// How firm a resource's binding is: see [`Claim`](super::bindings::Claim).
    Claim,
}

impl Fact {
    fn prefix(self) -> String {
        format!("{FACT_PREFIX}{self:?}=")
    }
}

/// Whether `note` holds a [`Fact`].
pub(crate) fn is_fact(note: &Instruction) -> bool {
    note.op == Op::Name && note.string(1).starts_with(FACT_PREFIX)
}

pub(crate) fn is_name(note: &Instruction) -> bool {
    matches!(note.op, Op::Name | Op::MemberName)
}

fn is_decoration(note: &Instruction, decoration: Decoration) -> bool {
    note.op == Op::Decorate && note.word(1) == decoration as u32
}

fn is_member_decoration(note: &Instruction, member: u32, decoration: Decoration) -> bool {
    note.op == Op::MemberDecorate && note.word(1) == member && note.word(2) == decoration as u32
}

impl Module {
    pub fn notes_of(&self, id: Id) -> &[Instruction] {
        self.notes.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn add_note(&mut self, op: Op, id: Id, rest: impl IntoIterator<Item = Operand>) {
        let note = Instruction::new(op, 0, 0, [Operand::Id(id)].into_iter().chain(rest));
        self.notes.entry(id).or_default().push(note);
    }

    pub fn remove_notes(&mut self, id: Id, unwanted: impl Fn(&Instruction) -> bool) {
        if let Some(notes) = self.notes.get_mut(&id) {
            notes.retain(|note| !unwanted(note));
        }
    }

    /// Gives `to` the names and decorations of `from`.
    pub fn copy_notes(&mut self, from: Id, to: Id) {
        for note in self.notes_of(from).to_vec() {
            self.add_note(note.op, to, note.operands.into_iter().skip(1));
        }
    }

    /// The name of `id`; empty if it has none.
    pub fn name(&self, id: Id) -> String {
        let name = self.notes_of(id).iter().find(|note| note.op == Op::Name && !is_fact(note));
        name.map(|note| note.string(1)).unwrap_or_default()
    }

    pub fn set_name(&mut self, id: Id, name: &str) {
        self.remove_notes(id, |note| note.op == Op::Name && !is_fact(note));
        self.add_note(Op::Name, id, Operand::string(name));
        // Other tools take the first name.
        self.notes.entry(id).or_default().rotate_right(1);
    }

    pub fn member_name(&self, id: Id, member: u32) -> String {
        let mut names = self.notes_of(id).iter().filter(|note| note.op == Op::MemberName);
        let name = names.find(|note| note.word(1) == member).map(|note| note.string(2));
        name.unwrap_or_else(|| format!("member{member}"))
    }

    /// The first operand of a decoration, or zero if it takes none.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        let note = self.notes_of(id).iter().find(|note| is_decoration(note, decoration))?;
        Some(note.word(2))
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }

    pub fn undecorate(&mut self, id: Id, decoration: Decoration) {
        self.remove_notes(id, |note| is_decoration(note, decoration));
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, values: &[u32]) {
        self.undecorate(id, decoration);
        let words = [decoration as u32].into_iter().chain(values.iter().copied());
        self.add_note(Op::Decorate, id, words.map(Operand::Literal));
    }

    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        let mut notes = self.notes_of(id).iter();
        Some(notes.find(|note| is_member_decoration(note, member, decoration))?.word(3))
    }

    pub fn set_offset(&mut self, id: Id, member: u32, offset: u32) {
        self.remove_notes(id, |note| is_member_decoration(note, member, Decoration::Offset));
        let words = [member, Decoration::Offset as u32, offset];
        self.add_note(Op::MemberDecorate, id, words.map(Operand::Literal));
    }

    /// The name under which `id` is imported or exported.
    pub fn linkage(&self, id: Id) -> Option<(String, LinkageType)> {
        let mut notes = self.notes_of(id).iter();
        let note = notes.find(|note| is_decoration(note, Decoration::LinkageAttributes))?;
        Some((note.string(2), LinkageType::from_u32(note.operands.last()?.word())?))
    }

    pub fn set_linkage(&mut self, id: Id, name: &str, kind: LinkageType) {
        let words: Vec<u32> =
            Operand::string(name).map(Operand::word).chain([kind as u32]).collect();
        self.decorate(id, Decoration::LinkageAttributes, &words);
    }

    pub fn fact(&self, id: Id, fact: Fact) -> Option<String> {
        let prefix = fact.prefix();
        let mut names = self.notes_of(id).iter().filter(|note| note.op == Op::Name);
        names.find_map(|note| note.string(1).strip_prefix(&prefix).map(str::to_owned))
    }

    pub fn set_fact(&mut self, id: Id, fact: Fact, value: &str) {
        let prefix = fact.prefix();
        self.remove_notes(id, |note| note.op == Op::Name && note.string(1).starts_with(&prefix));
        self.add_note(Op::Name, id, Operand::string(&(prefix + value)));
    }

    pub fn place(&self, id: Id) -> Option<Location> {
        let place = self.fact(id, Fact::Place)?;
        let (line, file) = place.split_once(':')?;
        Some(Location::new(file, line.parse().ok()?))
    }

    pub fn set_place(&mut self, id: Id, place: &Location) {
        self.set_fact(id, Fact::Place, &format!("{}:{}", place.line, place.file));
    }
}
