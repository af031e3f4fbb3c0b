//! What a shader calls where OpenCL C calls its library. Stable Rust has no portable vectors, so
//! the files of `shader/runtime` define each for a whole wave, under the name that it has here.

use Kind::{Bool, Long, Pointer, Word};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Builtin {
    Pure(Pure),
    Call(Routine),
    /// Takes a pointer, an offset and whether that is valid, and gives a word for each field.
    Load(Fields),
    /// Takes the same, and a word for each field.
    Store(Fields),
    /// The address of so many words for each lane, on the stack.
    Stack(u32),
    /// The address of these constant words.
    Table(Vec<u32>),
}

/// Words at fixed distances from one address.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fields {
    pub offsets: Vec<u32>,
    /// If the address is that of an element of an array, the size of one.
    pub element: Option<u32>,
    /// Whether another core may change them meanwhile.
    pub is_contended: bool,
}

/// What a value is kept in. Narrow integers are zero-extended, and a `half` is kept as a `float`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Bool,
    Word,
    Long,
    Pointer,
}

/// The forms in which the runtime has an operation. The writer makes up for a missing one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Forms {
    Scalar,
    Wide,
    Both,
}

macro_rules! pure {
    ($($forms:ident: $($variant:ident $name:literal $(-> $result:ident)?),*;)*) => {
        /// An operation on one lane's values. Its result is of its last input's kind, unless it says.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Pure {
            $($($variant),*),*
        }

        impl Pure {
            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name),*),* }
            }

            pub fn forms(self) -> Forms {
                match self { $($(Self::$variant => Forms::$forms),*),* }
            }

            pub fn result(self) -> Option<Kind> {
                match self { $($(Self::$variant => None$(.or(Some($result)))?),*),* }
            }
        }
    };
}

pure! {
    Both: Add "add", Sub "sub", Mul "mul", And "and", Or "or", Xor "xor", Select "select",
        ShiftLeft "shl", ShiftRight "shr", SignedShiftRight "sar",
        Min "min", Max "max", SignedMin "smin", SignedMax "smax",
        Equal "eq" -> Bool, Below "below" -> Bool, Less "less" -> Bool,
        FloatAdd "fadd", FloatSub "fsub", FloatMul "fmul", FloatDivide "fdiv", MulAdd "mul_add",
        FloatMin "fmin", FloatMax "fmax", Sqrt "sqrt", Floor "floor", Ceil "ceil", Trunc "trunc",
        Round "round", FloatEqual "feq" -> Bool, FloatLess "flt" -> Bool, FloatAtMost "fle" -> Bool,
        FromSigned "from_signed", FromUnsigned "from_unsigned",
        ToSigned "to_signed", ToUnsigned "to_unsigned";
    Scalar: Divide "div", Remainder "rem", SignedDivide "sdiv", SignedRemainder "srem",
        MulHigh "mul_high", SignedMulHigh "smul_high", Fused "fused",
        CountOnes "count_ones", LeadingZeros "leading_zeros", TrailingZeros "trailing_zeros",
        Reverse "reverse", ToHalf "to_half", FromHalf "from_half",
        Pack "pack" -> Long, Low "low" -> Word, High "high" -> Word,
        ToDouble "to_double" -> Long, FromDouble "from_double" -> Word,
        LongToFloat "long_to_float" -> Word, UnsignedLongToFloat "unsigned_long_to_float" -> Word;
    Wide: Exp "exp", Exp2 "exp2", Log "log", Log2 "log2", Sin "sin", Cos "cos", Atan "atan",
        Tanh "tanh";
}

/// How a builtin depends on the lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// Its result depends only on its operands.
    Pure,
    /// A load or a store, which is made once if all lanes have the same operands.
    Access,
    /// It gives all active lanes one result.
    Agreed,
    /// It gives each a result of its own.
    Varying,
    /// The same, and it changes something.
    Effect,
    /// The same, and only the checked device calls it.
    Check,
}

macro_rules! routines {
    ($($class:ident: $($variant:ident $name:literal $uniform:literal $results:expr),*;)*) => {
        /// A function of the runtime.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Routine {
            $($($variant),*),*
        }

        impl Routine {
            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name),*),* }
            }

            pub fn class(self) -> Class {
                match self { $($(Self::$variant => Class::$class),*),* }
            }

            /// How many of its first inputs must be the same for all lanes.
            pub fn uniform_inputs(self) -> usize {
                match self { $($(Self::$variant => $uniform),*),* }
            }

            pub fn results(self) -> &'static [Kind] {
                match self { $($(Self::$variant => &$results),*),* }
            }
        }
    };
}

routines! {
    Pure: GroupId "group_id" 2 [Word], GroupCount "group_count" 2 [Word],
        GridOffset "grid_offset" 2 [Word], Specialised "specialised" 3 [Long],
        Argument "argument" 2 [Pointer], Member "member" 2 [Pointer], Start "start" 1 [Pointer],
        Size "size" 1 [Word], Advance "advance" 2 [Pointer], Extent "extent" 2 [Word],
        Texels "texels" 1 [Pointer];
    Agreed: Wave "wave" 0 [Word], Ballot "ballot" 0 [Word], First "first" 0 [Word];
    Varying: Lane "lane" 0 [Word], Active "active" 0 [Bool], Shuffle "shuffle" 0 [Word],
        LoadNarrow "load_narrow" 2 [Word], LoadOwn "load_own" 1 [Word],
        Locate "locate" 1 [Word], Read "read" 1 [Word; 4], Sample "sample" 3 [Word; 4],
        Gather "gather_texels" 4 [Word; 4];
    Effect: StoreNarrow "store_narrow" 2 [], StoreOwn "store_own" 1 [], Clear "clear" 2 [],
        Atomic "atomic" 3 [Word], LongAtomic "long_atomic" 3 [Long], Fence "fence" 0 [],
        Barrier "barrier" 0 [],
        Write "write" 1 [], PackPrinted "pack_printed" 3 [], Print "print" 4 [];
    Check: Observe "observe" 7 [], ObserveStore "observe_store" 7 [], Report "report" 4 [];
}

impl Builtin {
    pub fn class(&self) -> Class {
        match self {
            Self::Pure(_) | Self::Stack(_) | Self::Table(_) => Class::Pure,
            Self::Load(_) | Self::Store(_) => Class::Access,
            Self::Call(routine) => routine.class(),
        }
    }

    /// How many of its first operands must be the same for all lanes.
    pub fn uniform_inputs(&self) -> usize {
        match self {
            Self::Pure(_) | Self::Stack(_) | Self::Table(_) => 0,
            Self::Load(_) | Self::Store(_) => 1,
            Self::Call(routine) => routine.uniform_inputs(),
        }
    }

    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Store(_)) || matches!(self.class(), Class::Effect | Class::Check)
    }
}

impl Routine {
    pub fn is_for_images(self) -> bool {
        use Routine::{Extent, Gather, Locate, Read, Sample, Texels, Write};
        matches!(self, Extent | Texels | Locate | Read | Sample | Gather | Write)
    }
}

/// What [`Routine::Atomic`] does. `shader/runtime/atomics.rs` has the same numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Update {
    Load,
    Exchange,
    CompareExchange,
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    SignedMin,
    SignedMax,
    FloatAdd,
    FloatMin,
    FloatMax,
}
