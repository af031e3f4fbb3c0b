//! Seeded random kernels: nested branches, loops, exits and barriers over integers.

/// Every other one has barriers.
const COUNT: usize = 16;

struct Generator(u64);

pub fn generate() -> String {
    let seed = std::env::var("PROGRAM_SEED").ok().and_then(|seed| seed.parse().ok());
    println!("cargo::rerun-if-env-changed=PROGRAM_SEED");
    let mut random = Generator(seed.unwrap_or(1));
    let mut source = String::new();
    for index in 0..COUNT {
        let body: String = (0..3).map(|_| random.phase(index % 2 == 1)).collect();
        source += &format!(
            "kernel void program{index}(global const uint *in, global uint *out, uint n) {{
                local uint tile[64];
                uint i = get_global_id(0), l = get_local_id(0), size = get_local_size(0);
                uint a = in[i], b = i, c = n, u = get_group_id(0);
                {body}
                out[i] ^= a + 3 * b + 5 * c + 7 * u;
            }}\n"
        );
    }
    source
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn value(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self
                .pick(&[
                    "a",
                    "b",
                    "c",
                    "u",
                    "n",
                    "i",
                    "3",
                    "in[i + 1]",
                    "in[u % 7]",
                    "in[(uchar)(i - 5)]",
                ])
                .into();
        }
        let (x, y) = (self.value(depth - 1), self.value(depth - 1));
        match self.below(8) {
            0 => format!("in[{x} % 256]"),
            1 => format!("({x} / ({y} | 1))"),
            2 => format!("min((uint){x}, (uint){y})"),
            _ => format!("({x} {} {y})", self.pick(&["+", "-", "*", "^", ">>"])),
        }
    }

    fn condition(&mut self) -> String {
        format!("{} % {} == 0", self.value(1), 2 + self.below(3))
    }

    fn statements(&mut self, depth: usize, exits: &[&'static str]) -> String {
        (0..2).map(|_| self.statement(depth, exits)).collect()
    }

    fn statement(&mut self, depth: usize, exits: &[&'static str]) -> String {
        match self.below(if depth == 0 { 3 } else { 8 }) {
            2 if !exits.is_empty() => {
                format!("if ({}) {{ out[i] += b; {}; }}\n", self.condition(), self.pick(exits))
            }
            0..=2 => format!("{} += {};\n", self.pick(&["a", "b", "c", "out[i]"]), self.value(2)),
            3 | 4 => {
                let (condition, then) = (self.condition(), self.statements(depth - 1, exits));
                format!(
                    "if ({condition}) {{ {then} }} else {{ {} }}\n",
                    self.statement(depth - 1, exits)
                )
            }
            5 | 6 => {
                let (bound, k) = (self.pick(&["n", "u", "a", "i"]), format!("k{depth}"));
                let body = self.statements(depth - 1, &[exits, &["break", "continue"]].concat());
                format!(
                    "for (uint {k} = 0, end = {bound} % 5; {k} < end; {k}++) {{ b += in[{k}]; {body} }}\n"
                )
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
            return self.statement(3, &["return"]);
        }
        let work = self.statement(2, &[]);
        let exchange = "tile[l] = a; barrier(CLK_LOCAL_MEM_FENCE); c += tile[(l + 1) % size]; barrier(CLK_LOCAL_MEM_FENCE);";
        match self.below(3) {
            0 => format!("{work} {exchange}\n"),
            1 => format!("if (u % 2) {{ {exchange} u += n; }} {work}\n"),
            _ => format!(
                "for (uint round = 0; round < n % 4; round++) {{ {work} {exchange} u += round; }}\n"
            ),
        }
    }
}
