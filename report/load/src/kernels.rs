//! The kernel table: which rows there are, and their launches and samples.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::names;
use gpuprof_model::{
    Durations, FileKey, Kernel, KernelId, LaunchConfig, LineKind, SavedCubin, SimilarBuild, Text,
};
use gpuprof_record::blob::BlobId;
use gpuprof_record::{self as record, CubinCrc};

use super::scan::Scan;
use super::similar::Similar;

type Key = (Text, Option<CubinCrc>);

pub struct Kernels {
    pub rows: Vec<Kernel>,
    /// A symbol with no build is here even if its launches joined a known build.
    ids: BTreeMap<Key, KernelId>,
    similar: Similar,
}

fn row_key(similar: &Similar, (symbol, build): Key) -> Key {
    let build = build.map(|build| similar.row_of(&symbol, build));
    (symbol, build)
}

pub fn config(kernel: &record::Kernel) -> LaunchConfig {
    let &record::Kernel {
        grid,
        block,
        registers,
        shared_bytes,
        local_bytes_per_thread,
        in_graph,
        ..
    } = kernel;
    LaunchConfig {
        grid,
        block,
        registers,
        shared_bytes,
        local_bytes_per_thread,
        in_graph,
    }
}

fn launches(scan: &Scan) -> impl Iterator<Item = (Key, LaunchConfig, &super::scan::WorkSlot)> {
    scan.work
        .values()
        .filter_map(|slot| match &slot.shape.work {
            record::Work::Kernel(kernel) => Some((
                (scan.tables.name(kernel.symbol), kernel.build),
                config(kernel),
                slot,
            )),
            _ => None,
        })
}

fn sampled(scan: &Scan) -> impl Iterator<Item = Key> {
    scan.pcs
        .keys()
        .map(|&(crc, symbol)| (scan.tables.name(symbol), Some(crc)))
}

impl Kernels {
    pub fn gather(scans: &[&Scan], range_selected: bool) -> Self {
        let similar = Similar::find(scans);
        let mut builds: BTreeMap<Text, BTreeSet<CubinCrc>> = BTreeMap::new();
        for (symbol, build) in scans
            .iter()
            .flat_map(|scan| launches(scan).map(|(key, ..)| key).chain(sampled(scan)))
            .map(|key| row_key(&similar, key))
        {
            builds.entry(symbol).or_default().extend(build);
        }
        let joined = |(symbol, build): Key| {
            let known = &builds[&symbol];
            (
                symbol,
                build.or(known.first().copied().filter(|_| known.len() == 1)),
            )
        };

        let mut configs: BTreeMap<Key, BTreeMap<LaunchConfig, Durations>> = BTreeMap::new();
        let mut under_sampler = BTreeSet::new();
        for scan in scans {
            for (key, config, slot) in launches(scan).filter(|(.., slot)| slot.selected) {
                let key = joined(row_key(&similar, key));
                if scan
                    .samplers
                    .iter()
                    .any(|sampler| sampler.device == slot.shape.device)
                {
                    under_sampler.insert(key.clone());
                }
                configs
                    .entry(key)
                    .or_default()
                    .entry(config)
                    .or_default()
                    .merge(&slot.durations);
            }
        }
        for key in scans.iter().flat_map(|scan| sampled(scan)) {
            let key = row_key(&similar, key);
            if !range_selected || configs.contains_key(&(key.0.clone(), None)) {
                configs.entry(key.clone()).or_default();
            }
            under_sampler.insert(key);
        }
        let row = |(key, configs): (Key, _)| {
            // The samples of launches with no known build are in the rows of the builds.
            let sampled =
                under_sampler.contains(&key) && (key.1.is_some() || builds[&key.0].is_empty());
            row(key, configs, sampled, scans, &similar)
        };
        let mut rows: Vec<Kernel> = configs.into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse((row.launches.total_ns, row.launches.count)));
        names::name_kernels(&mut rows);

