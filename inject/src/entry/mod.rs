//! Where C calls us: the loader, the driver, CUPTI, and the functions that end a process.

mod callbacks;
mod driver;
mod endings;
mod load;
