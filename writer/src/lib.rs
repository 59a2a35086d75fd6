//! Turns what is captured in a process into that process's file.
//!
//! The program's threads fill the [`Inbox`] and never wait for it. One thread of ours empties it,
//! joins GPU work to its calls, and sends frames to the launcher or to the file.

mod askers;
mod builds;
mod capture;
mod counts;
mod descriptor;
pub mod events;
mod flight;
mod frames;
mod inbox;
mod listener;
pub mod order;
mod recent;
mod rounds;
mod samples;
mod setup;
mod sink;
mod snapshots;
mod spool;
mod store;
mod timeline;
mod totals;

pub use counts::Counter;
pub use descriptor::identity_of;
pub use frames::{Destination, Frames};
pub use inbox::{Inbox, Look, Request};
pub use rounds::start;
pub use setup::{Setup, Sources};
pub use store::Store;
