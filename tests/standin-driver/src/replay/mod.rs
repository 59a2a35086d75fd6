//! Plays the recording that `STANDIN_TAPE` names, in place of a program.

mod calls;
mod player;

use crate::process::{Harm, fail};
use crate::tape::TAPE;
use crate::tape::steps::Tape;
use std::path::PathBuf;

/// The whole of the player's `main`.
#[unsafe(no_mangle)]
pub extern "C" fn standin_play() -> i32 {
    let folder = PathBuf::from(std::env::var_os("STANDIN_TAPE").unwrap_or_default());
    let tape = Tape::read(&folder).unwrap_or_else(|why| {
        fail(
            Harm::BadSetUp,
            &format!("cannot replay {}: {why}", folder.display()),
        )
    });
    player::play(TAPE.get_or_init(|| tape));
    0
}
