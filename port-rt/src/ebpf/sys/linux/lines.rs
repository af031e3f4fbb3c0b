//! The source line of an instruction. Only the newest kernels put its file and number in their log.

use crate::ebpf::rejection::Line;
use std::ffi::CStr;

/// The line of the instruction `index` of a program, with the functions that it calls appended.
pub(super) fn find(elf: &[u8], program: &str, index: u32) -> Option<Line> {
    let mut object = aya_obj::Object::parse(elf).ok()?;
    let code = object.functions.keys().map(|(section, _)| *section).collect();
    object.relocate_calls(&code).ok()?;
    let function = object.functions.get(&object.programs.get(program)?.function_key())?;
    // The low bits are the column. Line 0 marks what the optimiser has merged.
    let lines = function
        .line_info
        .line_info
        .iter()
        .filter(|line| line.insn_off <= index && line.line_col >> 10 > 0);
    let line = lines.max_by_key(|line| line.insn_off)?;

    // aya keeps the strings to itself. They follow the header, at the offset in its fifth word.
    let btf = object.btf?.to_bytes();
    let word =
        |index: usize| btf.as_chunks().0.get(index).map(|word| u32::from_ne_bytes(*word) as usize);
    let strings = btf.get(word(1)? + word(4)?..)?;
    let string = |offset: u32| {
        CStr::from_bytes_until_nul(strings.get(offset as usize..)?).ok().map(CStr::to_string_lossy)
    };
    let file = string(line.file_name_off)?.trim_start_matches("./").to_owned();
    Some((file, line.line_col >> 10, string(line.line_off)?.into_owned()))
}
