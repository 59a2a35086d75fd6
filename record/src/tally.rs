//! Running counts, kept in a fixed place at the head of a process file.
//!
//! They are rewritten in place, which needs no new disk space. So even when the disk fills or the
//! file is cut, a reader learns how much is missing.

use crate::counts::Made;

macro_rules! tally {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bincode::Encode, bincode::Decode)]
        pub struct Tally {
            $($(#[$doc])* pub $field: u64,)*
        }

        impl Tally {
            /// Little-endian counts, zeros for counts yet to be invented, and a CRC-32.
            pub fn to_bytes(&self) -> [u8; Self::BYTES] {
                let mut bytes = [0; Self::BYTES];
                for (slot, count) in bytes.chunks_exact_mut(8).zip([$(self.$field),*]) {
                    slot.copy_from_slice(&count.to_le_bytes());
                }
                let (body, sum) = bytes.split_at_mut(Self::BYTES - 4);
                sum.copy_from_slice(&crc32fast::hash(body).to_le_bytes());
                bytes
            }

            /// What has been counted since `earlier`.
            pub fn since(self, earlier: Self) -> Self {
                let counts = Self { $($field: self.$field.saturating_sub(earlier.$field),)* };
                Self { time_ns: self.time_ns, write_errno: self.write_errno, ..counts }
            }

            /// `None` when damaged, or caught while being rewritten.
            pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Option<Self> {
                let (body, sum) = bytes.split_last_chunk::<4>()?;
                if crc32fast::hash(body) != u32::from_le_bytes(*sum) {
                    return None;
                }
                let mut counts = body.as_chunks::<8>().0.iter().map(|count| u64::from_le_bytes(*count));
                Some(Self { $($field: counts.next()?,)* })
            }
        }
    };
}

tally! {
    /// When the process last wrote.
    time_ns,
    /// Kernels that CUPTI delivered. Those that the frames do not hold were lost on the way to disk.
    kernels,
    /// Likewise copies, memsets and migrations.
    transfers,
    /// Activity records that CUPTI itself dropped.
    dropped_by_cupti,
    /// Kernel launches that succeeded but for which no record came.
    launches_without_record,
    /// Calls that did not fit the queue. Their GPU work is recorded without a caller.
    lost_calls,
    lost_pc_samples,
    lost_host_samples,
    lost_range_spans,
    /// The `errno` of the failed write after which no frame was written, or 0.
    write_errno,
    /// The [counts](crate::counts::Made) as of this writing; 0 in format 1.
    made_launches,
    made_graph_kernels,
    made_unsized_graphs,
}

impl Tally {
    pub const BYTES: usize = 132;

    pub fn made(&self) -> Made {
        Made {
            launches: self.made_launches,
            graph_kernels: self.made_graph_kernels,
            unsized_graphs: self.made_unsized_graphs,
        }
    }
}
