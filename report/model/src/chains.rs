//! The places of an instruction, in the model's terms.

use gpuprof_cubin::{self as cubin, Function};

use crate::kernel::Place;

pub fn owned(chain: Vec<cubin::Place>) -> Vec<Place> {
    chain
        .into_iter()
        .map(|place| Place {
            file: place.file.into(),
            line: place.line,
        })
        .collect()
}

pub fn ptx_chain(function: &Function, offset: u64) -> Vec<Place> {
    function
        .ptx_line(offset)
        .map(|ptx| Place {
            file: ptx.file.into(),
            line: ptx.line,
        })
        .into_iter()
        .collect()
}
