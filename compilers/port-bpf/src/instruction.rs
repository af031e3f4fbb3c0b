//! eBPF's instructions, as far as a loader changes and writes them.

/// The bytes of one slot. A wide load takes two.
pub const SIZE: usize = 8;

/// The opcode of a call.
pub const CALL: u8 = 0x85;
/// The opcode of the load of a 64-bit immediate.
pub const WIDE: u8 = 0x18;

/// What the source register of a call or a wide load says of its immediate.
pub mod pseudo {
    /// A call's is the distance to a function of the program.
    pub const LOCAL_CALL: u8 = 1;
    /// A call's is the id of a function of the kernel.
    pub const KERNEL_CALL: u8 = 2;
    /// A load's is a map's descriptor.
    pub const MAP: u8 = 1;
    /// A load's is a map's descriptor, and then an offset in its value.
    pub const MAP_VALUE: u8 = 2;
    /// A load's is the id of a symbol of the kernel, and then the descriptor of its module's BTF.
    pub const KERNEL_SYMBOL: u8 = 3;
    /// A load's is the distance to a function of the program.
    pub const FUNCTION: u8 = 4;
}

/// The bits of an opcode that give the size of an access, for each size.
const ACCESS_SIZES: [(u64, u8); 4] = [(4, 0x00), (2, 0x08), (1, 0x10), (8, 0x18)];
const ACCESS_MASK: u8 = 0x18;

/// One slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields of `bpf_insn`")]
pub struct Instruction {
    pub opcode: u8,
    pub destination: u8,
    pub source: u8,
    pub offset: i16,
    pub immediate: i32,
}

impl Instruction {
    /// Returns from the function.
    pub const EXIT: Self = Self::new(0x95, 0, 0);

    /// Calls a helper that does not exist, which the verifier minds only if it gets there.
    pub const POISON: Self = Self::call(0xbad_2310);

    const fn new(opcode: u8, destination: u8, immediate: i32) -> Self {
        Self { opcode, destination, source: 0, offset: 0, immediate }
    }

    /// Calls the helper of this number.
    pub const fn call(helper: i32) -> Self {
        Self::new(CALL, 0, helper)
    }

    /// Sets a register.
    pub const fn set(register: u8, value: i32) -> Self {
        Self::new(0xb7, register, value)
    }

    /// Loads 64 bits, which `source` may mark as one of [`pseudo`].
    pub fn wide(register: u8, source: u8, value: u64) -> [Self; 2] {
        let first = Self { source, ..Self::new(WIDE, register, value as i32) };
        [first, Self::new(0, 0, (value >> 32) as i32)]
    }

    /// Stores the low 1, 2, 4 or 8 bytes of `source` at the address in `destination`.
    pub fn store(destination: u8, source: u8, size: u64) -> Option<Self> {
        Self { source, ..Self::new(0x63, destination, 0) }.with_access_size(size)
    }

    /// Reads a slot.
    pub fn decode(bytes: [u8; SIZE], big_endian: bool) -> Self {
        let [opcode, registers, a, b, rest @ ..] = bytes;
        let (low, high) = (registers & 15, registers >> 4);
        let (destination, source, offset, immediate) = match big_endian {
            true => (high, low, i16::from_be_bytes([a, b]), i32::from_be_bytes(rest)),
            false => (low, high, i16::from_le_bytes([a, b]), i32::from_le_bytes(rest)),
        };
        Self { opcode, destination, source, offset, immediate }
    }

    /// Its bytes for this machine's kernel.
    pub fn encode(self) -> [u8; SIZE] {
        let registers = match cfg!(target_endian = "big") {
            true => self.destination << 4 | self.source,
            false => self.source << 4 | self.destination,
        };
        let ([a, b], [c, d, e, f]) = (self.offset.to_ne_bytes(), self.immediate.to_ne_bytes());
        [self.opcode, registers, a, b, c, d, e, f]
    }

    /// Whether it computes with its immediate.
    pub(crate) fn has_operand(self) -> bool {
        matches!(self.opcode & 15, 4 | 7)
    }

    /// The bytes that it loads or stores, if it does.
    pub(crate) fn access_size(self) -> Option<u64> {
        let size = ACCESS_SIZES.iter().find(|(_, bits)| *bits == self.opcode & ACCESS_MASK);
        size.filter(|_| matches!(self.opcode & 7, 1..=3)).map(|(size, _)| *size)
    }

    pub(crate) fn with_access_size(self, size: u64) -> Option<Self> {
        let (_, bits) = ACCESS_SIZES.iter().find(|(it, _)| *it == size)?;
        Some(Self { opcode: self.opcode & !ACCESS_MASK | bits, ..self })
    }
}

/// Poisons the instruction that `code` starts with, in both slots if it is wide.
pub(crate) fn poison(code: &mut [Instruction]) {
    let slots = if code.first().is_some_and(|it| it.opcode == WIDE) { 2 } else { 1 };
    code.iter_mut().take(slots).for_each(|slot| *slot = Instruction::POISON);
}

/// Has reads of kernel and user memory use the one helper that Linux had before 5.5.
pub fn use_old_probe_read(code: &mut [Instruction]) {
    for call in code.iter_mut().filter(|it| (it.opcode, it.source) == (CALL, 0)) {
        call.immediate = match call.immediate {
            112 | 113 => 4,
            114 | 115 => 45,
            other => other,
        };
    }
}
