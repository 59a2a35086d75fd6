//! What a kernel, copy or memset is.

use gpuprof_record::{DeviceId, Kernel, Shape, Work};

use super::collectives::Described;
use super::events::{GpuWork, Sizes};
use super::fields::{Args, Fields};
use super::spelling::{Category, direction};
use crate::error::Error;
use crate::json::Value;
use crate::table::Names;

pub fn work(category: Category, event: &Fields, names: &mut Names) -> Result<GpuWork, Error> {
    let (args, name, sizes) = (&event.args, event.name.text(), sizes(&event.args));
    let work = match category {
        Category::Kernel => Work::Kernel(Kernel {
            // ROCm names a kernel by its descriptor.
            symbol: names.add(name.strip_suffix(b" [clone .kd]").unwrap_or(&name))?,
            grid: sizes.grid,
            block: sizes.block,
            registers: args.registers.number().unwrap_or(0),
            shared_bytes: sizes.shared_bytes,
            in_graph: args.graph.number::<i64>().is_some_and(|id| id != 0),
            ..Kernel::default()
        }),
        Category::Memset => Work::Memset { bytes: sizes.bytes },
        _ => {
            // PyTorch's own CUPTI client has these in fields, and not in the name.
            let words = [&name, args.copy_kind.0, args.copy_from.0, args.copy_to.0].concat();
            let words = String::from_utf8_lossy(&words);
            Work::Copy {
                direction: direction(&words),
                pageable: words.contains("Pageable") || words.contains("pageable"),
                bytes: sizes.bytes,
            }
        }
    };
    Ok(GpuWork {
        shape: Shape {
            device: DeviceId(args.device.number().unwrap_or_else(|| id(event.pid))),
            stream: args.stream.number().unwrap_or_else(|| id(event.tid)),
            work,
        },
        collective: Described::by_fields(args, names)?,
    })
}

pub fn sizes(args: &Args) -> Sizes {
    let extents = |list: Value| {
        let (mut extents, mut at) = ([0; 3], 0);
        list.each_item(|item| {
            if let Some(extent) = extents.get_mut(at) {
                *extent = item.number().unwrap_or(0);
            }
            at += 1;
        });
        extents
    };
    Sizes {
        grid: extents(args.grid),
        block: extents(args.block),
        shared_bytes: args.shared_bytes.number().unwrap_or(0),
        bytes: args.bytes.number().unwrap_or(0),
    }
}

/// Of a thread, stream or process: `7`, `"7"` or `"stream 7"`. Kineto prints some threads' ids as
/// negative in their events and as positive beside their names.
pub fn id(value: Value) -> u32 {
    let last_word = || value.unquoted().rsplit(|&byte| byte == b' ').next();
    let number = (value.number::<i64>()).or_else(|| Value(last_word()?).number());
    let hashed = || {
        let mix = |hash: u32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
        value.0.iter().fold(0, mix)
    };
    number.map_or_else(hashed, |number| number.unsigned_abs() as u32)
}
