//! What gpuprof says and returns for itself.

use std::io::Write;

/// For a failure of gpuprof's own. 1 is left for a regression found by `diff`.
pub const FAILURE: u8 = 2;

/// One line on stderr, which may be closed. Control characters in a path or a name stay text.
pub fn say(message: impl std::fmt::Display) {
    let shown = |c: char| {
        if c.is_control() && c != '\n' {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    let line = format!(
        "gpuprof: {}\n",
        message.to_string().chars().map(shown).collect::<String>()
    );
    std::io::stderr().write_all(line.as_bytes()).ok();
}
