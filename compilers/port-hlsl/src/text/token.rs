//! Text to tokens.

use std::rc::Rc;

/// The most tokens that one file may come to, with its headers and macros.
pub(crate) const MAX_TOKENS: usize = 4_000_000;
/// Longest first, so that the first match is the right one.
const OPERATORS: [&str; 24] = [
    "<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=", "::", "##", "->",
];

/// Where a token stands. One from the body of a macro stands where the macro is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub file: u32,
    pub line: u32,
    /// The byte that it starts at, from 1.
    pub column: u32,
    pub length: u32,
    /// One more than the index of the expansion that it came from; zero if there is none.
    pub expansion: u32,
}

pub(crate) struct Fault {
    pub kind: port_model::Kind,
    pub place: Place,
    pub message: String,
}

pub(crate) fn fault(place: Place, message: impl Into<String>) -> Fault {
    Fault { kind: port_model::Kind::Syntax, place, message: message.into() }
}

pub(crate) fn over_limit(place: Place, message: String) -> Fault {
    Fault { kind: port_model::Kind::Limit, place, message }
}

pub(crate) fn unreadable(place: Place, message: String) -> Fault {
    Fault { kind: port_model::Kind::File, place, message }
}

pub(crate) fn too_many_tokens(place: Place) -> Fault {
    over_limit(
        place,
        format!("with headers and macros, this file is over the limit of {MAX_TOKENS} tokens"),
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    String,
    Punctuation,
    /// All of a `#pragma` that is for the compiler.
    Pragma,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub text: Rc<str>,
    pub kind: Kind,
    pub place: Place,
    pub starts_line: bool,
    pub follows_space: bool,
    /// It names a macro, but was met inside that macro and so stays as it is.
    pub is_final: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    /// Another token in this one's place.
    pub fn with(&self, kind: Kind, text: &str) -> Self {
        Self { text: text.into(), kind, is_final: false, ..*self }
    }
}

/// The tokens' text, with spaces where the source has them.
pub(crate) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

pub(crate) fn tokenise(text: &str, file: u32) -> Result<Vec<Token>, Fault> {
    let (text, joints) = join_continued_lines(text);
    let (mut joints, mut line_start) = (joints.as_slice(), 0);
    let (mut rest, mut tokens) = (text.as_str(), Vec::new());
    let (mut line, mut starts_line, mut follows_space) = (1, true, true);
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        while let [joint, later @ ..] = joints
            && *joint <= offset
        {
            (line, line_start, joints) = (line + 1, line_start.max(*joint), later);
        }
        let place =
            Place { file, line, column: (offset - line_start + 1) as u32, length: 1, expansion: 0 };
        if tokens.len() > MAX_TOKENS {
            return Err(too_many_tokens(place));
        }
        let (kind, length) = if first == ' ' {
            (None, rest.len() - rest.trim_start_matches(' ').len())
        } else if first.is_whitespace() || matches!(first, '\u{feff}' | '\u{1a}') {
            starts_line |= first == '\n';
            (None, first.len_utf8())
        } else if rest.starts_with("//") {
            (None, rest.find('\n').unwrap_or(rest.len()))
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (
                None,
                comment.find("*/").ok_or_else(|| fault(place, "this comment is not closed"))? + 4,
            )
        } else {
            let (kind, length) = measure(rest, first);
            (Some(kind), length)
        };
        let (piece, tail) = rest.split_at(length);
        if let Some(kind) = kind {
            tokens.push(Token {
                text: piece.into(),
                kind,
                place: Place { length: length as u32, ..place },
                starts_line,
                follows_space,
                is_final: false,
            });
            starts_line = false;
        } else if first == '\n' || piece.starts_with("/*") {
            for (at, _) in piece.match_indices('\n') {
                (line, line_start) = (line + 1, offset + at + 1);
            }
        }
        (rest, follows_space) = (tail, kind.is_none());
    }
    Ok(tokens)
}

/// Removes each backslash at the end of a line with its line break, and says where those were.
fn join_continued_lines(text: &str) -> (String, Vec<usize>) {
    let (mut joined, mut joints) = (String::with_capacity(text.len() + 1), Vec::new());
    for line in text.replace("\r\n", "\n").replace('\r', "\n").split('\n') {
        match line.trim_end_matches([' ', '\t']).strip_suffix('\\') {
            Some(start) => {
                joined.push_str(start);
                joints.push(joined.len());
            }
            None => joined.extend([line, "\n"]),
        }
    }
    (joined, joints)
}

/// The kind and the length of the token that starts `text` with the character `first`.
fn measure(text: &str, first: char) -> (Kind, usize) {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let bytes = text.as_bytes();
    if first.is_ascii_digit() || first == '.' && bytes.get(1).is_some_and(u8::is_ascii_digit) {
        let is_hex = matches!(bytes.get(1), Some(b'x' | b'X'));
        let continues = |pair: &&[u8]| match pair[1] {
            b'+' | b'-' => !is_hex && matches!(pair[0], b'e' | b'E'),
            // HLSL spells infinity `1.#INF`.
            b'#' => pair[0] == b'.',
            byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
        };
        return (Kind::Number, 1 + bytes.windows(2).take_while(continues).count());
    }
    if is_word(first) {
        return (Kind::Word, text.find(|c| !is_word(c)).unwrap_or(text.len()));
    }
    if first == '"' {
        let mut is_escaped = false;
        for (index, &byte) in bytes.iter().enumerate().skip(1) {
            match byte {
                b'\n' => return (Kind::Punctuation, index),
                b'"' if !is_escaped => return (Kind::String, index + 1),
                _ => is_escaped = byte == b'\\' && !is_escaped,
            }
        }
        return (Kind::Punctuation, text.len());
    }
    if let [b'\'', b' '..=b'~', b'\'', ..] = bytes {
        return (Kind::String, 3);
    }
    if !matches!(
        bytes.get(1),
        Some(b'<' | b'>' | b'=' | b'.' | b'&' | b'|' | b'+' | b'-' | b':' | b'#')
    ) {
        return (Kind::Punctuation, first.len_utf8());
    }
    let operator = OPERATORS.iter().find(|operator| text.starts_with(**operator));
    (Kind::Punctuation, operator.map_or(first.len_utf8(), |operator| operator.len()))
}
