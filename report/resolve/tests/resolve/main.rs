//! Finishing a profile: source text, host symbols and sidecars.

mod host_symbols;
mod profile;
mod sidecars;
mod source_text;
