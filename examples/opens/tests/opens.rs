use std::process::Command;
use test_support::linux::privileged;
use test_support::{Folder, Run, assert_mentions};

#[test]
fn it_lists_what_the_commands_children_open_and_nothing_else() {
    if !privileged() {
        return;
    }
    let folder = Folder::with(&[("present", ""), ("unrelated", "")]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_opens"));
    command.current_dir(folder.root()).args(["sh", "-c", "cat present absent; true"]);
    let listing = std::thread::scope(|scope| {
        let tracer = scope.spawn(|| Run::of(&mut command).ok().out);
        while !tracer.is_finished() {
            std::fs::read(folder.path("unrelated")).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        tracer.join().unwrap()
    });
    assert_mentions(&listing, &["cat: present\n", "cat: absent (entity not found)\n"]);
    assert!(!listing.contains("unrelated"));
}
