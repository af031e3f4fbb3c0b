//! Port as strangers get it: packaged for a registry, or from a git URL.

use std::fs;
use std::path::Path;
use std::process::Command;
use test_support::{Consumer, Folder, Run, assert_mentions, workspace};

const FILES: &[(&str, &str)] = &[
    ("a.cl", "#include <port/port.h>\nkernel void run(global int *out) { *out = 42; }"),
    (
        "src/main.rs",
        r#"port_rt::include_kernel!("k");
        fn main() -> Result<(), port_rt::Error> {
            let device = port_rt::Device::cpu();
            let mut out = device.zeroed(1)?;
            unsafe { k::Module::load(&device)?.run(1, k::args::run { out: &mut out })? };
            println!("{}", out.to_vec()?[0]);
            Ok(())
        }"#,
    ),
];

/// Makes `cargo install` build as the workspace does, so that it finds its macros' dependencies built.
const AS_THE_WORKSPACE: [&str; 6] = [
    "--debug",
    "--no-default-features",
    "--config",
    "profile.dev.debug='line-tables-only'",
    "--config",
    "profile.dev.package.'*'.debug=false",
];

/// A crate whose dependencies on Port say `source` in place of a path.
fn user(name: &str, source: &str) -> Consumer {
    let user = Consumer::new(name, &[], &[], FILES);
    let manifest = fs::read_to_string(user.folder.path("Cargo.toml")).unwrap();
    let path = |package| format!("path = '{}/{package}'", workspace().display());
    user.folder.write(
        "Cargo.toml",
        manifest.replace(&path("port-build"), source).replace(&path("port-rt"), source),
    );
    user.build_script("Kernel::new(\"k\").file(\"a.cl\").prebuilt(\"prebuilt\").compile();");
    user
}

fn install_portc(user: &Consumer, source: &[&str]) {
    let root = user.folder.path("installed");
    // Naming the target keeps this build from replacing the `portc` that other tests run.
    let source = [source, &["--target", "host-tuple"]].concat();
    Run::of(user.command(&["install", "--root"]).arg(&root).args(AS_THE_WORKSPACE).args(source))
        .ok();
    let mut portc = Command::new(root.join("bin/portc"));
    assert_mentions(
        Run::of(portc.args(["build", "a.cl"]).current_dir(user.folder.root())).ok().out,
        &["a.rs"],
    );
}

fn shell(folder: &Path, script: &str, argument: &Path) {
    Run::of(Command::new("sh").args(["-ec", script]).arg(argument).current_dir(folder)).ok();
}

/// The name of each crate that is published, after a check of what a registry shows of it.
fn published() -> Vec<String> {
    let folders = [workspace().to_owned(), workspace().join("compilers")];
    let entries = folders.into_iter().flat_map(|folder| fs::read_dir(folder).unwrap().flatten());
    let check = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|it| it.starts_with("port"))?;
        let manifest = fs::read_to_string(entry.path().join("Cargo.toml")).unwrap();
        assert_mentions(
            manifest,
            &["description", "keywords", "categories", "license", "rust-version"],
        );
        Some(name)
    };
    entries.filter_map(check).collect()
}

#[test]
fn from_packages() {
    let crates = published();
    let (user, packages) = (user("from-packages", "version = '0.1'"), Folder::with(&[]));
    let mut package = user.command(&[
        "package",
        "--allow-dirty",
        "--no-verify",
        "--exclude-lockfile",
        "--target-dir",
    ]);
    package.arg(packages.root()).args(crates.iter().flat_map(|name| ["--package", name]));
    Run::of(package.current_dir(workspace())).ok();
    shell(
        packages.root(),
        "for file in \"$0\"/*.crate; do tar xf \"$file\"; done",
        Path::new("package"),
    );

    let unpacked = |name: &str| packages.path(&format!("{name}-0.1.0"));
    for name in &crates {
        let has = |file: &str| unpacked(name).join(file).is_file();
        assert!(
            ["README.md", "LICENSE-MIT", "LICENSE-APACHE"].into_iter().all(has),
            "{name} lacks a file"
        );
    }
    let patches = crates
        .iter()
        .filter(|name| !matches!(name.as_str(), "port-vm" | "portc"))
        .map(|name| format!("{name} = {{ path = '{}' }}\n", unpacked(name).display()));
    let patches = format!("[patch.crates-io]\n{}", patches.collect::<String>());
    let config = user.folder.write(".cargo/config.toml", patches);
    user.cargo_with("PORT_UPDATE_PREBUILT", "1", &["build"]).ok();
    // The user's crate is packaged in turn, and cargo builds that with no compiler.
    user.cargo_with(
        "PORT_CLANG",
        "no-such-clang",
        &["package", "--allow-dirty", "--exclude-lockfile"],
    )
    .ok();
    assert_eq!(user.cargo(&["run"]).ok().out, "42\n");
    install_portc(
        &user,
        &["--path", unpacked("portc").to_str().unwrap(), "--config", config.to_str().unwrap()],
    );
}

#[test]
fn from_git() {
    let repository = Folder::with(&[]);
    // Cargo takes what it built of an earlier run's checkout as fresh, unless the version differs.
    let copy = "tar -C \"$0\" --exclude=./target --exclude=./.* -cf - . | tar xf -
        sed -i.old \"/^version = /s/.$/+$(date +%s)&/\" Cargo.toml
        git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test";
    shell(repository.root(), copy, workspace());
    let url = format!("file://{}", repository.root().display()).replace(' ', "%20");
    let user = user("from-git", &format!("git = '{url}'"));
    assert_eq!(user.cargo(&["run"]).ok().out, "42\n");
    install_portc(&user, &["--git", &url, "portc"]);
}
