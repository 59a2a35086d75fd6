//! What a kernel or a copy carries as it is entered.

use gpuprof_model::{Shape, Work};

use super::definitions::{Attribute, Definitions};

/// Each attribute's number, with its value.
pub fn of(shape: &Shape, definitions: &mut Definitions) -> Vec<(u32, u64)> {
    let named: Vec<(&str, &str, u64)> = match shape.work {
        Work::Transfer(_, bytes) => vec![("bytes", "Bytes moved or set", bytes)],
        Work::Kernel(_, config) => {
            let grid = ["grid_x", "grid_y", "grid_z"].into_iter().zip(config.grid);
            let block = ["block_x", "block_y", "block_z"]
                .into_iter()
                .zip(config.block);
            let grid = grid.map(|(name, size)| (name, "Blocks in the grid", size.into()));
            let block = block.map(|(name, size)| (name, "Threads in a block", size.into()));
            let rest = [
                ("registers", "For each thread", config.registers.into()),
                ("shared_bytes", "For each block", config.shared_bytes.into()),
            ];
            grid.chain(block).chain(rest).collect()
        }
    };
    let numbered = named.into_iter().map(|(name, description, value)| {
        let [name, description] = [name, description].map(|text| definitions.string(text));
        let attribute = Attribute { name, description };
        (definitions.attributes.of(&attribute).0, value)
    });
    numbered.collect()
}
