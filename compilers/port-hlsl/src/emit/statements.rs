//! Statements, as structured control flow.

use super::composites::words;
use super::expressions::form;
use super::state::Emitter;
use crate::typed::tree::{Case, Expr, Loop, Statement};
use port_spirv::ir::{Label, Operand, Value};
use port_spirv::spec::{Op, SelectionControl};

impl Emitter<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.frame.label.is_none() {
                return;
            }
            match statement {
                Statement::Expr(expr) => _ = self.marked(expr),
                Statement::If { condition, yes, no, .. }
                    if let Some(&[bit]) = condition.constant() =>
                {
                    self.statements(if bit == 1 { yes } else { no });
                }
                Statement::If { condition, yes, no, control } => {
                    let condition = self.marked(condition);
                    self.branch(condition, *control, !no.is_empty(), |this, is_taken| {
                        this.statements(if is_taken { yes } else { no })
                    });
                }
                Statement::Loop(repeated) => self.repeat(repeated),
                Statement::Switch { selector, cases, control } => {
                    self.switch(selector, cases, *control)
                }
                Statement::Return(None) => _ = self.end(Op::Return, &[]),
                Statement::Return(Some(value)) => {
                    let value = self.marked(value);
                    self.end(Op::ReturnValue, &[value.id]);
                }
                Statement::Break | Statement::Continue => {
                    let targets = if matches!(statement, Statement::Break) {
                        &mut self.frame.breaks
                    } else {
                        &mut self.frame.continues
                    };
                    let (target, is_reached) =
                        targets.last_mut().expect("the checker has seen the loop");
                    let target = target.0;
                    *is_reached = true;
                    self.end(Op::Branch, &[target]);
                }
            }
        }
    }

    fn marked(&mut self, expr: &Expr) -> Value {
        self.mark(expr.span);
        self.value(expr)
    }

    pub(super) fn merge_at(&mut self, merge: Label, control: SelectionControl) {
        self.push(
            Op::SelectionMerge,
            None,
            vec![Operand::Id(merge.0), Operand::Literal(control.bits())],
        );
    }

    /// Goes on at the end of a construct, if any path leads there.
    fn resume(&mut self, merge: Label, is_reached: bool) {
        self.begin(merge);
        if !is_reached {
            self.end(Op::Unreachable, &[]);
        }
    }

    /// `arm` writes the code for `true`, and then that for `false` if there is any.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        control: SelectionControl,
        has_else: bool,
        mut arm: impl FnMut(&mut Self, bool),
    ) {
        let (yes, merge) = (self.label(), self.label());
        let no = if has_else { self.label() } else { merge };
        self.merge_at(merge, control);
        self.end(Op::BranchConditional, &[condition.id, yes.0, no.0]);
        let mut is_reached = !has_else;
        for label in [yes, no].into_iter().filter(|&label| label != merge) {
            self.begin(label);
            arm(self, label == yes);
            is_reached |= self.end(Op::Branch, &[merge.0]);
        }
        self.resume(merge, is_reached);
    }

    fn repeat(&mut self, Loop { before, body, step, after, control }: &Loop) {
        let [header, first, next, merge] = [(); 4].map(|()| self.label());
        self.end(Op::Branch, &[header.0]);
        self.begin(header);
        self.push(
            Op::LoopMerge,
            None,
            vec![Operand::Id(merge.0), Operand::Id(next.0), Operand::Literal(control.bits())],
        );
        self.end(Op::Branch, &[first.0]);
        self.begin(first);
        let before = before.as_ref().filter(|condition| condition.constant() != Some(&[1]));
        if let Some(condition) = before {
            let (condition, inside) = (self.marked(condition), self.label());
            self.end(Op::BranchConditional, &[condition.id, inside.0, merge.0]);
            self.begin(inside);
        }
        self.frame.breaks.push((merge, before.is_some()));
        self.frame.continues.push((next, false));
        self.statements(body);
        let goes_on = self.end(Op::Branch, &[next.0])
            | self.frame.continues.pop().is_some_and(|(_, is_reached)| is_reached);
        let is_left = self.frame.breaks.pop().is_some_and(|(_, is_reached)| is_reached);

        self.begin(next);
        let (step, after) = (step.as_ref().filter(|_| goes_on), after.as_ref().filter(|_| goes_on));
        step.into_iter().for_each(|step| _ = self.marked(step));
        match after.map(|condition| self.marked(condition)) {
            Some(condition) => self.end(Op::BranchConditional, &[condition.id, header.0, merge.0]),
            None => self.end(Op::Branch, &[header.0]),
        };
        self.resume(merge, is_left || after.is_some());
    }

    fn switch(&mut self, selector: &Expr, cases: &[Case], control: SelectionControl) {
        let (value, merge) = (self.marked(selector), self.label());
        let labels: Vec<Label> = cases.iter().map(|_| self.label()).collect();
        let default = cases.iter().position(|case| case.is_default).map(|index| labels[index]);
        let mut operands = vec![Operand::Id(value.id), Operand::Id(default.unwrap_or(merge).0)];
        for (case, label) in cases.iter().zip(&labels) {
            operands.extend(case.values.iter().flat_map(|&bits| {
                words(form(selector).0, bits).into_iter().chain([Operand::Id(label.0)])
            }));
        }
        self.check_parts(operands.len());
        self.merge_at(merge, control);
        self.push(Op::Switch, None, operands);
        self.close();
        self.frame.breaks.push((merge, default.is_none()));
        let mut runs_out = false;
        for (index, case) in cases.iter().enumerate() {
            self.begin(labels[index]);
            self.statements(&case.body);
            runs_out = self.end(Op::Branch, &[labels.get(index + 1).unwrap_or(&merge).0]);
        }
        let is_left = self.frame.breaks.pop().is_some_and(|(_, is_reached)| is_reached);
        self.resume(merge, is_left || runs_out);
    }
}
