//! What a process is doing now, as seen from inside it.
//!
//! The program's threads only publish: the call that each is in, and to the writer what their calls
//! tell about the order of GPU work. A thread of ours takes the snapshots. It calls neither the
//! driver, the loader nor the interpreter, so it works whichever of their locks is held.
#![forbid(unsafe_code)]

mod callers;
mod effect;
mod ration;
mod status;

pub use callers::Caller;
pub use effect::Effect;
pub use ration::Ration;
pub use status::{Status, Subject};
