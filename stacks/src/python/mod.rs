//! Reads CPython's frames from its memory. It never takes or waits for the GIL, and writes nothing.

mod chain;
mod code;
mod finder;
mod interpreter;
mod layout;
mod lines;
mod other;
mod own;

pub use chain::PythonFrame;
pub use code::Backward;
pub use finder::Python;
pub use interpreter::Interpreter;
pub use other::{OtherFrames, PythonThread};
pub use own::OwnFrames;
