//! BTF for the kernel: finished where clang leaves gaps, and cut down to what an old kernel knows.
//!
//! Every type keeps its id, so that nothing which names one has to change.

use super::read::{Btf, HEAD, Kind, MAGIC, VERSION, bytes_of};
use super::view::Type;

/// Something that BTF has gained since Linux 5.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Variables and their sections, from 5.2.
    Variables,
    /// Functions that are verified on their own, from 5.6.
    GlobalFunctions,
    /// Floating-point types, from 5.13.
    Floats,
    /// Tags on declarations, from 5.16.
    DeclarationTags,
    /// Tags on types, from 5.17.
    TypeTags,
    /// Signed and 64-bit enums, from 6.0.
    WideEnums,
    /// Tags that stand for attributes, from 6.15.
    AttributeTags,
}

/// Types that can be changed.
#[derive(Clone, Debug)]
pub struct Draft {
    /// The words of each type, from the id 1.
    pub(super) types: Vec<Vec<u32>>,
    strings: Vec<u8>,
}

const FLAG: u32 = 1 << 31;

fn info(kind: Kind, count: usize) -> u32 {
    (kind as u32) << 24 | count as u32
}

/// `void *`, which every kernel takes and nothing depends on.
fn filler() -> Vec<u32> {
    vec![0, info(Kind::Pointer, 0), 0]
}

impl Draft {
    pub(crate) fn of(btf: &Btf) -> Self {
        let types = btf.types().map(|ty| ty.all_words().collect()).collect();
        Self { types, strings: btf.string_table().to_vec() }
    }

    fn words(&mut self, ty: Type<'_>) -> &mut Vec<u32> {
        &mut self.types[ty.id as usize - 1]
    }

    /// Leaves a type out, which nothing but a tag may refer to.
    pub(crate) fn erase(&mut self, ty: Type<'_>) {
        *self.words(ty) = filler();
    }

    /// Has the verifier follow calls into a function, and not check it on its own.
    pub(crate) fn make_static(&mut self, function: Type<'_>) {
        self.words(function)[1] = info(Kind::Function, 0);
    }

    /// Makes a declared variable a defined one.
    pub(crate) fn define(&mut self, variable: Type<'_>) {
        self.words(variable)[HEAD] = 1;
    }

    /// Gives a section its size, and its variables: each one's id, offset and size.
    pub(crate) fn lay_out(&mut self, section: Type<'_>, size: u32, mut variables: Vec<[u32; 3]>) {
        variables.sort_by_cached_key(|[_, offset, _]| u64::from(*offset));
        let head = [section.word(0), info(Kind::Section, variables.len()), size];
        *self.words(section) = [&head, variables.as_flattened()].concat();
    }

    /// The types without what a kernel `lacks`. Sizes and offsets stay.
    #[must_use]
    pub fn without(&self, lacks: &[Feature]) -> Self {
        let mut draft = self.clone();
        for words in &mut draft.types {
            let lacks = |feature| lacks.contains(&feature);
            let (name, size, is_attribute) = (words[0], words[2], words[1] & FLAG != 0);
            let lacks_tag = |tag| lacks(tag) || (is_attribute && lacks(Feature::AttributeTags));
            match Kind::of(words[1]) {
                Kind::Variable | Kind::Section if lacks(Feature::Variables) => *words = filler(),
                Kind::Function if lacks(Feature::GlobalFunctions) => {
                    words[1] = info(Kind::Function, 0)
                }
                Kind::Float if lacks(Feature::Floats) => {
                    *words = vec![0, info(Kind::Struct, 0), size]
                }
                Kind::DeclarationTag if lacks_tag(Feature::DeclarationTags) => *words = filler(),
                Kind::TypeTag if lacks_tag(Feature::TypeTags) => {
                    *words = vec![0, info(Kind::Const, 0), size]
                }
                Kind::Enum if lacks(Feature::WideEnums) => words[1] &= !FLAG,
                Kind::WideEnum if lacks(Feature::WideEnums) => {
                    let signed = u32::from(is_attribute) << 24;
                    *words = vec![name, info(Kind::Integer, 0), size, signed | (size.min(16) * 8)];
                }
                _ => {}
            }
        }
        draft
    }

    /// The bytes, for this machine's kernel.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode(cfg!(target_endian = "big"))
    }

    pub(crate) fn encode(&self, big_endian: bool) -> Vec<u8> {
        let is_erased = |id: u32| self.types.get((id as usize).wrapping_sub(1)) == Some(&filler());
        let mut words = Vec::new();
        for ty in &self.types {
            match Kind::of(ty[1]) {
                Kind::DeclarationTag if is_erased(ty[2]) => words.extend(filler()),
                _ => words.extend(ty),
            }
        }
        let length = 4 * words.len() as u32;
        let header = [24, 0, length, length, self.strings.len() as u32];
        let mut bytes =
            [if big_endian { MAGIC.to_be_bytes() } else { MAGIC.to_le_bytes() }, [VERSION, 0]]
                .concat();
        bytes.extend(bytes_of(&header, big_endian));
        bytes.extend(bytes_of(&words, big_endian));
        bytes.extend(&self.strings);
        bytes
    }
}

impl Feature {
    /// Every one.
    pub const ALL: [Self; 7] = [
        Self::Variables,
        Self::GlobalFunctions,
        Self::Floats,
        Self::DeclarationTags,
        Self::TypeTags,
        Self::WideEnums,
        Self::AttributeTags,
    ];

    /// The least BTF that only a kernel with the feature takes.
    pub fn sample(self) -> Vec<u8> {
        let integer = vec![1, info(Kind::Integer, 0), 4, 32];
        let variable = vec![1, info(Kind::Variable, 0), 1, 0];
        let rest = match self {
            Self::Variables => vec![variable, vec![1, info(Kind::Section, 1), 4, 2, 0, 4]],
            Self::GlobalFunctions => {
                vec![vec![0, info(Kind::Prototype, 0), 1], vec![1, info(Kind::Function, 1), 2]]
            }
            Self::Floats => vec![vec![1, info(Kind::Float, 0), 4]],
            Self::DeclarationTags => {
                vec![variable, vec![1, info(Kind::DeclarationTag, 0), 2, u32::MAX]]
            }
            Self::TypeTags => vec![vec![1, info(Kind::TypeTag, 0), 1]],
            Self::WideEnums => vec![vec![1, info(Kind::WideEnum, 0), 8]],
            Self::AttributeTags => vec![vec![1, info(Kind::TypeTag, 0) | FLAG, 1]],
        };
        Draft { types: [vec![integer], rest].concat(), strings: b"\0a\0".to_vec() }.to_bytes()
    }
}
