//! OpenCL's `printf`, which is C's with vectors. The C library formats each number.

use crate::compute::backend::lock;
use std::ffi::{CStr, CString, c_char, c_int};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::sync::Mutex;

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    fn snprintf(into: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

pub(super) type Function = unsafe extern "C" fn(*const c_char, *const Slot, usize) -> c_int;

/// One argument, as the kernel packs it.
#[repr(C)]
pub(super) struct Slot {
    bytes: [MaybeUninit<u8>; 128],
    size: usize,
}

/// Prints, and answers 0; or -1 if the arguments do not fit the format.
///
/// # Safety
/// `format` must be a C string, as must each `%s` among the `count` arguments.
pub(super) unsafe extern "C" fn print(
    format: *const c_char,
    slots: *const Slot,
    count: usize,
) -> c_int {
    // SAFETY: the caller vouches for it.
    let text = unsafe {
        render(CStr::from_ptr(format).to_bytes(), std::slice::from_raw_parts(slots, count), true)
    };
    text.and_then(|text| write(&text)).map_or(-1, |()| 0)
}

/// The same for a shader, whose arguments are all numbers. If they do not fit the format, that is
/// shown as it is.
///
/// # Safety
/// `format` must be a C string, and all bytes of the `count` arguments must be set.
pub(super) unsafe extern "C" fn print_numbers(
    format: *const c_char,
    slots: *const Slot,
    count: usize,
) -> c_int {
    // SAFETY: the caller vouches for it, and without strings no argument is taken for an address.
    let text = unsafe {
        let format = CStr::from_ptr(format).to_bytes();
        render(format, std::slice::from_raw_parts(slots, count), false)
            .unwrap_or_else(|| format.into())
    };
    write(&text).map_or(-1, |()| 0)
}

/// The output of one call stays together, however long it is.
pub(crate) fn write(text: &[u8]) -> Option<()> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    output().ok()?.write_all(text).ok()
}

/// Formats the arguments of a shader, each given as the words of so many lanes. If they do not fit
/// the format, that is shown as it is.
pub(crate) fn render_words(format: &str, arguments: &[(&[u32], u32)]) -> Vec<u8> {
    let slot = |&(words, lanes): &(&[u32], u32)| {
        let (given, mut bytes) = (bytemuck::cast_slice::<_, u8>(words), [MaybeUninit::new(0); 128]);
        bytes.iter_mut().zip(given).for_each(|(to, from)| _ = to.write(*from));
        Slot {
            bytes,
            size: given.len() / lanes.max(1) as usize * lanes.next_power_of_two() as usize,
        }
    };
    let slots: Vec<_> = arguments.iter().map(slot).collect();
    // SAFETY: every byte is set, and without strings no argument is taken for an address.
    unsafe { render(format.as_bytes(), &slots, false) }.unwrap_or_else(|| format.into())
}

/// Standard output without Rust's lock, whose holder may be waiting for this very kernel.
fn output() -> io::Result<impl Write> {
    let stdout = io::stdout();
    cfg_select! {
        unix => { std::os::fd::AsFd::as_fd(&stdout).try_clone_to_owned().map(std::fs::File::from) }
        windows => {
            let handle = std::os::windows::io::AsHandle::as_handle(&stdout);
            handle.try_clone_to_owned().map(std::fs::File::from)
        }
        _ => { Ok(stdout) }
    }
}

/// # Safety
/// As for [`print`].
unsafe fn render(mut format: &[u8], slots: &[Slot], has_strings: bool) -> Option<Vec<u8>> {
    let (mut text, mut slots) = (Vec::new(), slots.iter());
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        text.extend(&format[..start]);
        let end = start
            + 1
            + format[start + 1..].iter().position(|it| b"%diouxXfFeEgGaAcsp".contains(it))?;
        let (options, conversion) =
            (str::from_utf8(&format[start..end]).ok()?, char::from(format[end]));
        format = &format[end + 1..];
        if conversion == '%' {
            text.push(b'%');
            continue;
        }
        let (options, length) =
            options.split_at(options.trim_end_matches(['h', 'l', 'z', 't']).len());
        let (options, lanes) = options
            .split_once('v')
            .map_or(Some((options, 1)), |(it, lanes)| Some((it, lanes.parse().ok()?)))?;
        options[1..].chars().all(|c| "-+ #.0123456789".contains(c)).then_some(())?;
        let slot = slots.next().filter(|_| has_strings || conversion != 's')?;
        let size = slot.size / usize::checked_next_power_of_two(lanes)?;
        matches!(size, 1 | 2 | 4 | 8).then_some(())?;
        for (index, lane) in slot.bytes.chunks(size).take(lanes).enumerate() {
            text.extend((index > 0).then_some(b','));
            // SAFETY: the kernel has stored so many lanes.
            let bits = lane
                .iter()
                .rev()
                .fold(0, |bits, byte| bits << 8 | u64::from(unsafe { byte.assume_init() }));
            let size = match length {
                "hh" => 1,
                "h" => 2,
                _ => size,
            };
            // SAFETY: the caller vouches for a string.
            text.extend(unsafe { convert(options, conversion, bits, size) }?);
        }
    }
    text.extend(format);
    Some(text)
}

/// One number of `size` bytes, or a string.
///
/// # Safety
/// For `s`, `bits` must be the address of a C string.
unsafe fn convert(options: &str, conversion: char, bits: u64, size: usize) -> Option<Vec<u8>> {
    let (spare, length) = (64 - 8 * size, if "diouxX".contains(conversion) { "ll" } else { "" });
    let format = CString::new(format!("{options}{length}{conversion}")).ok()?;
    let real = match size {
        // By hand, since the crate `half` is optional.
        2 => {
            let sign = if bits & 0x8000 == 0 { 1.0 } else { -1.0 };
            let unbias = |bits: u64| f64::from_bits(bits << 42) * 2_f64.powi(1008);
            match bits & 0x7fff {
                0x7c00 => f64::INFINITY,
                0x7c01.. => f64::NAN,
                finite => unbias(finite),
            }
            .copysign(sign)
        }
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    let write = |into: &mut [u8]| {
        let (start, room, format) = (into.as_mut_ptr().cast(), into.len(), format.as_ptr());
        // SAFETY: the format has one conversion, and each gets the type that it takes.
        unsafe {
            match conversion {
                'd' | 'i' => snprintf(start, room, format, (bits << spare).cast_signed() >> spare),
                'o' | 'u' | 'x' | 'X' => snprintf(start, room, format, bits << spare >> spare),
                'c' => snprintf(start, room, format, bits as c_int),
                's' | 'p' => snprintf(
                    start,
                    room,
                    format,
                    std::ptr::with_exposed_provenance::<u8>(bits as usize),
                ),
                _ => snprintf(start, room, format, real),
            }
        }
    };
    let mut text = vec![0; usize::try_from(write(&mut [])).ok()? + 1];
    write(&mut text);
    text.pop();
    Some(text)
}
