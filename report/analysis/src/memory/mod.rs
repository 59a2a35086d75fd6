//! Who holds the memory that the program got from the driver.

mod failures;
mod growth;
mod owners;
mod rows;
mod section;

pub use rows::kind_name;
pub use section::section;
