//! Declaring names, and looking them up.

use super::library::TABLE;
use super::state::{Checker, Declared, Outcome, Overload, ROOT, Scope, Symbol};
use crate::problem::Problem;
use crate::syntax::ast::{Name, Path, Segment};
use crate::typed::types::Type;
use port_model::Kind;

/// Which meanings of a name count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Any,
    /// A type or a namespace.
    Type,
    Template,
}

impl Checker<'_> {
    /// A scope inside the present one. One with a `name` adds it to the names of its members.
    pub(super) fn add_scope(&mut self, name: Option<&str>) -> usize {
        let outer = &self.scopes[self.context.scope].prefix;
        let prefix = name.map_or_else(|| outer.clone(), |name| format!("{outer}{name}::").into());
        self.scopes.push(Scope { parent: Some(self.context.scope), prefix, ..Scope::default() });
        self.scopes.len() - 1
    }

    pub(super) fn in_new_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.add_scope(None);
        self.in_scope(scope, check)
    }

    pub(super) fn qualified(&self, name: &str) -> String {
        format!("{}{name}", self.scopes[self.context.scope].prefix)
    }

    pub(super) fn declare(&mut self, name: &Name, symbol: Symbol) -> Outcome<()> {
        let scope = &mut self.scopes[self.context.scope];
        let is_type =
            matches!(symbol, Symbol::Namespace(_) | Symbol::Type(_) | Symbol::Template(_));
        let names = if is_type { &mut scope.types } else { &mut scope.values };
        match (names.get_mut(&name.text), symbol) {
            _ if name.text.is_empty() => {}
            (Some((Symbol::Functions(known), _)), Symbol::Functions(new)) => {
                known.extend(new.iter().filter(|it| !known.contains(it)).collect::<Vec<_>>());
            }
            (Some((Symbol::Type(known), _)), Symbol::Type(new)) if known.ty == new.ty => {}
            (Some(_), Symbol::Faulty) => {}
            (None | Some((Symbol::Faulty, _)), symbol) => {
                _ = names.insert(name.text.clone(), (symbol, name.span))
            }
            (Some((_, first)), _) => {
                let problem = Problem::new(
                    Kind::Name,
                    format!("`{}` is declared twice", name.text),
                    name.span,
                );
                return Err(problem.at(*first, "first declared here"));
            }
        }
        Ok(())
    }

    /// Looks in one scope, and in those that it opens.
    pub(super) fn find_in(&self, scope: usize, name: &str, wanted: Wanted) -> Option<Symbol> {
        let own = |scope: &Scope| {
            let value = if wanted == Wanted::Type || scope.values.is_empty() {
                None
            } else {
                scope.values.get(name)
            };
            let ty = || if scope.types.is_empty() { None } else { scope.types.get(name) };
            let suits = |(symbol, _): &&(Symbol, _)| {
                wanted != Wanted::Template
                    || matches!(symbol, Symbol::Template(_) | Symbol::Functions(_) | Symbol::Faulty)
            };
            value.filter(suits).or_else(|| ty().filter(suits)).map(|(symbol, _)| symbol.clone())
        };
        let (start, mut found) = (&self.scopes[scope], own(&self.scopes[scope]));
        if start.opens.is_empty() || found.is_some() && start.owner.is_some() {
            return found;
        }
        let (mut all, mut next) = (start.opens.clone(), 0);
        while let Some(&index) = all.get(next) {
            let opened = &self.scopes[index];
            match (&mut found, own(opened)) {
                // A member hides those of its bases, while namespaces add their overloads.
                (None, Some(symbol)) if opened.owner.is_some() => return Some(symbol),
                (None, symbol) => found = symbol,
                (Some(Symbol::Functions(known)), Some(Symbol::Functions(more))) => {
                    known.extend(
                        more.iter().filter(|it| !known.contains(it)).collect::<Vec<&Overload>>(),
                    );
                }
                _ => {}
            }
            all.extend(opened.opens.iter().filter(|it| !all.contains(it)).collect::<Vec<_>>());
            next += 1;
        }
        found
    }

    /// Looks from the present scope outwards.
    pub(super) fn find(&self, name: &str, wanted: Wanted) -> Option<Symbol> {
        let mut scope = self.context.scope;
        loop {
            if let Some(symbol) = self.find_in(scope, name, wanted) {
                return Some(symbol);
            }
            scope = self.scopes[scope].parent?;
        }
    }

    /// The innermost scope that is a namespace, or the file.
    pub(super) fn namespace(&self) -> usize {
        let is_namespace = |scope: &Scope| {
            scope.owner.is_none()
                && scope.parent.is_none_or(|it| self.scopes[it].prefix != scope.prefix)
        };
        self.outwards().find(|&at| is_namespace(&self.scopes[at])).unwrap_or(ROOT)
    }

    /// The present scope, and those around it.
    pub(super) fn outwards(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.context.scope), |&at| self.scopes[at].parent)
    }

    /// The variable of a `for` loop that has ended. HLSL 2021 has no other meaning for such code.
    fn outlived(&mut self, name: &Name) -> Option<Symbol> {
        let found = self.outwards().find_map(|at| self.scopes[at].of_loops.get(&name.text));
        let (symbol, _) = found.cloned()?;
        self.warn(
            format!("`{}` is used after its loop, as only HLSL 2018 allows", name.text),
            name.span,
        );
        Some(symbol)
    }

    /// The scope that the last name of `path` is in; none if it has no qualifier.
    pub(super) fn scope_of(&mut self, path: &Path) -> Outcome<Option<usize>> {
        let mut scope = path.is_rooted.then_some(ROOT);
        for segment in &path.qualifiers {
            let symbol = match self.segment(scope, segment, Wanted::Type)? {
                Some(symbol) => symbol,
                None if &*segment.name.text == "vk" => {
                    return Err(Problem::unsupported(
                        &format!("`vk::{}`", path.last.name.text),
                        path.span,
                    ));
                }
                None => return Err(self.unknown(scope, &segment.name, "type or namespace")),
            };
            scope = Some(self.members_of(symbol, &segment.name)?);
        }
        Ok(scope)
    }

    pub(super) fn members_of(&mut self, symbol: Symbol, name: &Name) -> Outcome<usize> {
        match symbol {
            Symbol::Namespace(scope) => Ok(scope),
            Symbol::Type(Declared { ty: Type::Enum(named), .. }) => Ok(named.scope),
            Symbol::Type(Declared { ty: Type::Struct(definition), .. }) => {
                self.instantiate_members(&definition)?;
                Ok(definition.scope)
            }
            Symbol::Faulty => Err(Problem::REPORTED),
            _ => {
                Err(Problem::new(Kind::Name, format!("`{}` has no members", name.text), name.span))
            }
        }
    }

    /// What one segment of a path means in `scope`, or else here.
    pub(super) fn segment(
        &mut self,
        scope: Option<usize>,
        segment: &Segment,
        wanted: Wanted,
    ) -> Outcome<Option<Symbol>> {
        let wanted = if segment.arguments.is_some() { Wanted::Template } else { wanted };
        let name = &segment.name.text;
        match (
            if let Some(scope) = scope {
                self.find_in(scope, name, wanted)
            } else {
                self.find(name, wanted)
            },
            &segment.arguments,
        ) {
            (Some(Symbol::Template(template)), Some(arguments)) => {
                self.instantiate(template, arguments, segment.name.span).map(Some)
            }
            (None, _) if scope.is_none_or(|scope| scope == ROOT) => {
                Ok(self.built_in_type(segment)?.map(|ty| Symbol::Type(ty.into())))
            }
            (found, _) => Ok(found),
        }
    }

    pub(super) fn resolve(&mut self, path: &Path, wanted: Wanted, what: &str) -> Outcome<Symbol> {
        let scope = self.scope_of(path)?;
        match self.segment(scope, &path.last, wanted)? {
            Some(Symbol::Faulty) => Err(Problem::REPORTED),
            Some(symbol) => Ok(symbol),
            None if scope.is_none()
                && let Some(symbol) = self.outlived(&path.last.name) =>
            {
                Ok(symbol)
            }
            None => Err(self.unknown(scope, &path.last.name, what)),
        }
    }

    /// The error for a name that `scope`, or else the present one, does not have.
    pub(super) fn unknown(&self, scope: Option<usize>, name: &Name, what: &str) -> Problem {
        if let Some(problem) = super::built_in_types::refusal(name) {
            return problem;
        }
        let place = scope
            .map(|scope| self.scopes[scope].prefix.trim_end_matches(':'))
            .filter(|it| !it.is_empty());
        let place = place.map(|owner| format!(" in `{owner}`")).unwrap_or_default();
        let problem = Problem::new(
            Kind::Name,
            format!("there is no {what} `{}`{place}", name.text),
            name.span,
        );
        let outwards = std::iter::successors(scope.or(Some(self.context.scope)), |&at| {
            self.scopes[at].parent.filter(|_| scope.is_none())
        });
        let scopes = outwards
            .flat_map(|at| self.scopes[at].opens.iter().copied().chain([at]))
            .map(|at| &self.scopes[at]);
        let declared = scopes
            .flat_map(|scope| scope.types.keys().chain(scope.values.keys()))
            .map(|name| &**name);
        let built_in = TABLE
            .iter()
            .map(|row| row.name)
            .chain(super::built_in_types::COMMON)
            .filter(|_| scope.is_none());
        // After many errors, the search would take time for hints that nobody sees.
        if self.errors.len() > 100 {
            problem
        } else {
            suggest(problem, &name.text, declared.chain(built_in))
        }
    }
}

/// Adds the one of `known` that `name` may be a slip for.
pub(super) fn suggest<'a>(
    problem: Problem,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Problem {
    let tolerance = name.len().div_ceil(3).min(name.len().saturating_sub(1)).min(3);
    let near = known.filter(|other| {
        *other != name && other.len().abs_diff(name.len()) <= tolerance && other.len() < 100
    });
    match near.map(|other| (distance(name.as_bytes(), other.as_bytes()), other)).min() {
        Some((edits, other)) if edits <= tolerance => {
            problem.help(format!("did you mean `{other}`?"))
        }
        _ => problem,
    }
}

/// The letters to add, drop or change, whatever their case.
fn distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (index, letter) in from.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], index + 1);
        for (at, other) in to.iter().enumerate() {
            let best = (diagonal + usize::from(!letter.eq_ignore_ascii_case(other)))
                .min(row[at] + 1)
                .min(row[at + 1] + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[to.len()]
}
