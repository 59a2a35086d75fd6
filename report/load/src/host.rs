//! The processes that share one clock, and their GPUs.

use gpuprof_model::{EarlyStarts, Selection};
use rayon::prelude::*;

use crate::discover::Found;
use crate::idle::{self, GpuBlame, Trace};
use crate::progress::Progress;
use crate::scan::Scan;
use crate::{cut, observe, scanner};

pub struct Host<'a> {
    /// Each has its scan at the same position.
    pub files: &'a [Found],
    pub scans: Vec<Scan>,
    pub gpus: Vec<GpuBlame>,
}

pub fn read_host<'a>(files: &'a [Found], selection: &Selection, progress: &Progress) -> Host<'a> {
    let read = |file| scanner::scan(file, selection, progress);
    let (mut scans, mut traces): (Vec<Scan>, Vec<Trace>) = files.par_iter().map(read).unzip();
    (scans.par_iter_mut().zip(&mut traces)).for_each(|(scan, trace)| cut::narrow(scan, trace));
    // Both walk over every launch, and blame takes one core for each GPU.
    let (gpus, early): (_, Vec<EarlyStarts>) = rayon::join(
        || idle::blame(&traces),
        || traces.iter().map(observe::early_starts).collect(),
    );
    for (scan, early) in scans.iter_mut().zip(early) {
        scan.early = early;
    }
    Host { files, scans, gpus }
}
