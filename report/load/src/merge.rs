//! Merges the scans of all processes into one model.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::intervals::Intervals;
use gpuprof_model::*;
use gpuprof_record as record;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, total};
use rustc_hash::FxHashMap;

use super::gpus::{self, GpuIds};
use super::host::Host;
use super::kernels::{self, Kernels};
use super::request::Request;
use super::scan::Scan;
use super::sidecar::Sidecar;
use super::stacks::Stacks;
use super::{axis, communication, lines, notes, sources};

pub fn merge(hosts: &[Host], request: &Request, notes: &mut Vec<Note>) -> Profile {
    let selection = &request.selection;
    let shown = shown(hosts);
    let scans: Vec<(usize, &Scan)> = shown
        .iter()
        .map(|&(host, index)| (host, &hosts[host].scans[index]))
        .collect();
    let axis = axis::axis(hosts, &scans);
    let only_scans: Vec<&Scan> = scans.iter().map(|&(_, scan)| scan).collect();
    let mut merger = Merger {
        profile: Profile {
            start_unix_ns: axis.start_unix_ns,
            clock_error: axis.error,
            selection: selection.clone(),
            ..Profile::default()
        },
        kernels: Kernels::gather(&only_scans, selection.is_partial()),
        stacks: Stacks::default(),
        gpu_ids: GpuIds::new(),
        shape_ids: FxHashMap::default(),
        range_ids: FxHashMap::default(),
    };
    let (kernels, rules) = (&mut merger.kernels.rows, &request.communication);
    notes.extend(communication::apply_rules(kernels, &only_scans, rules));
    let mut saved = Vec::new();
    for &(host, index) in &shown {
        let (scan, resolution) = (
            &hosts[host].scans[index],
            &*hosts[host].files[index].resolution,
        );
        let sidecar = Sidecar::new(resolution.of(&scan.path).into_owned());
        merger.add_process(host, scan, &sidecar, axis.shifts[host]);
        saved.push((scan, resolution, sidecar.sources));
    }

    let Merger {
        mut profile,
        kernels,
        stacks,
        gpu_ids,
        ..
    } = merger;
    (profile.kernels, profile.frames, profile.stacks) =
        (kernels.rows, stacks.frames, stacks.stacks);
    profile.wall_ns = profile
        .processes
        .iter()
        .flat_map(|process| process.recorded.iter())
        .collect::<Intervals>()
        .total_ns();
    profile.sampling.periods.order();
    profile.sampling.periods.dedup();
    let process_ids: BTreeMap<_, _> = shown
        .iter()
        .enumerate()
        .map(|(index, &at)| (at, ProcessId::at(index)))
        .collect();
    gpus::add_idle(&mut profile, hosts, &gpu_ids, &process_ids);
    profile.steps = crate::phases::gather(&profile, hosts, &gpu_ids, &process_ids);
    notes.extend(notes::of_processes(&profile, &only_scans, hosts));
    notes.extend(lines::place_samples(&mut profile));
    sources::attach(&mut profile.kernels, &saved);
    profile.host_sources = sources::of_call_sites(&profile, &saved);
    notes.extend(notes::of_symbols(&profile, &stacks.images));
    profile
}

/// The positions of host and scan of all processes but the bystanders, in the model's order.
fn shown(hosts: &[Host]) -> Vec<(usize, usize)> {
    /// A process with no GPU work matters if it computed this long, and a quarter as long as those with.
    const NOTABLE_NS: u64 = 250_000_000;
    let all = || {
        hosts.iter().enumerate().flat_map(|(host, own)| {
            own.scans
                .iter()
                .enumerate()
                .map(move |(index, scan)| ((host, index), scan))
        })
    };
    let running_ns = |scan: &Scan| {
        total(
            scan.host
                .iter()
                .filter(|((_, state, _), _)| *state == ThreadState::Running)
                .map(|(_, count)| count.ns),
        )
    };
    let workers: Vec<&Scan> = all()
        .map(|(_, scan)| scan)
        .filter(|scan| scan.used_gpu())
        .collect();
    let working_ranks: BTreeSet<u32> = workers.iter().filter_map(|scan| scan.info.rank).collect();
    let notable_ns = NOTABLE_NS.max(total(workers.iter().map(|scan| running_ns(scan))) / 4);
    let matters = |scan: &Scan| {
        let lone_rank = scan
            .info
            .rank
            .is_some_and(|rank| !working_ranks.contains(&rank));
        workers.is_empty()
            || scan.used_gpu()
            || scan.memory.is_used()
            || scan.snapshots.failure.is_some()
            || lone_rank
            || running_ns(scan) >= notable_ns
    };
    let mut shown: Vec<_> = all().filter(|(_, scan)| matters(scan)).collect();
    shown.order_by_key(|(_, scan)| {
        (
            scan.info.rank.is_none(),
            scan.info.rank,
            &scan.info.host,
            scan.info.start_ns,
            scan.info.pid,
        )
    });
    shown.into_iter().map(|(at, _)| at).collect()
}

