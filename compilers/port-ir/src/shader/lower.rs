//! From the reader's scopes to the blocks of `ir`.

use super::code::{Code, Shape, Statement, Step, Value, Var};
use crate::ir::builtins::{Builtin, Kind, Routine};
use crate::ir::{self, Block, Function, Instruction, Opcode, Operand, Type};

/// What a shader finds in place when it starts.
pub(super) struct Given {
    /// One for each of [`PARAMETERS`](super::code::PARAMETERS).
    pub parameters: [Operand; 5],
    /// The index of a lane in its wave.
    pub lane: Operand,
    /// Whether a barrier has other waves to wait for.
    pub pauses: bool,
}

struct Lowering<'a> {
    code: &'a Code,
    given: &'a Given,
    blocks: Vec<Block>,
    /// Whether the last block is still being filled. Otherwise nothing leads to the present code.
    is_reached: bool,
    /// The branch that alone leads to the last block, by the index of its own.
    branch: Option<usize>,
    open: Vec<usize>,
    /// For each scope, the blocks that go to it, with a value for each of its joins.
    arrivals: Vec<Vec<(usize, Vec<Operand>)>>,
    /// For a loop its header, and for a condition the block that tests it.
    heads: Vec<Option<usize>>,
    /// The values that are others under a new name.
    aliases: Vec<Option<Operand>>,
}

pub(super) fn function(code: &Code, given: &Given) -> Function {
    let mut aliases = Vec::from_iter(given.parameters.clone().map(Some));
    aliases.resize(code.kinds.len(), None);
    let mut lowering = Lowering {
        code,
        given,
        blocks: vec![Block::new("start", Vec::new())],
        is_reached: true,
        branch: None,
        open: Vec::new(),
        arrivals: vec![Vec::new(); code.scopes.len()],
        heads: vec![None; code.scopes.len()],
        aliases,
    };
    for statement in &code.statements {
        match statement {
            Statement::Open(scope) => lowering.open(*scope),
            Statement::Close(scope) => lowering.close(*scope),
            _ if !lowering.is_reached => {}
            Statement::Step(step) => lowering.step(step),
            Statement::Exit(scope, values) => lowering.go_to(*scope, values),
        }
    }
    if lowering.is_reached {
        lowering.push(Instruction::leave());
    }
    Function { name: "wave".to_owned(), blocks: lowering.blocks, ..Function::default() }
}

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Bool => Type::BOOL,
        Kind::Word => Type::I32,
        Kind::Long => Type::I64,
        Kind::Pointer => Type::POINTER,
    }
}

fn name(Var(number): Var) -> String {
    format!("v{number}")
}

fn label(part: &str, scope: usize) -> String {
    format!("{part}{scope}")
}

