//! One pass over a process file, which sums all that is timed.

use gpuprof_model::{Durations, Samples, Selection};
use gpuprof_record::capture::Picker;
use gpuprof_record::file::{self, Reader};
use gpuprof_record::ptx_path;
use gpuprof_record::resolved;
use gpuprof_record::{
    Call, CallKind, HostSample, Op, PcBatch, RangeSpan, Record, ShapeId, Site, SiteId, Work,
};
use gpuprof_terms::sum::add;

use super::discover::Found;
use super::observe;
use super::progress::{Counted, Progress};
use super::scan::{Count, Scan, SiteTotal, WorkSlot};
use crate::captures;
use crate::idle::{CallRef, LaneKey, LaneKind, OpRef, SiteFacts, Trace};
use crate::loans::{self, Loans};
use crate::sidecar::Sidecar;

pub fn scan(found: &Found, selection: &Selection, progress: &Progress) -> (Scan, Trace) {
    let range = selection.range.as_deref();
    let mut scanner = Scanner::run(found, selection, Loans::default(), progress);
    let sidecar = || Sidecar::new(found.resolution.of(&found.path).into_owned());
    let loans = loans::find(&scanner.scan, &scanner.trace, sidecar);
    if !loans.is_empty() {
        drop(scanner);
        scanner = Scanner::run(found, selection, loans, &Progress::default());
    }
    observe::finish(&mut scanner.scan, &mut scanner.trace, range.is_some());
    if range.is_none() {
        crate::steps::find(&mut scanner.scan, &mut scanner.trace, sidecar());
    }
    (scanner.scan, scanner.trace)
}

struct Scanner<'a> {
    scan: Scan,
    trace: Trace,
    range: Option<&'a str>,
    loans: Loans,
}

fn define_site(scan: &mut Scan, trace: &mut Trace, id: SiteId, site: Site, range_selected: bool) {
    let selected = !range_selected
        || (site.range).is_some_and(|range| scan.tables.selected_ranges.contains(&range));
    let (index, thread) = (trace.sites.len() as u32, trace.thread(site.thread));
    trace
        .sites
        .push(SiteFacts::new(&site, &scan.tables.name(site.api)));
    scan.sites.entry(id).or_insert(SiteTotal {
        site,
        calls: Count::default(),
        selected,
        index,
        thread,
    });
}

impl<'a> Scanner<'a> {
    fn run(found: &Found, selection: &'a Selection, loans: Loans, progress: &Progress) -> Self {
        let scan = Scan {
            path: found.path.clone(),
            imported: found.imported.clone(),
            info: found.info.clone(),
            last_ns: found.info.start_ns,
            was_running: found.role.is_some(),
            cut: found.cut.clone(),
            ..Scan::default()
        };
        let mut scanner = Self {
            scan,
            trace: Trace::default(),
            range: selection.range.as_deref(),
            loans,
        };
        let mut picker = Picker::new(selection.window);
        scanner.scan.fault = scanner.read(&mut picker, progress).err();
        captures::narrow(&mut scanner.scan, selection.window.map(|_| picker));
        scanner.trace.sort();
        scanner
    }

    fn read(&mut self, picker: &mut Picker, progress: &Progress) -> Result<(), file::Error> {
        let imported = self.scan.imported.clone();
        let input = gpuprof_model::open_frames(&self.scan.path, imported.as_ref())?;
        let mut records = Reader::new(Counted(input, progress))?;
        if imported.is_none() {
            self.scan.counts = gpuprof_record::counts::read(&self.scan.path, self.scan.info.pid);
            self.scan.skipped = resolved::skipped_in_sidecar(&self.scan.path);
        }
        self.scan.tally = records.tally().unwrap_or_default();
        let read = records
            .by_ref()
            .filter(|record| record.as_ref().map_or(true, |record| picker.picks(record)))
            .try_for_each(|record| record.map(|record| self.record(record)));
        self.scan.bytes = records.offset();
        self.scan.skipped += records.skipped();
        read
    }

    fn seen(&mut self, time_ns: u64) {
        self.scan.last_ns = self.scan.last_ns.max(time_ns);
    }

