//! Damaged text ends in an error at a place, or in valid SPIR-V. It never ends in a panic or a hang.
//!
//! `PORT_FUZZ_SECONDS` makes the test go on for that long.

use crate::{compile, samples};
use port_model::Kind;
use test_support::{Random, validate_spirv};

const ODD: [&str; 16] = [
    "\"",
    "\\\n",
    "é",
    "/*",
    "\n#",
    "()",
    "[]",
    "{}",
    "::",
    "1e",
    "operator",
    "99999999999999999999",
    "static ",
    "const ",
    "inout ",
    "template <typename T> ",
];

/// Pieces that can stand for each other without a fault of syntax, so that the checker gets its turn.
const ALIKE: [&[&str]; 4] = [
    &[
        "void",
        "bool",
        "bool3",
        "int",
        "uint",
        "uint2",
        "int2x3",
        "uint16_t",
        "int64_t",
        "half",
        "float",
        "float1",
        "float3",
        "float4",
        "float1x4",
        "float2x2",
        "double",
        "float16_t2",
        "Texture2D",
        "SamplerState",
        "RWByteAddressBuffer",
    ],
    &["0", "1", "2", "4", "33", "1u", "0.5", "true", "4294967296", "1.xx"],
    &["+", "-", "*", "/", "%", "&", "|", "^", "<", "=", "<<", "&&", "==", "+=", ","],
    &[
        "abs",
        "min",
        "dot",
        "mul",
        "select",
        "asuint",
        "any",
        "sin",
        "frexp",
        "WaveActiveSum",
        "InterlockedAdd",
    ],
];

/// Words, and every other character by itself.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let pieces = text.as_bytes().chunk_by(|left, right| is_word(left) && is_word(right));
    pieces.map(|piece| str::from_utf8(piece).unwrap()).collect()
}

fn damage(random: &mut Random, original: &[&str]) -> String {
    let is_name = |piece: &str| piece.starts_with(char::is_alphabetic);
    let (mut text, mut changes) = (original.to_vec(), 1 + random.below(3));
    while changes > 0 {
        let (at, other) = (random.below(text.len()), *random.pick(original));
        text[at] = match ALIKE.iter().find(|pieces| pieces.contains(&text[at])) {
            _ if random.below(40) == 0 => *random.pick(&["", other, ODD[at % ODD.len()]]),
            Some(alike) => *random.pick(alike),
            None if is_name(text[at]) && is_name(other) && random.below(4) == 0 => other,
            None => continue,
        };
        changes -= 1;
    }
    text.concat()
}

/// Returns whether it built.
fn attempt(text: &str) -> bool {
    let built = compile(text).and_then(|compiled| {
        let linked = port_spirv::link(&[("main.hlsl", &compiled.words)])?;
        linked.interface()?;
        Ok(linked.whole())
    });
    match &built {
        Ok(words) => assert_eq!(validate_spirv(words), Ok(()), "{text}"),
        Err(errors) => {
            let is_fair = errors.iter().all(|it| !it.labels.is_empty() && it.kind != Kind::Invalid);
            assert!(is_fair && !errors.is_empty(), "{errors:?} for\n{text}");
        }
    }
    built.is_ok()
}

#[test]
fn the_parser_and_the_checker_survive_damaged_text() {
    let samples = samples("code");
    assert!(samples.iter().all(|(_, text)| attempt(text)));
    let originals: Vec<Vec<&str>> = samples.iter().map(|(_, text)| pieces(text)).collect();
    let mut built = 0;
    test_support::fuzz(1500, |random| {
        let original = random.pick(&originals);
        built += u32::from(attempt(&damage(random, original)));
    });
    assert!(built > 100, "only {built} got past the checker");
}