        let mut ids: BTreeMap<Key, KernelId> = rows
            .iter()
            .enumerate()
            .map(|(index, row)| ((row.symbol.clone(), row.build), KernelId::at(index)))
            .collect();
        for symbol in builds.keys() {
            if let Some(&id) = ids.get(&joined((symbol.clone(), None))) {
                ids.insert((symbol.clone(), None), id);
            }
        }
        Self { rows, ids, similar }
    }

    pub fn id(&self, symbol: Text, build: Option<CubinCrc>) -> Option<KernelId> {
        self.ids
            .get(&row_key(&self.similar, (symbol, build)))
            .copied()
    }

    pub fn add_samples(&mut self, scan: &Scan, key: &FileKey) {
        let mut functions: Vec<_> = scan.pcs.iter().collect();
        functions.sort_by_key(|&(function, _)| function);
        for (&(crc, symbol), pcs) in functions {
            let Some(id) = self.id(scan.tables.name(symbol), Some(crc)) else {
                continue;
            };
            let kernel = &mut self.rows[id.index()];
            for (&(offset, reason, site), &samples) in
                pcs.iter().filter(|(_, samples)| samples.count > 0)
            {
                if site
                    .and_then(|site| scan.sites.get(&site))
                    .is_some_and(|site| !site.selected)
                {
                    continue;
                }
                let (reason, instruction) = (
                    scan.tables.name(reason),
                    kernel.instructions.entry(offset).or_default(),
                );
                kernel.stalls.add(&reason, samples);
                instruction.stalls.add(&reason, samples);
                if let Some(&site) = site.and_then(|site| key.sites.get(&site)) {
                    instruction.by_site.entry(site).or_default().merge(samples);
                }
            }
        }
    }
}

fn row(
    (symbol, build): Key,
    configs: BTreeMap<LaunchConfig, Durations>,
    sampled: bool,
    scans: &[&Scan],
    similar: &Similar,
) -> Kernel {
    let mut launches = Durations::default();
    configs
        .values()
        .for_each(|durations| launches.merge(durations));
    let mut configs: Vec<_> = configs.into_iter().collect();
    configs.sort_by_key(|(_, durations)| Reverse((durations.total_ns, durations.count)));
    let saved = |crc| {
        scans.iter().find_map(|scan| {
            Some(SavedCubin {
                blob: *scan.tables.cubins.get(&crc)?,
                folder: scan.folder().to_owned(),
            })
        })
    };
    let similar_builds: Vec<_> = (build.into_iter())
        .flat_map(|row| similar.builds_of(row))
        .map(|crc| SimilarBuild {
            crc,
            cubin: saved(crc),
        })
        .collect();
    let first = similar_builds.first().map(|first| first.crc).or(build);
    let module = first.and_then(|crc| scans.iter().find_map(|scan| scan.tables.modules.get(&crc)));
    let mut id =
        BlobId::of(format!("{symbol} {:?}", build.map(|crc| crc.0)).as_bytes()).to_string();
    id.truncate(11);
    // A letter first, or a spreadsheet would take `12e3…` for a number.
    id.insert(0, 'k');
    let demangled = names::demangle(&symbol);
    Kernel {
        id,
        name: String::new(),
        communication: gpuprof_model::communication::classify(&demangled),
        demangled,
        symbol,
        build,
        cubin: first.and_then(saved),
        similar_builds,
        debug_info: module.is_some_and(|module| module.debug_info),
        debug_forced: module.is_some_and(|module| module.debug_forced),
        launches,
        configs,
        sampled,
        stalls: Default::default(),
        instructions: BTreeMap::new(),
        counters: None,
        line_kind: LineKind::None,
        lines: Vec::new(),
        ptx_lines: Vec::new(),
        unplaced: Default::default(),
        causes_known: false,
        code: None,
        sources: BTreeMap::new(),
    }
}
