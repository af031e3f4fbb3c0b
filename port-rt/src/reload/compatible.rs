//! Whether new code still fits the Rust that was generated for the old.

use port_model::{Interface, Scalar};

/// Says what has changed, if the program would have to be compiled again.
pub(super) fn check(old: &Interface, new: &Interface) -> Result<(), String> {
    let changed = |what: String| Err(format!("{what}: restart the program"));
    if let Some(difference) = old.difference(new) {
        return changed(difference.to_string());
    }
    for before in &old.entry_points {
        let mut after = new.entry_points.iter().filter(|it| it.name == before.name);
        if after.any(|after| after.group_size != before.group_size) {
            return changed(format!("the group size of `{}` has changed", before.name));
        }
    }
    // The program sizes its buffers and grids by these.
    let is_integer = |scalar| !matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64);
    for before in old.constants.iter().filter(|it| is_integer(it.value.scalar)) {
        let mut after = new.constants.iter().filter(|it| it.name == before.name);
        if !after.any(|after| after.value == before.value) {
            return changed(format!(
                "the constant `{}`, which Rust has too, has changed",
                before.name
            ));
        }
    }
    Ok(())
}
