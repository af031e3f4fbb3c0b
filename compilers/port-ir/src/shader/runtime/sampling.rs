// Samplers, by Vulkan's rules. `port-rt` packs one in `cpu/resources.rs`. `axes` counts the
// coordinates within a layer, and is 0 for a cube.

#[derive(Clone, Copy)]
struct Sampler(u32);

impl Sampler {
    functions! {
        is_linear(it: Self) -> bool = it.0 & 1 != 0;
        blends_levels(it: Self) -> bool = it.0 & 2 != 0;
        is_normalized(it: Self) -> bool = it.0 & 4 != 0;
    }

    /// The texel that stands for `at`, along an axis of `length`.
    #[inline(always)]
    fn wrap(self, at: Words, length: Words) -> Words {
        let modulo = |period: Words| {
            let rest = sub(at, mul(to_signed(floor(fdiv(from_signed(at), from_signed(period)))), period));
            select(less(rest, splat(0)), add(rest, period), rest)
        };
        let last = sub(length, splat(1));
        match self.0 >> 3 & 3 {
            0 => smin(smax(at, splat(0)), last),
            1 => at,
            2 => min(modulo(length), last),
            _ => {
                let turned = modulo(add(length, length));
                min(min(turned, sub(add(length, last), turned)), last)
            }
        }
    }

    /// `texel`, or how the reference stands to it: there is a bit each for less, equal and greater.
    #[inline(always)]
    fn compare(self, reference: Words, texel: Words) -> Words {
        let allows = |bit: u32, outcome| wide_flags::and(wide_flags::splat(self.0 >> 5 + bit & 1 != 0), outcome);
        let is_unequal = wide_flags::or(allows(0, flt(reference, texel)), allows(2, flt(texel, reference)));
        let passes = wide_flags::or(is_unequal, allows(1, feq(reference, texel)));
        if self.0 >> 5 == 0 { texel } else { select(passes, real(1.0), splat(0)) }
    }
}

/// The face that a direction meets, and where on it, from 0 to 1.
#[inline(never)]
fn onto_cube([x, y, z]: [Words; 3]) -> [Words; 3] {
    let (size, sign, negate) = (|a| and(a, splat(!0 >> 1)), |a| and(a, splat(1 << 31)), |a| xor(a, splat(1 << 31)));
    let on_z = wide_flags::and(fle(size(x), size(z)), fle(size(y), size(z)));
    let pick = |for_x, for_y, for_z| select(on_z, for_z, select(fle(size(x), size(y)), for_y, for_x));
    let major = pick(x, y, z);
    let across = pick(xor(negate(z), sign(x)), x, xor(x, sign(z)));
    let down = pick(negate(y), xor(z, sign(y)), negate(y));
    let place = |a| mul_add(fdiv(a, size(major)), real(0.5), real(0.5));
    [place(across), place(down), add(pick(splat(0), splat(2), splat(4)), shr(major, splat(31)))]
}

/// The texel of a neighbouring face that lies just past the edge of `face`, or the texel itself.
#[inline(never)]
fn over_the_edge([x, y, face]: [Words; 3], length: Words) -> [Words; 3] {
    let (side, negate) = (from_signed(length), |a| xor(a, splat(1 << 31)));
    let centre = |at| fsub(fdiv(mul_add(from_signed(at), real(2.0), real(1.0)), side), real(1.0));
    let (across, down, sign) = (centre(x), centre(y), shl(face, splat(31)));
    let pick = |for_x, for_y, for_z| select(below(face, splat(2)), for_x, select(below(face, splat(4)), for_y, for_z));
    let major = or(real(1.0), sign);
    let [u, v, face] = onto_cube([
        pick(major, across, xor(across, sign)),
        pick(negate(down), major, negate(down)),
        pick(xor(negate(across), sign), xor(down, sign), major),
    ]);
    let texel = |a| smin(smax(to_signed(fmul(a, side)), splat(0)), sub(length, splat(1)));
    [texel(u), texel(v), face]
}

/// What a sample or a gather asks for.
struct Request {
    resource: *mut u8,
    sampler: Sampler,
    axes: u32,
    /// On a cube, the third is the face.
    place: [Words; 3],
    /// The first slice of its layer.
    slice: Words,
    reference: Words,
    shift: [Words; 3],
    m: Flags,
}

impl Request {
    #[inline(always)]
    unsafe fn new(resource: *mut u8, sampler: *mut u8, axes: u32, place: [Words; 4], reference: Words, shift: [Words; 3], m: Flags) -> Self {
        let (faces, [u, v, w, layer]) = (if axes == 0 { 6 } else { 1 }, place);
        let last = splat((texture(resource).layers / faces).wrapping_sub(1));
        let slice = mul(smax(smin(to_signed(round(layer)), last), splat(0)), splat(faces));
        let place = if axes == 0 { onto_cube([u, v, w]) } else { [u, v, w] };
        Self { resource, sampler: Sampler(size(sampler)), axes, place, slice, reference, shift, m }
    }

