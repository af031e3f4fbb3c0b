//! Seeded shaders of branches, loops, waves and barriers, with what a group must make of them if its
//! threads run in step.

use fastrand::Rng;
use std::fmt::Write;

/// What the shaders of one file share.
pub const PRELUDE: &str = "
[[vk::binding(0)]] RWStructuredBuffer<uint> Out;
groupshared uint passed[64];
static uint i, own, common, list[20], k0, k1, k2, k3;
static bool flag;
static uint64_t wide;
void mix(uint value) { own = (own ^ own >> 7) * 31 + value; }
";

const DEEPEST: usize = 4;

#[derive(Clone, Copy)]
enum Action {
    WaveSum,
    FirstLane,
    Flag,
    Wide,
    List,
    /// These two are for the whole group.
    Common,
    Exchange,
}

/// A number below four.
#[derive(Clone, Copy)]
enum Choice {
    Own,
    OfTheWave,
    Common,
    /// The same for all, though no compiler can tell.
    Disguised,
}

/// Their indices are those of [`Model::left`].
#[derive(Clone, Copy)]
enum Leap {
    Break,
    Continue,
    Return,
}

enum Node {
    Do(Action),
    If(Choice, Vec<Node>, Vec<Node>),
    /// With the depth, which names its counter.
    Loop(Choice, usize, Vec<Node>),
    /// A loop that is only left at the end of a round, which some threads skip.
    Skipping(Choice, usize, Vec<Node>),
    Call(Vec<Node>),
    Leap(Leap),
}

/// Whether all threads are here, and whether they must stay together to the end of the loop and of
/// the function.
#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    together: bool,
    in_loop: Option<bool>,
    in_function: bool,
}

/// One entry point.
pub struct Shader {
    threads: usize,
    lanes: usize,
    /// The threads that end at once, which the checked device takes for a mistake.
    pub absent: u64,
    body: Vec<Node>,
}

fn block(rng: &mut Rng, place: Place) -> Vec<Node> {
    let mut nodes = Vec::from_iter((0..rng.usize(1..=3)).map(|_| node(rng, place)));
    let (leap, demands_all) = match (rng.u8(..6), place.in_loop) {
        (0, Some(together)) => (Leap::Break, together),
        (1, Some(together)) => (Leap::Continue, together),
        (2, _) => (Leap::Return, place.in_function),
        _ => return nodes,
    };
    nodes.extend((place.together || !demands_all).then_some(Node::Leap(leap)));
    nodes
}

fn node(rng: &mut Rng, place: Place) -> Node {
    use Action::{Common, Exchange, FirstLane, Flag, List, WaveSum, Wide};
    let together = place.together && rng.u8(..3) > 0;
    let choices = [
        Choice::Common,
        Choice::Common,
        Choice::Disguised,
        Choice::Own,
        Choice::Own,
        Choice::OfTheWave,
    ];
    let choice = choices[rng.usize(..if together { 3 } else { 6 })];
    let inner = Place { depth: place.depth + 1, together, ..place };
    match rng.u8(..if place.depth < DEEPEST { 10 } else { 3 }) {
        3..=5 => Node::If(
            choice,
            block(rng, inner),
            if rng.bool() { block(rng, inner) } else { Vec::new() },
        ),
        6 | 7 => {
            Node::Loop(choice, place.depth, block(rng, Place { in_loop: Some(together), ..inner }))
        }
        8 => Node::Call(block(rng, Place { in_loop: None, in_function: together, ..inner })),
        9 => Node::Skipping(choice, place.depth, block(rng, Place { in_loop: None, ..inner })),
        _ if together => Node::Do(if rng.u8(..3) == 0 { Common } else { Exchange }),
        _ => Node::Do([WaveSum, WaveSum, FirstLane, Flag, Wide, List][rng.usize(..6)]),
    }
}

