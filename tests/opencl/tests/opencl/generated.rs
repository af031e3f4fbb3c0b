//! Generated kernels on the CPU device, held against Oclgrind.

use crate::generator::{self, INPUT, OWNED};
use crate::harness::{oclgrind, on_cpu, try_build, try_load};
use port_rt::dynamic::{Arguments, Module};
use port_rt::{Grid, Local};

const KERNELS: usize = 8;
/// Rows that fill some vectors, and leave some work-items over.
const GROUP: usize = 35;
const ITEMS: usize = 3 * GROUP;

fn run(module: &Module, kernel: &str, input: &[u32], n: u32) -> Vec<u32> {
    let input = module.device().upload(input).unwrap();
    let mut out = module.device().zeroed::<u32>(OWNED * ITEMS + 4).unwrap();
    let arguments = Arguments::new().buffer("in", &input).buffer_mut("out", &mut out);
    let arguments = arguments.local("given", Local::<u32>::new(GROUP)).value("n", n);
    // SAFETY: the generator keeps to these sizes, as Oclgrind confirms.
    unsafe { module.launch(kernel, Grid::new(ITEMS).group(GROUP), arguments) }.unwrap();
    out.to_vec().unwrap()
}

/// `PORT_FUZZ_SECONDS` tries more seeds.
#[test]
fn generated_kernels_match_oclgrind() {
    let Some(oracle) = oclgrind() else { return };
    test_support::fuzz(3, |random| {
        let is_for_debugger = random.0 % 3 == 2;
        let source = generator::source(random, KERNELS);
        let artifact =
            try_build(&source, |kernel| kernel.flag("-w").debug(is_for_debugger)).unwrap();
        let (ours, theirs) = (on_cpu(&artifact), try_load(&oracle, &artifact).unwrap());
        let input = Vec::from_iter((0..INPUT).map(|_| random.bits() as u32));
        let kernels = (0..KERNELS).map(|index| format!("program{index}"));
        let is_wrong = |kernel: &String| {
            [2, 7]
                .into_iter()
                .any(|n| run(&ours, kernel, &input, n) != run(&theirs, kernel, &input, n))
        };
        let wrong = Vec::from_iter(kernels.filter(is_wrong));
        assert!(wrong.is_empty(), "{source}\nthese differ from Oclgrind: {wrong:?}");
    });
}
