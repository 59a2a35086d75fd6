//! Sums by site, with what each held at the peak. A change takes constant time.

use gpuprof_record::{
    MemoryBalance, MemoryBalances, MemoryFailure, MemoryLevel, MemoryPlace, MemorySite,
    MemorySiteId, Record, Series,
};
use rustc_hash::FxHashMap;

/// Later sites have no stack. The balances of all fit in one frame.
pub const MAX_SITES: usize = 40_000;
/// The levels that may wait for the writer.
const MAX_LEVELS: usize = 400_000;
const RECORD_LEVELS: usize = 16_384;

#[derive(Clone, Copy)]
pub struct Moment {
    pub time_ns: u64,
    pub in_window: bool,
}

#[derive(Default)]
struct Space {
    live_bytes: u64,
    peak_bytes: u64,
    peak_ns: u64,
    /// How many peaks there have been.
    peaks: u64,
}

struct Account {
    site: MemorySite,
    balance: MemoryBalance,
    /// Its space's count of peaks at its last change. If there has been another since, it held at that
    /// peak what it holds now.
    peaks_seen: u64,
    written: MemoryBalance,
    is_off_track: bool,
}

#[derive(Default)]
pub struct Ledger {
    /// The timeline has ended, so no change gets a level of its own.
    pub is_capped: bool,
    pub has_dropped_levels: bool,
    ids: FxHashMap<MemorySite, MemorySiteId>,
    accounts: Vec<Account>,
    defined: usize,
    spaces: FxHashMap<MemoryPlace, Space>,
    levels: Vec<MemoryLevel>,
    /// The sites that have changed since their last level.
    off_track: Vec<MemorySiteId>,
    changed_ns: u64,
    is_unwritten: bool,
}

impl Ledger {
    pub fn site(&mut self, mut site: MemorySite) -> MemorySiteId {
        if self.accounts.len() >= MAX_SITES && !self.ids.contains_key(&site) {
            site.stack = None;
        }
        *self.ids.entry(site).or_insert_with(|| {
            self.accounts.push(Account {
                site,
                balance: MemoryBalance::default(),
                peaks_seen: 0,
                written: MemoryBalance::default(),
                is_off_track: false,
            });
            MemorySiteId(self.accounts.len() as u32 - 1)
        })
    }

    pub fn allocate(&mut self, site: MemorySiteId, bytes: u64, now: Moment) {
        self.change(site, now, |balance| {
            balance.live_bytes = balance.live_bytes.saturating_add(bytes);
            balance.live_allocations += 1;
            balance.allocations += 1;
            balance.allocated_bytes = balance.allocated_bytes.saturating_add(bytes);
        });
    }

    pub fn free(&mut self, site: MemorySiteId, bytes: u64, now: Moment) {
        self.change(site, now, |balance| {
            balance.live_bytes = balance.live_bytes.saturating_sub(bytes);
            balance.live_allocations -= 1;
        });
    }

    pub fn leave_to_context(&mut self, site: MemorySiteId, bytes: u64, now: Moment) {
        self.free(site, bytes, now);
        let left = &mut self.accounts[site.0 as usize].balance.left_to_context_bytes;
        *left = left.saturating_add(bytes);
    }

    pub fn refuse(&mut self, site: MemorySiteId, bytes: u64, status: u32, now: Moment) {
        let account = &mut self.accounts[site.0 as usize];
        let space = self.spaces.get(&account.site.place);
        account.balance.failures += 1;
        account.balance.last_failure = Some(MemoryFailure {
            time_ns: now.time_ns,
            bytes,
            held_bytes: space.map_or(0, |space| space.live_bytes),
            status,
        });
        self.is_unwritten = true;
    }

    fn change(&mut self, site: MemorySiteId, now: Moment, update: impl FnOnce(&mut MemoryBalance)) {
        let is_wanted = now.in_window && !self.is_capped;
        let has_level = is_wanted && self.levels.len() < MAX_LEVELS;
        self.has_dropped_levels |= is_wanted && !has_level;
        if has_level {
            self.catch_up();
        }
        let account = &mut self.accounts[site.0 as usize];
        let space = self.spaces.entry(account.site.place).or_default();
        let before = account.balance.live_bytes;
        if std::mem::replace(&mut account.peaks_seen, space.peaks) != space.peaks {
            account.balance.at_peak_bytes = before;
        }
        update(&mut account.balance);
        let (time_ns, bytes) = (now.time_ns, account.balance.live_bytes);
        space.live_bytes = (space.live_bytes.saturating_sub(before)).saturating_add(bytes);
        if space.live_bytes > space.peak_bytes {
            (space.peak_bytes, space.peak_ns) = (space.live_bytes, time_ns);
            space.peaks += 1;
        }
        if has_level {
            self.levels.push(MemoryLevel {
                time_ns,
                site,
                bytes,
            });
        } else if !std::mem::replace(&mut account.is_off_track, true) {
            self.off_track.push(site);
        }
        (self.changed_ns, self.is_unwritten) = (time_ns, true);
    }

    /// The levels share a time, so that no sum of them is one that never held.
    pub fn catch_up(&mut self) {
        for site in self.off_track.drain(..) {
            let account = &mut self.accounts[site.0 as usize];
            account.is_off_track = false;
            self.levels.push(MemoryLevel {
                time_ns: self.changed_ns,
                site,
                bytes: account.balance.live_bytes,
            });
        }
    }

    pub fn is_unwritten(&self) -> bool {
        self.is_unwritten
    }

    pub fn has_levels(&self) -> bool {
        !self.levels.is_empty()
    }

    /// The records of new sites and levels, and if asked of the balances that have changed.
    pub fn take(&mut self, with_balances: bool) -> Vec<Record> {
        let with_balances = with_balances && std::mem::take(&mut self.is_unwritten);
        if with_balances {
            self.catch_up();
        }
        let new = std::mem::replace(&mut self.defined, self.accounts.len())..self.accounts.len();
        let mut records = Vec::from_iter(new.map(|at| Record::MemorySite {
            id: MemorySiteId(at as u32),
            site: self.accounts[at].site,
        }));
        let levels = std::mem::take(&mut self.levels);
        let series = |levels: &[MemoryLevel]| Record::MemoryLevels(Series(levels.to_vec()));
        records.extend(levels.chunks(RECORD_LEVELS).map(series));
        records.extend(with_balances.then(|| Record::MemoryBalances(self.balances())));
        records
    }

    fn balances(&mut self) -> MemoryBalances {
        let mut sites = Vec::new();
        for (id, account) in (0..).zip(&mut self.accounts) {
            let mut balance = account.balance;
            let space = self.spaces.get(&account.site.place);
            if space.is_some_and(|space| space.peaks != account.peaks_seen) {
                balance.at_peak_bytes = balance.live_bytes;
            }
            if std::mem::replace(&mut account.written, balance) != balance {
                sites.push((MemorySiteId(id), balance));
            }
        }
        let peaks = self.spaces.iter();
        MemoryBalances {
            sites,
            peaks_ns: peaks.map(|(&place, it)| (place, it.peak_ns)).collect(),
        }
    }
}
