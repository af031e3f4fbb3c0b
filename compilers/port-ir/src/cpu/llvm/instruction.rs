//! Reading instructions and values. What is not understood gives none.

use super::cursor::Cursor;
use super::metadata::without_address_space;
use super::spelling::{
    BINARY, BRACKETS, CASTS, FLAGS, FLOAT_PREDICATES, INTEGER_PREDICATES, meaning,
};
use crate::ir::{Call, Cast, Instruction, Opcode, Operand, Predicate, Type, Types, Value};
use crate::syntax;

impl Cursor<'_> {
    pub(super) fn operand(&mut self, types: &Types) -> Option<Operand> {
        let ty = self.ty()?;
        self.value(ty, types)
    }

    pub(super) fn value(&mut self, ty: Type, types: &Types) -> Option<Operand> {
        let value = if self.eat("%") {
            Value::Local(self.local())
        } else if self.eat("@") {
            Value::Global(self.name())
        } else if let Some(([_, close], kind)) = BRACKETS.iter().find(|row| self.eat(row.0[0])) {
            Value::Aggregate(*kind, self.list(close, |this| this.operand(types))?)
        } else if self.rest.starts_with('!') || self.rest.starts_with("c\"") {
            Value::Literal(without_address_space(self.item()?))
        } else {
            match self.word() {
                "true" => Value::Integer(1),
                "false" => Value::Integer(0),
                "null" | "zeroinitializer" => Value::Zero,
                "undef" => Value::Undefined,
                "poison" => Value::Poison,
                "splat" => {
                    self.expect("(")?;
                    return Some(self.list(")", |this| this.operand(types))?.pop()?.spread(&ty));
                }
                word if word.starts_with(char::is_alphabetic) => self.expression(word, types)?,
                "" => return None,
                word if ty == Type::HALF => {
                    Value::Half(u16::from_str_radix(word.strip_prefix("0xH")?, 16).ok()?)
                }
                word => word.parse().map_or_else(|_| Value::Literal(word.into()), Value::Integer),
            }
        };
        Some(Operand { ty, value })
    }

    fn expression(&mut self, word: &str, types: &Types) -> Option<Value> {
        let mut expression = self.operation(word, true, types)?;
        self.expect(")")?;
        Some(match is_pointer_copy(&expression) {
            true => expression.operands.remove(0).value,
            false => Value::Expression(Box::new(expression)),
        })
    }

    /// A whole line.
    pub(super) fn instruction(&mut self, types: &Types) -> Option<Instruction> {
        let result = self.eat("%").then(|| self.local());
        if result.is_some() {
            self.expect("=")?;
        }
        // A tail call promises to use no stack slot of its caller, which moving it may break.
        _ = self.eat_word("tail") || self.eat_word("notail");
        let mut instruction = if self.eat("#dbg_") {
            let kind = self.word();
            self.note(kind, true, types)?
        } else {
            let word = self.word();
            self.operation(word, false, types)?
        };
        while self.eat(",") {
            if self.eat_word("align") {
                instruction.access.align = Some(self.alignment()?);
            } else {
                self.expect("!")?;
                instruction.attachments.push((self.word().to_owned(), self.item()?.to_owned()));
            }
        }
        self.rest.is_empty().then_some(Instruction { result, ..instruction })
    }

    /// What follows the opcode `word`. A constant has its operands in brackets, each with a type.
    fn operation(&mut self, word: &str, is_constant: bool, types: &Types) -> Option<Instruction> {
        let mut flags = Vec::new();
        while let Some(flag) = FLAGS.iter().find(|flag| self.peek() == **flag) {
            self.word();
            flags.push(*flag);
        }
        let predicate = match word {
            "icmp" => Some(meaning(INTEGER_PREDICATES, self.word())?),
            "fcmp" => {
                let word = self.word();
                Some(Predicate::Float(FLOAT_PREDICATES.iter().position(|it| *it == word)? as u8))
            }
            _ => None,
        };
        if is_constant {
            self.expect("(")?;
        }
        let pair = |this: &mut Self| {
            let left = this.operand(types)?;
            this.expect(",")?;
            let ty = if is_constant { this.ty()? } else { left.ty.clone() };
            Some([left, this.value(ty, types)?])
        };
        let instruction = if let Some(operator) = meaning(BINARY, word) {
            let [left, right] = pair(self)?;
            Instruction::binary(operator, &left, &right)
        } else if let Some(predicate) = predicate {
            let [left, right] = pair(self)?;
            Instruction::compare(predicate, &left, &right)
        } else if let Some(cast) = meaning(CASTS, word) {
            let from = self.operand(types)?;
            self.eat_word("to").then_some(())?;
            Instruction::cast(cast, &from, &self.ty()?)
        } else {
            match word {
                "alloca" | "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" => {
                    self.access(word, types)?
                }
                "br" | "switch" | "ret" | "unreachable" | "phi" => self.control(word, types)?,
                "call" => self.call(types)?,
                _ => self.arithmetic(word, types)?,
            }
        };
        Some(Instruction { flags, ..instruction })
    }

    /// Passes a comma that has another operand or index after it.
    fn has_more(&mut self) -> bool {
        let before = self.rest;
        let has_more = self.eat(",") && !self.rest.starts_with('!') && self.peek() != "align";
        if !has_more {
            self.rest = before;
        }
        has_more
    }

    /// The operands up to any alignment or metadata, and the bare indices after them.
    fn operands(&mut self, types: &Types) -> Option<(Vec<Operand>, Vec<i64>)> {
        let (mut operands, mut path) = (vec![self.operand(types)?], Vec::new());
        while self.has_more() {
            match self.peek().parse::<i64>() {
                Ok(_) => path.push(self.word().parse().ok()?),
                Err(_) => operands.push(self.operand(types)?),
            }
        }
        Some((operands, path))
    }

    fn arithmetic(&mut self, word: &str, types: &Types) -> Option<Instruction> {
        let element = match word {
            "getelementptr" => self.ty().filter(|_| self.eat(","))?,
            _ => Type::Void,
        };
        let (mut operands, path) = self.operands(types)?;
        let (opcode, ty) = match (word, &*operands) {
            ("getelementptr", [base, ..]) => {
                let widest = operands.iter().find(|it| matches!(it.ty, Type::Vector(..)));
                (Opcode::Address(element), widest.unwrap_or(base).ty.with_lane(base.ty.lanes().1))
            }
            ("fneg", [value]) => (Opcode::Negate, value.ty.clone()),
            ("freeze", [value]) => (Opcode::Freeze, value.ty.clone()),
            ("select", [_, then, _]) => (Opcode::Select, then.ty.clone()),
            ("extractelement", [vector, _]) => (Opcode::ExtractLane, vector.ty.lanes().1.clone()),
            ("insertelement", [vector, _, _]) => (Opcode::InsertLane, vector.ty.clone()),
            ("insertvalue", [outer, _]) => (Opcode::InsertMember(path), outer.ty.clone()),
            ("extractvalue", [outer]) => {
                let member = path.iter().try_fold(&outer.ty, |ty, at| types.member(ty, Some(*at)));
                let member = member?.clone();
                (Opcode::ExtractMember(path), member)
            }
            ("shufflevector", [first, _, mask]) => {
                let lane = |index: u64| match mask.value {
                    Value::Zero => Some(0),
                    _ => mask.inner().get(index as usize)?.as_integer()?.try_into().ok(),
                };
                let lanes = (0..mask.ty.lanes().0).map(lane).collect();
                let ty = mask.ty.with_lane(first.ty.lanes().1);
                operands.pop();
                (Opcode::Shuffle(lanes), ty)
            }
            _ => return None,
        };
        Some(Instruction { operands, ..Instruction::new(opcode, &ty, &[]) })
    }

    fn access(&mut self, word: &str, types: &Types) -> Option<Instruction> {
        self.eat_word("atomic");
        let is_volatile = self.eat_word("volatile");
        let operation = match word == "atomicrmw" && !self.eat_word("xchg") {
            true => Some(meaning(BINARY, self.word())?),
            false => None,
        };
        let mut instruction = match word {
            "alloca" => Instruction::alloca(&self.ty()?),
            "fence" => Instruction::new(Opcode::Fence, &Type::Void, &[]),
            "load" => {
                Instruction::load(&self.ty().filter(|_| self.eat(","))?, &self.operand(types)?)
            }
            _ => match (word, &*self.operands(types)?.0) {
                ("store", [value, address]) => Instruction::store(value, address),
                ("atomicrmw", [address, value]) => {
                    Instruction::new(Opcode::Modify(operation), &value.ty, &[address, value])
                }
                ("cmpxchg", [address, old, new]) => {
                    let ty =
                        Type::Struct { fields: vec![old.ty.clone(), Type::BOOL], packed: false };
                    Instruction::new(Opcode::CompareExchange, &ty, &[address, old, new])
                }
                _ => return None,
            },
        };
        instruction.access.is_volatile = is_volatile;
        if !self.peek().is_empty() {
            instruction.access.ordering = Some(self.item()?.to_owned());
        }
        Some(instruction)
    }

    fn label(&mut self) -> Option<String> {
        self.eat_word("label");
        self.eat("%").then(|| self.local())
    }

    fn control(&mut self, word: &str, types: &Types) -> Option<Instruction> {
        let mut instruction = Instruction::leave();
        let Instruction { opcode, ty, operands, labels, .. } = &mut instruction;
        let mut case = |this: &mut Self, ty: Type| {
            operands.push(this.value(ty, types)?);
            this.expect(",")?;
            this.label().map(|label| labels.push(label))
        };
        match word {
            "unreachable" => *opcode = Opcode::Unreachable,
            "ret" if self.eat_word("void") => {}
            "ret" => operands.push(self.operand(types)?),
            "br" if self.peek() == "label" => return Some(Instruction::jump(&self.label()?)),
            "br" => {
                *opcode = Opcode::Branch;
                self.ty().and_then(|ty| case(self, ty))?;
                self.expect(",")?;
                labels.push(self.label()?);
            }
            "switch" => {
                *opcode = Opcode::Switch;
                self.ty().and_then(|ty| case(self, ty))?;
                self.expect("[")?;
                while !self.eat("]") {
                    self.ty().and_then(|ty| case(self, ty))?;
                }
            }
            _ => {
                (*opcode, *ty) = (Opcode::Phi, self.ty()?);
                while self.eat("[") {
                    case(self, ty.clone())?;
                    self.expect("]")?;
                    self.has_more();
                }
            }
        }
        Some(instruction)
    }

    fn call(&mut self, types: &Types) -> Option<Instruction> {
        self.words_before_type()?;
        let (ty, mut call, mut operands) = (self.ty()?, Call::default(), Vec::new());
        if self.rest.starts_with('(') {
            call.fixed = syntax::split(self.bracketed()?).position(|it| it == "...");
        }
        let callee = self.value(Type::POINTER, types)?;
        match callee.value {
            Value::Global(name) => call.callee = Some(name),
            _ => operands.push(callee),
        }
        let instruction = match call.callee.as_ref().and_then(|it| it.strip_prefix("llvm.dbg.")) {
            Some(kind) => self.note(kind, false, types)?,
            None => {
                self.expect("(")?;
                call.passing = self.list(")", |this| {
                    let (ty, passing) = (this.ty()?, this.passing(starts_value)?);
                    this.value(ty, types).map(|argument| operands.push(argument))?;
                    Some(passing)
                })?;
                Instruction { operands, ..Instruction::new(Opcode::Call(call), &ty, &[]) }
            }
        };
        // The function has the attributes that matter.
        if self.eat("#") {
            self.number()?;
        }
        // Bundles only say what may be assumed.
        if self.rest.starts_with('[') {
            self.bracketed()?;
        }
        Some(instruction)
    }

    fn note(&mut self, kind: &str, is_record: bool, types: &Types) -> Option<Instruction> {
        self.expect("(")?;
        let operands = self.list(")", |this| {
            this.eat_word("metadata");
            let ty = if this.rest.starts_with('!') { Type::Metadata } else { this.ty()? };
            this.value(ty, types)
        })?;
        let opcode = Opcode::Note { kind: kind.to_owned(), is_record };
        Some(Instruction { operands, ..Instruction::new(opcode, &Type::Void, &[]) })
    }
}

/// Whether it only gives a typed pointer another type.
pub(super) fn is_pointer_copy(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Cast(Cast::Bits)
        && matches!(instruction.ty.lanes().1, Type::Pointer(_))
        && instruction.operands[0].ty == instruction.ty
}

fn starts_value(word: &str) -> bool {
    const CONSTANTS: &str = "true false null zeroinitializer undef poison splat c getelementptr \
        icmp fcmp select extractelement insertelement shufflevector";
    CONSTANTS.split(' ').any(|it| it == word)
        || meaning(BINARY, word).is_some()
        || meaning(CASTS, word).is_some()
}
