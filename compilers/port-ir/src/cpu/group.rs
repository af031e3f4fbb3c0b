//! The function that runs one work-group: for each region, a loop over the work-items.

use super::barriers::{self, Schedule};
use super::ir::{Block, Function, Module};
use super::prepare::LocalVariables;
use super::step::{self, GROUP, ITEM, Step};
use super::widen;
use crate::syntax;

const MEMMOVE: &str = "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)";
/// Lets the widest vectors be used whole, and has a large frame touch its thread's guard page.
const ATTRIBUTES: &str = r#"nounwind "min-legal-vector-width"="512" "probe-stack"="inline-asm""#;

/// An entry point whose regions are in the module.
pub struct Kernel {
    /// Its name in the source.
    pub name: String,
    /// What its functions' names start with.
    pub id: String,
    /// One more than its barriers.
    pub regions: usize,
    schedule: Schedule,
    /// The bytes of its `local` variables.
    pub local_size: u64,
    /// The bytes that it needs for each group, and for each work-item.
    pub group_size: u64,
    /// The latter.
    pub item_size: u64,
}

impl Kernel {
    /// Adds a function for each region of `kernel`, or says why the CPU device cannot run it.
    pub(super) fn new(
        module: &mut Module,
        locals: &LocalVariables,
        name: &str,
        kernel: Function,
        debug: bool,
    ) -> Result<Self, String> {
        let mut step = Step::new(module, locals, kernel)?;
        let schedule = barriers::split(&mut step, module)?;
        let Step { mut function, local_size, locals, items } = step;
        let (id, regions) = (format!("port.{}", module.functions.len()), schedule.regions);

        // Inlined into a function without debug information, a step would lose its own.
        let subprogram =
            function.tail.find("!dbg ").and_then(|at| function.tail[at + 5..].split(' ').next());
        function.tail = match subprogram {
            Some(subprogram) if debug => format!("{ATTRIBUTES} uwtable noinline !dbg {subprogram}"),
            _ => "nounwind alwaysinline".into(),
        };
        function.head = "internal void".into();
        if regions == 1 && !debug {
            function.name = format!("{id}.region0");
            function.parameters.pop();
            function.head = "void".into();
        } else {
            for region in 0..regions {
                let mut body = Block::new("%start");
                body.push(format!(
                    "call void @{}({}, i32 {region})",
                    function.name,
                    arguments("%.x")
                ));
                body.push("ret void");
                module.functions.push(Function {
                    name: format!("{id}.region{region}"),
                    head: "void".into(),
                    parameters: vec![GROUP.into(), ITEM.into()],
                    tail: "nounwind".into(),
                    blocks: vec![body],
                });
            }
        }
        module.functions.push(function);
        module.declare(MEMMOVE);
        let (name, group_size, item_size) = (name.to_owned(), locals.size, items.size);
        Ok(Self { name, id, regions, schedule, local_size, group_size, item_size })
    }

    /// Adds the function `id`, which runs `lanes` work-items at once wherever it can.
    pub(super) fn add_loops(&self, module: &mut Module, lanes: u64) {
        let size = self.schedule.shared_size;
        let mut start = Block::new("%start");
        step::load_group(&mut start);
        ["%.before", "%.after"]
            .iter()
            .for_each(|name| start.push(format!("{name} = alloca [{size} x i8], align 128")));
        start.push("store i32 0, ptr %.after");
        start.push("br label %r0");
        let mut blocks = vec![start];

        // Private variables in the group's memory are right only for one work-item at a time.
        let lanes = if self.group_size > self.local_size { 1 } else { lanes };
        for region in 0..self.regions {
            let name = format!("{}.region{region}", self.id);
            let Some(scalar) = module.functions.iter_mut().find(|it| it.name == name) else {
                continue;
            };
            (scalar.head, scalar.tail) = ("internal void".into(), "nounwind alwaysinline".into());
            let wide = (lanes > 1).then(|| widen::widen(scalar, &module.types, lanes)).flatten();
            let wide = wide.map(|(function, declarations)| {
                declarations.iter().for_each(|line| module.declare(line));
                (module.functions.push_mut(function).name.clone(), lanes)
            });
            let is_last = region + 1 == self.regions;
            let then = if self.schedule.is_ragged && region > 0 && !is_last {
                format!("%r{}", region + 1)
            } else {
                "%between".into()
            };
            let passes: Vec<_> = wide.into_iter().chain([(name, 1)]).collect();
            blocks.extend(item_loops(&format!("%r{region}"), &passes, &then));
        }

        let mut between = Block::new("%between");
        between.push(format!(
            "call void @llvm.memmove.p0.p0.i64(ptr %.before, ptr %.after, i64 {size}, i1 false)"
        ));
        between.push("%next = load i32, ptr %.after");
        between.push("store i32 0, ptr %.after");
        let cases: String =
            (1..self.regions).map(|region| format!(" i32 {region}, label %r{region}")).collect();
        between.push(format!("switch i32 %next, label %end [{cases} ]"));
        let mut end = Block::new("%end");
        end.push("ret void");
        blocks.extend([between, end]);
        module.declare(MEMMOVE);
        let parameters = vec![GROUP.replace("ptr %", "ptr noalias %")];
        module.functions.push(Function {
            name: self.id.clone(),
            head: "internal void".into(),
            parameters,
            tail: ATTRIBUTES.into(),
            blocks,
        });
    }
}

