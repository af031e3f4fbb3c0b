//! The lexical rules of textual IR.

/// Splits at the commas outside quotes and brackets, up to a bracket that closes nothing.
pub(crate) fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let (mut depth, mut quoted) = (0_usize, false);
        for (index, byte) in text.bytes().enumerate() {
            match byte {
                b'"' => quoted = !quoted,
                _ if quoted => {}
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' if depth == 0 => return Some(text[..index].trim()),
                b')' | b']' | b'}' | b'>' => depth -= 1,
                b',' if depth == 0 => {
                    rest = Some(&text[index + 1..]);
                    return Some(text[..index].trim());
                }
                _ => {}
            }
        }
        Some(text.trim())
    })
    .filter(|item| !item.is_empty())
}

/// The items inside the first brackets of `text`.
pub(crate) fn list(text: &str) -> Vec<&str> {
    text.split_once(['(', '{', '[']).map_or_else(Vec::new, |(_, inside)| split(inside).collect())
}

/// The members of a constant struct or array, which is given with its type: `[1 x i8] [i8 7]`.
pub(crate) fn members(constant: &str) -> Vec<&str> {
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

/// The name that `text` starts with, just after an `@`, with its quotes if it has any.
pub(crate) fn symbol_name(text: &str) -> &str {
    let length = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|end| end + 2),
        None => text.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$-".contains(c)),
    };
    &text[..length.unwrap_or(text.len())]
}

/// The bytes of a string, with or without its quotes.
pub(crate) fn unescape(text: &str) -> Vec<u8> {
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
pub(crate) fn escape(text: &str) -> String {
    text.bytes().map(|byte| format!("\\{byte:02X}")).collect()
}

/// The text of a string, with or without its quotes.
pub(crate) fn unquote(text: &str) -> String {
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
    fn strings_unescape() {
        assert_eq!(unquote(r#"!"gr\C3\B6\\\22e""#), "grö\\\"e");
    }
}
