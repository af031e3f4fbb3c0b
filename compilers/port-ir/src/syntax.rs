//! The lexical rules of textual IR.

/// Where the first `wanted` outside quotes and brackets is, or a bracket that closes nothing.
fn find_outermost(text: &str, wanted: Option<u8>) -> Option<usize> {
    let (mut depth, mut quoted) = (0_usize, false);
    for (index, &byte) in text.as_bytes().iter().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth == 0 => return Some(index),
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ if depth == 0 && Some(byte) == wanted => return Some(index),
            _ => {}
        }
    }
    None
}

fn split_at(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    let next = move || {
        let text = rest?;
        let (item, after) =
            text.split_at(find_outermost(text, Some(separator)).unwrap_or(text.len()));
        rest = after.strip_prefix(char::from(separator));
        Some(item.trim())
    };
    std::iter::from_fn(next).filter(|item| !item.is_empty())
}

/// Splits at the commas outside quotes and brackets, up to a bracket that closes nothing.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    split_at(text, b',')
}

/// The same at spaces.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    split_at(text, b' ')
}

/// What is inside the bracket that `text` starts with, and what follows it.
pub fn bracketed(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix(['(', '[', '{', '<'])?;
    let end = find_outermost(inside, None)?;
    Some((&inside[..end], &inside[end + 1..]))
}

/// The items inside the first brackets of `text`.
pub fn list(text: &str) -> Vec<&str> {
    text.split_once(['(', '{', '[']).map_or_else(Vec::new, |(_, inside)| split(inside).collect())
}

/// The members of a constant struct or array, which is given with its type: `[1 x i8] [i8 7]`.
pub fn members(constant: &str) -> Vec<&str> {
    let constant = constant.trim_end_matches('>');
    if !constant.ends_with(['}', ']']) {
        return Vec::new();
    }
    let mut depth = 0;
    let opening = constant.rfind(|character| {
        depth += i32::from("}]".contains(character)) - i32::from("{[".contains(character));
        depth == 0
    });
    opening.map_or_else(Vec::new, |opening| list(&constant[opening..]))
}

/// The name that `text` starts with, just after an `@` or a `%`, with its quotes if it has any.
pub fn name(text: &str) -> &str {
    let length = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|end| end + 2),
        None => text.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$-".contains(c)),
    };
    &text[..length.unwrap_or(text.len())]
}

/// Where each name with the prefix `sigil` stands in `text`, prefix included. Strings are skipped.
pub fn names(text: &str, sigil: char) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = next + text[next..].find([sigil, '"'])?;
            if text[start..].starts_with('"') {
                next = start + name(&text[start..]).len();
            } else {
                next = start + 1 + name(&text[start + 1..]).len();
                return Some((start, &text[start..next]));
            }
        }
    })
}

/// `text` with those of its names replaced for which `new` has another.
pub fn rename(text: &str, sigil: char, mut new: impl FnMut(&str) -> Option<String>) -> String {
    let (mut renamed, mut done) = (String::with_capacity(text.len()), 0);
    for (start, name) in names(text, sigil) {
        if let Some(new) = new(name) {
            renamed.extend([&text[done..start], &new]);
            done = start + name.len();
        }
    }
    renamed + &text[done..]
}

/// The bytes of a string, with or without its quotes.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut rest = text.trim_start_matches('!').trim_matches('"');
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(plain.bytes().chain([code.unwrap_or(b'\\')]));
        rest = escape.get(if code.is_some() { 2 } else { 1 }..).unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    bytes
}

/// `text` as it stands between a string's quotes.
pub fn escape(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

/// The text of a string, with or without its quotes.
pub fn unquote(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_respect_quotes_and_brackets() {
        let items = list(r#"!DIFile(name: "a,(b", elements: !{!1, !2}, line: 3) #4"#);
        assert_eq!(items, [r#"name: "a,(b""#, "elements: !{!1, !2}", "line: 3"]);
    }

    #[test]
    fn renaming_takes_whole_symbols_outside_strings() {
        let new = |name: &str| (name == "@n").then(|| "@n_a".to_owned());
        let renamed = rename(r#"@n = c"@n", @n2, @n.1, (@n)"#, '@', new);
        assert_eq!(renamed, r#"@n_a = c"@n", @n2, @n.1, (@n_a)"#);
    }

    #[test]
    fn strings_unescape() {
        assert_eq!(unquote(r#"!"gr\C3\B6\\\22e""#), "grö\\\"e");
    }
}
