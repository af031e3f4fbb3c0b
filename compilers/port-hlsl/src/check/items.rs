//! The items of a file or a namespace.

use super::scopes::Wanted;
use super::state::{Checker, Declared, Outcome, Symbol, misuse};
use crate::syntax::ast::{self, Base, Declarator, Item, Qualifier, Variables};
use crate::typed::types::Type;
use port_spirv::ir::Order;

impl Checker<'_> {
    pub(super) fn items(&mut self, items: &[Item]) {
        for item in items {
            let checked = self.item(item);
            self.recover(checked);
            self.define_methods();
        }
    }

    pub(super) fn item(&mut self, item: &Item) -> Outcome<()> {
        match item {
            Item::Variables(variables) if variables.ty.qualifiers.has(Qualifier::Typedef) => {
                self.typedefs(variables)
            }
            Item::Variables(variables) => self.each_declarator(variables, |this, declared, it| {
                this.global(variables, declared, it)
            }),
            Item::Function(function) => self.function(function)?,
            Item::Template(template) => self.declare_template(template)?,
            Item::Buffer(buffer) => self.buffer(buffer)?,
            Item::Namespace(None, items) => self.items(items),
            Item::Namespace(Some(name), items) => {
                let scope = match self.scopes[self.context.scope].types.get(&name.text) {
                    Some(&(Symbol::Namespace(scope), _)) => scope,
                    _ => {
                        let scope = self.add_scope(Some(&name.text));
                        self.declare(name, Symbol::Namespace(scope)).map(|()| scope)?
                    }
                };
                self.in_scope(scope, |this| this.items(items));
            }
            Item::UsingNamespace(path) => match self.resolve(path, Wanted::Type, "namespace")? {
                Symbol::Namespace(scope) => self.scopes[self.context.scope].opens.push(scope),
                _ => return Err(misuse("this is no namespace", path.span)),
            },
            Item::Using(path) => {
                let symbol = self.resolve(path, Wanted::Any, "name")?;
                self.declare(&path.last.name, symbol)?;
            }
            Item::Assert(condition, message) => {
                if self.constant_integer(condition)? == 0 {
                    let reason = message
                        .as_ref()
                        .and_then(ast::Expr::string)
                        .map(|text| format!(": {text}"));
                    return Err(misuse(
                        format!("this assertion fails{}", reason.unwrap_or_default()),
                        condition.span,
                    ));
                }
            }
            Item::PackMatrix(Qualifier::RowMajor) => self.context.order = Order::RowMajor,
            Item::PackMatrix(_) => self.context.order = Order::ColumnMajor,
        }
        Ok(())
    }

    /// Calls `declare` with the whole type of each name. One that fails draws no further errors.
    pub(super) fn each_declarator(
        &mut self,
        variables: &Variables,
        declare: impl FnMut(&mut Self, Declared, &Declarator) -> Outcome<()>,
    ) {
        let shared = self.shared_type(variables, "_t");
        self.declarators(shared, variables, declare);
    }

    fn declarators(
        &mut self,
        shared: Outcome<Declared>,
        variables: &Variables,
        mut declare: impl FnMut(&mut Self, Declared, &Declarator) -> Outcome<()>,
    ) {
        let shared = self.recover(shared);
        for declarator in &variables.declarators {
            let declared = shared.clone().map(|shared| {
                let ty = self.with_dimensions(
                    shared.ty.clone(),
                    &declarator.dimensions,
                    declarator.name.span,
                )?;
                declare(self, Declared { ty, ..shared }, declarator)
            });
            if declared.and_then(|outcome| self.recover(outcome)).is_none() {
                let scope = &mut self.scopes[self.context.scope];
                let names = if variables.ty.qualifiers.has(Qualifier::Typedef) {
                    &mut scope.types
                } else {
                    &mut scope.values
                };
                names
                    .entry(declarator.name.text.clone())
                    .or_insert((Symbol::Faulty, declarator.name.span));
            }
        }
    }

    /// A struct without a name goes by that of the first declarator, and `suffix`.
    fn shared_type(&mut self, variables: &Variables, suffix: &str) -> Outcome<Declared> {
        match (&variables.ty.base, variables.declarators.first()) {
            (Base::Struct(written), Some(first)) if written.name.is_none() => {
                let definition = self.add_struct(&format!("{}{suffix}", first.name.text));
                self.define_struct(&definition, written);
                let is_const = variables.ty.qualifiers.has(Qualifier::Const);
                Ok(Declared { is_const, ..Type::Struct(definition).into() })
            }
            _ => self.type_named(&variables.ty),
        }
    }

    pub(super) fn typedefs(&mut self, variables: &Variables) {
        let shared = self.shared_type(variables, "");
        self.declarators(shared, variables, |this, declared, declarator| {
            this.note_type(&declarator.name, declared.ty.clone());
            this.declare(&declarator.name, Symbol::Type(declared))
        });
    }
}
