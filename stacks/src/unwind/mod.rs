//! Unwinds native stacks without frame pointers, from the `.eh_frame` of the mapped libraries.

mod code_map;
mod eh_frame;
mod elf;
mod exports;
mod guess;
mod images;
mod layout;
mod lookup;
mod maps;
mod maps_file;
mod role;
mod rule;
mod walk;

pub use code_map::{Code, CodeMap};
pub use guess::Guesser;
pub use images::PythonHome;
pub use lookup::Lookup;
pub use maps_file::MapsFile;
pub use role::Role;
pub use walk::{NativeFrame, Register, Registers, SlotValue, Walk};
