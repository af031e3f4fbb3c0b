//! Faults, limits, and what one run can learn of another.

use crate::code::{EXIT, Slot, add, call, copy, guest, op, set, wide};
use crate::{FUEL, fault, vm};
use port_vm::{Error, Fault, MAX_FRAMES, MAX_INSTRUCTIONS, MAX_MEMORY};

const SIZES: [(u8, i16); 4] = [(0x10, 1), (0x08, 2), (0x00, 4), (0x18, 8)];

#[test]
fn every_access_ends_exactly_where_its_region_does() {
    let Some(mut vm) = vm() else { return };
    for length in [8, 13, MAX_MEMORY] {
        let mut memory = vec![0; length];
        // r3 and r4 are the ends of the memory and the stack.
        let mut run = |access| {
            let code = [copy(3, 1), op(0x0f, 3, 2, 0, 0), copy(4, 10), access, EXIT];
            vm.run(&guest(&code), &mut memory, FUEL)
        };
        for (size, width) in SIZES {
            let ends = [3, 4, 10].map(|base| (base, -width, 1 - width));
            for (base, good, bad) in
                [(1, 0, -1), (4, -512, -513), (10, -512, -513)].into_iter().chain(ends)
            {
                let kinds = |at| {
                    let plain = [op(0x61 | size, 0, base, at, 0), op(0x62 | size, base, 0, at, 1)];
                    let signed = (width < 8).then(|| op(0x81 | size, 0, base, at, 0));
                    let atomic = (width >= 4).then(|| op(0xc3 | size, base, 2, at, 0));
                    plain.into_iter().chain(signed).chain(atomic)
                };
                for (inside, outside) in kinds(good).zip(kinds(bad)) {
                    run(inside).unwrap();
                    match (outside[0] & 7, fault(run(outside))) {
                        (1, (3, Fault::BadRead { .. })) | (2 | 3, (3, Fault::BadWrite { .. })) => {}
                        other => panic!("{outside:02x?} gave {other:?}"),
                    }
                }
            }
        }
    }
}

#[test]
fn a_wild_address_is_never_masked_into_a_good_one() {
    let Some(mut vm) = vm() else { return };
    let start = vm.run(&guest(&[copy(0, 1), EXIT]), &mut [], FUEL).unwrap();
    let near = (16..64).map(|bit| start ^ 1 << bit);
    for address in near.chain([0, 8, u64::MAX, u64::MAX - 7]) {
        let [low, high] = wide(3, address);
        let run = vm.run(&guest(&[low, high, op(0x79, 0, 3, 0, 0), EXIT]), &mut [0; 64], FUEL);
        assert_eq!(fault(run), (2, Fault::BadRead { address }));
    }
}

#[test]
fn memory_keeps_what_was_written_before_a_fault() {
    let Some(mut vm) = vm() else { return };
    let (code, mut memory) = ([op(0x72, 1, 0, 1, 7), op(0x62, 1, 0, 0, -1), EXIT], [1, 2, 3]);
    assert_eq!((fault(vm.run(&guest(&code), &mut memory, FUEL)).0, memory), (1, [1, 7, 3]));
    let run = vm.run(&guest(&[EXIT]), &mut vec![0; MAX_MEMORY + 1], FUEL);
    assert!(matches!(run, Err(Error::TooLarge { .. })));
}

/// Recurses through `frames` frames. Each adds its own slot of stack, r6 and r2 to r0 on return.
fn recursion(frames: usize) -> [Slot; 12] {
    [
        set(2, frames as i32),
        op(0x7b, 10, 2, -512, 0),
        copy(6, 2),
        add(2, -1),
        op(0x15, 2, 0, 1, 0),
        call(-5),
        op(0x79, 3, 10, -512, 0),
        op(0x0f, 0, 3, 0, 0),
        op(0x0f, 0, 6, 0, 0),
        op(0x0f, 0, 2, 0, 0),
        EXIT,
        EXIT,
    ]
}

#[test]
fn calls_have_their_own_frames_up_to_the_limit() {
    let Some(mut vm) = vm() else { return };
    let mut run = |frames| vm.run(&guest(&recursion(frames)), &mut [], FUEL);
    assert_eq!(fault(run(MAX_FRAMES + 1)), (5, Fault::TooDeep));
    assert_eq!(run(MAX_FRAMES).unwrap(), (MAX_FRAMES * (MAX_FRAMES + 1)) as u64);
}

