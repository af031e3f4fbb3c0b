//! What a kernel of 50 files costs its build script: cold, after an edit, and fully cached.

use crate::script::{LANGUAGES, Script, Size};
use crate::{Cost, best};

pub fn run() {
    let script = Script::new();
    println!("| Milliseconds | Cold | One file edited | Cached | Cold, as one file |");
    println!("|---|--:|--:|--:|--:|");
    for language in &LANGUAGES {
        let texts = language.texts(Size { functions: 49, structs: 1, entry_points: 1 });
        script.save("fifty", language, &texts);
        script.save("one", language, &[texts.concat()]);
        let mut edit = 0;
        let costs: [Cost; 4] = best(3, |column| match column {
            0 => script.build_cold("fifty", language),
            1 => {
                edit += 1;
                let edited = texts[0].replace("return x", &format!("return x + {edit}"));
                script.save("fifty", language, &[edited]);
                script.build("fifty", language)
            }
            2 => script.build("fifty", language),
            _ => script.build_cold("one", language),
        });
        let cells = costs.map(|it| format!("{:.0} ({:.0})", 1e3 * it.wall, 1e3 * it.processor));
        println!("| {}: wall (processor) | {} |", language.name, cells.join(" | "));
    }
}