struct Merger {
    profile: Profile,
    kernels: Kernels,
    stacks: Stacks,
    gpu_ids: GpuIds,
    shape_ids: FxHashMap<Shape, ShapeId>,
    range_ids: FxHashMap<(Option<RangeId>, Option<Text>, Text), RangeId>,
}

impl Merger {
    fn add_process(&mut self, host: usize, scan: &Scan, sidecar: &Sidecar, shift: Shift) {
        let id = ProcessId::at(self.profile.processes.len());
        let mut key = FileKey {
            bytes: scan.bytes,
            shift,
            in_range: scan.in_range.clone(),
            cut: scan.cut.clone(),
            lent: scan.lent.clone(),
            stacks: self.stacks.add_process(&scan.tables, sidecar),
            ..FileKey::default()
        };
        self.add_ranges(id, scan, &mut key);
        self.add_sites(id, scan, &mut key);
        self.add_work(id, host, scan, &mut key);
        self.kernels.add_samples(scan, &key);

        let profile = &mut self.profile;
        let first = profile.host.len();
        for (&(thread, state, stack), count) in &scan.host {
            let total = |&stack| HostTotal {
                process: id,
                thread,
                state,
                stack,
                samples: count.count,
                time_ns: count.ns,
            };
            profile.host.extend(key.stacks.get(&stack).map(total));
        }
        profile.host[first..].order_by_key(|total| {
            (
                total.thread,
                total.stack,
                total.state == ThreadState::Blocked,
            )
        });

        let sampling = &mut profile.sampling;
        if !scan.samplers.is_empty() || !scan.pcs.is_empty() {
            sampling.samplers.push(id);
        }
        sampling.serialized |= scan.samplers.iter().any(|sampler| sampler.serialized);
        sampling.periods.extend(&scan.sampling.periods);
        add(&mut sampling.dropped, scan.sampling.dropped);
        add(&mut sampling.non_user, scan.sampling.non_user);
        add(&mut sampling.lost, scan.tally.lost_pc_samples);

        profile.processes.push(Process {
            info: scan.info.clone(),
            file: scan.path.clone(),
            imported: scan.imported.clone(),
            complete: scan.is_complete(),
            running: scan.is_running(),
            start_ns: shift.apply(scan.first_ns),
            end_ns: shift.apply(scan.last_ns),
            recorded: scan
                .recorded
                .iter()
                .map(|span| shift.apply(span.start)..shift.apply(span.end))
                .collect(),
            observed: scan.observed.shifted(|ns| shift.apply(ns)),
            early: scan.early.clone(),
            capped_ns: scan.capped_ns.map(|ns| shift.apply(ns)),
            thread_names: scan.tables.thread_names.clone(),
            host_sampler: scan.host_sampler.clone(),
            host_sample_period: scan.host_sample_period(),
            memory: scan.memory.merge(&key, |device| {
                let gpu = (host, scan.tables.gpu_key(device));
                self.gpu_ids.get(&gpu).copied()
            }),
            lost_launches: scan.lost_launches(),
            snapshots: crate::snapshots::with_names(&scan.snapshots, &scan.tables),
            key,
        });
        for scanned in &scan.counters {
            let gpu = self.gpu(id, host, scan, scanned.device);
            super::counters::merge(&mut self.profile, id, gpu, scanned);
        }
    }

