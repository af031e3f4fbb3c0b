//! Damaged IR, for the tests of its readers.

use super::reflect;
use crate::tree::Tree;
use port_ir::c::constants;
use port_ir::unit::Module;
use std::process::Command;
use test_support::{Folder, Run};

/// Declarations of every kind that the type reader knows.
const TYPES: &str = "
    #define N (1 + 2)
    enum E { A = -1, B };
    enum { C = 3 };
    typedef struct { enum E e; short grid[N][2]; } T;
    struct S { T t; union { long word; struct { char low, high; }; }; void *next;
    #ifdef __bpf__
        int bits : 3; char rest[];
    #endif
    };
";

/// Calls `read` on mutants of the IR of `source`. It must return true for the IR itself.
pub(crate) fn each_mutant(
    flags: &[&str],
    source: &str,
    read: impl for<'a> Fn(&'a Module<'a>) -> bool,
) {
    let folder = Folder::with(&[("a", &format!("{TYPES}{source}"))]);
    let mut clang = Command::new(std::env::var_os("PORT_CLANG").unwrap_or("clang".into()));
    clang.current_dir(folder.root()).args(flags).args(reflect::FLAGS).args([
        "-S",
        "-emit-llvm",
        "a",
        "-o-",
    ]);
    let ir = Run::of(&mut clang).ok().out;
    // The compiler's own macros would take most of the damage.
    let lines = ir.lines().filter(|line| !line.contains("!DIMacro(") || line.contains("\"N\""));
    let (ir, tree) = (lines.collect::<Vec<_>>().join("\n"), Tree::new(folder.root().to_owned()));
    assert!(read(&Module::parse(&ir, &tree)));
    test_support::fuzz(300, |random| {
        let text = String::from_utf8_lossy(&random.mutate(ir.as_bytes())).into_owned();
        let module = Module::parse(&text, &tree);
        read(&module);
        constants::macros(&module, &[]);
        module.symbols().filter_map(|symbol| constants::value(&symbol)).for_each(drop);
        module.nodes("DICompositeType").map(constants::enumerators).for_each(drop);
    });
}
