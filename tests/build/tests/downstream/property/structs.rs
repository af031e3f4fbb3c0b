//! Generates structs, the kernels that fill them, and what `Debug` must then print.

use port_build::Language;
use std::fmt::Write;
use test_support::Random;

/// A struct is nested in later ones only while it has fewer numbers than this.
const SMALL: usize = 14;

#[derive(Clone)]
enum Ty {
    /// The type's name, its width in bits, and whether it is signed.
    Integer(&'static str, u32, bool),
    Float(&'static str),
    Bool,
    Enum,
    Vector(Box<Ty>, usize),
    Matrix {
        rows: usize,
        columns: usize,
        row_major: bool,
    },
    Array(Box<Ty>, usize),
    Struct(usize),
}

struct Member {
    ty: Ty,
    /// Whether it shares a union with a twin of its type.
    twin: bool,
}

/// One kernel's source, and a line for each struct.
pub struct Batch {
    pub source: String,
    pub printed: Vec<String>,
}

struct Generator<'a> {
    language: Language,
    random: &'a mut Random,
    structs: Vec<Vec<Member>>,
    /// How many numbers each struct has.
    weights: Vec<usize>,
    counter: usize,
}

impl Batch {
    pub fn new(language: Language, random: &mut Random, count: usize) -> Self {
        let mut generator =
            Generator { language, random, structs: Vec::new(), weights: Vec::new(), counter: 0 };
        let mut source = String::from(match language {
            Language::Hlsl => "",
            _ => "enum E { NEGATIVE = -1, ZERO, ONE };\n",
        });
        let mut printed = Vec::new();
        for index in 0..count {
            source += &generator.declare(index);
            let (mut stores, out) = (String::new(), format!("out{index}"));
            generator.counter = 0;
            printed.push(generator.fill(&Ty::Struct(index), &format!("{out}[1]"), &mut stores));
            generator.weights.push(generator.counter);
            source += &match language {
                Language::Hlsl => format!(
                    "RWStructuredBuffer<S{index}> {out};\ncbuffer C{index} {{ S{index} in{index}; }};\n\
                     [numthreads(1, 1, 1)] void fill{index}() {{\n{stores}}}\n\
                     [numthreads(1, 1, 1)] void copy{index}() {{ {out}[0] = in{index}; }}\n"
                ),
                Language::OpenCl => format!(
                    "kernel void fill{index}(global struct S{index} *{out}) {{\n{stores}}}\n"
                ),
                _ => format!(
                    "struct S{index} {out}[2];\n\
                     __attribute__((section(\"xdp\"))) int fill{index}(void *context) {{\n{stores}return 2;\n}}\n"
                ),
            };
        }
        Self { source, printed }
    }
}

impl Generator<'_> {
    fn one_in(&mut self, odds: usize) -> bool {
        self.random.below(odds) == 0
    }

    fn scalar(&mut self) -> Ty {
        use Ty::{Float, Integer};
        let (int, float) = (Integer("int", 32, true), Float("float"));
        let narrow =
            [Integer("char", 8, true), Integer("short", 16, true), Integer("long", 64, true)];
        let choices = match self.language {
            Language::Hlsl => vec![int, float.clone(), float, Integer("uint", 32, false), Ty::Bool],
            Language::OpenCl => {
                [&narrow[..], &[int, float, Float("double"), Integer("uchar", 8, false)]].concat()
            }
            _ => [
                &narrow[..],
                &[int, Integer("unsigned", 32, false), Integer("unsigned long", 64, false)],
            ]
            .concat(),
        };
        self.random.pick(&choices).clone()
    }

    fn ty(&mut self, may_be_array: bool) -> Ty {
        let small: Vec<usize> =
            (0..self.weights.len()).filter(|&index| self.weights[index] < SMALL).collect();
        let mut side = || 2 + self.random.below(3);
        let (rows, columns) = (side(), side());
        match (self.random.below(9), self.language) {
            (0 | 1, _) if may_be_array => {
                let deeper = self.one_in(4);
                Ty::Array(Box::new(self.ty(deeper)), rows - 1)
            }
            (2, _) if !small.is_empty() => Ty::Struct(*self.random.pick(&small)),
            (3 | 4, Language::Hlsl) => Ty::Vector(Box::new(self.scalar()), rows),
            (3 | 4, Language::OpenCl) => {
                Ty::Vector(Box::new(self.scalar()), *self.random.pick(&[2, 3, 3, 4, 8]))
            }
            (5, Language::Hlsl) => Ty::Matrix { rows, columns, row_major: self.one_in(2) },
            (5, _) => Ty::Enum,
            _ => self.scalar(),
        }
    }

    /// A type's name and what follows the member's.
    fn spell(&self, ty: &Ty) -> (String, String) {
        let name = match ty {
            Ty::Integer(name, ..) | Ty::Float(name) => (*name).to_owned(),
            Ty::Bool => "bool".to_owned(),
            Ty::Enum => "enum E".to_owned(),
            Ty::Vector(lane, count) => format!("{}{count}", self.spell(lane).0),
            Ty::Matrix { rows, columns, row_major } => {
                format!(
                    "{} float{rows}x{columns}",
                    if *row_major { "row_major" } else { "column_major" }
                )
            }
            Ty::Struct(index) if self.language == Language::Hlsl => format!("S{index}"),
            Ty::Struct(index) => format!("struct S{index}"),
            Ty::Array(element, count) => {
                let (name, suffix) = self.spell(element);
                return (name, format!("[{count}]{suffix}"));
            }
        };
        (name, String::new())
    }

