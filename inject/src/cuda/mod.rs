//! The CUDA side: the CUPTI subscription and all that its callbacks do.

mod activity;
mod api;
mod buffers;
mod calls;
mod checksum;
mod handles;
mod memory;
mod no_gpu;
mod order;
mod parameters;
mod rare_calls;
mod resources;
mod route;
mod state;
mod subscription;
mod switches;
mod thread;

pub use activity::hand_over;
pub use no_gpu::true_cause;
pub use route::on_callback;
pub use state::Cuda;
pub use subscription::Subscription;
pub use thread::ignore_this_thread;
