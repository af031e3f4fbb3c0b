//! A short way to write arithmetic.

/// Nested operations on a reader's code: `formula!(self, Add(Mul(a, b), { word(1) }))`.
macro_rules! formula {
    ($reader:ident, $operation:ident($($input:tt $(($($inner:tt)*))?),*)) => {{
        let inputs = [$(formula!($reader, $input $(($($inner)*))?)),*];
        $reader.code.pure(crate::ir::builtins::Pure::$operation, &inputs)
    }};
    ($reader:ident, { $value:expr }) => { $value };
    ($reader:ident, $value:ident) => { $value };
}

pub(super) use formula;