    fn declare(&mut self, index: usize) -> String {
        let is_c = self.language != Language::Hlsl;
        let (mut text, mut members) = (format!("struct S{index} {{\n"), Vec::new());
        for number in 0..=self.random.below(6) {
            let mut ty = self.ty(true);
            let (name, mut suffix) = self.spell(&ty);
            let twin = is_c && self.one_in(8);
            if let (Language::Ebpf, Ty::Integer(_, bits, _), true) =
                (self.language, &mut ty, self.one_in(2))
            {
                *bits = 2 + self.random.below(*bits as usize - 1) as u32;
                suffix = format!(" : {bits}");
            } else if is_c && self.one_in(12) {
                suffix += " __attribute__((aligned(16)))";
            }
            let member = format!("{name} m{number}{suffix};");
            match twin {
                true => writeln!(text, "union {{ {member} {name} twin{number}{suffix}; }};"),
                false => writeln!(text, "{member}"),
            }
            .unwrap();
            members.push(Member { ty, twin });
        }
        self.structs.push(members);
        let attributes = ["", "", "", "packed", "aligned(32)", "packed, aligned(2)"];
        match is_c {
            true => format!("{text}}} __attribute__(({}));\n", self.random.pick(&attributes)),
            false => text + "};\n",
        }
    }

    /// Adds the statements that fill `place`, and returns what it then prints as.
    fn fill(&mut self, ty: &Ty, place: &str, stores: &mut String) -> String {
        // Only a member itself prints as text, not a row of one.
        let is_text = self.language == Language::Ebpf && !place.ends_with(']');
        let mut list = |count: usize, item: &mut dyn FnMut(&mut Self, usize) -> String| {
            format!(
                "[{}]",
                (0..count).map(|index| item(self, index)).collect::<Vec<_>>().join(", ")
            )
        };
        match ty {
            Ty::Array(element, count)
                if is_text && matches!(**element, Ty::Integer("char", ..)) =>
            {
                let mut byte = |at| self.fill(element, &format!("{place}[{at}]"), stores);
                let bytes =
                    Vec::from_iter((0..*count).map(|at| byte(at).parse::<i8>().unwrap() as u8));
                format!("\"{}\"", bytes.split(|&byte| byte == 0).next().unwrap().escape_ascii())
            }
            Ty::Array(element, count) => {
                list(*count, &mut |this, at| this.fill(element, &format!("{place}[{at}]"), stores))
            }
            Ty::Vector(lane, count) => list(*count, &mut |this, at| {
                let swizzle = if this.language == Language::Hlsl {
                    format!("[{at}]")
                } else {
                    format!(".s{at}")
                };
                this.fill(lane, &format!("{place}{swizzle}"), stores)
            }),
            &Ty::Matrix { rows, columns, row_major } => {
                let (outer, inner) = if row_major { (rows, columns) } else { (columns, rows) };
                list(outer, &mut |this, a| {
                    let cells = (0..inner).map(|b| {
                        let (row, column) = if row_major { (a, b) } else { (b, a) };
                        this.fill(&Ty::Float("float"), &format!("{place}[{row}][{column}]"), stores)
                    });
                    format!("[{}]", cells.collect::<Vec<_>>().join(", "))
                })
            }
            Ty::Struct(index) => {
                let mut members = Vec::new();
                for number in 0..self.structs[*index].len() {
                    let Member { ty, twin } = &self.structs[*index][number];
                    let (ty, twin) = (ty.clone(), *twin);
                    let value = self.fill(&ty, &format!("{place}.m{number}"), stores);
                    members.push(format!("m{number}: {value}"));
                    members.extend(twin.then(|| format!("twin{number}: {value}")));
                }
                format!("S{index} {{ {} }}", members.join(", "))
            }
            scalar => {
                let (literal, printed) = self.next_value(scalar);
                writeln!(stores, "{place} = {literal};").unwrap();
                printed
            }
        }
    }

    /// A value that differs from the earlier ones, if the type has room, and fills its bits.
    fn next_value(&mut self, ty: &Ty) -> (String, String) {
        self.counter += 1;
        let both = |text: String| (text.clone(), text);
        match *ty {
            Ty::Integer(_, bits, signed) => {
                let pattern =
                    (self.counter as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) << (64 - bits);
                match signed {
                    true => both((pattern.cast_signed() >> (64 - bits)).to_string()),
                    false => (
                        format!("{}u", pattern >> (64 - bits)),
                        (pattern >> (64 - bits)).to_string(),
                    ),
                }
            }
            Ty::Bool => ("true".to_owned(), "1".to_owned()),
            Ty::Enum => both(["NEGATIVE", "ONE"][self.counter % 2].to_owned()),
            _ => both(format!("{}.5", self.counter)),
        }
    }
}
