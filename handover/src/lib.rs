//! What the launcher and the process that it started tell each other, until CUDA starts there.
//!
//! Until then the process has no thread or descriptor of ours. The launcher samples it from outside and
//! writes its file; its NVTX ranges come through a ring in shared memory, so no ending loses them. At
//! `cuInit` the process says from when its own samples count. The launcher cuts its samples there and
//! finishes the file, and the process moves those records into its own.

mod early;
mod mailbox;
mod message;
mod receiver;
mod sender;

pub use early::Early;
pub use message::Message;
pub use receiver::Receiver;
pub use sender::Sender;

/// The path of the shared file, set by the launcher.
pub const VARIABLE: &str = "GPUPROF_HANDOVER";