#[test]
fn a_frame_is_closed_to_overflow_and_after_its_return() {
    let Some(mut vm) = vm() else { return };
    let mut run = |code: &[Slot]| fault(vm.run(&guest(code), &mut [], FUEL)).0;
    assert_eq!(run(&[call(1), EXIT, op(0x7a, 10, 0, -520, 1), EXIT]), 2);
    assert_eq!(run(&[call(2), op(0x79, 0, 0, -8, 0), EXIT, copy(0, 10), EXIT]), 1);
}

#[test]
fn fuel_counts_instructions_exactly_across_slices() {
    let Some(mut vm) = vm() else { return };
    for turns in [1, 63, 64, 2_000_000] {
        let [low, high] = wide(3, turns);
        let guest = guest(&[low, high, add(0, 1), op(0x5d, 0, 3, -2, 0), EXIT]);
        assert_eq!(vm.run(&guest, &mut [], 2 * turns + 2).unwrap(), turns);
        assert_eq!(fault(vm.run(&guest, &mut [], 2 * turns + 1)), (4, Fault::OutOfFuel));
        assert_eq!(fault(vm.run(&guest, &mut [], 0)), (0, Fault::OutOfFuel));
        assert_eq!(vm.run(&guest, &mut [], u64::MAX).unwrap(), turns);
    }
    let helpers = guest(&[op(0x85, 0, 0, 0, 7), op(0x05, 0, 0, -2, 0)]);
    assert_eq!(fault(vm.run(&helpers, &mut [], 200_001)), (1, Fault::OutOfFuel));
}

#[test]
fn the_longest_guest_runs_to_its_last_instruction() {
    let Some(mut vm) = vm() else { return };
    let mut code = vec![add(0, 1); MAX_INSTRUCTIONS];
    code[..2].copy_from_slice(&[op(0x06, 0, 0, 0, 1), EXIT]);
    code[MAX_INSTRUCTIONS - 1] = op(0x06, 0, 0, 0, 1 - MAX_INSTRUCTIONS as i32);
    assert_eq!(vm.run(&guest(&code), &mut [], FUEL).unwrap(), MAX_INSTRUCTIONS as u64 - 3);
}

#[test]
fn the_next_guest_sees_nothing_of_the_last() {
    let Some(mut vm) = vm() else { return };
    // Does something to every word of three frames.
    let sweep = |each: &dyn Fn(i16) -> [Slot; 2]| {
        let frame: Vec<Slot> = (1..=64).flat_map(|word| each(-8 * word)).collect();
        [&frame, &[call(1), EXIT][..], &frame, &[call(1), EXIT], &frame, &[EXIT]].concat()
    };
    let mut writer: Vec<Slot> = (0..10).map(|register| set(register, -1)).collect();
    writer.extend(sweep(&|at| [op(0x7a, 10, 0, at, -1); 2]));
    let mut reader: Vec<Slot> = (2..10).map(|register| op(0x4f, 0, register, 0, 0)).collect();
    reader.extend(sweep(&|at| [op(0x79, 3, 10, at, 0), op(0x4f, 0, 3, 0, 0)]));

    assert_eq!(vm.run(&guest(&writer), &mut [0xff; 64], FUEL).unwrap(), u64::MAX);
    assert_eq!(vm.run(&guest(&reader), &mut [], FUEL).unwrap(), 0);
    assert_eq!(fault(vm.run(&guest(&[op(0x71, 0, 1, 0, 0), EXIT]), &mut [], FUEL)).0, 0);
}

#[test]
fn interpreters_run_side_by_side() {
    let counter = guest(&[op(0xdb, 1, 2, 0, 0), add(0, 1), op(0x55, 0, 0, -3, 500_000), EXIT]);
    std::thread::scope(|scope| {
        for (length, mut vm) in (8..11).map_while(|length| Some((length, vm()?))) {
            let counter = &counter;
            scope.spawn(move || {
                let mut memory = vec![0; length];
                vm.run(counter, &mut memory, FUEL).unwrap();
                assert_eq!(memory[..8], (500_000 * length as u64).to_le_bytes());
            });
        }
    });
}
