//! Kernels that are built for each combination of their tunables.

use crate::{build_with, constant};
use port_build::{Artifact, Error};
use test_support::assert_mentions;

const SOURCE: &str = "#define FIXED 3
#define AREA (A * B)
#if A == 13
#error unlucky
#endif
struct Row { int cells[A < 100 ? 2 : 3]; };
kernel void run(global struct Row *rows) { rows->cells[0] = AREA; }
#if A == 7
kernel void extra(void) {}
#endif
";

fn tuned(a: &[i32], b: &[i32]) -> Result<Artifact, Error> {
    build_with(&[("a.cl", SOURCE)], |it| it.tunable("A", a.to_vec()).tunable("B", b.to_vec()))
}

#[test]
fn an_artifact_holds_every_combination_and_rust_only_what_they_share() {
    let artifact = Artifact::from_bytes(&tuned(&[2, 5], &[1, -1, 10]).unwrap().to_bytes()).unwrap();
    let area = |it: &Artifact| constant(it, "AREA") as i32;
    assert_eq!(Vec::from_iter(artifact.with_variants().map(area)), [2, -2, 20, 5, -5, 50]);
    assert_eq!(artifact.variant(&[("B", 10)]).map(area), Some(20));
    assert_eq!(artifact.variant(&[("B", 11)]), None);
    assert_eq!(Vec::from_iter(artifact.fixed_constants().map(|it| &it.name)), ["FIXED"]);
}

#[test]
fn a_fault_in_any_combination_names_it() {
    let refused = |a: &[i32], b: &[i32], parts| assert_mentions(tuned(a, b).unwrap_err(), parts);
    refused(&[2, 13], &[1], &["unlucky", "a.cl:4", "with A = 13, B = 1"]);
    refused(&[2, 100], &[1], &["layout of `rows` in `run`", "with A = 100"]);
    refused(&[2, 7], &[1], &["the entry points have changed", "with A = 7"]);
    refused(&[], &[1, 1], &["`A` has no values", "`B` has a value twice"]);
    refused(&[1, 2, 3, 4, 5], &Vec::from_iter(0..13), &["65 combinations, over the limit of 64"]);
}
