//! C types, from debug information to the model.

use crate::limits;
use crate::unit::{Module, Node};
use port_model::{
    Bits, Body, Definition, Diagnostic, Element, Field, Kind, Record, Scalar, Type, TypeId,
};
use std::collections::HashMap;

/// Where a type stands.
#[derive(Clone)]
pub struct Use {
    /// C that names the type at the end of the file, even if it is anonymous.
    pub spelling: String,
    /// The name to give it if it has none.
    pub name: String,
}

impl Use {
    /// The type of the C `expression`.
    pub fn of(expression: &str, name: &str) -> Self {
        Self { spelling: format!("__typeof__({expression})"), name: name.to_owned() }
    }

    /// The type of one of its members.
    pub fn member(&self, member: &str) -> Self {
        let name = format!("{}_{member}", self.name);
        Self::of(&format!("(({} *)0)->{member}", self.spelling), &name)
    }

    /// What an array holds or a pointer points to.
    pub fn element(&self) -> Self {
        Self::of(&format!("(*({} *)0)[0]", self.spelling), &self.name)
    }
}

/// Reads the types of one translation unit.
pub struct Types<'a> {
    /// Records' alignments are 1 until a probe has asked for them.
    pub definitions: Vec<Definition>,
    /// How C names each definition.
    pub spellings: Vec<String>,
    /// C expressions, and the values that the layouts rest on.
    pub facts: Vec<(String, u64)>,
    /// Whether types say byte order and text, as Linux's do.
    pub follows_linux: bool,
    /// The first typedef of each anonymous type.
    typedefs: HashMap<usize, Node<'a>>,
    known: HashMap<usize, TypeId>,
    /// The depth of each definition, so that the limit also holds through known ones.
    heights: Vec<usize>,
    depth: usize,
    deepest: usize,
}

impl<'a> Types<'a> {
    /// A reader that has read no type yet.
    pub fn new(module: &'a Module<'a>) -> Self {
        let mut typedefs = HashMap::new();
        for typedef in module.nodes("DIDerivedType").filter(|node| node.tag() == "typedef") {
            if let Some(base) = typedef.base().filter(|base| base.is("DICompositeType"))
                && base.tag() != "array_type"
                && base.name().is_none()
            {
                let first: &mut Node<'_> = typedefs.entry(base.id()).or_insert(typedef);
                if (typedef.number("line"), typedef.name()) < (first.number("line"), first.name()) {
                    *first = typedef;
                }
            }
        }
        let (definitions, spellings, facts, known, heights) = Default::default();
        Self {
            definitions,
            spellings,
            facts,
            follows_linux: false,
            typedefs,
            known,
            heights,
            depth: 0,
            deepest: 0,
        }
    }

    /// Whether C has a name for this struct, union or enum.
    pub fn is_named(&self, node: Node<'a>) -> bool {
        node.name().is_some() || self.typedefs.contains_key(&node.id())
    }

    /// A type with the stride that it has in an array.
    pub fn element(&mut self, node: Node<'a>, at: &Use) -> Result<Element, Diagnostic> {
        Ok(Element { ty: self.read(node, at)?, stride: node.size() })
    }

    /// The type that `node` describes.
    pub fn read(&mut self, node: Node<'a>, at: &Use) -> Result<Type, Diagnostic> {
        let known = self.known.get(&node.id()).copied();
        let reach = self.depth + known.map_or(1, |id| self.heights[id.0]);
        if reach > limits::TYPE_DEPTH {
            let limit = limits::TYPE_DEPTH;
            return Err(refusal(node, &format!("types nest deeper than the limit of {limit}")));
        }
        self.deepest = self.deepest.max(reach);
        if let Some(id) = known {
            return Ok(Type::Defined(id));
        }
        if node.size() > limits::TYPE_BYTES {
            let (size, limit) = (node.size(), limits::TYPE_BYTES);
            return Err(refusal(node, &format!("it has {size} bytes, and the limit is {limit}")));
        }
        let outer = std::mem::replace(&mut self.deepest, reach);
        self.depth += 1;
        let result = self.translate(node, at);
        self.depth -= 1;
        self.deepest = self.deepest.max(outer);
        result
    }

    fn translate(&mut self, node: Node<'a>, at: &Use) -> Result<Type, Diagnostic> {
        let base = || node.base().ok_or_else(|| refusal(node, "it is `void`"));
        match node.tag() {
            _ if node.is("DIBasicType") => scalar(node).map(Type::Scalar),
            "typedef" => self.typedef(node, base()?, node.is_users()),
            _ if node.is_transparent() => self.read(base()?, at),
            "pointer_type" => {
                self.facts.push(("sizeof(size_t)".to_owned(), 8));
                Ok(Type::Scalar(Scalar::Address))
            }
            "array_type" => self.array(node, base()?, at),
            _ if node.has_flag("DIFlagFwdDecl") => Err(refusal(node, "it has no definition here")),
            "structure_type" | "union_type" | "enumeration_type" => self.composite(node, at),
            _ => Err(refusal(node, "Rust has nothing like it")),
        }
    }

