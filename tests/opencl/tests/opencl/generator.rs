//! Seeded random kernels over integers. They branch, loop and wait at barriers; they copy structs,
//! view memory through several types, and use unions, private arrays, vectors and `restrict`.

use test_support::Random;

/// The words of `out` that each work-item owns. Four counters follow the last's.
pub const OWNED: usize = 8;
/// The words of `in` that a kernel may read.
pub const INPUT: usize = 4096;

const PRELUDE: &str = "
typedef struct { uint x, y; } Pair;
typedef struct { uint x, y, z; } Triple;
typedef struct { uchar tag; ushort parts[3]; Pair pair; } Mixed;
typedef union { uint words[4]; ushort halves[8]; uchar bytes[16]; uint4 all; } Cell;
#define IN(T) ((global const T *)in)
void add_to(global uint *restrict to, global const uint *restrict from) { *to += *from; }
Triple turned(Triple t) { return (Triple){t.y, t.z + 1, t.x}; }
__attribute__((noinline)) uint apart(Pair p) { return p.x * 3 + p.y + get_local_id(0); }
";

const LEAVES: &str = "a; b; c; u; n; i; 3; in[i + 1]; in[u % 7]; in[(uchar)(i - 5)]; in[i]; in[4]; \
    IN(uint4)[i].x; IN(uchar)[i]; IN(ushort)[i]; IN(Pair)[i].y; (uint)(IN(ulong)[i] >> 20); \
    IN(Triple)[4].x; mine[1]; (IN(uchar) + 8 < (global const uchar *)(in + i))";

/// Statements, in which each `$` is a value and each `#` a variable.
const SIMPLE: &[&str] = &[
    "# += $;",
    "# ^= $ + $;",
    "mine[$ % 8] += $;",
    "{ Pair p = IN(Pair)[0], q = IN(Pair)[4]; # += p.y * 3 + q.x; }",
    "{ Triple t = turned(IN(Triple)[$ % 64]); # += t.x - t.z; *(global Triple *)(mine + 4) = t; }",
    "for (int k = 0; k < 8; k++) { Triple t = IN(Triple)[k]; # += t.x + t.y * k + t.z; }",
    "for (int k = 0; k < 4; k++) { Pair p = IN(Pair)[i + k]; p.x += $; ((global Pair *)mine)[k] = p; }",
    "{ Mixed m = IN(Mixed)[$ % 32]; m.parts[$ % 3] = m.tag; # += m.parts[1] + apart(m.pair); }",
    "{ uint k = $ % 4; cell.words[k] += $; # += cell.bytes[k] + cell.halves[k]; }",
    "{ cell.bytes[$ % 16] = $; # ^= cell.all.y + cell.words[$ % 4]; }",
    "{ table[$ % 6] += $; # += table[$ % 6]; }",
    "for (uint k = 1; k < 3 + n % 4; k++) table[k] += table[k - 1] ^ $;",
    "for (uint k = n % 2 + 1; k < 8; k++) add_to(mine + k, mine + k - (n % 2 + 1));",
    "# += *($ % 2 ? in + i : (global const uint *)(IN(uint4) + i));",
    "{ uint8 v = vload8($ % 64, in) * (uint)$; v.odd += v.even; # += v.s3 ^ shuffle(v, (uint2)$).x; }",
    "((global uint4 *)mine)[$ % 2] += IN(uint4)[$ % 64].wzyx;",
    "# += as_uint(as_uchar4((uint)$).wxyz);",
    "atomic_add(counters + $ % 4, $);",
    "{ uint k = l; for (; k < 90 + $ % 40; k += 35) # += in[k] + in[k / 16] + in[min(k, 100u)]; # ^= in[k]; }",
    "{ uint k = 0; while (k < 9 && (in[i + k] ^ $) % 4) k++; # += in[i + k] * k; }",
    "# += in[3 * i + 1] + in[4 * (i ^ n)] + in[1000 - 9 * i] + in[i % (n + 20)];",
];

/// Ways for neighbours to trade values.
const EXCHANGES: &[&str] = &[
    "tile[l] = a; barrier(CLK_LOCAL_MEM_FENCE); c += tile[(l + 1) % size]; barrier(CLK_LOCAL_MEM_FENCE);",
    "given[l] = b; barrier(CLK_LOCAL_MEM_FENCE); a += l > 0 ? given[l - 1] : 0; barrier(CLK_LOCAL_MEM_FENCE);
     given[l] = a; barrier(CLK_LOCAL_MEM_FENCE); c += l > 0 ? given[l - 1] : 0; barrier(CLK_LOCAL_MEM_FENCE);",
    "for (int turn = 0; turn < 3; turn++) {
        barrier(CLK_GLOBAL_MEM_FENCE); uint left = l > 0 ? mine[-8] : 1; barrier(CLK_GLOBAL_MEM_FENCE); mine[0] += left;
     }",
];