/// What a region is called with, for the work-item `x`.
fn arguments(x: &str) -> String {
    let argument = |parameter: &str| {
        let (ty, name) = (parameter.split(' ').next()?, parameter.rsplit(' ').next()?);
        Some(format!("{ty} {}", if name == "%.x" { x } else { name }))
    };
    [GROUP, ITEM]
        .into_iter()
        .flat_map(syntax::split)
        .filter_map(argument)
        .collect::<Vec<_>>()
        .join(", ")
}

/// Loops from the label `r` over all work-items. Along a row, each of `passes` (a function and its
/// lanes) takes as many as it can of those that are left.
fn item_loops(r: &str, passes: &[(String, u64)], then: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut block = |label: String, lines: &[String]| {
        let block: &mut Block = blocks.push_mut(Block::new(label));
        lines.iter().for_each(|line| block.push(line));
    };
    block(r.into(), &[format!("br label {r}.layer")]);
    block(
        format!("{r}.layer"),
        &[
            format!("{r}.z = phi i64 [ 0, {r} ], [ {r}.next_z, {r}.layer_end ]"),
            format!("br label {r}.row"),
        ],
    );
    block(
        format!("{r}.row"),
        &[
            format!("{r}.y = phi i64 [ 0, {r}.layer ], [ {r}.next_y, {r}.pass{} ]", passes.len()),
            format!("br label {r}.pass0"),
        ],
    );
    let (mut first, mut before) = ("0".to_owned(), format!("{r}.row"));
    for (index, (function, lanes)) in passes.iter().enumerate() {
        let pass = format!("{r}.pass{index}");
        let arguments = arguments(&format!("{pass}.x"))
            .replace("%.y", &format!("{r}.y"))
            .replace("%.z", &format!("{r}.z"));
        block(
            pass.clone(),
            &[
                format!("{pass}.x = phi i64 [ {first}, {before} ], [ {pass}.next, {pass}.body ]"),
                format!("{pass}.next = add nuw nsw i64 {pass}.x, {lanes}"),
                format!("{pass}.fits = icmp ule i64 {pass}.next, %.size_0"),
                format!("br i1 {pass}.fits, label {pass}.body, label {r}.pass{}", index + 1),
            ],
        );
        block(
            format!("{pass}.body"),
            &[format!("call void @{function}({arguments})"), format!("br label {pass}")],
        );
        (first, before) = (format!("{pass}.x"), pass);
    }
    for (label, axis, size, again, done) in [
        (format!("{r}.pass{}", passes.len()), 'y', 1, "row", &*format!("{r}.layer_end")),
        (format!("{r}.layer_end"), 'z', 2, "layer", then),
    ] {
        block(
            label,
            &[
                format!("{r}.next_{axis} = add nuw nsw i64 {r}.{axis}, 1"),
                format!("{r}.more_{axis} = icmp ult i64 {r}.next_{axis}, %.size_{size}"),
                format!("br i1 {r}.more_{axis}, label {r}.{again}, label {done}"),
            ],
        );
    }
    blocks
}