    /// Along one axis: the texels before and after the place, and the weight of the second.
    #[inline(always)]
    fn span(&self, level: &Level, axis: usize, is_linear: bool) -> [Words; 3] {
        let length = level.extent[axis];
        let scale = if Sampler::is_normalized(self.sampler) { from_signed(length) } else { real(1.0) };
        let at = fsub(fmul(self.place[axis], scale), real(if is_linear { 0.5 } else { 0.0 }));
        let before = add(to_signed(floor(at)), self.shift[axis]);
        let wrap = |at| match self.axes {
            0 if is_linear => at,
            0 => Sampler(0).wrap(at, length),
            _ => self.sampler.wrap(at, length),
        };
        [wrap(before), if is_linear { wrap(add(before, splat(1))) } else { before }, fsub(at, floor(at))]
    }

    #[inline(always)]
    unsafe fn texel(&self, level: &Level, [x, y, z]: [Words; 3]) -> [Words; 4] {
        let [x, y, z] = if self.axes == 0 { over_the_edge([x, y, self.place[2]], level.extent[0]) } else { [x, y, z] };
        let offsets = texture(self.resource).locate(level, [x, y, add(z, self.slice)]);
        let [r, g, b, a] = read(self.resource, offsets, self.m);
        [self.sampler.compare(self.reference, r), g, b, a]
    }

    /// The four texels around the place in slice `z`, row by row.
    #[inline(never)]
    unsafe fn square(&self, level: &Level, across: &[Words; 3], down: &[Words; 3], z: Words) -> [[Words; 4]; 4] {
        let mut all = [[splat(0); 4]; 4];
        for corner in 0..4 {
            all[corner] = self.texel(level, [across[corner % 2], down[corner / 2], z]);
        }
        for corner in 0..if self.axes == 0 { 4 } else { 0 } {
            // Where three faces meet there is no fourth texel, and the mean of the others stands in.
            let is_on_a_face = wide_flags::or(below(across[corner % 2], level.extent[0]), below(down[corner / 2], level.extent[0]));
            for channel in 0..4 {
                let sum = fadd(fadd(all[corner ^ 1][channel], all[corner ^ 2][channel]), all[corner ^ 3][channel]);
                all[corner][channel] = select(is_on_a_face, all[corner][channel], fdiv(sum, real(3.0)));
            }
        }
        all
    }

    #[inline(never)]
    unsafe fn at_level(&self, level: Words) -> [Words; 4] {
        let (level, zeros) = (texture(self.resource).level(level), [splat(0); 3]);
        let is_linear = Sampler::is_linear(self.sampler) && !texture(self.resource).is_integer();
        let across = self.span(&level, 0, is_linear);
        let down = if self.axes == 1 { zeros } else { self.span(&level, 1, is_linear) };
        let deep = if self.axes == 3 { self.span(&level, 2, is_linear) } else { zeros };
        if !is_linear {
            return self.texel(&level, [across[0], down[0], deep[0]]);
        }
        let in_slice = |z| {
            let [a, b, c, d] = self.square(&level, &across, &down, z);
            blend(blend(a, b, across[2]), blend(c, d, across[2]), down[2])
        };
        let near = in_slice(deep[0]);
        if self.axes == 3 { blend(near, in_slice(deep[1]), deep[2]) } else { near }
    }
}

#[inline(always)]
fn blend(a: [Words; 4], b: [Words; 4], weight: Words) -> [Words; 4] {
    let mix = |channel: usize| mul_add(fsub(b[channel], a[channel]), weight, a[channel]);
    [mix(0), mix(1), mix(2), mix(3)]
}

#[inline(never)]
pub unsafe fn sample(
    resource: *mut u8, sampler: *mut u8, axes: u32, u: Words, v: Words, w: Words, layer: Words,
    reference: Words, x: Words, y: Words, z: Words, detail: Words, m: Flags,
) -> [Words; 4] {
    let (request, it) = (Request::new(resource, sampler, axes, [u, v, w, layer], reference, [x, y, z], m), texture(resource));
    if it.levels <= 1 || !Sampler::is_normalized(request.sampler) {
        return request.at_level(splat(0));
    }
    let detail = fmin(fmax(detail, splat(0)), real((it.levels - 1) as f32));
    if !Sampler::blends_levels(request.sampler) || it.is_integer() {
        return request.at_level(to_signed(ceil(fsub(detail, real(0.5)))));
    }
    let (finer, weight) = (request.at_level(to_signed(detail)), fsub(detail, floor(detail)));
    if ballot(flt(splat(0), weight), m) == 0 { finer } else { blend(finer, request.at_level(to_signed(ceil(detail))), weight) }
}

#[inline(never)]
pub unsafe fn gather_texels(
    resource: *mut u8, sampler: *mut u8, axes: u32, channel: u32, u: Words, v: Words, w: Words, layer: Words,
    reference: Words, x: Words, y: Words, z: Words, m: Flags,
) -> [Words; 4] {
    let request = Request::new(resource, sampler, axes, [u, v, w, layer], reference, [x, y, z], m);
    let level = texture(resource).level(splat(0));
    let all = request.square(&level, &request.span(&level, 0, true), &request.span(&level, 1, true), splat(0));
    [2, 3, 1, 0].map(|corner| all[corner][channel as usize % 4])
}
