//! Joins GPU work to its calls.

use gpuprof_record::{CallKind, Carrier, Collective, Op, Record, Shape, ShapeId, Site, Work};

use super::host::Made;
use super::output::Output;
use crate::error::Error;
use crate::notes::Contents;
use crate::read::{Described, Events};
use crate::table::Table;

/// Finds calls by the trace's correlation ids.
pub struct Index {
    /// Positions in [`Events::calls`], by correlation and then by time.
    positions: Vec<u32>,
}

impl Index {
    pub fn of(events: &Events) -> Self {
        let mut positions: Vec<u32> = (0..events.calls.len() as u32).collect();
        positions.sort_unstable_by_key(|&at| (events.calls[at as usize].correlation, at));
        Self { positions }
    }

    /// An id comes again where traces were joined. Then the call is the last one before the work.
    fn find(&self, events: &Events, correlation: u32, start_ns: i64) -> Option<usize> {
        let call = |&at: &u32| &events.calls[at as usize];
        let before =
            |at: &u32| (call(at).correlation, call(at).start_ns) <= (correlation, start_ns);
        let after = self.positions.partition_point(before);
        let mut near = [after.checked_sub(1), Some(after)].into_iter().flatten();
        let found = near.find_map(|at| {
            (self.positions.get(at)).filter(|at| call(at).correlation == correlation)
        });
        found.map(|&at| at as usize).filter(|_| correlation != 0)
    }
}

pub struct Joined<'a> {
    pub events: &'a Events,
    pub texts: &'a [String],
    /// By position in [`Events::calls`].
    pub made: &'a [Option<Made>],
    pub sites: &'a Table<Site>,
    pub collectives: &'a [(u32, Described)],
    pub start_ns: i64,
}

impl Joined<'_> {
    /// Work with no call gets a correlation below those of all calls, which start after [`Events::ops`]'s length.
    pub fn write(&self, out: &mut Output, contents: &mut Contents) -> Result<(), Error> {
        let (events, index) = (self.events, Index::of(self.events));
        let mut shapes = Table::default();
        let mut has_work = vec![false; events.calls.len()];
        let first_correlation = events.ops.len() + 1;
        for (position, op) in events.ops.iter().enumerate() {
            let call = index.find(events, op.correlation, op.start_ns);
            let made = call.and_then(|at| self.made[at]);
            let kind = made.map(|made| self.sites[made.site.0].kind);
            let work = events.works[op.work];
            let shape = self.completed(work.shape, op.correlation, kind);
            let known = shapes.items.len();
            let id = ShapeId(shapes.add(shape)?);
            if shapes.items.len() > known {
                out.push(Record::Shape { id, shape });
            }
            let is_first = made.is_some_and(|made| {
                let seen = &mut has_work[made.correlation as usize - first_correlation];
                !std::mem::replace(seen, true)
            });
            if let Work::Kernel(kernel) = shape.work {
                contents.kernels += 1;
                contents.without_launch += u64::from(made.is_none());
                contents.without_registers += u64::from(kernel.registers == 0);
                if let Some(made) = made.filter(|_| is_first && !kernel.in_graph) {
                    let name = &self.texts[kernel.symbol.0 as usize];
                    (out.collectives).extend(self.collective(made, work.collective, name));
                }
            }
            let duration_ns = u64::try_from(op.duration_ns).ok();
            let called_ns = call.map_or(self.start_ns, |at| events.calls[at].start_ns);
            out.ops.push(Op {
                start_ns: out.time_ns(duration_ns.map_or(called_ns, |_| op.start_ns)),
                duration_ns,
                correlation: made.map_or(position as u32 + 1, |made| made.correlation),
                shape: id,
                site: made.map(|made| made.site),
            });
            out.settle();
        }
        let launches = |made: &Made| {
            let site = self.sites[made.site.0];
            site.kind == CallKind::Launch && self.texts[site.api.0 as usize].contains("Launch")
        };
        for (at, made) in self.made.iter().enumerate() {
            let own = made.filter(|made| made.correlation as usize == first_correlation + at);
            contents.without_kernel +=
                u64::from(own.as_ref().is_some_and(launches) && !has_work[at]);
        }
        Ok(())
    }

    /// With what only its call says.
    fn completed(&self, mut shape: Shape, correlation: u32, call: Option<CallKind>) -> Shape {
        let sizes = self.events.sizes.get(&correlation).copied();
        let sizes = sizes.unwrap_or_default();
        match &mut shape.work {
            Work::Kernel(kernel) => {
                kernel.in_graph |= call == Some(CallKind::GraphLaunch);
                if kernel.grid == [0; 3] {
                    (kernel.grid, kernel.block) = (sizes.grid, sizes.block);
                    kernel.shared_bytes = kernel.shared_bytes.max(sizes.shared_bytes);
                }
            }
            Work::Copy { bytes, .. } | Work::Memset { bytes } if *bytes == 0 => {
                *bytes = sizes.bytes
            }
            _ => {}
        }
        shape
    }

    fn collective(&self, made: Made, own: Option<Described>, kernel: &str) -> Option<Collective> {
        let of_operator = || {
            let at = (self.collectives).binary_search_by_key(&made.correlation, |it| it.0);
            let described = self.collectives[at.ok()?].1;
            // The operator may also launch kernels that flatten or copy its tensors.
            (kernel.contains("nccl") || kernel.contains("rccl")).then_some(described)
        };
        let described = own.or_else(of_operator)?;
        Some(Collective {
            carrier: Carrier::Launch {
                correlation: made.correlation,
            },
            operation: described.operation,
            communicator: described.group,
            ranks: described.ranks,
            sequence: None,
            size: described.size(),
        })
    }
}
