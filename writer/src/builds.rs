//! Which build of a symbol a kernel ran, or a sample fell in.

use std::hash::BuildHasher;
use std::ops::Range;

use gpuprof_record::CubinCrc;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::events::{Alias, LoadedModule, SymbolHash};

/// Modules unloaded longer ago than this many unloads are forgotten.
const UNLOADED_KEPT: usize = 4096;

/// Each cubin's symbols, sorted.
type Symbols = FxHashMap<CubinCrc, Box<[SymbolHash]>>;

fn defines(symbols: &Symbols, crc: CubinCrc, symbol: SymbolHash) -> bool {
    symbols
        .get(&crc)
        .is_some_and(|symbols| symbols.binary_search(&symbol).is_ok())
}

#[derive(Debug, PartialEq, Eq)]
pub enum Sampled {
    /// A build, or a set of them that was given before.
    In(CubinCrc),
    InNewSet {
        id: CubinCrc,
        builds: Vec<CubinCrc>,
    },
}

#[derive(Default)]
pub struct Builds {
    /// The ids of the sets of similar builds that were sampled.
    sets: FxHashSet<CubinCrc>,
    known: FxHashSet<CubinCrc>,
    symbols: Symbols,
    by_alias: FxHashMap<Alias, Vec<CubinCrc>>,
    /// Each time that a module was loaded: its id, its cubin, and for how long.
    loads: Vec<(u32, CubinCrc, Range<u64>)>,
    /// The loads that define a symbol, for the symbols asked about since the last change.
    candidates: FxHashMap<SymbolHash, Vec<(CubinCrc, Range<u64>)>>,
    unloads: usize,
}

impl Builds {
    /// Returns whether the cubin is new.
    pub fn load(&mut self, loaded: &LoadedModule) -> bool {
        let crc = loaded.module.crc;
        self.symbols.entry(crc).or_insert_with(|| {
            for &alias in &loaded.aliases {
                self.by_alias.entry(alias).or_default().push(crc);
            }
            let mut symbols: Box<[_]> = loaded.symbols.as_slice().into();
            symbols.sort_unstable();
            symbols
        });
        self.loads.push((loaded.id, crc, loaded.time_ns..u64::MAX));
        self.candidates.clear();
        self.known.insert(crc)
    }

    pub fn unload(&mut self, id: u32, time_ns: u64) {
        if let Some((_, _, life)) = self
            .loads
            .iter_mut()
            .rfind(|(loaded, _, life)| *loaded == id && life.end == u64::MAX)
        {
            life.end = time_ns;
            self.unloads += 1;
            self.candidates.clear();
        }
        if self.unloads > 2 * UNLOADED_KEPT {
            self.loads.retain(|(_, _, life)| {
                let forget = life.end != u64::MAX && self.unloads > UNLOADED_KEPT;
                self.unloads -= usize::from(forget);
                !forget
            });
            let live: FxHashSet<_> = self.loads.iter().map(|(_, crc, _)| *crc).collect();
            self.symbols.retain(|crc, _| live.contains(crc));
            self.by_alias.retain(|_, builds| {
                builds.retain(|crc| live.contains(crc));
                !builds.is_empty()
            });
        }
    }

    /// What a sample with this checksum is written under. Unloaded builds stay candidates, since
    /// nothing bounds how long CUPTI holds a sample.
    pub fn of_sample(&mut self, checksum: CubinCrc, symbol: SymbolHash) -> Sampled {
        let aliased = self.by_alias.get(&Alias::of(checksum));
        let Some(aliased) = aliased.filter(|_| !self.known.contains(&checksum)) else {
            return Sampled::In(checksum);
        };
        let mut builds = aliased.clone();
        if builds.len() > 1 {
            builds.retain(|&crc| defines(&self.symbols, crc, symbol));
        }
        match builds[..] {
            [] => Sampled::In(checksum),
            [only] => Sampled::In(only),
            _ => {
                let id = CubinCrc(FxBuildHasher.hash_one(&builds));
                match self.sets.insert(id) {
                    true => Sampled::InNewSet { id, builds },
                    false => Sampled::In(id),
                }
            }
        }
    }

    /// The cubin that the launch's handle came from, if it does define the symbol. Failing that,
    /// the only one that defined it when the launch was made.
    pub fn of_kernel(
        &mut self,
        symbol: SymbolHash,
        from_handle: Option<CubinCrc>,
        launched_ns: u64,
    ) -> Option<CubinCrc> {
        let defines = |crc: &CubinCrc| defines(&self.symbols, *crc, symbol);
        from_handle.filter(defines).or_else(|| {
            let loads = self
                .loads
                .iter()
                .filter(|(_, crc, _)| defines(crc))
                .map(|(_, crc, life)| (*crc, life.clone()));
            let candidates = self
                .candidates
                .entry(symbol)
                .or_insert_with(|| loads.collect());
            let mut live = candidates
                .iter()
                .filter(|(_, life)| life.contains(&launched_ns))
                .map(|(crc, _)| *crc);
            let first = live.next()?;
            live.all(|other| other == first).then_some(first)
        })
    }
}

#[cfg(test)]
mod tests {
    use gpuprof_record::Module;

    use super::*;

    #[test]
    fn a_build_is_named_only_when_it_is_certain() {
        let (mut builds, kernel) = (Builds::default(), SymbolHash::of(b"kernel"));
        for (id, time_ns, symbol) in [
            (1, 10, kernel),
            (2, 20, kernel),
            (3, 20, SymbolHash::of(b"other")),
        ] {
            let module = Module {
                crc: CubinCrc(id.into()),
                debug_info: false,
                debug_forced: false,
            };
            builds.load(&LoadedModule {
                id,
                time_ns,
                module,
                symbols: vec![symbol],
                aliases: vec![Alias::of(CubinCrc(99))],
                cubin: Vec::new(),
            });
        }
        let mut sampled = |checksum, symbol| builds.of_sample(CubinCrc(checksum), symbol);
        assert_eq!(sampled(2, kernel), Sampled::In(CubinCrc(2)));
        assert_eq!(
            sampled(99, SymbolHash::of(b"other")),
            Sampled::In(CubinCrc(3))
        );
        let Sampled::InNewSet { id, builds: set } = sampled(99, kernel) else {
            panic!("two builds fit");
        };
        assert_eq!(set, [1, 2].map(CubinCrc));
        assert_eq!(sampled(99, kernel), Sampled::In(id));
        builds.unload(1, 30);
        let mut build = |handle: Option<u64>, time_ns| {
            builds
                .of_kernel(kernel, handle.map(CubinCrc), time_ns)
                .map(|crc| crc.0)
        };
        assert_eq!(
            [5, 15, 25, 35].map(|time_ns| build(None, time_ns)),
            [None, Some(1), None, Some(2)]
        );
        assert_eq!([build(Some(1), 25), build(Some(3), 25)], [Some(1), None]);
    }
}
