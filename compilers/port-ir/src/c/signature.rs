//! A symbol's type in a form that can be compared across files.

use super::types::keyword;
use crate::limits;
use crate::unit::Node;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const MAX_STEPS: usize = 100_000;

/// A type without its typedefs and qualifiers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    /// The type as C would write it.
    pub text: String,
    /// What the text leaves out, by subject. A file that does not know a subject agrees with any.
    pub details: BTreeMap<String, String>,
    /// Anonymous types are spelled out at each use, so nesting them could take for ever.
    #[serde(skip)]
    steps: usize,
}

impl Signature {
    /// That of a type, or of `void`.
    pub fn of(ty: Option<Node<'_>>) -> Self {
        let mut signature = Self::default();
        signature.text = match ty.and_then(Node::bare) {
            // `extern int table[];` leaves the length open.
            Some(array) if array.tag() == "array_type" && !array.has_flag("DIFlagVector") => {
                if array.size() > 0 {
                    signature.details.insert("its size".to_owned(), array.size().to_string());
                }
                format!("{}[]", signature.describe(array.base(), 0))
            }
            // An `extern` map may repeat only some of its attributes.
            Some(record) if record.tag() == "structure_type" && is_map(record) => {
                for member in record.children("elements") {
                    let subject = format!("its `{}`", member.name().unwrap_or_default());
                    let text = signature.describe(member.base(), 0);
                    signature.details.insert(subject, text);
                }
                "a map".to_owned()
            }
            _ => signature.describe(ty, 0),
        };
        signature
    }

    /// What differs between two types, if anything does.
    pub fn difference(&self, other: &Self) -> Option<[String; 2]> {
        if self.text != other.text {
            return Some([self, other].map(|it| format!("as `{}`", it.text)));
        }
        self.details.iter().find_map(|(subject, ours)| {
            let theirs = other.details.get(subject).filter(|theirs| *theirs != ours)?;
            Some([ours, theirs].map(|detail| format!("with {subject} as `{detail}`")))
        })
    }

    fn describe(&mut self, ty: Option<Node<'_>>, depth: usize) -> String {
        self.steps += 1;
        let within_limits = depth < limits::TYPE_DEPTH && self.steps < MAX_STEPS;
        let Some(node) = ty.filter(|_| within_limits).and_then(Node::bare) else {
            return "void".to_owned();
        };
        let mut inner = |ty: Option<Node<'_>>| self.describe(ty, depth + 1);
        match node.tag() {
            _ if node.is("DISubroutineType") => {
                let mut types = node.slots("types").into_iter();
                let result = inner(types.next().flatten());
                let parameters: Vec<String> = types.flatten().map(|it| inner(Some(it))).collect();
                format!("{result} ({})", parameters.join(", "))
            }
            // `long` and `long long` are one type on every target here.
            _ if node.is("DIBasicType") => {
                node.name().unwrap_or_default().replace("long long", "long")
            }
            "pointer_type" => format!("{} *", inner(node.base())),
            "array_type" => {
                let counts = node.children("elements").map(|range| range.number("count"));
                counts.fold(inner(node.base()), |text, count| match node.has_flag("DIFlagVector") {
                    true => format!("{text}{count}"),
                    false => format!("{text}[{}]", count.max(0)),
                })
            }
            "enumeration_type" => inner(node.base()),
            _ => self.record(node, ty.unwrap_or(node), depth),
        }
    }

    fn record(&mut self, node: Node<'_>, written: Node<'_>, depth: usize) -> String {
        let typedef = written.layers().filter(|layer| layer.tag() == "typedef").last();
        let name = match node.name() {
            Some(name) => format!("{} {name}", keyword(node)),
            None => typedef.and_then(|it| it.name()).unwrap_or_default(),
        };
        let subject = format!("`{name}`");
        if node.has_flag("DIFlagFwdDecl") || self.details.contains_key(&subject) {
            return name;
        }
        // One of the kernel's has hundreds of members, which would be spelled out for each function.
        if !name.is_empty() && node.file().is_some() && !node.is_users() {
            self.details.insert(subject, format!("{} bytes", node.size()));
            return name;
        }
        let (mut members, is_map) = (Vec::new(), is_map(node));
        for member in node.children("elements") {
            // Following pointers would compare half of the kernel's structs.
            let ty = match member.base().and_then(Node::bare) {
                Some(pointer) if pointer.tag() == "pointer_type" && !is_map => "void *".into(),
                _ => self.describe(member.base(), depth + 1),
            };
            let (name, bit) = (member.name().unwrap_or_default(), member.number("offset"));
            members.push(match member.has_flag("DIFlagBitField") {
                true => format!("{ty} {name}: {} at bit {bit}", member.number("size")),
                false => format!("{ty} {name} at {}", bit / 8),
            });
        }
        let layout = format!("{{ {} }} of {} bytes", members.join("; "), node.size());
        if name.is_empty() {
            return layout;
        }
        self.details.insert(subject, layout);
        name
    }
}

/// Whether a struct is an eBPF map's definition, whose `type` is a pointer to an array.
fn is_map(record: Node<'_>) -> bool {
    record.children("elements").any(|member| {
        let pointee = member.base().and_then(Node::bare).and_then(|pointer| pointer.base());
        member.name().as_deref() == Some("type")
            && pointee.is_some_and(|pointee| pointee.tag() == "array_type")
    })
}
