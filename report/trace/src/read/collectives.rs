//! What an event says about a collective.

use gpuprof_record::{MessageSize, NameId, Operation};

use super::fields::Args;
use super::spelling::element_bytes;
use crate::error::Error;
use crate::table::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Described {
    pub operation: Operation,
    pub group: Option<NameId>,
    pub ranks: Option<u32>,
    pub bytes: Option<u64>,
    /// `bytes` is one rank's part of the message.
    per_rank: bool,
}

impl Described {
    /// From PyTorch 2.2, on `record_param_comms` and on the kernel.
    pub(super) fn by_fields(args: &Args, names: &mut Names) -> Result<Option<Self>, Error> {
        if args.collective.is_missing() {
            return Ok(None);
        }
        let Some(operation) = Operation::of_call(args.collective.unquoted()) else {
            return Ok(None);
        };
        let elements = (args.elements_in.number::<u64>()).max(args.elements_out.number());
        let element = element_bytes(args.element_type.unquoted());
        let group = args.group_name.text();
        Ok(Some(Self {
            operation,
            group: (!group.is_empty()).then(|| names.add(&group)).transpose()?,
            ranks: args.group_size.number().filter(|&ranks| ranks > 0),
            bytes: elements.zip(element).and_then(|(a, b)| a.checked_mul(b)),
            per_rank: false,
        }))
    }

    /// Before that, the shapes are all there is: `c10d::alltoall_base_` has those of its output and
    /// input, and `nccl:all_reduce` those of its input.
    pub(super) fn by_shapes(name: &[u8], args: &Args) -> Option<Self> {
        use Operation::*;
        let (call, has_both) = match name.strip_prefix(b"c10d::") {
            Some(call) => (call.strip_suffix(b"_base_")?, true),
            None => (name.strip_prefix(b"nccl:")?, false),
        };
        let operation = Operation::of_call(call)?;
        let (dims, types) = (args.dims.items(), args.types.items());
        let tensor_bytes = |at: usize| {
            let element = element_bytes(types.get(at)?.unquoted())?;
            let mut extents = dims.get(at)?.items().into_iter();
            extents.try_fold(element, |bytes, extent| bytes.checked_mul(extent.number()?))
        };
        let bytes = match operation {
            _ if has_both => tensor_bytes(0).zip(tensor_bytes(1)).map(|(a, b)| a.max(b)),
            AllReduce | AllGather | ReduceScatter | Broadcast | Reduce if dims.len() == 1 => {
                tensor_bytes(0)
            }
            _ => None,
        };
        Some(Self {
            operation,
            group: None,
            ranks: None,
            bytes,
            per_rank: operation == AllGather && !has_both,
        })
    }

    /// The better of what an operator says and what one around it does.
    pub fn within(own: Option<Self>, outer: Option<Self>) -> Option<Self> {
        let worth = |it: &Self| (it.ranks.is_some(), it.bytes.is_some());
        own.into_iter().chain(outer).max_by_key(worth)
    }

    pub fn size(self) -> Option<MessageSize> {
        self.bytes.map(match self.per_rank {
            true => MessageSize::PerRank,
            false => MessageSize::Whole,
        })
    }
}
