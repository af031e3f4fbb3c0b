//! Macro definitions and their expansion, as in C.

use super::source::{Expansion, Origins};
use super::token::{
    Fault, Kind, MAX_TOKENS, Place, Token, fault, over_limit, spell, tokenise, too_many_tokens,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

const MAX_TOKEN_LENGTH: usize = 4096;
const MAX_PARAMETERS: usize = 256;
const MAX_ARGUMENT_DEPTH: usize = 128;

pub(super) struct Macro {
    pub name: Token,
    /// None for a macro without brackets.
    pub parameters: Option<Vec<Rc<str>>>,
    is_variadic: bool,
    body: Vec<Token>,
}

#[derive(Default)]
pub(super) struct Macros {
    pub by_name: FxHashMap<Rc<str>, Rc<Macro>>,
    /// The macros whose replacement is being read.
    active: FxHashSet<Rc<str>>,
    spent: usize,
    depth: usize,
    /// Whether `defined` is an operator, as in an `#if`.
    is_in_condition: bool,
}

enum Pending {
    Token(Token),
    EndOf(Rc<str>),
}

impl Macros {
    /// Takes the tokens after a `#define` at `place`.
    pub fn define(&mut self, place: Place, line: &[Token]) -> Result<(), Fault> {
        let (name, mut body) = line
            .split_first()
            .filter(|(name, _)| name.is_word())
            .ok_or_else(|| fault(place, "a macro needs a name"))?;
        let (mut parameters, mut is_variadic) = (None, false);
        if body.first().is_some_and(|open| open.is("(") && !open.follows_space) {
            let close = body
                .iter()
                .position(|token| token.is(")"))
                .ok_or_else(|| fault(place, "this `(` is not closed"))?;
            let mut names = Vec::new();
            for parameter in body[1..close].split(|token| token.is(",")).filter(|_| close > 1) {
                is_variadic = parameter.last().is_some_and(|last| last.is("..."));
                names.push(match parameter {
                    [_] if is_variadic => "__VA_ARGS__".into(),
                    [name] if name.is_word() => name.text.clone(),
                    [name, _] if is_variadic => name.text.clone(),
                    _ => return Err(fault(place, "a macro's parameters must be names")),
                });
            }
            if names.len() > MAX_PARAMETERS {
                return Err(over_limit(
                    place,
                    format!("a macro may have {MAX_PARAMETERS} parameters at most"),
                ));
            }
            (parameters, body) = (Some(names), &body[close + 1..]);
        }
        let definition = Macro { name: name.clone(), parameters, is_variadic, body: body.to_vec() };
        self.by_name.insert(name.text.clone(), Rc::new(definition));
        Ok(())
    }

    /// Counts `tokens` against the file's limit. A long one counts as several.
    pub fn spend(&mut self, place: Place, tokens: &[Token]) -> Result<(), Fault> {
        self.spent += tokens.iter().map(|token| 1 + token.text.len() / 32).sum::<usize>().max(1);
        if self.spent > MAX_TOKENS { Err(too_many_tokens(place)) } else { Ok(()) }
    }

    /// Like [`expand`](Self::expand), but a failure leaves no trace.
    pub fn try_expand(&mut self, token: &Token, origins: &mut Origins) -> Option<Vec<Token>> {
        let expanded = self.expand(std::slice::from_ref(token), origins).ok();
        self.active.clear();
        self.depth = 0;
        expanded
    }

    pub fn expand_condition(
        &mut self,
        line: &[Token],
        origins: &mut Origins,
    ) -> Result<Vec<Token>, Fault> {
        self.is_in_condition = true;
        let expanded = self.expand(line, origins);
        self.is_in_condition = false;
        expanded
    }

    /// Takes the operand of a `defined`, and tells whether it is a macro.
    fn is_defined(&mut self, pending: &mut Vec<Pending>) -> Option<bool> {
        let mut name = self.next(pending)?;
        if name.is("(") {
            name = self.next(pending)?;
            self.next(pending).filter(|close| close.is(")"))?;
        }
        Some(self.by_name.contains_key(&name.text))
    }

    pub fn expand(&mut self, tokens: &[Token], origins: &mut Origins) -> Result<Vec<Token>, Fault> {
        let mut pending: Vec<Pending> = tokens.iter().rev().cloned().map(Pending::Token).collect();
        let mut output = Vec::with_capacity(tokens.len());
        while let Some(mut token) = self.next(&mut pending) {
            let definition = if token.is_word() && !token.is_final {
                self.by_name.get(&token.text).cloned()
            } else {
                None
            };
            let Some(definition) = definition else {
                if self.is_in_condition && token.is("defined") {
                    let answer = self.is_defined(&mut pending);
                    let answer =
                        answer.ok_or_else(|| fault(token.place, "`defined` needs a name"))?;
                    token = token.with(Kind::Number, if answer { "1" } else { "0" });
                } else if token.is("__LINE__") {
                    token = token.with(Kind::Number, &token.place.line.to_string());
                } else if token.is("__FILE__") {
                    token = token
                        .with(Kind::String, &format!("{:?}", origins.location(token.place).file));
                }
                output.push(token);
                continue;
            };
            let mut arguments = Vec::new();
            if let Some(parameters) = &definition.parameters {
                match self.next(&mut pending) {
                    Some(open) if open.is("(") => {}
                    other => {
                        pending.extend(other.map(Pending::Token));
                        output.push(token);
                        continue;
                    }
                }
                arguments =
                    self.arguments(&token, parameters.len(), definition.is_variadic, &mut pending)?;
            }
            let replacement = self.substitute(&token, &definition, &arguments, origins)?;
            self.active.insert(token.text.clone());
            pending.push(Pending::EndOf(token.text));
            pending.extend(replacement.into_iter().rev().map(Pending::Token));
        }
        Ok(output)
    }

    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::EndOf(name) => drop(self.active.remove(&name)),
                Pending::Token(mut token) => {
                    token.is_final |= !self.active.is_empty() && self.active.contains(&token.text);
                    return Some(token);
                }
            }
        }
    }

    fn arguments(
        &mut self,
        name: &Token,
        count: usize,
        is_variadic: bool,
        pending: &mut Vec<Pending>,
    ) -> Result<Vec<Vec<Token>>, Fault> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.next(pending).ok_or_else(|| {
                fault(name.place, format!("the arguments of `{}` are not closed", name.text))
            })?;
            match &*token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            self.spend(name.place, &[])?;
            current.push(token);
        }
        if count > 0 || !current.is_empty() {
            arguments.push(current);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Vec::new());
        }
        if arguments.len() != count {
            return Err(fault(
                name.place,
                format!("`{}` takes {count} arguments, not {}", name.text, arguments.len()),
            ));
        }
        Ok(arguments)
    }

    fn substitute(
        &mut self,
        name: &Token,
        definition: &Macro,
        arguments: &[Vec<Token>],
        origins: &mut Origins,
    ) -> Result<Vec<Token>, Fault> {
        let parameter = |token: &Token| {
            definition.parameters.as_ref()?.iter().position(|name| *name == token.text)
        };
        self.spend(name.place, &[])?;
        let (defined, outer) = (&definition.name, name.place.expansion);
        origins.expansions.push(Expansion {
            name: defined.text.clone(),
            definition: defined.place,
            outer,
        });
        let place = Place { expansion: origins.expansions.len() as u32, ..name.place };
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut output: Vec<Token> = Vec::new();
        let (mut is_pasting, mut left_is_empty) = (false, true);
        let mut body = definition.body.iter().peekable();
        while let Some(token) = body.next() {
            if token.is("##") {
                is_pasting = true;
                continue;
            }
            let is_raw = is_pasting || body.peek().is_some_and(|next| next.is("##"));
            let quoted = body.peek().and_then(|next| parameter(next)).filter(|_| token.is("#"));
            let mut piece = match (quoted, parameter(token)) {
                (Some(index), _) => {
                    body.next();
                    vec![name.with(Kind::String, &format!("{:?}", spell(&arguments[index])))]
                }
                (_, Some(index)) if is_raw => arguments[index].clone(),
                (_, Some(index)) => match &expanded[index] {
                    Some(known) => known.clone(),
                    None => expanded[index]
                        .insert(self.expand_argument(name, &arguments[index], origins)?)
                        .clone(),
                },
                _ => vec![Token { place, ..token.clone() }],
            };
            self.spend(name.place, &piece)?;
            let is_empty = piece.is_empty();
            if is_pasting
                && !left_is_empty
                && let Some(left) = output.pop()
            {
                match piece.first_mut() {
                    // `, ## __VA_ARGS__` keeps the comma only if arguments follow.
                    None if left.is(",") => {}
                    Some(right) if !left.is(",") => *right = paste(&left, right)?,
                    _ => output.push(left),
                }
            }
            if piece.iter().any(|token| token.text.len() > MAX_TOKEN_LENGTH) {
                return Err(over_limit(
                    name.place,
                    format!("`{}` makes a token of more than {MAX_TOKEN_LENGTH} bytes", name.text),
                ));
            }
            left_is_empty = is_empty && (left_is_empty || !is_pasting);
            is_pasting = false;
            if let Some(first) = piece.first_mut() {
                first.follows_space = token.follows_space;
            }
            output.append(&mut piece);
        }
        Ok(output)
    }

    fn expand_argument(
        &mut self,
        name: &Token,
        argument: &[Token],
        origins: &mut Origins,
    ) -> Result<Vec<Token>, Fault> {
        if self.depth == MAX_ARGUMENT_DEPTH {
            return Err(over_limit(
                name.place,
                format!("macro arguments nest more than {MAX_ARGUMENT_DEPTH} deep"),
            ));
        }
        self.depth += 1;
        let expanded = self.expand(argument, origins)?;
        self.depth -= 1;
        Ok(expanded)
    }
}

fn paste(left: &Token, right: &Token) -> Result<Token, Fault> {
    let text = format!("{}{}", left.text, right.text);
    match tokenise(&text, left.place.file).as_deref() {
        Ok([token]) => Ok(left.with(token.kind, &text)),
        _ => Err(fault(left.place, format!("`##` makes `{text}`, which is not one token"))),
    }
}