    fn add_ranges(&mut self, process: ProcessId, scan: &Scan, key: &mut FileKey) {
        let ranges = &mut self.profile.ranges;
        for range in &scan.tables.ranges {
            let parent = range
                .parent
                .and_then(|parent| key.ranges.get(&parent).copied());
            let (domain, name) = (
                range.domain.map(|domain| scan.tables.name(domain)),
                scan.tables.name(range.name),
            );
            let id = self
                .range_ids
                .entry((parent, domain.clone(), name.clone()))
                .or_insert_with(|| {
                    ranges.push(Range {
                        parent,
                        domain,
                        name,
                        spans: 0,
                        host_ns: 0,
                        latencies: Default::default(),
                        partial: false,
                    });
                    RangeId::at(ranges.len() - 1)
                });
            ranges[id.index()].partial |= scan.lacks_spans();
            key.ranges.insert(range.id, *id);
        }
        for (range, count) in &scan.range_spans {
            let Some(id) = key.ranges.get(range) else {
                continue;
            };
            add(&mut ranges[id.index()].spans, count.count);
            add(&mut ranges[id.index()].host_ns, count.ns);
            if let Some(own) = scan.latencies.get(range) {
                (ranges[id.index()].latencies).merge(own, |entry| latencies::Entry {
                    process,
                    start_ns: key.shift.apply(entry.start_ns),
                    ..entry
                });
            }
        }
    }

    fn add_sites(&mut self, process: ProcessId, scan: &Scan, key: &mut FileKey) {
        let selected: BTreeMap<_, _> = scan
            .sites
            .iter()
            .filter(|(_, total)| total.selected)
            .collect();
        for (&id, total) in selected {
            let (site, stack) = (total.site, |stack: Option<record::StackId>| {
                key.stacks.get(&stack?).copied()
            });
            self.profile.sites.push(Site {
                process,
                thread: site.thread,
                api: scan.tables.name(site.api),
                kind: site.kind,
                stack: stack(site.stack),
                range: site.range.and_then(|range| key.ranges.get(&range).copied()),
                foreign_range: (scan.foreign_range(&site))
                    .and_then(|range| key.ranges.get(&range).copied()),
                captured_by: stack(site.captured_by),
                captured_in: (scan.tables.captured_in.get(&id))
                    .and_then(|range| key.ranges.get(range).copied()),
                calls: total.calls.count,
                host_ns: total.calls.ns,
            });
            key.sites
                .insert(id, SiteId::at(self.profile.sites.len() - 1));
        }
    }

    fn add_work(&mut self, process: ProcessId, host: usize, scan: &Scan, key: &mut FileKey) {
        let selected: BTreeMap<_, _> = scan.work.iter().filter(|(_, slot)| slot.selected).collect();
        for (&(id, site), slot) in selected {
            let work = match slot.shape.work {
                record::Work::Kernel(kernel) => match self
                    .kernels
                    .id(scan.tables.name(kernel.symbol), kernel.build)
                {
                    Some(id) => Work::Kernel(id, kernels::config(&kernel)),
                    None => continue,
                },
                record::Work::Copy {
                    direction,
                    pageable,
                    bytes,
                } => Work::Transfer(
                    Transfer::Copy {
                        direction,
                        pageable,
                    },
                    bytes,
                ),
                record::Work::Memset { bytes } => Work::Transfer(Transfer::Memset, bytes),
                record::Work::Migration { direction, bytes } => {
                    Work::Transfer(Transfer::Migration { direction }, bytes)
                }
            };
            let shape = Shape {
                gpu: self.gpu(process, host, scan, slot.shape.device),
                stream: slot.shape.stream,
                work,
            };
            let shape = *self.shape_ids.entry(shape).or_insert_with(|| {
                self.profile.shapes.push(shape);
                ShapeId::at(self.profile.shapes.len() - 1)
            });
            key.shapes.insert(id, shape);
            let site = site.and_then(|site| key.sites.get(&site).copied());
            self.profile.work.push(WorkTotal {
                process,
                shape,
                site,
                durations: slot.durations,
            });
        }
    }

    fn gpu(
        &mut self,
        process: ProcessId,
        host: usize,
        scan: &Scan,
        device: record::DeviceId,
    ) -> GpuId {
        let gpus = &mut self.profile.gpus;
        let id = *self
            .gpu_ids
            .entry((host, scan.tables.gpu_key(device)))
            .or_insert_with(|| {
                let device = scan
                    .tables
                    .devices
                    .get(&device)
                    .cloned()
                    .unwrap_or(record::Device {
                        id: device,
                        ..Default::default()
                    });
                gpus.push(Gpu {
                    device,
                    host: scan.info.host.clone(),
                    ..Gpu::default()
                });
                GpuId::at(gpus.len() - 1)
            });
        let users = &mut gpus[id.index()].processes;
        if users.last() != Some(&process) {
            users.push(process);
        }
        id
    }
}
