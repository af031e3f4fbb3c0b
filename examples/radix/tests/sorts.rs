//! The sort beside the host's.

use port_rt::Error;
use port_rt::bytemuck::cast_slice;
use radix::{Key, Sorter};
use std::cmp::Ordering;

fn check<K: Key>(
    sorter: &Sorter,
    bits: &[u32],
    order: fn(&K, &K) -> Ordering,
) -> Result<(), Error> {
    let mut expected = cast_slice::<u32, K>(bits).to_vec();
    let mut keys = sorter.device().upload(&expected)?;
    sorter.sort(&mut keys)?;
    expected.sort_by(order);
    assert!(
        cast_slice::<K, u32>(&keys.to_vec()?) == cast_slice::<K, u32>(&expected),
        "{} keys",
        bits.len()
    );
    Ok(())
}

#[test]
fn every_kind_of_key_comes_out_in_the_hosts_order() -> Result<(), Error> {
    let sorter = Sorter::new(&radix::best_device()?)?;
    let mut random = port_rt::memory::CounterRng::new(7, 0);
    // Around the sizes of tiles, and more tiles than a group scans at once.
    for len in [0, 1, 5, 511, 1024, 1025, 4097, 70_001] {
        for mask in [u32::MAX, 0x8003_0100, 0] {
            let bits = Vec::from_iter((0..len).map(|_| random.next_u32() & mask));
            check(&sorter, &bits, u32::cmp)?;
            check(&sorter, &bits, i32::cmp)?;
            check(&sorter, &bits, f32::total_cmp)?;
        }
    }
    Ok(())
}
