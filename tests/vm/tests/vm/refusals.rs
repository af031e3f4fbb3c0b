//! Bytecode that is refused before it runs.

use crate::code::{EXIT, Slot, call, op, set, wide};
use port_vm::{Error, Flaw, Guest, MAX_INSTRUCTIONS};

#[track_caller]
fn refusal(code: &[u8]) -> (usize, Flaw) {
    match Guest::from_bytecode(code) {
        Err(Error::Invalid { place, flaw }) => (place.instruction, flaw),
        other => panic!("{code:02x?} gave {other:?}"),
    }
}

#[test]
fn each_flaw_is_named_with_its_instruction() {
    let field = |field, value| Flaw::BadField { field, value };
    for (slot, flaw) in [
        (op(0xff, 0, 0, 0, 0), Flaw::UnknownOpcode(0xff)),
        (op(0x8d, 0, 0, 0, 0), Flaw::UnknownOpcode(0x8d)),
        (op(0x99, 0, 1, 0, 0), Flaw::UnknownOpcode(0x99)),
        (set(11, 0), Flaw::UnknownRegister(11)),
        (op(0x79, 0, 15, 0, 0), Flaw::UnknownRegister(15)),
        (op(0x85, 0, 0, 0, 1), Flaw::UnknownHelper(1)),
        (set(10, 0), Flaw::WritesFramePointer),
        (op(0x79, 10, 1, 0, 0), Flaw::WritesFramePointer),
        (op(0xdb, 1, 10, 0, 1), Flaw::WritesFramePointer),
        (op(0xdc, 10, 0, 0, 16), Flaw::WritesFramePointer),
        (op(0x05, 0, 0, 1, 0), Flaw::JumpOutOfRange(4)),
        (op(0x15, 0, 0, -4, 0), Flaw::JumpOutOfRange(-1)),
        (call(i32::MAX), Flaw::JumpOutOfRange(i64::from(i32::MAX) + 3)),
        (op(0x06, 0, 0, 0, -2), Flaw::JumpIntoImmediate(1)),
        (call(-2), Flaw::JumpIntoImmediate(1)),
        (op(0x37, 0, 0, 2, 1), field("offset", 2)),
        (op(0xbc, 0, 1, 32, 0), field("offset", 32)),
        (op(0xd4, 0, 0, 0, 8), field("width", 8)),
        (op(0xdb, 1, 2, 0, 0xe0), field("atomic operation", 0xe0)),
        (op(0x18, 0, 0, 0, 0), field("second opcode", 0x95)),
        (op(0x18, 0, 1, 0, 0), Flaw::Unsupported("a map".into())),
    ] {
        let [low, high] = wide(0, 1);
        assert_eq!(refusal([low, high, slot, EXIT].as_flattened()), (2, flaw));
    }
}

#[test]
fn code_must_end_well() {
    assert_eq!(refusal(&[]), (0, Flaw::Truncated));
    assert_eq!(refusal(&[EXIT; 2].as_flattened()[..15]), (1, Flaw::Truncated));
    assert_eq!(refusal([EXIT, wide(0, 1)[0]].as_flattened()), (1, Flaw::Truncated));
    assert_eq!(refusal(wide(0, 1).as_flattened()), (0, Flaw::RunsOffTheEnd));
    assert_eq!(refusal([EXIT, call(-2)].as_flattened()), (1, Flaw::RunsOffTheEnd));
}

#[test]
fn messages_give_the_place_and_the_cause() {
    let message =
        |code: &[Slot]| Guest::from_bytecode(code.as_flattened()).unwrap_err().to_string();
    assert_eq!(message(&[EXIT, set(12, 0)]), "instruction 1 is invalid: unknown register r12");
    assert_eq!(
        message(&vec![EXIT; MAX_INSTRUCTIONS + 1]),
        "65537 instructions are more than the limit of 65536"
    );
}
