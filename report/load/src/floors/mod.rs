//! How long a step would take with an infinitely fast host, and with an infinitely fast GPU.

mod costs;
mod gpu;
mod host;
mod measure;
mod walker;

pub use measure::measure;
