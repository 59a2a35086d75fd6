//! Which [`Category`] GPU work belongs to. The rules for kernels are the data in `table.txt`.

#[cfg(test)]
mod examples;
mod table;
mod words;

use gpuprof_record::Direction;
use gpuprof_terms::Category;

use crate::kernel::Kernel;
use crate::work::Transfer;

impl Kernel {
    /// This reads the whole name, so ask once for each kernel.
    pub fn category(&self) -> Category {
        match self.is_communication() {
            true => Category::Communication,
            false => table::category(&self.demangled),
        }
    }
}

impl Transfer {
    pub fn category(self) -> Category {
        match self {
            Self::Copy {
                direction: Direction::PeerToPeer,
                ..
            } => Category::Communication,
            _ => Category::Copies,
        }
    }
}
