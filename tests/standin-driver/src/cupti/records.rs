//! Activity records as bytes. Each function lists its fields in the order of NVIDIA's struct.

use crate::cubin::REGISTERS;
use crate::hardware::{CLOCK_KHZ, NAME, SM_COUNT};
use crate::ids::{COPY, DEVICE, FILL, KERNEL, MIGRATION, PEER_COPY, SERIAL_KERNEL};
use crate::settings::SETTINGS;
use crate::tape;
use crate::work::{MemoryKind, Run, Work};

pub fn kind(work: &Work) -> u32 {
    match work {
        Work::Kernel { .. } => KERNEL,
        Work::Copy { .. } => COPY,
        Work::PeerCopy { .. } => PEER_COPY,
        Work::Fill { .. } => FILL,
        Work::Migration { .. } => MIGRATION,
    }
}

pub fn size(kind: u32) -> Option<usize> {
    if let Some(tape) = tape::tape() {
        return tape
            .record_sizes
            .get(&if kind == SERIAL_KERNEL { KERNEL } else { kind })
            .copied();
    }
    Some(match kind {
        KERNEL | SERIAL_KERNEL => match SETTINGS.cupti_version {
            ..130_000 => 208,
            130_000..130_100 => 216,
            // Later versions append fields, which are zero here.
            _ => 256,
        },
        COPY | PEER_COPY => 96,
        FILL => 88,
        DEVICE => 184,
        MIGRATION => 104,
        _ => return None,
    })
}

macro_rules! put {
    ($bytes:ident: $($field:expr),*) => {{ $($bytes.extend_from_slice(&$field.to_ne_bytes());)* }};
}

fn direction(from: MemoryKind, to: MemoryKind) -> u8 {
    match [from, to].map(|kind| matches!(kind, MemoryKind::Device | MemoryKind::Managed)) {
        [false, true] => 1,
        [true, false] => 2,
        [true, true] => 8,
        [false, false] => 9,
    }
}

/// Fills the empty `bytes`.
pub fn write(bytes: &mut Vec<u8>, kind: u32, run: &Run, [start, end]: [u64; 2]) {
    let Run {
        device,
        context_id,
        stream_id,
        correlation,
        node_id,
        ..
    } = *run;
    let (graph_id, on_device) = ((node_id >> 32) as u32, MemoryKind::Device as u8);
    put!(bytes: kind);
    match run.work {
        Work::Kernel {
            code,
            grid,
            block,
            shared_bytes,
        } => {
            put!(bytes: 0_u16, REGISTERS, 1_u32, 1_u32, start, end, end, device, context_id, stream_id);
            grid.iter()
                .chain(&block)
                .for_each(|extent| put!(bytes: extent));
            put!(bytes: 0_u32, shared_bytes, 0_u64, correlation, 0_u64, code.name.as_ptr().expose_provenance());
            put!(bytes: 0_u128, 0_u128, node_id, 0_u32, graph_id);
        }
        Work::Copy {
            bytes: count,
            from,
            to,
        } => {
            put!(bytes: direction(from, to), from as u8, to as u8, 0_u8, count, start, end, device, context_id, stream_id);
            put!(bytes: correlation, 0_u128, node_id, graph_id, 0_u32, 0_u64, 1_u64);
        }
        Work::PeerCopy {
            bytes: count,
            from,
            to,
        } => {
            put!(bytes: 10_u8, on_device, on_device, 0_u8, count, start, end, device, context_id, stream_id);
            put!(bytes: from[0], from[1], to[0], to[1], correlation, 0_u64, node_id, graph_id);
        }
        Work::Fill {
            bytes: count,
            value,
        } => {
            put!(bytes: value, count, start, end, device, context_id, stream_id, correlation);
            put!(bytes: 0_u16, u16::from(on_device), 0_u32, 0_u64, node_id, graph_id);
        }
        Work::Migration {
            bytes: count,
            address,
        } => {
            put!(bytes: 1_u32, count, start, end, address, 0_u32, device, stream_id, std::process::id());
        }
    }
    bytes.resize(size(kind).unwrap_or(bytes.len()), 0);
}

pub fn write_device(bytes: &mut Vec<u8>, device: u32, visible: bool) {
    put!(bytes: DEVICE, 1_u32, 3_352_320_000_u64, SETTINGS.memory_bytes);
    let sizes = [
        64 << 10,
        50 << 20,
        32,
        CLOCK_KHZ,
        3,
        SM_COUNT,
        u32::MAX,
        64,
        32,
        228 << 10,
        64 << 10,
        64 << 10,
        48 << 10,
    ];
    let limits = [1024, 1024, 1024, 64, i32::MAX as u32, 65_535, 65_535];
    sizes
        .iter()
        .chain(&limits)
        .for_each(|value| put!(bytes: value));
    let name = if visible { NAME } else { c"Hidden GPU" };
    let own_uuid = u128::from_ne_bytes(SETTINGS.uuid(device));
    // MIG instances all give the UUID of their board.
    let (uuid, mig_uuid, instance) = match SETTINGS.mig {
        true => (u128::MAX, own_uuid, device),
        false => (own_uuid, 0, u32::MAX),
    };
    put!(bytes: 9_u32, 0_u32, device, 1_u32, uuid, name.as_ptr().expose_provenance());
    put!(bytes: u8::from(visible), u8::from(SETTINGS.mig), 0_u16, 0_u32, instance, instance, mig_uuid, 0_u32, u32::MAX);
}