impl Shader {
    /// That of a seed.
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let place = Place { depth: 0, together: true, in_loop: None, in_function: true };
        Self {
            threads: [64, 64, 48, 37, 6][rng.usize(..5)],
            lanes: [16, 16, 8, 4, 32][rng.usize(..5)],
            absent: if rng.u8(..4) == 0 { rng.u64(..) & rng.u64(..) } else { 0 },
            body: (0..4).map(|_| node(rng, place)).collect(),
        }
    }

    /// Its text, which follows the [`PRELUDE`].
    pub fn source(&self, name: &str) -> String {
        let (Self { threads, lanes, absent, .. }, mut functions) = (self, Vec::new());
        let body = self.spell(&self.body, name, &mut functions);
        let start =
            if *absent == 0 { String::new() } else { format!("if ({absent}ull >> i & 1) return;") };
        format!(
            "{}void {name}_all() {{\n{body}}}
            [WaveSize({lanes})] [numthreads({threads}, 1, 1)] void {name}(uint index : SV_GroupIndex) {{
                own = i = index; common = Out[1000] + 5; {start}
                {name}_all();
                Out[i] = own + common + flag + (uint)(wide >> 32) + list[i % 20];
            }}\n",
            functions.concat()
        )
    }

    fn spell(&self, nodes: &[Node], name: &str, functions: &mut Vec<String>) -> String {
        let spelling = |choice: &Choice| match choice {
            Choice::Own => "(own >> 3) % 4",
            Choice::OfTheWave => "(WaveReadLaneFirst(own) >> 3) % 4",
            Choice::Common => "(common >> 2) % 4",
            Choice::Disguised => "((common >> 2) + (i >> 8)) % 4",
        };
        let mut text = String::new();
        for node in nodes {
            let mut inner = |nodes| self.spell(nodes, name, functions);
            _ = match node {
                Node::Do(Action::WaveSum) => writeln!(text, "mix(WaveActiveSum(own));"),
                Node::Do(Action::FirstLane) => writeln!(text, "mix(WaveReadLaneFirst(own));"),
                Node::Do(Action::Flag) => writeln!(text, "mix(flag); flag = own % 3 == 0;"),
                Node::Do(Action::Wide) => writeln!(text, "wide = wide * 65537 + own;"),
                Node::Do(Action::List) => {
                    writeln!(text, "mix(list[i % 20]); list[own % 20] = own;")
                }
                Node::Do(Action::Common) => writeln!(text, "common = common * 13 + 7;"),
                Node::Do(Action::Exchange) => writeln!(
                    text,
                    "passed[i] = own; GroupMemoryBarrierWithGroupSync();
                    mix(passed[(i + 19) % {}]); GroupMemoryBarrierWithGroupSync();",
                    self.threads
                ),
                Node::If(choice, then, otherwise) => {
                    let (then, otherwise) = (inner(then), inner(otherwise));
                    writeln!(
                        text,
                        "if ({} < 2) {{\n{then}}} else {{\n{otherwise}}}",
                        spelling(choice)
                    )
                }
                Node::Loop(choice, depth, body) => {
                    let (k, rounds, body) = (format!("k{depth}"), spelling(choice), inner(body));
                    writeln!(
                        text,
                        "for ({k} = 0; {k} < {rounds}; {k}++) {{\nmix({k}); {body}}} mix({k});"
                    )
                }
                Node::Skipping(choice, depth, body) => {
                    let (k, skipped, body) = (format!("k{depth}"), spelling(choice), inner(body));
                    writeln!(
                        text,
                        "for ({k} = 0;; {k}++) {{ if ({k} < {skipped}) continue;
                        mix({k}); {{\n{body}}} if ({k} >= 1) break; }} mix({k});"
                    )
                }
                Node::Call(body) => {
                    let (body, callee) = (inner(body), format!("{name}_{}", functions.len()));
                    functions.push(format!("void {callee}() {{\n{body}}}\n"));
                    writeln!(text, "{callee}();")
                }
                Node::Leap(leap) => {
                    writeln!(text, "{};", ["break", "continue", "return"][*leap as usize])
                }
            };
        }
        text
    }

    /// What each thread leaves in `Out`.
    pub fn results(&self) -> Vec<u32> {
        let start = |own| Thread { own, ..Thread::default() };
        let threads = (0..self.threads as u32).map(start).collect();
        let mut model =
            Model { lanes: self.lanes, threads, passed: [0; 64], common: 5, left: [0; 3] };
        let present = u64::MAX >> (64 - self.threads) & !self.absent;
        model.run(&self.body, present);
        let mut results = vec![0; self.threads];
        for i in each(present) {
            let Thread { own, flag, wide, list, .. } = model.threads[i];
            let parts = [own, model.common, flag.into(), (wide >> 32) as u32, list[i % 20]];
            results[i] = parts.into_iter().fold(0, u32::wrapping_add);
        }
        results
    }
}

#[derive(Clone, Copy, Default)]
struct Thread {
    own: u32,
    flag: bool,
    wide: u64,
    list: [u32; 20],
    counters: [u32; DEEPEST],
}

/// A group. A set of its threads has a bit for each.
struct Model {
    lanes: usize,
    threads: Vec<Thread>,
    passed: [u32; 64],
    common: u32,
    /// The threads that have taken each kind of leap, and have not landed.
    left: [u64; 3],
}

fn each(set: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |i| set >> i & 1 == 1)
}

