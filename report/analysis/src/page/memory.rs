//! The memory that is held on a GPU, over time.

use gpuprof_model::{GpuId, Profile};
use gpuprof_report_types::page::Series;

/// The most in each step of `grid`, summed over the GPU's processes.
pub fn series(profile: &Profile, gpu: GpuId, grid: &Series) -> Option<Series> {
    let (steps, step_ns) = (grid.values.len(), grid.step_ns.max(1));
    let step_of = |ns: u64| (ns.saturating_sub(grid.start_ns) / step_ns) as usize;
    let mut sums = vec![0.0; steps];
    for process in profile[gpu].processes.iter().map(|&id| &profile[id]) {
        let mut spaces = process.memory_spaces().iter();
        let Some(space) = spaces.find(|space| space.gpu == Some(gpu)) else {
            continue;
        };
        let life = process.start_ns.max(grid.start_ns)..process.end_ns;
        let (mut track, mut held) = (space.track(life.clone()).peekable(), 0);
        for (step, sum) in (sums.iter_mut().enumerate()).take(step_of(life.end).saturating_add(1)) {
            let mut most = held;
            while let Some((_, bytes)) = track.next_if(|next| step_of(next.0) <= step) {
                (held, most) = (bytes, most.max(bytes));
            }
            *sum += most as f32;
        }
    }
    let values = (grid.values.iter().zip(sums)).map(|(seen, sum)| seen.map(|_| sum));
    let values = Vec::from_iter(values);
    let full = values.iter().flatten().copied().fold(0.0, f32::max);
    (full > 0.0).then_some(Series {
        label: "memory held",
        unit: "B",
        start_ns: grid.start_ns,
        step_ns: grid.step_ns,
        full,
        values,
    })
}