    fn record(&mut self, record: Record) {
        let (scan, trace) = (&mut self.scan, &mut self.trace);
        let tables = &mut scan.tables;
        match record {
            Record::Process(_) => {}
            Record::Capture { window, .. } => scan.captures.push(window),
            Record::GpuCounters(batch) => super::counters::scan(&mut scan.counters, batch),
            Record::Snapshot(snapshot) => crate::snapshots::add(&mut scan.snapshots, *snapshot),
            Record::Note(note) => scan.notes.push(note),
            Record::End { time_ns } => {
                scan.ended = true;
                crate::snapshots::end(&mut scan.snapshots);
                self.seen(time_ns);
            }
            Record::Window { time_ns, open } => {
                scan.windows.push((time_ns, open));
                self.seen(time_ns);
            }
            Record::CudaStarted { time_ns } => {
                scan.cuda_started_ns.get_or_insert(time_ns);
                self.seen(time_ns);
            }
            Record::TimelineCapped { time_ns } => {
                scan.capped_ns.get_or_insert(time_ns);
                self.seen(time_ns);
            }
            Record::Device(device) => drop(tables.devices.insert(device.id, device)),
            Record::ThreadName { thread, name } => drop(tables.thread_names.insert(thread, name)),
            Record::Name { id, text } => drop(tables.names.insert(id, text.into())),
            Record::Module(module) => _ = tables.modules.entry(module.crc).or_insert(module),
            Record::Cubin { crc, blob } => drop(tables.cubins.insert(crc, blob)),
            Record::SourceText { crc, path, blob } => {
                let path = ptx_path::with_letters(path.as_bytes()).unwrap_or(path);
                tables.source_texts.insert((crc, path), blob);
            }
            Record::SimilarBuilds { id, builds } => drop(tables.similar_builds.insert(id, builds)),
            Record::Collectives(collectives) => scan.collectives.extend(collectives),
            Record::KernelRules(rules) => scan.kernel_rules = rules,
            Record::Image(image) => drop(tables.images.insert(image.id, image)),
            Record::PythonCode(code) => drop(tables.codes.insert(code.id, code)),
            Record::Stack(stack) => drop(tables.stacks.insert(stack.id, stack)),
            Record::Range(range) => tables.define_range(range, self.range),
            Record::CapturedIn { site, range } => drop(tables.captured_in.insert(site, range)),
            Record::Shape { id, shape } => drop(tables.shapes.insert(id, shape)),
            Record::Site { id, site } => define_site(scan, trace, id, site, self.range.is_some()),
            Record::Ops(ops) => ops.0.into_iter().for_each(|op| self.op(op)),
            Record::Calls(calls) => calls.0.into_iter().for_each(|call| self.call(call)),
            Record::HostSamples(samples) => samples
                .0
                .into_iter()
                .for_each(|sample| self.host_sample(sample)),
            Record::RangeSpans(spans) => spans.0.into_iter().for_each(|span| self.range_span(span)),
            Record::RangeTotals(totals) => {
                for total in &totals {
                    let threads = scan.range_threads.entry(total.range).or_default();
                    threads.insert(total.thread);
                }
                scan.range_totals.get_or_insert_default().extend(totals);
            }
            Record::OpTotals(totals) => {
                for total in totals {
                    self.work(total.shape, total.site, |slot, _| {
                        slot.durations.merge(&(&total).into())
                    });
                }
            }
            Record::CallTotals(totals) => {
                for total in totals {
                    scan.ended = false;
                    match scan.sites.get_mut(&total.site) {
                        Some(site) => site.calls.add(total.count, total.total_ns),
                        None => scan.undefined += 1,
                    }
                }
            }
            Record::HostTotals(totals) => {
                // They have no times, so no range can claim them.
                for total in totals
                    .into_iter()
                    .filter(|_| self.range.is_none() && scan.cut.is_none())
                {
                    scan.host
                        .entry((total.thread, total.state, total.stack))
                        .or_default()
                        .add(total.count, total.weight_ns);
                }
            }
            Record::Sampler(sampler) => scan.samplers.push(sampler),
            Record::HostSampler(sampler) => scan.host_sampler = Some(sampler),
            Record::HostSamplePeriod { events } => scan.host_sample_period = Some(events),
            Record::MemoryTracking(tracking) => scan.memory.track(tracking),
            Record::MemorySite { id, site } => scan.memory.define(id, site),
            Record::MemoryLevels(levels) => scan.memory.add_levels(levels.0),
            Record::MemoryBalances(balances) => scan.memory.add_balances(balances),
            Record::PcSamples(batch) => self.pc_samples(batch),
        }
    }

