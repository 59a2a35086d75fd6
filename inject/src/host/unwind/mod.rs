//! Unwinds native stacks without frame pointers, from the `.eh_frame` of the loaded libraries.

mod code_map;
mod guess;
mod images;
mod loader;
mod rule;
mod walk;

pub use code_map::{Code, CodeMap};
pub use guess::Guesser;
pub use images::Role;
pub use loader::{last_unload_ns, unloads};
pub use walk::{NativeFrame, Register, Registers, SlotValue, Walk};
