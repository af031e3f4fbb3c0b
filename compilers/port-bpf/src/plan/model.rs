//! What a plan holds.

use crate::abi::Shape;
use crate::btf::{Btf, Draft, Record};
use crate::co_re::{Access, Answer};
use crate::error::{Error, Result};
use crate::instruction::{self, CALL, Instruction, pseudo};
use crate::kconfig::Form;
use crate::section::Section;
use std::collections::HashMap;

/// The starts of the variables by which `<port/bpf.h>` says more about a map, whose name follows.
pub mod anchor {
    /// It points to the type of a buffer's records.
    pub const RECORD: &str = "port_record_";
    /// It describes one of a buffer's several types of record. [`TAG`] and its tag follow the name.
    pub const CASE: &str = "port_case_";
    /// See [`CASE`].
    pub const TAG: &str = "_port_tag_";
    /// The map has an entry for each CPU.
    pub const EACH_CPU: &str = "port_each_cpu_";

    /// Whether `name` is one of them.
    pub fn is_one(name: &str) -> bool {
        [RECORD, CASE, EACH_CPU].iter().any(|start| name.starts_with(start))
    }
}

/// An object, ready for a kernel.
#[derive(Debug)]
pub struct Plan {
    /// Its licence.
    pub licence: String,
    /// Its types, with each variable at its place.
    pub btf: Btf,
    /// The same, as a kernel takes them.
    pub for_kernel: Draft,
    /// Its maps, and one for each section of variables.
    pub maps: Vec<Map>,
    /// The map, the offset and the size of each variable.
    pub variables: HashMap<String, (usize, u32, u32)>,
    /// Its programs.
    pub programs: Vec<Program>,
    /// What it expects of the kernel by name.
    pub externs: Vec<Extern>,
    /// What it asks about the kernel's types.
    pub accesses: Vec<Access>,
}

/// A map to create.
#[derive(Clone, Debug, Default)]
pub struct Map {
    /// The name of its variable, or of its section.
    pub name: String,
    /// What it is for.
    pub role: Role,
    /// Its kind and sizes, where zero leaves one to the loader.
    pub shape: Shape,
    /// The NUMA node for its memory, if its flags ask for one.
    pub numa_node: u32,
    /// The id of the key's type; zero if it has none.
    pub key_type: u32,
    /// The id of the type of a value, of a section, or of a `struct_ops` table.
    pub value_type: u32,
    /// The ids of the types of a buffer's records.
    pub record_types: Vec<u32>,
    /// Whether it is pinned under its name.
    pub pinned: bool,
    /// Whether it is created only on request.
    pub optional: bool,
    /// What the maps inside it are like.
    pub inner: Option<Box<Self>>,
    /// What `.values` puts at each index, or a `struct_ops` table at each offset.
    pub slots: Vec<(u32, Slot)>,
    /// The first bytes of a section, of an arena or of a table. The rest are zeros.
    pub contents: Vec<u8>,
    /// The variables in it that start as an address.
    pub pointers: Vec<Pointer>,
}

/// What a [`Map`] is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It is a variable of `.maps`.
    #[default]
    Declared,
    /// Variables that programs change.
    Variables,
    /// Variables that are fixed before any program loads.
    Constants,
    /// The `__kconfig` variables.
    Kconfig,
    /// A table of operations that the kernel calls.
    StructOps,
}

/// An index into the plan's programs or maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Slot {
    Program(usize),
    Map(usize),
}

/// Eight bytes that hold the address of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// Where they are.
    pub at: u32,
    /// The map that holds the variable.
    pub map: usize,
    /// Its offset there.
    pub offset: u64,
}

/// Something of the kernel's.
#[derive(Clone, Debug)]
pub struct Extern {
    /// Its name.
    pub name: String,
    /// Whether it may be absent.
    pub weak: bool,
    /// What it is.
    pub kind: ExternKind,
}

/// What an [`Extern`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExternKind {
    /// A function, with the id of its prototype.
    Function(u32),
    /// A variable, with the id of its type.
    Variable(u32),
    /// A symbol of which only the address is wanted.
    Address,
    /// An option of the kernel's configuration.
    Kconfig {
        /// How it is declared.
        form: Form,
        /// Its first byte in the map of them all.
        offset: u32,
        /// Its size.
        size: u32,
    },
}