    #[inline]
    fn work(
        &mut self,
        id: ShapeId,
        site: Option<SiteId>,
        update: impl FnOnce(&mut WorkSlot, &mut Trace),
    ) {
        let scan = &mut self.scan;
        scan.ended = false;
        if let Some(slot) = scan.work.get_mut(&(id, site)) {
            return update(slot, &mut self.trace);
        }
        let Some(&shape) = scan.tables.shapes.get(&id) else {
            scan.undefined += 1;
            return;
        };
        let caller = site.and_then(|site| scan.sites.get(&site));
        scan.undefined += u64::from(site.is_some() && caller.is_none());
        let (kind, in_graph) = match shape.work {
            Work::Kernel(kernel) => (LaneKind::Kernel, kernel.in_graph),
            Work::Copy { .. } | Work::Memset { .. } => (LaneKind::Copy, false),
            Work::Migration { .. } => (LaneKind::Migration, false),
        };
        let in_graph =
            in_graph || caller.is_some_and(|caller| caller.site.kind == CallKind::GraphLaunch);
        let lane = self.trace.lane(LaneKey {
            device: shape.device,
            thread: caller.map(|caller| caller.thread),
            kind,
            in_graph,
        });
        let selected = caller.map_or(self.range.is_none(), |caller| caller.selected);
        let slot = WorkSlot {
            shape,
            durations: Durations::default(),
            cut_off: 0,
            selected,
            lane,
            index: self.trace.slots.len() as u32,
        };
        self.trace.slots.push((id, site));
        update(scan.work.entry((id, site)).or_insert(slot), &mut self.trace);
    }

    #[inline]
    fn site(&mut self, site: SiteId, correlation: u32) -> SiteId {
        if self.loans.is_empty() {
            return site;
        }
        let define = |scan: &mut Scan, id, site| {
            define_site(scan, &mut self.trace, id, site, self.range.is_some())
        };
        self.loans
            .site(&mut self.scan, (site, correlation), self.range, define)
    }

    fn range_span(&mut self, span: RangeSpan) {
        let scan = &mut self.scan;
        let range = self.loans.range(&mut scan.tables, &span, self.range);
        let end_ns = span.start_ns.saturating_add(span.duration_ns);
        if scan.tables.named_ranges.contains(&range) {
            scan.selected_host.push(span.start_ns..end_ns);
        }
        scan.range_threads
            .entry(range)
            .or_default()
            .insert(span.thread);
        let thread = self.trace.thread(span.thread);
        (self.trace.threads[thread].ranges).push(span.start_ns, span.duration_ns, range);
        self.seen(end_ns);
    }

    fn op(&mut self, op: Op) {
        let site = op.site.map(|site| self.site(site, op.correlation));
        let end_ns = op.start_ns.saturating_add(op.duration_ns.unwrap_or(0));
        let mut selected = false;
        self.work(op.shape, site, |slot, trace| {
            selected = slot.selected;
            slot.durations.push(op.duration_ns);
            let made = OpRef {
                correlation: op.correlation,
                slot: slot.index,
            };
            if let Some(duration_ns) = op.duration_ns {
                let lane = &mut trace.lanes[slot.lane];
                lane.ops.push(op.start_ns, duration_ns, made);
                lane.end_ns = lane.end_ns.max(end_ns);
            } else {
                trace.untimed.push((op.start_ns, made));
            }
        });
        if selected && self.range.is_some() {
            self.scan.selected_gpu.push(op.start_ns..end_ns);
        }
        self.seen(end_ns);
    }

    fn call(&mut self, call: Call) {
        self.scan.ended = false;
        let site = self.site(call.site, call.correlation);
        let Some(total) = self.scan.sites.get_mut(&site) else {
            self.scan.undefined += 1;
            return;
        };
        total.calls.add(1, call.duration_ns);
        let end_ns = call.start_ns.saturating_add(call.duration_ns);
        if total.site.kind == CallKind::Profiler {
            self.trace.own_setup.push(call.start_ns..end_ns);
        } else {
            let made = CallRef {
                correlation: call.correlation,
                site: total.index,
            };
            self.trace.threads[total.thread]
                .calls
                .push(call.start_ns, call.duration_ns, made);
        }
        self.seen(end_ns);
    }

    fn host_sample(&mut self, sample: HostSample) {
        let thread = self.trace.thread(sample.thread);
        self.trace.threads[thread].samples.push(sample);
        self.seen(sample.time_ns);
    }

    fn pc_samples(&mut self, batch: PcBatch) {
        let sampling = &mut self.scan.sampling;
        add(&mut sampling.dropped, batch.dropped);
        add(&mut sampling.non_user, batch.non_user);
        if !batch.pcs.is_empty() && !sampling.periods.contains(&batch.period) {
            sampling.periods.push(batch.period);
        }
        for pc in batch.pcs {
            let function = self.scan.pcs.entry((pc.cubin, pc.function)).or_default();
            for (reason, count) in pc.stalls {
                function
                    .entry((pc.offset, reason, pc.site))
                    .or_default()
                    .merge(Samples::new(count, batch.period));
            }
        }
    }
}
