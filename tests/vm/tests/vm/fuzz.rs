//! Damaged bytecode and objects, which are read in user space and never run.

use crate::objects::LINKED;
use crate::random::{Dialect, program};
use port_vm::Guest;
use test_support::{Random, fuzz};

/// Changes bytes in place, since most other damage ends the reading at once.
fn damage(random: &mut Random, input: &[u8]) -> Vec<u8> {
    let mut bytes = if random.below(8) == 0 { random.mutate(input) } else { input.to_vec() };
    for _ in 0..=random.below(12) {
        let (at, any) = (random.below(bytes.len()), random.bits() as u8);
        let run = bytes.iter_mut().skip(at).take(*random.pick(&[1, 1, 1, 4, 8]));
        let value = *random.pick(&[0, 1, 8, 0x7f, 0xff, any, any]);
        run.for_each(|byte| *byte = value);
    }
    bytes
}

/// Both verdicts must occur, and a refusal must have words.
fn survives(mut read: impl FnMut(&mut Random) -> port_vm::Result<Guest>) {
    let mut verdicts = [0_u64; 2];
    fuzz(3000, |random| {
        let refusal = read(random).err().map(|error| error.to_string());
        assert_ne!(refusal.as_deref(), Some(""));
        verdicts[usize::from(refusal.is_some())] += 1;
    });
    assert!(!verdicts.contains(&0), "{verdicts:?}");
}

#[test]
fn damaged_bytecode_gives_no_panic() {
    survives(|random| {
        let code = program(random, Dialect::Whole);
        Guest::from_bytecode(&damage(random, code.as_flattened()))
    });
}

#[test]
fn damaged_objects_give_no_panic() {
    let names = ["tables", "count", "write_constant", "uses_map", "uses_co_re", "uses_large"];
    survives(|random| {
        let name = *random.pick(&names);
        Guest::from_object(&damage(random, &LINKED), name)
    });
}
