//! A build script that is run by hand, and kernels of any size for it.

use crate::{Cost, cost};
use std::process::Command;
use test_support::{Consumer, Folder};

/// Its arguments are a folder of sources, and whether to build as cargo's debug profile does.
const SOURCE: &str = r#"fn main() {
    let [_, sources, debug] = &std::env::args().collect::<Vec<_>>()[..] else { return };
    let mut files: Vec<_> = std::fs::read_dir(sources).unwrap().map(|it| it.unwrap().path()).collect();
    files.sort();
    let mut kernel = port_build::Kernel::new("k");
    kernel.files(files).cpu(port_build::Cpu::Required).debug(debug == "true").out_dir("out").compile();
}"#;

/// How each language spells the parts of a kernel.
pub struct Language {
    pub name: &'static str,
    extension: &'static str,
    debug: bool,
    /// What makes a function visible to other files.
    export: &'static str,
    /// An entry point `NAME` that does `BODY` to an `int x` and has a `struct All`.
    entry: &'static str,
}

const OPENCL: Language = Language {
    name: "OpenCL C",
    extension: "cl",
    debug: true,
    export: "",
    entry: "kernel void NAME(global struct All *all) { int x = all->x; BODY all->x = x; }",
};

pub const LANGUAGES: [Language; 4] = [
    Language {
        name: "HLSL",
        extension: "hlsl",
        debug: true,
        export: "export",
        entry: "RWStructuredBuffer<All> NAME_all;
            [numthreads(1, 1, 1)] void NAME() { int x = NAME_all[0].x; BODY NAME_all[0].x = x; }",
    },
    OPENCL,
    Language { name: "OpenCL C, release", debug: false, ..OPENCL },
    Language {
        name: "eBPF C",
        extension: "c",
        debug: true,
        export: "",
        entry: "struct All NAME_all;
            __attribute__((section(\"xdp\"))) int NAME(void *context) { int x = NAME_all.x; BODY return x; }",
    },
];

/// The numbers of a kernel's parts.
#[derive(Clone, Copy)]
pub struct Size {
    pub functions: usize,
    pub structs: usize,
    pub entry_points: usize,
}

impl Language {
    /// A text for each function, and one with the structs and entry points, which share the calls.
    pub fn texts(&self, size: Size) -> Vec<String> {
        let function = |index: usize| {
            let steps =
                lines(70, |step| format!("x = x * {} + (x >> {});", index + step, step % 9));
            format!("{} int f{index}(int x) {{\n{steps}return x;\n}}\n", self.export)
        };
        let entry = |index: usize| {
            let share = size.functions / size.entry_points;
            let calls = lines(share, |call| format!("x = f{}(x);", index * share + call));
            self.entry.replace("NAME", &format!("run{index}")).replace("BODY", &calls)
        };
        let keyword = if self.extension == "hlsl" { "" } else { "struct" };
        let main = [
            lines(size.functions, |index| format!("int f{index}(int x);")),
            lines(size.structs, |index| format!("struct S{index} {{ int a; float b[3]; }};")),
            "struct All { int x;\n".to_owned(),
            lines(size.structs, |index| format!("{keyword} S{index} s{index};")),
            "};\n".to_owned(),
            lines(size.entry_points, entry),
        ];
        (0..size.functions).map(function).chain([main.concat()]).collect()
    }
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

pub struct Script {
    program: String,
    folder: Folder,
}

impl Script {
    pub fn new() -> Self {
        let files = [("src/main.rs", "fn main() {}"), ("build.rs", SOURCE)];
        let user = Consumer::new("script-bench", &["hlsl"], &[], &files);
        let messages = user.cargo(&["build", "--message-format=json"]).ok().out;
        let is_script =
            |path: &&str| path.contains("/script-bench-") && path.ends_with("build-script-build");
        let program = messages.split('"').find(is_script).unwrap().to_owned();
        Self { program, folder: Folder::with(&[]) }
    }

    /// Saves the first files of the kernel `name`.
    pub fn save(&self, name: &str, language: &Language, texts: &[String]) {
        for (index, text) in texts.iter().enumerate() {
            self.folder.write(&format!("{name}.{0}/{index}.{0}", language.extension), text);
        }
    }

    pub fn build(&self, name: &str, language: &Language) -> Cost {
        let mut command = Command::new(&self.program);
        command.arg(format!("{name}.{}", language.extension)).arg(language.debug.to_string());
        cost(command.current_dir(self.folder.root()).env_remove("PORT_CACHE_DIR"))
    }

    pub fn build_cold(&self, name: &str, language: &Language) -> Cost {
        let _ = std::fs::remove_dir_all(self.folder.path("out"));
        self.build(name, language)
    }
}
