//! An activity record as the real CUPTI wrote it.

use crate::ffi::Name;
use crate::ids::{COPY, DEVICE, FILL, KERNEL, MIGRATION, PEER_COPY, SERIAL_KERNEL};
use crate::settings::SETTINGS;

const KERNEL_NAME_AT: usize = 104;
const KERNEL_POLICY_AT: usize = 160;
const DEVICE_ID_AT: usize = 112;
const DEVICE_UUID_AT: usize = 120;
const DEVICE_NAME_AT: usize = 136;
/// The tape does not keep the name. All known recordings are from this model.
const DEVICE_NAME: &str = "NVIDIA H100 (recorded)";

pub struct TapedRecord {
    pub kind: u32,
    bytes: Vec<u8>,
}

impl TapedRecord {
    /// Repairs the stale pointers. Gives nothing if the bytes are too few for their kind.
    pub fn new(bytes: &[u8], name: &str) -> Option<Self> {
        let kind = u32::from_ne_bytes(*bytes.first_chunk()?);
        let mut record = Self {
            kind: if kind == SERIAL_KERNEL { KERNEL } else { kind },
            bytes: bytes.to_vec(),
        };
        let address = |text| {
            Name::intern(text)
                .as_ptr()
                .expose_provenance()
                .to_ne_bytes()
        };
        if record.kind == KERNEL {
            record.patch(KERNEL_NAME_AT, &address(name))?;
            record.patch(KERNEL_POLICY_AT, &[0; 8])?;
        } else if kind == DEVICE {
            record.patch(
                DEVICE_UUID_AT,
                &SETTINGS.uuid(u32::from_ne_bytes(record.field(DEVICE_ID_AT)?)),
            )?;
            record.patch(DEVICE_NAME_AT, &address(DEVICE_NAME))?;
        }
        record
            .time_offsets()
            .iter()
            .all(|at| at + 8 <= bytes.len())
            .then_some(record)
    }

    fn patch(&mut self, at: usize, value: &[u8]) -> Option<()> {
        self.bytes
            .get_mut(at..at + value.len())?
            .copy_from_slice(value);
        Some(())
    }

    fn field<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        self.bytes.get(at..)?.first_chunk().copied()
    }

    fn time_ns(&self, at: usize) -> u64 {
        self.field(at).map_or(0, u64::from_ne_bytes)
    }

    /// Start and end come first.
    fn time_offsets(&self) -> &'static [usize] {
        match self.kind {
            KERNEL => &[16, 24, 32, 120, 128],
            COPY | FILL | PEER_COPY | MIGRATION => &[16, 24],
            _ => &[],
        }
    }

    pub fn start_and_end_ns(&self) -> [u64; 2] {
        [0, 1].map(|which| {
            self.time_offsets()
                .get(which)
                .map_or(0, |&at| self.time_ns(at))
        })
    }

    pub fn correlation(&self) -> Option<u32> {
        let at = match self.kind {
            KERNEL => 92,
            COPY | FILL => 44,
            PEER_COPY => 60,
            _ => return None,
        };
        self.field(at).map(u32::from_ne_bytes)
    }

    /// Fills the empty `bytes`.
    pub fn write(&self, bytes: &mut Vec<u8>, kind: u32, retime: impl Fn(u64) -> u64) {
        bytes.extend(&self.bytes);
        bytes[..4].copy_from_slice(&kind.to_ne_bytes());
        for &at in self.time_offsets() {
            bytes[at..at + 8].copy_from_slice(&retime(self.time_ns(at)).to_ne_bytes());
        }
    }
}