    /// Reads a typedef, which gets a definition of its own only if `keep` says so.
    pub fn typedef(
        &mut self,
        node: Node<'a>,
        base: Node<'a>,
        keep: bool,
    ) -> Result<Type, Diagnostic> {
        let name = node.name().unwrap_or_default();
        let at = Use { spelling: name.clone(), name: name.clone() };
        let target = self.read(base, &at)?;
        if node.size() > 0 {
            self.facts.push((format!("sizeof({name})"), node.size()));
        }
        // `double` may fall back to an integer of its size.
        if node.is_users() && target == Type::Scalar(Scalar::F64) {
            self.facts.push((format!("__builtin_types_compatible_p({name}, double)"), 1));
        }
        match (name.as_str(), &target) {
            _ if !self.follows_linux => {}
            ("__be16", Type::Scalar(Scalar::U16)) => return Ok(Type::Scalar(Scalar::Be16)),
            ("__be32", Type::Scalar(Scalar::U32)) => return Ok(Type::Scalar(Scalar::Be32)),
            ("__be64", Type::Scalar(Scalar::U64)) => return Ok(Type::Scalar(Scalar::Be64)),
            _ => {}
        }
        let same_name = match &target {
            Type::Defined(id) => self.definitions[id.0].name == name,
            Type::Scalar(scalar) => scalar.rust_name() == name,
            _ => false,
        };
        Ok(if keep && !same_name { self.define(node, at, Body::Alias(target)) } else { target })
    }

    fn array(&mut self, node: Node<'a>, base: Node<'a>, at: &Use) -> Result<Type, Diagnostic> {
        let ranges: Vec<Node<'_>> = node.children("elements").collect();
        if ranges.len() > limits::TYPE_DEPTH {
            let limit = limits::TYPE_DEPTH;
            return Err(refusal(
                node,
                &format!("it has more dimensions than the limit of {limit}"),
            ));
        }
        if node.has_flag("DIFlagVector") {
            let lane = scalar(base.bare().unwrap_or(base))?;
            return Ok(Type::Vector(lane, ranges.first().map_or(0, |it| it.unsigned("count"))));
        }
        let innermost = ranges.iter().fold(at.clone(), |at, _| at.element());
        let mut element = self.element(base, &innermost)?;
        if self.follows_linux
            && base.bare().and_then(|it| it.name()).as_deref() == Some("char")
            && element.ty == Type::Scalar(Scalar::I8)
        {
            element.ty = Type::Scalar(Scalar::Char);
        }
        for range in ranges.iter().rev() {
            let count = range.field("count").and_then(|count| count.parse::<u64>().ok());
            let stride = element.stride.saturating_mul(count.unwrap_or(0));
            let ty = match count {
                Some(count) => Type::Array(Box::new(element), count),
                None => Type::OpenArray(Box::new(element)),
            };
            element = Element { ty, stride };
        }
        Ok(element.ty)
    }

    fn composite(&mut self, node: Node<'a>, at: &Use) -> Result<Type, Diagnostic> {
        let typedef = self.typedefs.get(&node.id()).and_then(|it| it.name());
        let at = match (node.name(), typedef) {
            (Some(name), _) => Use { spelling: format!("{} {name}", keyword(node)), name },
            (None, Some(name)) => Use { spelling: name.clone(), name },
            (None, None) => at.clone(),
        };
        if node.tag() == "enumeration_type" {
            let (scalar, values) = enumerators(node)?;
            return Ok(self.define(node, at, Body::Enum(scalar, values)));
        }
        let mut fields = Vec::new();
        self.members(node, &at, 0, false, &mut fields)?;
        // GNU C spells a flexible array `[0]`.
        if let Some(Field { ty, .. }) = fields.last_mut()
            && let Type::Array(element, 0) = ty
        {
            *ty = Type::OpenArray(element.clone());
        }
        self.facts.push((format!("sizeof({})", at.spelling), node.size()));
        Ok(self.define(node, at, Body::Record(Record { size: node.size(), align: 1, fields })))
    }

