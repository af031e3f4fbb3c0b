//! The count of tests that skipped. `test_support::skip` lists each in a file.

use crate::{Result, run, workspace};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

/// Runs `cargo test`, and ends with what it left out.
pub fn run_tests(command: &mut Command) -> Result<()> {
    let log = workspace().join(format!("target/skipped-{}.txt", std::process::id()));
    fs::create_dir_all(workspace().join("target"))?;
    fs::write(&log, "")?;
    let result = run(command.env("PORT_SKIP_LOG", &log));
    print!("\n{}", summary(&fs::read_to_string(&log)?));
    fs::remove_file(log)?;
    result
}

/// Each line of `log` has a test, a tab and a reason.
fn summary(log: &str) -> String {
    let mut by_reason: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (test, reason) in log.lines().filter_map(|line| line.split_once('\t')) {
        by_reason.entry(reason).or_default().insert(test);
    }
    let heading = match by_reason.values().flatten().collect::<BTreeSet<_>>().len() {
        0 => "No test skipped anything.\n".to_owned(),
        1 => "1 test skipped all or part of its work:\n".to_owned(),
        count => format!("{count} tests skipped all or part of their work:\n"),
    };
    let rows = by_reason.iter().map(|(reason, tests)| format!("{:>5}  {reason}\n", tests.len()));
    heading + &rows.collect::<String>()
}

#[test]
fn a_test_counts_once_however_often_it_skips() {
    let log = "a\tno dxc\na\tno dxc\nb\tno dxc\na\tno root\n";
    let expected = "2 tests skipped all or part of their work:\n    2  no dxc\n    1  no root\n";
    assert_eq!(summary(log), expected);
    assert_eq!(summary(""), "No test skipped anything.\n");
}
