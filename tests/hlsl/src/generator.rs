//! Seeded shaders whose results the language defines exactly.
//!
//! Every float is a small multiple of a half, so no operation rounds, and it does not matter what
//! a compiler fuses. No operand of `&&`, `||` or `?:` has an effect, since DXC 1.7 evaluates all,
//! and no struct has a base, on which it crashes.

use fastrand::Rng;

const INTEGERS: [&str; 6] = ["int16_t", "uint16_t", "int", "uint", "int64_t", "uint64_t"];
const FLOATS: [&str; 3] = ["float16_t", "float", "double"];

/// How many functions a shader has. Each of the four threads stores the result of each.
pub const FUNCTIONS: usize = 6;

const PRELUDE: &str = "
[[vk::binding(0)]] RWStructuredBuffer<uint> Out;
template <typename T> T tame(T x) { return trunc(clamp(x, (T)-15, (T)15) * (T)2) / (T)2; }
template <typename T> T larger(T a, T b) { if (a < b) return b; return a; }
template <> uint larger<uint>(uint a, uint b) { return a ^ b; }
template <typename T, int N> T nth(T all[N], uint at) { return all[at % N]; }
template <typename T> void swap(inout T a, inout T b) { T old = a; a = b; b = old; }
template <typename T> struct Box {
    T one; vector<T, 3> three; T row[4];
    T pick(uint at) { return at % 2 == 0 ? one : three[at % 3]; }
    void push(T value) { row[0] = row[3]; row[3] = one; one = value; }
    Box<T> operator+(Box<T> other) { other.three = three.zxy; return other; }
};
enum Mode { Low = -2, Middle, High = 5 };
struct Walker { int count; uint trail; void step(uint to) { trail = trail * 3 + to + count; count++; } };
static uint sum = 7;
void mix(uint value) { sum = sum * 31 + value; }
";

struct Generator {
    rng: Rng,
    /// How many loops are around the present statement.
    loops: u32,
}

/// The shader of a seed. It needs `-enable-16bit-types`.
pub fn shader(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), loops: 0 };
    let functions: String = (0..FUNCTIONS).map(|index| generator.function(index)).collect();
    let calls: String = (0..FUNCTIONS)
        .map(|index| format!("run{index}(id.x); Out[{index} * 4 + id.x] = sum; sum = 7;\n"))
        .collect();
    let main = "[numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID)";
    format!("{PRELUDE}{functions}{main} {{\n{calls}}}\n")
}

fn numbers() -> impl Iterator<Item = &'static str> {
    INTEGERS.into_iter().chain(FLOATS)
}

/// Adds all the bits of a value to the result.
fn mixed(ty: &str, value: &str) -> String {
    match ty {
        "int64_t" | "uint64_t" => format!("mix((uint)({value})); mix((uint)(({value}) >> 32));"),
        _ if FLOATS.contains(&ty) => format!("mix((int)(({value}) * ({ty})2));"),
        _ => format!("mix({value});"),
    }
}

impl Generator {
    fn function(&mut self, index: usize) -> String {
        let mut text = format!("void run{index}(uint thread) {{\n");
        text += "bool flag = thread > 1; Walker walker = { 1, thread };\n";
        text +=
            "int2x3 grid = { 1, -2, thread, 4, 5, -6 }; float2x2 turn = { thread, 1, -2, 0.5 };\n";
        for ty in numbers() {
            text += &format!("{ty} a_{ty} = thread * 3 + 1, b_{ty} = {};\n", self.literal(ty));
            text += &format!("Box<{ty}> box_{ty} = {{ a_{ty}, 1, b_{ty}, 3, 4, a_{ty}, 6, 7 }};\n");
        }
        text += &self.block(3, 10);
        for ty in numbers() {
            let parts = ["a_T", "b_T", "box_T.one", "box_T.three.x", "box_T.row[3]"];
            text.extend(parts.map(|part| mixed(ty, &part.replace('T', ty))));
            text += "\n";
        }
        text + "mix(walker.trail); mix(flag); mix(grid._m12); mix(grid[0].y);\n}\n"
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn number(&mut self) -> &'static str {
        numbers().nth(self.rng.usize(..numbers().count())).expect("it is in range")
    }

    fn literal(&mut self, ty: &str) -> String {
        let value = match ty {
            _ if FLOATS.contains(&ty) => format!("{:?}", f32::from(self.rng.i8(-30..30)) / 2.0),
            // DXC 1.7 writes a negative one wrongly.
            "int16_t" | "uint16_t" => self.rng.u16(..0x8000).to_string(),
            _ if self.rng.bool() => self.rng.i32(-9..99).to_string(),
            "int64_t" | "uint64_t" => format!("{:#x}ull", self.rng.u64(..)),
            _ => format!("{:#x}u", self.rng.u32(..)),
        };
        format!("({ty}){value}")
    }

