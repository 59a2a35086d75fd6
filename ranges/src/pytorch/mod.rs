//! PyTorch's own ranges around its operators: turning them on, and keeping their names few.

mod names;
mod start;

pub(crate) use names::lasting_name;
pub use start::{Message, Tell, is_its_entry, start};
