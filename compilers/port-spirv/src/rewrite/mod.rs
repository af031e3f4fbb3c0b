//! What the passes that run at load time are written with.

mod code;
mod numbers;

pub(crate) use code::{Code, GLSL, add_buffer, add_function, bind, rewrite, tidy};