/// Kernels named `program0` and so on, of which every other one has barriers.
pub fn source(random: &mut Random, count: usize) -> String {
    let mut generator = Generator(random);
    let kernel = |index| {
        let body: String = (0..3).map(|_| generator.phase(index % 2 == 1)).collect();
        format!(
            "kernel void program{index}(global const uint *restrict in, global uint *restrict out, local uint *restrict given, uint n) {{
                local uint tile[64];
                uint i = get_global_id(0), l = get_local_id(0), size = get_local_size(0);
                global uint *mine = out + {OWNED} * i, *counters = out + {OWNED} * get_global_size(0);
                uint a = in[i], b = i, c = n, u = get_group_id(0), table[6] = {{1, 2, i}};
                Cell cell = IN(Cell)[i];
                {body}
                mine[7] ^= a + 3 * b + 5 * c + 7 * u + table[2] + cell.words[1];
            }}\n"
        )
    };
    [PRELUDE.to_owned()].into_iter().chain((0..count).map(kernel)).collect()
}

struct Generator<'a>(&'a mut Random);

impl Generator<'_> {
    fn value(&mut self, depth: usize) -> String {
        if depth == 0 {
            return format!("(uint){}", self.0.pick(&Vec::from_iter(LEAVES.split("; "))));
        }
        let (x, y) = (self.value(depth - 1), self.value(depth - 1));
        match self.0.below(8) {
            0 => format!("in[{x} % 256]"),
            1 => format!("({x} / ({y} | 1))"),
            2 => format!("min({x}, {y})"),
            _ => format!("({x} {} {y})", self.0.pick(&["+", "-", "*", "^", ">>"])),
        }
    }

    fn condition(&mut self) -> String {
        format!("{} % {} == 0", self.value(1), 2 + self.0.below(3))
    }

    fn simple(&mut self) -> String {
        let template = self.0.pick(SIMPLE);
        let fill = |character| match character {
            '$' => self.value(1),
            '#' => (*self.0.pick(&["a", "b", "c"])).to_owned(),
            other => other.to_string(),
        };
        template.chars().map(fill).collect()
    }

    fn statements(&mut self, depth: usize, exits: &[&str]) -> String {
        (0..2).map(|_| self.statement(depth, exits)).collect()
    }

    fn statement(&mut self, depth: usize, exits: &[&str]) -> String {
        match self.0.below(if depth == 0 { 4 } else { 13 }) {
            3 if !exits.is_empty() => {
                format!("if ({}) {{ mine[2] += b; {}; }}\n", self.condition(), self.0.pick(exits))
            }
            0..=3 => self.simple() + "\n",
            4..=6 => {
                let (condition, then) = (self.condition(), self.statements(depth - 1, exits));
                format!(
                    "if ({condition}) {{ {then} }} else {{ {} }}\n",
                    self.statement(depth - 1, exits)
                )
            }
            7 | 8 => {
                let (bound, k) = (*self.0.pick(&["n", "u", "a", "i"]), format!("k{depth}"));
                let body = self.statements(depth - 1, &[exits, &["break", "continue"]].concat());
                format!(
                    "for (uint {k} = 0, end = {bound} % 5; {k} < end; {k}++) {{ b += in[{k}]; {body} }}\n"
                )
            }
            9 | 10 => {
                // The only way out is at the end of a round, which some skip.
                let (bound, k) = (*self.0.pick(&["n", "u", "n", "i"]), format!("k{depth}"));
                let (skips, body) = (self.condition(), self.statements(depth - 1, &[]));
                format!(
                    "for (uint {k} = 0;; {k}++) {{ b += in[{k}]; if ({k} < 6 && {skips}) continue;
                    {body} if ({k} >= {bound} % 3) break; }}\n"
                )
            }
            11 => {
                let label = format!("label{}", self.0.bits());
                let jump = format!("goto {label}");
                let body = self.statements(depth - 1, &[exits, &[&jump, &jump]].concat());
                format!("{{ {body} }} {label}:;\n")
            }
            _ => {
                let [x, y, z] = [(); 3].map(|()| self.statement(depth - 1, exits));
                format!(
                    "switch ({} % 5) {{ case 0: {x} case 3: {y} break; default: {z} }}\n",
                    self.value(1)
                )
            }
        }
    }

    fn phase(&mut self, has_barriers: bool) -> String {
        if !has_barriers {
            return self.simple() + &self.statement(2, &["return"]);
        }
        let (work, exchange) = (self.statements(1, &[]), self.0.pick(EXCHANGES));
        match self.0.below(3) {
            0 => format!("{work} {exchange}\n"),
            1 => format!("if (u % 2) {{ {exchange} u += n; }} {work}\n"),
            _ => format!(
                "for (uint round = 0; round < n % 4; round++) {{ {work} {exchange} u += round; }}\n"
            ),
        }
    }
}