    fn block(&mut self, depth: u32, length: usize) -> String {
        (0..length).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let ty = self.number();
        if depth > 0 && self.rng.u32(..3) == 0 {
            return self.compound(depth - 1);
        }
        let place = self.pick(&[
            "a_@",
            "b_@",
            "box_@.one",
            "box_@.three.y",
            "box_@.row[$u % 4]",
            "box_@.three[$u % 3]",
        ]);
        let form = match self.rng.u32(..12) {
            0..3 => format!("{place} = $T;"),
            3..5 if INTEGERS.contains(&ty) => {
                format!("{place} {} $T;", self.pick(&["+=", "-=", "*=", "^=", "|=", "&="]))
            }
            5 if INTEGERS.contains(&ty) => format!("{place}{};", self.pick(&["++", "--"])),
            6 if self.loops > 0 => format!("if ($b) {};", self.pick(&["break", "continue"])),
            7..9 => {
                return format!("{{ {ty} seen = {}; {} }}", self.value(ty, 3), mixed(ty, "seen"));
            }
            _ => String::from(self.pick(&[
                "box_@.push($T);",
                "swap(a_@, box_@.row[2]);",
                "box_@.three.zx = vector<@, 2>($T, $T);",
                "{ Box<@> other = (Box<@>)0; other.one = $T; box_@ = box_@ + other; }",
                "walker.step($u);",
                "flag = $b;",
                "grid[$u % 2].zy = int2($i, $i);",
                "grid = grid * 3 + (int2x3)$i;",
                "turn = transpose(turn);",
            ])),
        };
        self.fill(&form, ty, 2)
    }

    fn compound(&mut self, depth: u32) -> String {
        let counter = format!("round{}", self.loops);
        let is_loop = self.rng.u32(..5) < 2;
        let form = self.pick(match is_loop {
            true => &[
                "for (uint # = 0; # < thread + 1; #++) { mix(#); `}",
                "{ int # = 3; while (#-- > 0) { `} }",
                "{ uint # = 0; do { `} while (++# < 2 + thread % 2); }",
            ],
            false => &[
                "if ($b) { `}",
                "if ($b) { `} else if ($b) { `} else { `}",
                "switch ($u % 5) { case 0: case 3: { `} break; case 1: { `} case 2: { `} break; default: { `} break; }",
                "if ($b && $b && $b) { `return; }",
            ],
        });
        let form = self.fill(&form.replace('#', &counter), "uint", 2);
        self.loops += u32::from(is_loop);
        let mut pieces = form.split('`');
        let first = pieces.next().unwrap_or_default().to_owned();
        let text = pieces.fold(first, |text, piece| text + &self.block(depth, 2) + piece);
        self.loops -= u32::from(is_loop);
        text
    }

    /// Writes `ty` for each `@`, and a value for each `$`: `T` of `ty`, `u` a `uint`, `i` an `int`,
    /// `b` a `bool`, `I` of any integer type, and `F` of any float type.
    fn fill(&mut self, form: &str, ty: &str, depth: u32) -> String {
        let form = form.replace('@', ty);
        let mut pieces = form.split('$');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            let ty = match &piece[..1] {
                "T" => ty,
                "u" => "uint",
                "i" => "int",
                "b" => "bool",
                "I" => self.pick(&INTEGERS),
                _ => self.pick(&FLOATS),
            };
            text + &self.value(ty, depth) + &piece[1..]
        })
    }

    fn value(&mut self, ty: &str, depth: u32) -> String {
        let forms: &[&str] = match ty {
            "bool" if depth == 0 => &["flag", "(thread == 2)", "(walker.count % 2 == 0)"],
            "bool" => &[
                "($I < $I)",
                "($I >= $I)",
                "($F <= $F)",
                "($F != ($I & 7))",
                "!$b",
                "($b && $b)",
                "($b || $b)",
                "($b == $b)",
                "(bool)$I",
                "any(box_int.three > $i)",
            ],
            _ if depth == 0 && self.rng.u32(..4) == 0 => return format!("({})", self.literal(ty)),
            _ if depth == 0 => &["a_@", "b_@", "box_@.one", "box_@.three.z", "box_@.row[thread]"],
            _ if self.rng.u32(..3) == 0 => &[
                "($b ? $T : $T)",
                "larger<@>($T, $T)",
                "nth<@, 4>(box_@.row, $u)",
                "box_@.pick($u)",
                "min($T, $T)",
                "max($T, $T)",
                "((@)$b)",
                "((@)(int)High)",
                "((@)abs($F))",
            ],
            _ if FLOATS.contains(&ty) => &[
                "tame<@>($T + $F)",
                "tame<@>($T * $T)",
                "tame<@>($F - ($I & 7))",
                "(-$T)",
                "abs($T)",
                "floor($T)",
                "ceil($T)",
                "frac($T)",
                "saturate($T)",
                "tame<@>($T / (@)4)",
                "tame<@>(mad($T, $T, $T))",
                "tame<@>(mul(turn, float2($F, 1)).y)",
                "((@)sign($F))",
                "tame<@>(dot((float3)box_@.three, float3($F, 1, -2)))",
                "tame<@>(determinant(turn))",
            ],
            _ => &[
                "((@)($I + $I))",
                "((@)($I * $I))",
                "((@)($I - $I))",
                "((@)($I ^ $I))",
                "((@)($I | $I))",
                "($T / (@)(($I & 15) + 1))",
                "(($T & (@)0x7fff) % (@)7)",
                "($T << (@)($u % 16))",
                "($T >> (@)($u % 16))",
                "(~$T)",
                "((@)$I)",
                "((@)(int)$F)",
                "((@)countbits($u))",
                "((@)reversebits($u))",
                "((@)firstbithigh($u))",
                "((@)firstbitlow($u))",
                "dot(box_@.three, vector<@, 3>($T, 2, $T))",
                "((@)mul(grid, int3($i, 1, 2)).x)",
            ],
        };
        let form = self.pick(forms);
        self.fill(form, ty, depth.saturating_sub(1))
    }
}
