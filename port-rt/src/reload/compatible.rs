//! Whether new code still fits the Rust that was generated for the old.

use port_model::{Artifact, Interface, Scalar};

/// Says what has changed, if the program would have to be compiled again.
pub(super) fn check(old: &Artifact, new: &Artifact) -> Result<(), String> {
    if old.tunables != new.tunables {
        return changed("the tunables have changed".into());
    }
    old.with_variants()
        .zip(new.with_variants())
        .try_for_each(|(old, new)| compare(&old.interface, &new.interface))
}

fn changed(what: String) -> Result<(), String> {
    Err(format!("{what}: restart the program"))
}

fn compare(old: &Interface, new: &Interface) -> Result<(), String> {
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
