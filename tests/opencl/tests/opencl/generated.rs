//! Generated kernels on the CPU device, held against Oclgrind.

use crate::generator::{self, INPUT, OWNED};
use crate::harness::{oclgrind, try_build, try_load};
use port_build::Kernel;
use port_rt::dynamic::{Arguments, Module};
use port_rt::{Device, Error, Grid, Local};

const KERNELS: usize = 8;
/// Rows that fill some vectors, and leave some work-items over.
const GROUP: usize = 35;
const ITEMS: usize = 3 * GROUP;

pub fn launch(module: &Module, kernel: &str, input: &[u32], n: u32) -> Result<Vec<u32>, Error> {
    let input = module.device().upload(input).unwrap();
    let mut out = module.device().upload(&[0_u32; OWNED * ITEMS + 4]).unwrap();
    let arguments = Arguments::new().buffer("in", &input).buffer_mut("out", &mut out);
    let arguments = arguments.local("given", Local::<u32>::new(GROUP)).value("n", n);
    // SAFETY: the generator keeps to these sizes, as Oclgrind confirms.
    unsafe { module.launch(kernel, Grid::new(ITEMS).group(GROUP), arguments) }?;
    out.to_vec()
}

/// `PORT_FUZZ_SECONDS` tries more seeds.
#[test]
fn generated_kernels_match_oclgrind() {
    let Some(oracle) = oclgrind() else { return };
    test_support::fuzz(3, |random| {
        let is_for_debugger = random.0 % 3 == 2;
        let source = generator::source(random, KERNELS);
        let target = std::env::var("TEST_TARGET").ok();
        let artifact = try_build(&source, |kernel| {
            target.iter().fold(kernel.flag("-w").debug(is_for_debugger), Kernel::target)
        })
        .unwrap();
        // These kernels are right, so the checked device must let them pass.
        let device = if is_for_debugger { Device::checked() } else { Device::cpu() };
        let [ours, theirs] = [&device, &oracle].map(|it| try_load(it, &artifact).unwrap());
        let input = Vec::from_iter((0..INPUT).map(|_| random.bits() as u32));
        let kernels = (0..KERNELS).map(|index| format!("program{index}"));
        let is_wrong = |kernel: &String| {
            [2, 7].into_iter().any(|n| {
                launch(&ours, kernel, &input, n).unwrap()
                    != launch(&theirs, kernel, &input, n).unwrap()
            })
        };
        let wrong = Vec::from_iter(kernels.filter(is_wrong));
        assert!(wrong.is_empty(), "{source}\nthese differ from Oclgrind: {wrong:?}");
    });
}

/// Code for AVX-512 and for AArch64 is widened in other ways. Here clang compiles it for this processor.
#[test]
#[cfg(target_arch = "x86_64")]
fn the_code_for_other_processors_matches_too() {
    let script = r#"for argument; do
        case $argument in
            avx2.ll) sed -i s/_avx2/_avx512/ avx2.ll;;
            avx512.ll) sed -i s/_avx512/_avx2/ avx512.ll;;
            -march=x86-64-v4) argument=-march=x86-64-v3;;
            --target=aarch64*) argument=--target=x86_64-linux-gnu;;
        esac
        shift; set -- "$@" "$argument"
    done
    exec "$REAL_CLANG" "$@""#;
    let tools = test_support::Folder::with(&[]);
    for target in ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"] {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        test.env("REAL_CLANG", std::env::var_os("PORT_CLANG").unwrap_or("clang".into()));
        test.env("PORT_CLANG", tools.script("clang", script)).env("TEST_TARGET", target);
        let run = test_support::Run::of(test.arg("generated_kernels_match_oclgrind")).ok();
        test_support::assert_mentions(run.out, &[" 1 passed"]);
    }
}
