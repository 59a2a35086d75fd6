//! Draws the typed report as text, Markdown, CSV and JSON. A view chooses rows and formats their
//! figures. It works none out, and has no way to reach the profile.
#![forbid(unsafe_code)]

mod cells;
pub mod csv;
pub mod diff;
pub mod document;
pub mod explain;
pub mod json;
pub mod markdown;
mod options;
pub mod sections;
pub mod status;
pub mod text;

pub use options::Options;
