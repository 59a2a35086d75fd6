//! The only door to the dynamic loader's list of objects.
//!
//! Nothing here calls `dl_iterate_phdr`: its lock is held around the program's callbacks, which may
//! wait for Python's GIL, and `fork` does not reset it. Nor is a definition asked for with
//! `dlsym(RTLD_NEXT)`, which finds our own when another tool wraps `dlsym`. The symbol tables are
//! read instead.

mod list;
mod lookup;
mod object;
mod pool;
mod redirect;
mod symbols;
mod trampoline;
mod write;

pub use list::{List, own_path};
pub use lookup::{Next, global, is_first_to_define, look_up};
pub use object::Object;
pub use pool::{Original, POOL_SIZE, Pool};
pub use redirect::{Redirects, Review};
