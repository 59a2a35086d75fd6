//! One pass over the JSON, which keeps what is needed of each event.

mod collectives;
mod document;
mod events;
mod fields;
mod gather;
mod header;
mod labels;
mod spelling;
mod work;

pub use collectives::Described;
pub use document::read;
pub use events::{Events, HostCall, Label, Role, Span};
pub use header::Header;
pub use spelling::Capture;