impl Thread {
    fn mix(&mut self, value: u32) {
        self.own = (self.own ^ self.own >> 7).wrapping_mul(31).wrapping_add(value);
    }
}

impl Model {
    /// The values of the `active` threads in the wave of thread `i`.
    fn wave(&self, i: usize, active: u64) -> Vec<u32> {
        let neighbours = each(active).filter(|other| other / self.lanes == i / self.lanes);
        neighbours.map(|other| self.threads[other].own).collect()
    }

    fn those(&self, active: u64, choice: Choice, holds: impl Fn(&Thread, u32) -> bool) -> u64 {
        let number = |i: usize| match choice {
            Choice::Own => self.threads[i].own >> 3,
            Choice::OfTheWave => self.wave(i, active)[0] >> 3,
            Choice::Common | Choice::Disguised => self.common >> 2,
        };
        each(active).filter(|&i| holds(&self.threads[i], number(i) % 4)).map(|i| 1 << i).sum()
    }

    /// Gives the threads that come to the end.
    fn run(&mut self, nodes: &[Node], active: u64) -> u64 {
        nodes.iter().fold(active, |active, node| match node {
            _ if active == 0 => 0,
            Node::Do(action) => self.act(*action, active),
            Node::If(choice, then, otherwise) => {
                let chosen = self.those(active, *choice, |_, number| number < 2);
                self.run(then, chosen) | self.run(otherwise, active & !chosen)
            }
            Node::Loop(choice, depth, body) => self.repeat(*choice, *depth, body, active),
            Node::Skipping(choice, depth, body) => self.skip(*choice, *depth, body, active),
            Node::Call(body) => self.landing(Leap::Return, |this| this.run(body, active)),
            Node::Leap(leap) => {
                self.left[*leap as usize] |= active;
                0
            }
        })
    }

    fn landing(&mut self, leap: Leap, run: impl FnOnce(&mut Self) -> u64) -> u64 {
        let outer = std::mem::take(&mut self.left[leap as usize]);
        run(self) | std::mem::replace(&mut self.left[leap as usize], outer)
    }

    fn repeat(&mut self, choice: Choice, depth: usize, body: &[Node], mut active: u64) -> u64 {
        each(active).for_each(|i| self.threads[i].counters[depth] = 0);
        let done = self.landing(Leap::Break, |this| {
            let mut done = 0;
            while active != 0 {
                let going = this.those(active, choice, |it, rounds| it.counters[depth] < rounds);
                done |= active & !going;
                this.mix_counters(depth, going);
                active = this.landing(Leap::Continue, |this| this.run(body, going));
                each(active).for_each(|i| this.threads[i].counters[depth] += 1);
            }
            done
        });
        self.mix_counters(depth, done);
        done
    }

    fn skip(&mut self, choice: Choice, depth: usize, body: &[Node], mut active: u64) -> u64 {
        let mut done = 0;
        for round in 0.. {
            each(active).for_each(|i| self.threads[i].counters[depth] = round);
            let going = self.those(active, choice, |_, skipped| round >= skipped);
            self.mix_counters(depth, going);
            let through = self.run(body, going);
            active &= !going;
            *(if round >= 1 { &mut done } else { &mut active }) |= through;
            if active == 0 {
                break;
            }
        }
        self.mix_counters(depth, done);
        done
    }

    fn mix_counters(&mut self, depth: usize, active: u64) {
        for i in each(active) {
            let thread = &mut self.threads[i];
            thread.mix(thread.counters[depth]);
        }
    }

    fn act(&mut self, action: Action, active: u64) -> u64 {
        match action {
            Action::Common => self.common = self.common.wrapping_mul(13).wrapping_add(7),
            Action::Exchange => each(active).for_each(|i| self.passed[i] = self.threads[i].own),
            _ => {}
        }
        let (waves, count) =
            (Vec::from_iter(each(active).map(|i| self.wave(i, active))), self.threads.len());
        for (i, wave) in each(active).zip(waves) {
            let thread = &mut self.threads[i];
            match action {
                Action::WaveSum => thread.mix(wave.into_iter().fold(0, u32::wrapping_add)),
                Action::FirstLane => thread.mix(wave[0]),
                Action::Flag => {
                    thread.mix(thread.flag.into());
                    thread.flag = thread.own.is_multiple_of(3);
                }
                Action::Wide => {
                    thread.wide = thread.wide.wrapping_mul(65537).wrapping_add(thread.own.into())
                }
                Action::List => {
                    thread.mix(thread.list[i % 20]);
                    thread.list[thread.own as usize % 20] = thread.own;
                }
                Action::Exchange => thread.mix(self.passed[(i + 19) % count]),
                Action::Common => {}
            }
        }
        active
    }
}
