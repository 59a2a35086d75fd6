//! What a process says to the launcher over its socket.
//!
//! ```text
//! request = offset:u64  length:u32  bytes      reply = errno:i32, 0 once the bytes are in the file
//! ```
//!
//! The first request holds the file's name; each later one is a write to that file. Because a write
//! names its offset and is acknowledged, the process can repeat an unanswered one on the file
//! itself when the launcher dies, and nothing is lost or doubled.

use std::io::{self, Read, Write};

use crate::limits::FRAME_BYTES;

/// The socket's path, set by the launcher.
pub const SOCKET_VARIABLE: &str = "GPUPROF_SOCKET";
/// The launcher's pid, by which the process that it started knows itself, and that it is there still.
pub const LAUNCHER_VARIABLE: &str = "GPUPROF_LAUNCHER_PID";

/// Why a program's use of CUDA could not be seen. A process says so with a symbolic link to that
/// program, beside the socket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unseen {
    ClearedItsOwn,
    StartedWithoutUs,
}

impl Unseen {
    /// How the link's name begins.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::ClearedItsOwn => "cleared-",
            Self::StartedWithoutUs => "started-",
        }
    }
}

/// The abstract socket name that a process binds while it has this GPU's sampler.
pub fn sampler_lock_name(uuid: [u8; 16]) -> String {
    format!("gpuprof-sampler-{:032x}", u128::from_be_bytes(uuid))
}

/// The outer error is the connection's; the inner one is the file's.
pub fn request(
    stream: &mut (impl Read + Write),
    offset: u64,
    bytes: &[u8],
) -> io::Result<io::Result<()>> {
    stream.write_all(
        &[
            &offset.to_le_bytes()[..],
            &(bytes.len() as u32).to_le_bytes(),
            bytes,
        ]
        .concat(),
    )?;
    Ok(match i32::from_le_bytes(read_array(stream)?) {
        0 => Ok(()),
        errno => Err(io::Error::from_raw_os_error(errno)),
    })
}

/// Reads one request, carries it out with `act` and replies.
pub fn serve(
    stream: &mut (impl Read + Write),
    act: impl FnOnce(u64, &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let offset = u64::from_le_bytes(read_array(stream)?);
    let length = u32::from_le_bytes(read_array(stream)?) as usize;
    if length > 2 * FRAME_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes)?;
    let errno = act(offset, &bytes).map_or_else(|error| errno_of(&error), |()| 0);
    stream.write_all(&errno.to_le_bytes())
}

pub fn errno_of(error: &io::Error) -> i32 {
    error
        .raw_os_error()
        .unwrap_or(rustix::io::Errno::IO.raw_os_error())
}

fn read_array<const N: usize>(stream: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}
