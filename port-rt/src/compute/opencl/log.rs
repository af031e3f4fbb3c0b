//! Puts the user's file names into the log of a compiler that ignores `#line`.

use crate::compute::backend::File;

/// What drivers call the text that they were given.
const UNNAMED: [&str; 3] = ["<kernel>", "<source>", "input.cl"];

/// `log` with each place in `source` or `headers` as their `#line` directives give it.
pub(super) fn locate(log: &str, source: Option<&File>, headers: &[File]) -> String {
    let relocate = |line: &str| {
        let (name, rest) = line.split_once(':')?;
        let (number, rest) = rest.split_once(':')?;
        let header = || headers.iter().find(|it| name.rsplit('/').next() == Some(&it.name));
        let file = source.filter(|_| UNNAMED.contains(&name)).or_else(header)?;
        Some(format!("{}:{rest}", origin(file, number.parse().ok()?)?))
    };
    log.lines().map(|line| relocate(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

fn origin(file: &File, line: usize) -> Option<String> {
    let text = String::from_utf8_lossy(&file.text);
    let before: Vec<_> = text.lines().take(line.checked_sub(1)?).collect();
    before.iter().rev().enumerate().find_map(|(distance, text)| {
        let (first, name) = text.strip_prefix("#line ")?.split_once(' ')?;
        Some(format!("{}:{}", name.trim_matches('"'), first.parse::<usize>().ok()? + distance))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_follow_line_directives() {
        let file = |name: &'static str, text: &'static str| File {
            name: name.into(),
            text: text.as_bytes().into(),
        };
        let source = file("source.cl", "#define A\n#line 1 \"k/a.cl\"\nfirst\nsecond\n");
        let headers = [file("header.h", "#line 1 \"k/b.h\"\nfirst\n")];
        let log = "<kernel>:4:2: error: x\n./header.h:2:1: note: y\n<kernel>:1:1: z\nk/c.cl:9:1: w";
        let expected = "k/a.cl:2:2: error: x\nk/b.h:1:1: note: y\n<kernel>:1:1: z\nk/c.cl:9:1: w\n";
        assert_eq!(locate(log, Some(&source), &headers), expected);
    }
}
