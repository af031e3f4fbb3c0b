//! The passes in their order.

use super::kernel::Kernel;
use super::llvm::{self, Pointers, Reading};
use super::table::Table;
use super::variables::{INITIALIZE, Variables};
use super::{admit, checks, guards, halves, inlining, library, local_atomics, symbols};
use crate::checks::{Checked, Names};
use crate::ir::{Emitter, Function, Linkage, Module, verify};
use crate::level::Level;
use crate::passes::abi::{ATTRIBUTES, Layout};
use port_model::{Diagnostic, EntryPoint, Kind};
use std::collections::{BTreeMap, HashSet};

/// The symbols that a source uses and does not define, for [`library::source`].
pub fn builtins(unit: &str) -> impl Iterator<Item = &str> {
    llvm::declarations(unit)
}

/// What is known of a module between its stages. Each gives text for clang to optimise.
pub struct Program<'a> {
    checked: Checked<'a>,
    names: Names,
    pointers: Pointers,
    variables: Variables,
    /// The entry points that the CPU device can run.
    admitted: Vec<EntryPoint>,
    kernels: Vec<Kernel>,
    /// The others, and why not.
    pub refusals: BTreeMap<String, Diagnostic>,
}

impl<'a> Program<'a> {
    /// The first stage: the `linked` sources and library, ready to be inlined into the entry points.
    pub fn new(
        linked: &str,
        entry_points: &[EntryPoint],
        checked: Checked<'a>,
    ) -> Result<(Self, String), Diagnostic> {
        let names: HashSet<&str> = entry_points.iter().map(|entry| &*entry.name).collect();
        let is_root = |name: &str| {
            names.contains(name)
                || halves::CONVERSIONS.contains(&name)
                || name == library::WITH_A_POINTER
                || (checked == Checked::Itself && name.starts_with(checks::PREFIX))
        };
        let Reading { mut module, unreadable, has_typed_pointers } = llvm::read(linked, is_root);
        let pointers = if has_typed_pointers { Pointers::Typed } else { Pointers::Opaque };
        let (faults, references) = (admit::faults(&module, unreadable), module.references());
        let (mut admitted, mut refusals) = (Vec::new(), BTreeMap::new());
        for entry @ EntryPoint { name, location, .. } in entry_points {
            let fault = Module::reach(&references, name).into_iter().find_map(|it| faults.get(it));
            let is_absent = !references.contains_key(&**name);
            match fault
                .map(String::as_str)
                .or(is_absent.then_some("is left out by this device's macros"))
            {
                None => admitted.push(entry.clone()),
                Some(fault) => {
                    let refusal = Diagnostic::of(Kind::Unsupported, format!("`{name}` {fault}"));
                    refusals.insert(name.clone(), refusal.at(location.clone(), ""));
                }
            }
        }

        let names = match checked {
            Checked::Itself => checks::add(&mut module, linked, entry_points),
            _ => Names::default(),
        };
        symbols::hide(&mut module);
        guards::add(&mut module);
        halves::lower(&mut module);
        let mut roots: HashSet<String> =
            admitted.iter().map(|entry| symbols::internal(&entry.name)).collect();
        module.keep_reached(&roots);
        let variables = Variables::take(&mut module);
        roots.insert(INITIALIZE.to_owned());
        inlining::choose(&mut module, &roots, &variables);
        let program =
            Self { checked, names, pointers, variables, admitted, kernels: Vec::new(), refusals };
        let text = program.write(module)?;
        Ok((program, text))
    }

    /// The second stage: `inlined` with a function for each region in place of each kernel.
    pub fn split(&mut self, inlined: &str, debug: bool) -> Result<String, Diagnostic> {
        let mut module = read(inlined)?;
        let mut take = |symbol: &str| {
            let index = module.functions.iter().position(|it| it.name == symbol && it.is_defined());
            index
                .map(|index| module.functions.remove(index))
                .ok_or_else(|| fault(format!("`{symbol}` is gone")))
        };
        let initialize = take(INITIALIZE)?;
        let kernels = self.admitted.iter().map(|entry| take(&symbols::internal(&entry.name)));
        let kernels: Vec<Function> = kernels.collect::<Result<_, _>>()?;
        for function in module.functions.iter_mut().filter(|it| it.is_defined()) {
            function.set_attributes(&format!("{ATTRIBUTES} uwtable noinline"));
        }
        module.functions.push(self.relocated(initialize));
        for (entry, kernel) in self.admitted.iter().zip(kernels) {
            self.kernels.push(Kernel::new(&mut module, &self.variables, entry, kernel, debug));
        }
        module.variables.retain(|variable| !self.variables.has(&variable.name));
        self.write(module)
    }

    fn relocated(&self, mut initialize: Function) -> Function {
        if let Some(state) = initialize.parameters.first().map(crate::ir::Parameter::operand) {
            let mut prologue = Emitter::new(".first");
            self.variables.relocate(&mut initialize, &state, &mut Layout::default(), &mut prologue);
            initialize.blocks[0].instructions.splice(..0, prologue.take());
        }
        initialize.set_attributes("nounwind");
        initialize
    }

    /// Whether no entry point is left to run.
    pub fn is_empty(&self) -> bool {
        self.admitted.is_empty()
    }

    /// The last stage: the module to compile for `triple` at `level`, one of `levels`, whose table is `symbol`.
    /// With it comes why each kernel that is not wholly widened is not.
    pub fn finish(
        &self,
        regions: &str,
        symbol: &str,
        (triple, level): (&str, &Level),
        levels: &[Level],
    ) -> Result<(String, BTreeMap<String, String>), Diagnostic> {
        let (mut module, mut obstacles) = (read(regions)?, BTreeMap::new());
        for kernel in &self.kernels {
            let found = kernel.add_loops(&mut module, level);
            if !found.is_empty() {
                let found = Vec::from_iter(found.iter().map(ToString::to_string));
                obstacles.insert(kernel.name.clone(), found.join("; "));
            }
        }
        let refusals = self.refusals.iter().map(|(name, it)| (&**name, it.summary())).collect();
        let (kernels, state_size) = (&*self.kernels, self.variables.state.size);
        let (checked, names) = (self.checked, &self.names);
        let roots = Table { symbol, kernels, refusals, state_size, levels, checked, names }
            .add(&mut module, level);
        module.keep_reached(roots);
        let defined = module.functions.iter_mut().filter(|it| it.is_defined());
        defined.for_each(|function| function.linkage = Linkage::Internal);
        local_atomics::lower(&mut module);
        symbols::for_host(&mut module, triple);
        Ok((self.write(module)?, obstacles))
    }

    fn write(&self, module: Module) -> Result<String, Diagnostic> {
        verify(&module).map_err(fault)?;
        Ok(llvm::write(module, self.pointers))
    }
}

/// What clang made of an earlier stage.
fn read(text: &str) -> Result<Module, Diagnostic> {
    let Reading { mut module, unreadable, .. } = llvm::read(text, |_| true);
    if let Some(line) = unreadable.into_values().next() {
        return Err(fault(format!("`{line}` is not understood")));
    }
    guards::forget_restrict(&mut module);
    verify(&module).map_err(fault)?;
    Ok(module)
}

fn fault(cause: String) -> Diagnostic {
    Diagnostic::of(Kind::Invalid, format!("Port cannot use what clang made of it: {cause}"))
}
