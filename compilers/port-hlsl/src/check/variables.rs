//! Variables that outlive a call: statics, resources and uniforms.

use super::scopes::Wanted;
use super::state::{Checker, Declared, Outcome, ROOT, Symbol, misuse, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{
    self, Annotations, Attribute, Buffer, Declarator, Item, Name, Qualifier, Span, Variables,
    attribute,
};
use crate::typed::estimate::estimate;
use crate::typed::program::{Binding, BlockKind, Body, GlobalKind};
use crate::typed::tree::{Expr, ExprKind, GlobalId, Statement};
use crate::typed::types::{Field, Length, ResourceKind, Shape, Type};
use port_spirv::ir::{Claim, LOOSE_BLOCK};
use port_spirv::spec::{Dim, ImageFormat};

const RESOURCE_ATTRIBUTES: [&str; 5] = [
    "vk::binding",
    "vk::counter_binding",
    "vk::image_format",
    "vk::input_attachment_index",
    "vk::combinedimagesampler",
];
/// The most resources and uniforms that one global struct may come to.
const MAX_PARTS: u64 = 4096;

impl Checker<'_> {
    pub(super) fn global(
        &mut self,
        variables: &Variables,
        declared: Declared,
        declarator: &Declarator,
    ) -> Outcome<()> {
        let (has, name) = (|qualifier| variables.ty.qualifiers.has(qualifier), &declarator.name);
        let attributes = &variables.attributes[..];
        let value = if declarator.owner.is_some() {
            return self.define_static_member(declared, declarator);
        } else if let Some(id) = self.attribute_number(attributes, "vk::constant_id", 0)? {
            self.check_attributes(attributes, &["vk::constant_id"])?;
            self.special(id, declared, declarator)?
        } else if attribute(attributes, "vk::push_constant").is_some() {
            self.check_attributes(attributes, &["vk::push_constant"])?;
            self.push_constants(declared, name)?
        } else if has(Qualifier::GroupShared) {
            self.check_attributes(attributes, &[])
                .and_then(|()| self.sized(&declared.ty, name.span))?;
            if declared.ty.has_resources() || declarator.initialiser.is_some() {
                return Err(misuse(
                    "`groupshared` memory can have no initialiser, and can hold no resource",
                    name.span,
                ));
            }
            self.add_global(
                self.qualified(&name.text),
                name.span,
                &declared.ty,
                declared.is_const,
                GlobalKind::GroupShared,
            )
            .1
        } else if has(Qualifier::Static)
            || declarator.initialiser.is_some() && (declared.is_const && !has(Qualifier::Uniform))
        {
            self.check_attributes(attributes, &[])?;
            let (checked, body) =
                self.in_frame(None, |this| this.initialised(&declared.ty, declarator));
            let ((ty, value), is_const) = (checked?, declared.is_const);
            let (variable, pending) =
                self.add_static(self.qualified(&name.text), name.span, &ty, is_const, value);
            if let (ExprKind::Global(id), Some(value)) = (&variable.kind, pending) {
                self.add_initialiser(*id, value, body);
            }
            self.note_constant(name, &variable, has(Qualifier::Static));
            variable
        } else {
            self.complete(&declared.ty, name.span)?;
            if let Some(initialiser) = &declarator.initialiser {
                self.warn(
                    "a uniform's initialiser is not used; did you mean `static`?",
                    initialiser.span,
                );
            }
            if declared.ty.has_resources() {
                self.check_attributes(attributes, &RESOURCE_ATTRIBUTES)?;
                let is_coherent = has(Qualifier::Coherent);
                let binding =
                    Binding { is_coherent, ..self.binding(attributes, &declarator.annotations)? };
                self.resources(self.qualified(&name.text), name.span, &declared.ty, &mut {
                    binding
                })?
            } else {
                let mut fields = Vec::new();
                self.add_field(&mut fields, variables, declared, declarator)?;
                self.loose_uniform(fields.remove(0))
            }
        };
        self.declare(name, Symbol::Value(value))
    }

    /// The type of a variable, whose length may come from its initialiser, and its first value.
    pub(super) fn initialised(
        &mut self,
        ty: &Type,
        declarator: &Declarator,
    ) -> Outcome<(Type, Option<Expr>)> {
        let span = declarator.name.span;
        match &declarator.initialiser {
            None => self.sized(ty, span).map(|()| (ty.clone(), None)),
            Some(written) => {
                let value = self.complete(ty, span).and_then(|()| self.expr_as(written, ty))?;
                Ok((value.ty.clone(), Some(value)))
            }
        }
    }

    /// What stands for a static, and its first value if that must be worked out at run time.
    pub(super) fn add_static(
        &mut self,
        name: String,
        span: Span,
        ty: &Type,
        is_const: bool,
        value: Option<Expr>,
    ) -> (Expr, Option<Expr>) {
        let (kind, pending) = match value.map(|value| self.known(value)) {
            Some(value) if is_const && value.constant().is_some() && ty.numeric().is_some() => {
                return (value, None);
            }
            Some(value) if is_const && self.is_special(&value) => {
                (GlobalKind::Derived(value), None)
            }
            Some(value) if !matches!(value.kind, ExprKind::Constant(_) | ExprKind::Zero) => {
                (GlobalKind::Static(None), Some(value))
            }
            value => (GlobalKind::Static(value), None),
        };
        (self.add_global(name, span, ty, is_const, kind).1, pending)
    }

    fn add_initialiser(&mut self, id: GlobalId, value: Expr, body: Body) {
        let global = self.program.global(id);
        let function = self.add_plain_function(
            format!("initialise {}", global.name),
            global.span,
            value.ty.clone(),
            Vec::new(),
        );
        self.program.functions[function.0].body =
            Some(Body { statements: vec![Statement::Return(Some(value))], ..body });
        self.program.initialisers.push((id, function));
    }

    fn define_static_member(&mut self, declared: Declared, declarator: &Declarator) -> Outcome<()> {
        let (Some(owner), name) = (&declarator.owner, &declarator.name) else { return Ok(()) };
        let symbol = self.resolve(owner, Wanted::Type, "struct")?;
        let scope = self.members_of(symbol, &owner.last.name)?;
        let id = match self.find_in(scope, &name.text, Wanted::Any) {
            Some(Symbol::Value(Expr { kind: ExprKind::Global(id), .. }))
                if matches!(self.program.global(id).kind, GlobalKind::Static(None)) =>
            {
                id
            }
            Some(Symbol::Value(_)) if declarator.initialiser.is_none() => return Ok(()),
            Some(Symbol::Value(_)) => {
                return Err(misuse(format!("`{}` has a value already", name.text), name.span));
            }
            _ => return Err(self.unknown(Some(scope), name, "static member")),
        };
        let (checked, body) = self.in_scope(scope, |this| {
            this.in_frame(None, |this| this.initialised(&declared.ty, declarator))
        });
        let ((ty, value), global) = (checked?, &mut self.program.globals[id.0]);
        match value {
            _ if ty != global.ty => {
                return Err(type_error(
                    format!("`{}` is declared as a `{}`", name.text, global.ty),
                    name.span,
                ));
            }
            Some(value) if value.constant().is_none() => self.add_initialiser(id, value, body),
            value => global.kind = GlobalKind::Static(value),
        }
        Ok(())
    }

    fn special(&mut self, id: u32, declared: Declared, declarator: &Declarator) -> Outcome<Expr> {
        let (name, (ty, value)) = (
            &declarator.name,
            self.in_frame(None, |this| this.initialised(&declared.ty, declarator)).0?,
        );
        let value = value.map(|value| estimate(&self.program, value));
        let (Some(&[bits]), Some((_, Shape::Scalar))) =
            (value.as_ref().and_then(Expr::constant), ty.numeric())
        else {
            return Err(type_error(
                "a specialisation constant must be a scalar, with a constant as its default",
                name.span,
            ));
        };
        Ok(self
            .add_global(
                self.qualified(&name.text),
                name.span,
                &ty,
                true,
                GlobalKind::Special(id, bits),
            )
            .1)
    }

    fn plain_field(&self, name: Name, declared: Declared) -> Field {
        let order = declared.order.unwrap_or(self.context.order);
        Field { name, ..Field::plain("", declared.ty, order) }
    }

    fn push_constants(&mut self, mut declared: Declared, name: &Name) -> Outcome<Expr> {
        if let Type::Resource(resource) = declared.ty.clone()
            && resource.kind == ResourceKind::Constants
        {
            declared.ty = resource.element.clone();
        }
        self.sized(&declared.ty, name.span)?;
        if declared.ty.has_resources() {
            return Err(type_error("push constants can hold no resource", name.span));
        }
        let qualified = self.qualified(&name.text);
        let field = self.plain_field(
            Name { text: qualified.replace("::", "_").into(), span: name.span },
            declared,
        );
        let kind = GlobalKind::Block(BlockKind::Push, Vec::new(), Binding::FREE);
        let (block, _) = self.add_global(qualified, name.span, &Type::Void, true, kind);
        Ok(self.add_member(block, field))
    }

    fn add_member(&mut self, block: GlobalId, field: Field) -> Expr {
        let (Name { text, span }, ty, mut index) = (field.name.clone(), field.ty.clone(), 0);
        if let GlobalKind::Block(_, fields, _) = &mut self.program.globals[block.0].kind {
            index = fields.len();
            fields.push(Field { slot: index as u32, ..field });
        }
        self.add_global(text.to_string(), span, &ty, true, GlobalKind::Member(block, index)).1
    }

    pub(super) fn loose_uniform(&mut self, mut field: Field) -> Expr {
        let block = self.loose.unwrap_or_else(|| {
            let kind = GlobalKind::Block(BlockKind::Loose, Vec::new(), Binding::FREE);
            self.add_global(LOOSE_BLOCK.to_owned(), Span::NONE, &Type::Void, true, kind).0
        });
        self.loose = Some(block);
        field.name.text = self.qualified(&field.name.text).replace("::", "_").into();
        self.add_member(block, field)
    }

    /// A struct that holds resources becomes a global for each of its members.
    pub(super) fn resources(
        &mut self,
        name: String,
        span: Span,
        ty: &Type,
        binding: &mut Binding,
    ) -> Outcome<Expr> {
        let parts: Vec<(String, &Type)> = match (ty, ty.innermost()) {
            (_, Type::Resource(resource)) => {
                let is_attachment = matches!(resource.kind, ResourceKind::Image(image) if image.dim == Dim::DimSubpassData);
                if is_attachment != binding.attachment.is_some() {
                    return Err(misuse(
                        "a `SubpassInput`, and nothing else, needs `[[vk::input_attachment_index(..)]]`",
                        span,
                    ));
                }
                let global =
                    self.add_global(name, span, ty, true, GlobalKind::Resource(*binding)).1;
                binding.number = binding.number.saturating_add(1);
                return Ok(global);
            }
            _ if !ty.has_resources() => {
                let field = self.plain_field(
                    Name { text: name.replace("::", "_").into(), span },
                    ty.clone().into(),
                );
                return Ok(self.in_scope(ROOT, |this| this.loose_uniform(field)));
            }
            _ if ty.size().0 > MAX_PARTS || ty.leaves().is_none_or(|leaves| leaves > MAX_PARTS) => {
                return Err(Problem::unsupported(
                    &format!(
                        "a global struct that holds more than {MAX_PARTS} resources and numbers"
                    ),
                    span,
                ));
            }
            (Type::Array(element, Length::Fixed(length)), _) => {
                (0..*length).map(|index| (format!("{name}_{index}"), &**element)).collect()
            }
            (_, Type::Struct(definition)) => definition
                .fields()
                .iter()
                .map(|it| (format!("{name}_{}", it.name.text), &it.ty))
                .collect(),
            _ => Vec::new(),
        };
        let parts = parts
            .into_iter()
            .map(|(name, ty)| self.resources(name, span, ty, binding))
            .collect::<Outcome<_>>()?;
        Ok(Expr::new(ty.clone(), ExprKind::Flat(parts), span))
    }

    pub(super) fn binding(
        &mut self,
        attributes: &[Attribute],
        annotations: &Annotations,
    ) -> Outcome<Binding> {
        let mut binding = Binding::FREE;
        // A word with an underscore names a profile, such as `ps_5_0`.
        for word in annotations
            .register
            .iter()
            .flatten()
            .filter(|word| !word.text.contains('_') && word.text.ends_with(char::is_numeric))
        {
            let number = |digits: &str| {
                digits.parse().map_err(|_| {
                    misuse(
                        "expected a register such as `t3`, or a space such as `space1`",
                        word.span,
                    )
                })
            };
            match word.text.strip_prefix("space") {
                Some(digits) => binding.set = number(digits)?,
                None => {
                    (binding.claim, binding.number) =
                        (Claim::Preferred, number(word.text.get(1..).unwrap_or_default())?)
                }
            }
        }
        if let Some(number) = self.attribute_number(attributes, "vk::binding", 0)? {
            (binding.claim, binding.number) = (Claim::Explicit, number);
            binding.set = self.attribute_number(attributes, "vk::binding", 1)?.unwrap_or(0);
        }
        binding.counter = self.attribute_number(attributes, "vk::counter_binding", 0)?;
        binding.attachment = self.attribute_number(attributes, "vk::input_attachment_index", 0)?;
        if let Some(Attribute { name, arguments }) = attribute(attributes, "vk::image_format") {
            let format = arguments.first().and_then(ast::Expr::string).and_then(format_named);
            binding.format = Some(format.ok_or_else(|| {
                misuse("expected a format such as \"rgba8\" or \"r32f\"", name.span)
            })?);
        }
        Ok(binding)
    }

    pub(super) fn buffer(&mut self, buffer: &Buffer) -> Outcome<()> {
        self.check_attributes(&buffer.attributes, &["vk::binding", "vk::push_constant"])?;
        let kind = match attribute(&buffer.attributes, "vk::push_constant") {
            Some(_) => BlockKind::Push,
            None if buffer.is_texture => BlockKind::Texture,
            None => BlockKind::Constants,
        };
        let kind = GlobalKind::Block(
            kind,
            Vec::new(),
            self.binding(&buffer.attributes, &buffer.annotations)?,
        );
        let (block, _) = self.add_global(
            self.qualified(&buffer.name.text),
            buffer.name.span,
            &Type::Void,
            true,
            kind,
        );
        for item in &buffer.items {
            let is_apart = [Qualifier::Static, Qualifier::Typedef, Qualifier::GroupShared];
            match item {
                Item::Variables(variables)
                    if !is_apart.iter().any(|&it| variables.ty.qualifiers.has(it)) =>
                {
                    self.each_declarator(variables, |this, declared, declarator| {
                        this.complete(&declared.ty, declarator.name.span)?;
                        if declared.ty.has_resources() {
                            return this.global(variables, declared, declarator);
                        } else if let Some(width) = &declarator.annotations.bit_width {
                            return Err(misuse("only a struct can have bitfields", width.span));
                        } else if let Some(initialiser) = &declarator.initialiser {
                            this.warn("a uniform's initialiser is not used", initialiser.span);
                        }
                        let mut fields = Vec::new();
                        this.add_field(&mut fields, variables, declared, declarator)?;
                        let member = this.add_member(block, fields.remove(0));
                        this.declare(&declarator.name, Symbol::Value(member))
                    });
                }
                other => self.items(std::slice::from_ref(other)),
            }
        }
        Ok(())
    }
}

fn format_named(name: &str) -> Option<ImageFormat> {
    let name = if name == "r11g11b10f" { "r11fg11fb10f" } else { name };
    (0..=ImageFormat::R64i as u32)
        .filter_map(ImageFormat::from_u32)
        .find(|format| format!("{format:?}").eq_ignore_ascii_case(name))
}
