// Reading and writing texels. `port-rt` describes a `Texture` in `cpu/image.rs`.

#[repr(C)]
pub struct Texture {
    texels: *mut u8,
    /// The third counts all slices of all layers.
    extent: [u32; 3],
    channel_type: u32,
    channels: u32,
    channel_size: u32,
    /// The slices that halve from level to level, and the layers, which do not.
    depth: u32,
    layers: u32,
    levels: u32,
    /// The bytes of all levels, and where each starts.
    size: u32,
    starts: [u32; 32],
}

/// OpenCL's numbers for the types of channels.
const SNORM: core::ops::RangeInclusive<u32> = 0x10d0..=0x10d1;
const UNORM: core::ops::RangeInclusive<u32> = 0x10d2..=0x10d3;
const SIGNED: core::ops::RangeInclusive<u32> = 0x10d7..=0x10d9;
const UNSIGNED: core::ops::RangeInclusive<u32> = 0x10da..=0x10dc;
const HALF: u32 = 0x10dd;
/// The offset of a texel that does not exist.
const NOWHERE: u32 = u32::MAX;

#[inline(always)]
unsafe fn texture<'a>(resource: *mut u8) -> &'a Texture {
    &*(start(resource) as *const Texture)
}

#[inline(always)]
pub unsafe fn texels(resource: *mut u8) -> *mut u8 {
    texture(resource).texels
}

/// Its width, height, depth, layers, levels, bytes, or the bytes of a texel.
#[inline(always)]
pub unsafe fn extent(resource: *mut u8, which: u32) -> u32 {
    let it = texture(resource);
    [it.extent[0], it.extent[1], it.depth, it.layers, it.levels, it.size, it.texel_size()][which as usize]
}

/// One mip level for each lane.
struct Level {
    extent: [Words; 3],
    start: Words,
    exists: Flags,
}

impl Texture {
    #[inline(always)]
    fn texel_size(&self) -> u32 {
        self.channels * self.channel_size
    }

    #[inline(always)]
    fn is_integer(&self) -> bool {
        SIGNED.contains(&self.channel_type) || UNSIGNED.contains(&self.channel_type)
    }

    #[inline(always)]
    unsafe fn level(&self, level: Words) -> Level {
        let exists = below(level, splat(self.levels));
        let halved = |length: u32| max(shr(splat(length), level), splat(1));
        let start = if self.levels > 1 { gather(self.starts.as_ptr() as _, shl(level, splat(2)), exists) } else { splat(0) };
        Level { extent: [halved(self.extent[0]), halved(self.extent[1]), mul(halved(self.depth), splat(self.layers))], start, exists }
    }

    #[inline(always)]
    fn locate(&self, level: &Level, [x, y, z]: [Words; 3]) -> Words {
        let [width, height, slices] = level.extent;
        let in_slice = wide_flags::and(below(x, width), below(y, height));
        let exists = wide_flags::and(in_slice, wide_flags::and(below(z, slices), level.exists));
        let index = add(mul(add(mul(z, height), y), width), x);
        select(exists, add(shl(index, splat(self.texel_size().trailing_zeros())), level.start), splat(NOWHERE))
    }
}

#[cfg_attr(quick, inline(never))]
#[cfg_attr(not(quick), inline(always))]
pub unsafe fn locate(resource: *mut u8, x: Words, y: Words, z: Words, level: Words, _: Flags) -> Words {
    texture(resource).locate(&texture(resource).level(level), [x, y, z])
}

/// A texel that does not exist reads as zeros.
#[inline(never)]
pub unsafe fn read(resource: *mut u8, offsets: Words, m: Flags) -> [Words; 4] {
    let (it, m) = (texture(resource), wide_flags::without(m, eq(offsets, splat(NOWHERE))));
    let (zero, one) = (splat(0), if it.is_integer() { splat(1) } else { real(1.0) });
    let stored = match it.texel_size() {
        16 => load_elements::<4, 15, true>(it.texels, offsets, m),
        8 => {
            let [low, high] = load_elements::<2, 3, true>(it.texels, offsets, m);
            [low, high, zero, zero]
        }
        4 => [load_words::<true>(it.texels, offsets, m), zero, zero, zero],
        size => [load_narrow(it.texels, size, offsets, m, m), zero, zero, zero],
    };
    if it.channel_size == 4 {
        return [stored[0], stored[1], stored[2], if it.channels == 4 { stored[3] } else { one }];
    }
    let (width, mut channels) = (8 * it.channel_size, [zero, zero, zero, one]);
    for channel in 0..it.channels.min(4) {
        let at_top = shl(stored[(channel * width / 32) as usize % 4], splat(32 - width - channel * width % 32));
        let (unsigned, signed) = (shr(at_top, splat(32 - width)), sar(at_top, splat(32 - width)));
        channels[channel as usize] = match it.channel_type {
            HALF => map1(words::from_half, unsigned),
            kind if UNORM.contains(&kind) => fdiv(from_signed(unsigned), real(((1u32 << width) - 1) as f32)),
            kind if SNORM.contains(&kind) => fmax(fdiv(from_signed(signed), real(((1u32 << width - 1) - 1) as f32)), real(-1.0)),
            kind if SIGNED.contains(&kind) => signed,
            _ => unsigned,
        };
    }
    channels
}

#[inline(never)]
pub unsafe fn write(resource: *mut u8, offsets: Words, r: Words, g: Words, b: Words, a: Words, m: Flags) {
    let (it, m) = (texture(resource), wide_flags::without(m, eq(offsets, splat(NOWHERE))));
    let (given, mut stored) = ([r, g, b, a], [r, g, b, a]);
    if it.channel_size < 4 {
        let width = 8 * it.channel_size;
        let (all, positive) = ((1u32 << width) - 1, (1u32 << width - 1) - 1);
        stored = [splat(0); 4];
        for channel in 0..it.channels.min(4) {
            let value = given[channel as usize];
            let scaled = |lowest: f32, scale: u32| {
                let number = select(feq(value, value), value, splat(0));
                to_signed(round(fmul(fmin(fmax(number, real(lowest)), real(1.0)), real(scale as f32))))
            };
            let bits = match it.channel_type {
                HALF => map1(words::to_half, value),
                kind if UNORM.contains(&kind) => scaled(0.0, all),
                kind if SNORM.contains(&kind) => scaled(-1.0, positive),
                kind if SIGNED.contains(&kind) => smin(smax(value, splat(!positive)), splat(positive)),
                _ => min(value, splat(all)),
            };
            let word = &mut stored[(channel * width / 32) as usize % 4];
            *word = or(*word, shl(and(bits, splat(all)), splat(channel * width % 32)));
        }
    }
    match it.texel_size() {
        16 => store_elements::<4, 15>(it.texels, offsets, m, stored),
        8 => store_elements::<2, 3>(it.texels, offsets, m, [stored[0], stored[1]]),
        4 => store_words(it.texels, offsets, m, stored[0]),
        size => store_narrow(it.texels, size, offsets, m, stored[0], m),
    }
}
