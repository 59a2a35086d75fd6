//! What a kernel's view has beside the report's row.

use gpuprof_model::{Kernel, KernelId};
use gpuprof_report_types::page::{KernelCode, Reading};
use gpuprof_report_types::{self as types, Report};
use gpuprof_terms::GpuMetric;
use gpuprof_terms::format::{counted, percent};
use rayon::prelude::*;

use super::listing::Rows;
use super::sources::Files;
use super::{activity, spots};
use crate::context::Context;

/// nvdisasm takes a good part of a second for each.
const DISASSEMBLED_KERNELS: usize = 20;

pub fn of_kernels<'a>(
    cx: &Context<'a>,
    report: &Report,
    (listed, all): (&[KernelId], bool),
    files: &mut Files<'a, '_>,
) -> Vec<KernelCode> {
    let profile = cx.profile;
    let chosen: Vec<usize> = (listed.iter())
        .filter(|&&id| !profile[id].instructions.is_empty() && profile[id].cubin.is_some())
        .map(|id| id.index())
        .take(if all {
            usize::MAX
        } else {
            DISASSEMBLED_KERNELS
        })
        .collect();
    let listing = |(at, kernel): (usize, &Kernel)| match chosen.binary_search(&at) {
        Err(_) if kernel.cubin.is_some() => Rows::left_out(kernel, DISASSEMBLED_KERNELS),
        _ => Rows::of(kernel),
    };
    let listings: Vec<Rows> = (profile.kernels.par_iter().enumerate())
        .map(listing)
        .collect();
    let code = |((kernel, row), rows): ((&'a Kernel, _), Rows)| {
        let (spots, hottest) = spots::of(kernel, files);
        KernelCode {
            notes: notes(kernel, row),
            counters: counters(kernel),
            spots,
            hottest,
            listing: rows.listing(kernel, files),
        }
    };
    let kernels = profile.kernels.iter().zip(&report.kernels);
    kernels.zip(listings).map(code).collect()
}

fn counters(kernel: &Kernel) -> Vec<Reading> {
    let reading = |metric: GpuMetric| {
        Some(Reading {
            label: metric.label(),
            unit: metric.unit().0,
            value: activity::reading(kernel.counters.as_ref()?, metric)?,
        })
    };
    GpuMetric::ALL.into_iter().filter_map(reading).collect()
}

fn notes(kernel: &Kernel, row: &types::Kernel) -> Vec<String> {
    let mut notes = Vec::from_iter(row.caveat.clone());
    match row.share_without_line {
        Some(_) if kernel.lines.is_empty() => notes.push(
            "This kernel has no line table in the profile. The overview's notes say how to get one.".into(),
        ),
        Some(share @ 0.005..) => notes.push(format!(
            "{} of the samples fell on instructions that have no line.",
            percent(share)
        )),
        _ => {}
    }
    if kernel.debug_info {
        let cure = match kernel.debug_forced {
            true => " gpuprof forced that; the overview's notes say how to turn it off.",
            false => "",
        };
        notes.push(format!("Built with debug info and so without the optimizer: its times and stalls are not those of a normal build.{cure}"));
    }
    if row.untimed_launches > 0 {
        let launches = counted(row.untimed_launches, "launch");
        notes.push(format!(
            "The timings leave out {launches} with no valid times."
        ));
    }
    notes
}