impl Lowering<'_> {
    fn operand(&self, value: Value) -> Operand {
        let ty = type_of(self.code.kind(value));
        match value {
            Value::Var(var) => {
                self.aliases[var.0].clone().unwrap_or_else(|| Operand::local(&ty, name(var)))
            }
            Value::Constant(_, bits) => Operand::integer(&ty, bits),
            Value::Unwritten(..) => Operand::new(&ty, ir::Value::Zero),
        }
    }

    fn operands(&self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn push(&mut self, instruction: Instruction) {
        let last = self.blocks.len() - 1;
        self.blocks[last].instructions.push(instruction);
    }

    fn start(&mut self, label: String, branch: Option<usize>) {
        self.blocks.push(Block::new(label, Vec::new()));
        (self.is_reached, self.branch) = (true, branch);
    }

    fn step(&mut self, Step { results, operation, inputs, .. }: &Step) {
        let call = |ty: &Type| Instruction::builtin(ty, operation.clone(), self.operands(inputs));
        match (operation, &**results) {
            (Builtin::Call(Routine::Lane), [lane]) => {
                self.aliases[lane.0] = Some(self.given.lane.clone());
            }
            (Builtin::Call(Routine::Barrier), _) if self.given.pauses => {
                self.push(Instruction::barrier());
            }
            (Builtin::Call(Routine::Barrier), _) => {}
            (_, []) => self.push(call(&Type::Void)),
            (_, &[only]) => self.push(call(&type_of(self.code.kinds[only.0])).named(name(only))),
            (_, &[first, ..]) => {
                let words = Type::Array(results.len() as u64, Box::new(Type::I32));
                let all = format!("{}.all", name(first));
                self.push(call(&words).named(&all));
                for (index, &result) in (0..).zip(results) {
                    let (member, all) =
                        (Opcode::ExtractMember(vec![index]), Operand::local(&words, &all));
                    self.push(Instruction::new(member, &Type::I32, &[&all]).named(name(result)));
                }
            }
        }
    }

    fn open(&mut self, scope: usize) {
        self.open.push(scope);
        match &self.code.scopes[scope].shape {
            _ if !self.is_reached => {}
            Shape::If(condition) => {
                let [then, otherwise] = ["then", "else"].map(|part| label(part, scope));
                self.push(Instruction::branch(&self.operand(*condition), &then, &otherwise));
                self.heads[scope] = Some(self.blocks.len() - 1);
                self.start(then, self.heads[scope]);
            }
            Shape::Loop(first) => {
                self.go_to(scope, first);
                self.heads[scope] = Some(self.blocks.len());
                self.start(label("join", scope), None);
            }
            Shape::Block | Shape::Idle => {}
        }
    }

    fn close(&mut self, scope: usize) {
        self.open.pop();
        let joins = &self.code.scopes[scope].joins;
        match (&self.code.scopes[scope].shape, self.heads[scope], &*self.arrivals[scope]) {
            (Shape::If(_), Some(test), _) => self.start(label("else", scope), Some(test)),
            (Shape::Loop(_), Some(header), _) => self.add_phis(scope, header),
            (Shape::Block, _, [(_, values)]) => {
                for (join, value) in joins.iter().zip(values) {
                    self.aliases[join.0] = Some(value.clone());
                }
                self.start(label("join", scope), None);
            }
            (Shape::Block, _, [_, ..]) => {
                self.start(label("join", scope), None);
                self.add_phis(scope, self.blocks.len() - 1);
            }
            _ => {}
        }
    }

    fn add_phis(&mut self, scope: usize, block: usize) {
        let phi = |(at, &join): (usize, &Var)| {
            let edge = |(from, values): &(usize, Vec<Operand>)| {
                (values[at].clone(), self.blocks[*from].label.clone())
            };
            let edges = self.arrivals[scope].iter().map(edge);
            Instruction::merge(&type_of(self.code.kinds[join.0]), edges).named(name(join))
        };
        let phis = Vec::from_iter(self.code.scopes[scope].joins.iter().enumerate().map(phi));
        self.blocks[block].instructions.splice(..0, phis);
    }

    fn go_to(&mut self, scope: usize, values: &[Value]) {
        let (target, mut from) = (label("join", scope), self.blocks.len() - 1);
        let is_new = |branch: &usize| self.arrivals[scope].iter().all(|(from, _)| from != branch);
        match self.branch.filter(|it| self.blocks[from].instructions.is_empty() && is_new(it)) {
            // An empty block would cost a mask and a test.
            Some(branch) => {
                let empty = self.blocks.remove(from).label;
                let ways = self.blocks[branch].instructions.last_mut().into_iter();
                let ways = ways.flat_map(|it| &mut it.labels).filter(|it| **it == empty);
                ways.for_each(|way| way.clone_from(&target));
                from = branch;
            }
            None => self.push(Instruction::jump(&target)),
        }
        let left = self.open.iter().rev().take_while(|&&it| it != scope);
        let loops = left.filter(|&&it| matches!(self.code.scopes[it].shape, Shape::Loop(_)));
        let headers = Vec::from_iter(loops.map(|&it| label("join", it)));
        if !headers.is_empty() {
            self.blocks[from].extend(vec![Instruction::within(headers)]);
        }
        let values = self.operands(values);
        self.arrivals[scope].push((from, values));
        self.is_reached = false;
    }
}
