//! How a cold build script's time and memory grow with ten times as much of something.

use crate::best;
use crate::script::{LANGUAGES, Script, Size};

/// What grows, and a kernel with the usual number of it. Only the first has more than one file.
const USUAL: [(&str, Size); 4] = [
    ("files", Size { functions: 20, structs: 1, entry_points: 4 }),
    ("functions", Size { functions: 20, structs: 1, entry_points: 4 }),
    ("structs", Size { functions: 0, structs: 200, entry_points: 1 }),
    ("entry points", Size { functions: 10, structs: 1, entry_points: 10 }),
];

pub fn run() {
    let script = Script::new();
    println!("| Tenfold | Processor seconds | Growth | Peak MiB | Growth |\n|---|--:|--:|--:|--:|");
    for language in &LANGUAGES {
        for (subject, usual) in USUAL {
            let Size { functions, structs, entry_points } = usual;
            let tenfold = match subject {
                "structs" => Size { structs: 10 * structs, ..usual },
                _ => Size { functions: 10 * functions, entry_points: 10 * entry_points, ..usual },
            };
            let names = [("usual", usual), ("tenfold", tenfold)].map(|(name, size)| {
                let (name, texts) = (format!("{name} {subject}"), language.texts(size));
                let files = if subject == "files" { texts } else { vec![texts.concat()] };
                script.save(&name, language, &files);
                name
            });
            let [small, large] = best(1, |index| script.build_cold(&names[index], language));
            println!(
                "| {}, {subject} | {:.1} | {:.1}x | {:.0} | {:.1}x |",
                language.name,
                large.processor,
                large.processor / small.processor,
                large.mebibytes,
                large.mebibytes / small.mebibytes
            );
        }
    }
}
