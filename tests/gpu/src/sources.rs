//! The texts that the tests run or find lines in. They are built in, so an installed copy has them.

use std::path::Path;
use std::{fs, io};

pub const KNOWN: &str = include_str!("../../../samples/known/kernels/known.cu");
pub const MATRIX_MUL: &str = include_str!("../../../samples/matrix-mul/kernels/matrix_mul.cu");
pub const TRAIN: &str = include_str!("../../../samples/train.py");

#[rustfmt::skip]
const FILES: [(&str, &str); 7] = [
    ("known.cu", KNOWN),
    ("matrix_mul.cu", MATRIX_MUL),
    ("train.py", TRAIN),
    ("hazards.cu", include_str!("../../../samples/known/kernels/hazards.cu")),
    ("transpose_slow.cu", include_str!("../../../samples/known/kernels/transpose_slow.cu")),
    ("transpose_fixed.cu", include_str!("../../../samples/known/kernels/transpose_fixed.cu")),
    ("frameworks.py", include_str!("../../recordings/src/frameworks.py")),
];

pub fn unpack(folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    FILES
        .iter()
        .try_for_each(|(name, text)| fs::write(folder.join(name), text))
}