    /// Adds the members of `node`, which starts at bit `start` of the record `owner`.
    fn members(
        &mut self,
        node: Node<'a>,
        owner: &Use,
        start: u64,
        in_union: bool,
        fields: &mut Vec<Field>,
    ) -> Result<(), Diagnostic> {
        let in_union = in_union || node.tag() == "union_type";
        for member in node.children("elements").filter(|member| member.tag() == "member") {
            let bit = start.saturating_add(member.unsigned("offset"));
            let Some(base) = member.base() else { continue };
            let Some(name) = member.name() else {
                if let Some(inner) = base.bare().filter(|_| self.depth < limits::TYPE_DEPTH) {
                    self.depth += 1;
                    let result = self.members(inner, owner, bit, in_union, fields);
                    self.depth -= 1;
                    result?;
                    continue;
                }
                let limit = limits::TYPE_DEPTH;
                return Err(refusal(node, &format!("types nest deeper than the limit of {limit}")));
            };
            let at = owner.member(&name);
            let ty = self.read(base, &at).map_err(|refusal| match refusal.labels.len() {
                0..3 => refusal.at(member.location(), format!("in `{}::{name}`", owner.name)),
                _ => refusal,
            })?;
            let bits = member
                .has_flag("DIFlagBitField")
                .then(|| Bits { skip: (bit % 8) as u32, width: member.unsigned("size") as u32 });
            if bits.is_some_and(|bits| bits.width > 128 - bits.skip) {
                return Err(refusal(member, "it spans more than 16 bytes"));
            }
            if bits.is_none() {
                let offset = format!("__builtin_offsetof({}, {name})", owner.spelling);
                self.facts.push((offset, bit / 8));
                // An integer may stand in for a float of its size. Not every device can name `double`.
                let float = match ty {
                    Type::Scalar(Scalar::F16 | Scalar::I16 | Scalar::U16) => Some("half"),
                    Type::Scalar(Scalar::F32 | Scalar::I32 | Scalar::U32) => Some("float"),
                    Type::Scalar(Scalar::F64) => Some("double"),
                    _ => None,
                };
                if let Some(float) = float {
                    let is_float =
                        matches!(ty, Type::Scalar(Scalar::F16 | Scalar::F32 | Scalar::F64));
                    let fact = format!("__builtin_types_compatible_p({}, {float})", at.spelling);
                    self.facts.push((fact, is_float.into()));
                }
                if base.size() > 0 {
                    self.facts.push((format!("sizeof({})", at.spelling), base.size()));
                }
            }
            // Part of a big-endian number has no byte order of its own.
            let ty = match base
                .bare()
                .filter(|it| bits.is_some() && it.is("DIBasicType") && self.is_big_endian(&ty))
            {
                Some(integer) => Type::Scalar(scalar(integer)?),
                None => ty,
            };
            fields.push(Field { name, ty, offset: bit / 8, bits, in_union });
        }
        Ok(())
    }

    fn is_big_endian(&self, ty: &Type) -> bool {
        match ty {
            Type::Defined(id) => {
                matches!(&self.definitions[id.0].body, Body::Alias(target) if self.is_big_endian(target))
            }
            _ => matches!(ty, Type::Scalar(Scalar::Be16 | Scalar::Be32 | Scalar::Be64)),
        }
    }

    fn define(&mut self, node: Node<'a>, at: Use, body: Body) -> Type {
        let id = TypeId(self.definitions.len());
        let location = node.location();
        let qualifier = Some(node.qualifier());
        self.definitions.push(Definition { name: at.name, qualifier, location, body });
        self.spellings.push(at.spelling);
        self.heights.push((self.deepest + 1).saturating_sub(self.depth));
        self.known.insert(node.id(), id);
        Type::Defined(id)
    }
}

/// `struct`, `union` or `enum`.
pub fn keyword(node: Node<'_>) -> &'static str {
    match node.tag() {
        "union_type" => "union",
        "enumeration_type" => "enum",
        _ => "struct",
    }
}

/// The scalar that a `DIBasicType` describes.
pub fn scalar(node: Node<'_>) -> Result<Scalar, Diagnostic> {
    let (name, size) = (node.name().unwrap_or_default(), node.size());
    let scalar = match node.field("encoding").unwrap_or_default() {
        _ if name.contains("_BitInt") || name.contains("_ExtInt") || name == "__bf16" => None,
        "DW_ATE_boolean" => Some(Scalar::Bool),
        "DW_ATE_float" => Scalar::float(size),
        "DW_ATE_signed" | "DW_ATE_signed_char" => Scalar::integer(size, true),
        "DW_ATE_unsigned" | "DW_ATE_unsigned_char" => Scalar::integer(size, false),
        _ => None,
    };
    scalar.ok_or_else(|| refusal(node, "Rust has nothing like it"))
}

/// An enum's integer type, and its values.
pub fn enumerators(node: Node<'_>) -> Result<(Scalar, Vec<(String, i128)>), Diagnostic> {
    let base = node.base().and_then(Node::bare).map(scalar).transpose()?;
    let scalar = Scalar::integer(node.size(), base.is_some_and(Scalar::is_signed))
        .ok_or_else(|| refusal(node, "Rust has no integer of its size"))?;
    // Versions of clang disagree on whether to print the top bit as a sign.
    let spare = 128 - 8 * scalar.size();
    let wrap = |value: i128| match scalar.is_signed() {
        true => (value << spare) >> spare,
        false => ((value << spare).cast_unsigned() >> spare).cast_signed(),
    };
    let value = |it: Node<'_>| (it.name().unwrap_or_default(), wrap(it.number("value")));
    Ok((scalar, node.children("elements").map(value).collect()))
}

fn refusal(node: Node<'_>, reason: &str) -> Diagnostic {
    let name = node.name().map_or("a type".to_owned(), |name| format!("`{name}`"));
    Diagnostic::of(Kind::Unshareable, format!("{name} cannot be shared with Rust: {reason}"))
        .at(node.location(), "")
}