/// A program, followed by the functions that it calls.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its function's name.
    pub name: String,
    /// What its section means.
    pub section: &'static Section,
    /// What its section names after that.
    pub target: Option<String>,
    /// Its instructions.
    pub code: Vec<Instruction>,
    /// The first instruction and the type of each function.
    pub functions: Vec<[u32; 2]>,
    /// The first instruction of each line of source, and its record.
    pub lines: Vec<(u32, Record)>,
    /// The instructions that only a kernel can complete.
    pub holes: Vec<(usize, Hole)>,
}

/// What an instruction lacks. Each index is into the plan's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    /// A map.
    Map(usize),
    /// The address of a byte of a map's one value.
    Value(usize, u32),
    /// A function or an address of the kernel's.
    Extern(usize),
    /// The answer to an access.
    Access(usize),
}

/// What a kernel has for a [`Hole`].
#[derive(Clone, Copy, Debug)]
pub enum Filling<'a> {
    /// A map's descriptor.
    Map(i32),
    /// A map's descriptor, and an offset in its value.
    Value(i32, u32),
    /// A function or a variable that BTF describes.
    Symbol {
        /// Its id.
        id: u32,
        /// The descriptor of its module's BTF, or zero.
        module: i32,
        /// The place of that descriptor in the list that the program is loaded with.
        module_index: i16,
    },
    /// A plain address; zero for what is weak and absent.
    Address(u64),
    /// An answer of CO-RE.
    Answer(&'a Answer),
}

/// A program's instructions for one kernel.
#[derive(Debug)]
pub struct Filled {
    /// The instructions.
    pub code: Vec<Instruction>,
    /// Those that nothing could fill, with the reason. The verifier refuses one if it reaches it.
    pub poisoned: Vec<(usize, Error)>,
}

impl Filled {
    /// Why an instruction is poisoned, if it is.
    pub fn reason_at(&self, index: usize) -> Option<&Error> {
        self.poisoned.iter().find(|(at, _)| *at == index).map(|(_, reason)| reason)
    }
}

impl Program {
    /// Completes the instructions with what `fill` has for each hole.
    pub fn fill<'a>(&self, mut fill: impl FnMut(Hole) -> std::io::Result<Filling<'a>>) -> Filled {
        let mut filled = Filled { code: self.code.clone(), poisoned: Vec::new() };
        for &(index, hole) in &self.holes {
            let code = &mut filled.code[index..];
            if let Err(reason) = fill(hole).map_err(Error::missing).and_then(|it| it.apply(code)) {
                instruction::poison(code);
                filled.poisoned.push((index, reason));
            }
        }
        filled
    }

    /// Whether it calls `bpf_tail_call`.
    pub fn makes_tail_calls(&self) -> bool {
        self.code.iter().any(|it| (it.opcode, it.source, it.immediate) == (CALL, 0, 12))
    }

    /// The file, the number and the text of the line that an instruction came from.
    pub fn line<'a>(&self, btf: &'a Btf, index: u32) -> Option<(&'a str, u32, &'a str)> {
        // Line 0 marks what the optimiser has merged.
        let (_, [file, text, place]) =
            self.lines.iter().rfind(|(at, it)| *at <= index && it[2] >> 10 > 0)?;
        Some((
            btf.string(*file).ok()?.trim_start_matches("./"),
            place >> 10,
            btf.string(*text).ok()?,
        ))
    }
}

impl Filling<'_> {
    fn apply(self, code: &mut [Instruction]) -> Result<()> {
        let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        let (source, value) = match (self, &mut *code) {
            (Self::Answer(answer), _) => return answer.apply(code),
            (Self::Symbol { id, module_index: offset, .. }, [call, ..]) if call.opcode == CALL => {
                *call = Instruction {
                    source: pseudo::KERNEL_CALL,
                    offset,
                    ..Instruction::call(id.cast_signed())
                };
                return Ok(());
            }
            (_, [Instruction { opcode: CALL, .. }, ..]) => {
                let advice = "this kernel lacks the weak function that is called here: ask `bpf_ksym_exists` first";
                return Err(Error::missing(advice));
            }
            (Self::Map(map), _) => (pseudo::MAP, pair(map.cast_unsigned(), 0)),
            (Self::Value(map, offset), _) => (pseudo::MAP_VALUE, pair(map.cast_unsigned(), offset)),
            (Self::Symbol { id, module, .. }, _) => {
                (pseudo::KERNEL_SYMBOL, pair(id, module.cast_unsigned()))
            }
            (Self::Address(address), _) => (0, address),
        };
        let [low, high, ..] = code else {
            return Err(Error::malformed("a wide load is cut short"));
        };
        [*low, *high] = Instruction::wide(low.destination, source, value);
        Ok(())
    }
}
