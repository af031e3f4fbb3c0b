//! What the runtime finds a kernel's code by. `port-rt` has the same structs in `cpu/table.rs`.

use super::kernel::Kernel;
use super::variables::INITIALIZE;
use crate::checks::{Checked, Names};
use crate::ir::{Brackets, Linkage, Module, Operand, Type, Value, Variable};
use crate::level::{LEVELS, Level, TABLE_VERSION};
use std::collections::BTreeMap;

/// What the table `symbol` leads to.
pub(super) struct Table<'a> {
    pub symbol: &'a str,
    pub kernels: &'a [Kernel],
    /// The other entry points, each with its reason.
    pub refusals: BTreeMap<&'a str, String>,
    pub state_size: u64,
    pub levels: &'a [Level],
    pub checked: Checked<'a>,
    pub names: &'a Names,
}

impl Table<'_> {
    /// Adds the entries for `level`, and for the first level the table itself. Gives their symbols.
    pub fn add(&self, module: &mut Module, level: &Level) -> Vec<String> {
        let entry = |kernel: &Kernel| {
            let sizes = [kernel.local_size, kernel.group_size, kernel.item_size].map(Operand::i64);
            record([text(module, &kernel.name), address(&kernel.id)].into_iter().chain(sizes))
        };
        let entries = record(self.kernels.iter().map(entry));
        let list = |level: &Level| format!("{}_{}", self.symbol, level.name);
        define(module, list(level), Linkage::Hidden, entries.clone());
        if level.name != self.levels[0].name {
            return vec![list(level)];
        }
        for other in &self.levels[1..] {
            define(module, list(other), Linkage::Hidden, entries.clone()).initializer = None;
        }
        let lists =
            (0..LEVELS.len()).map(|at| address(&list(self.levels.get(at).unwrap_or(level))));
        let refusal = |(name, reason): (&&str, &String)| [text(module, name), text(module, reason)];
        let refusals = record(self.refusals.iter().flat_map(refusal));
        let refusals = define(module, "port.refusals".into(), Linkage::Private, refusals).address();
        let [version, count, state_size, refused] =
            [TABLE_VERSION, self.kernels.len() as u64, self.state_size, self.refusals.len() as u64]
                .map(Operand::i64);
        let sequel = [state_size, address(INITIALIZE), refused, refusals]
            .into_iter()
            .chain(self.for_checks(module));
        let table = record([version, count].into_iter().chain(lists).chain(sequel));
        define(module, self.symbol.to_owned(), Linkage::Public, table);
        vec![self.symbol.to_owned()]
    }

    /// The table with checks, and what the numbers in this one's reports stand for.
    fn for_checks(&self, module: &mut Module) -> [Operand; 4] {
        let checked = match self.checked {
            Checked::Never => Operand::i64(0),
            Checked::Itself => address(self.symbol),
            Checked::Beside(symbol) => {
                define(module, symbol.to_owned(), Linkage::Public, Operand::i64(0)).initializer =
                    None;
                address(symbol)
            }
        };
        let sites = record(self.names.sites.iter().map(|site| text(module, site)));
        let variables = self.names.variables.iter();
        let variables = record(variables.flat_map(|it| {
            [text(module, &it.name), Operand::i64(it.element), Operand::i64(it.space as u64)]
        }));
        let [sites, variables] = [("port.sites", sites), ("port.variables", variables)]
            .map(|(name, list)| define(module, name.into(), Linkage::Private, list).address());
        [checked, sites, variables, Operand::i64(self.names.variables.len() as u64)]
    }
}

fn address(symbol: &str) -> Operand {
    Operand::new(&Type::POINTER, Value::Global(symbol.to_owned()))
}

fn record(members: impl IntoIterator<Item = Operand>) -> Operand {
    let members = Vec::from_iter(members);
    let ty =
        Type::Struct { fields: members.iter().map(|it| it.ty.clone()).collect(), packed: false };
    Operand::new(&ty, Value::Aggregate(Brackets::Struct, members))
}

/// The address of a new C string.
fn text(module: &mut Module, text: &str) -> Operand {
    let bytes =
        text.bytes().chain([0]).map(|byte| Operand::integer(&Type::BYTE, byte.cast_signed()));
    let value = Value::Aggregate(Brackets::Array, bytes.collect());
    let value = Operand::new(&Type::bytes(text.len() as u64 + 1), value);
    define(module, format!("port.text{}", module.variables.len()), Linkage::Private, value)
        .address()
}

fn define(module: &mut Module, name: String, linkage: Linkage, value: Operand) -> &mut Variable {
    let (ty, initializer, align) = (value.ty.clone(), Some(value), Some(8));
    let variable = Variable {
        name,
        linkage,
        is_constant: true,
        ty,
        initializer,
        align,
        ..Variable::default()
    };
    module.variables.push_mut(variable)
}
