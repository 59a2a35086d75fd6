use std::collections::BTreeMap;

use gpuprof_record::*;

use crate::change::{Change, Key, Origin, Request};
use crate::holdings::Holdings;
use crate::ledger::MAX_SITES;

/// Tells changes a nanosecond apart, and reads the records as a report does.
#[derive(Default)]
struct Scene {
    holdings: Holdings,
    origin: Origin,
    now_ns: u64,
    balances: BTreeMap<MemorySiteId, MemoryBalance>,
    levels: Vec<MemoryLevel>,
}

impl Scene {
    fn tell(&mut self, change: Change) {
        self.tell_late(change, self.now_ns);
    }

    fn tell_late(&mut self, change: Change, start_ns: u64) {
        self.now_ns += 1;
        let origin = Origin {
            start_ns,
            ..self.origin
        };
        self.holdings.apply(change, origin, self.now_ns);
    }

    fn allocate(&mut self, stack: u32, kind: MemoryKind, key: Key, bytes: u64) {
        self.origin.stack = Some(StackId(stack));
        let request = Request {
            kind,
            bytes,
            place: MemoryPlace::Gpu(DeviceId(0)),
            pool: None,
        };
        self.tell(Change::Allocated(request, key));
    }

    fn plain(&mut self, stack: u32, address: u64, bytes: u64) {
        self.allocate(stack, MemoryKind::Plain, Key::Address(address), bytes);
    }

    /// One figure of each site, in the order of their first calls.
    fn read(&mut self, figure: fn(&MemoryBalance) -> u64) -> Vec<u64> {
        for record in self.holdings.ledger.take(true) {
            match record {
                Record::MemoryBalances(changed) => self.balances.extend(changed.sites),
                Record::MemoryLevels(levels) => self.levels.extend(levels.0),
                _ => {}
            }
        }
        self.balances.values().map(figure).collect()
    }

    fn live(&mut self) -> Vec<u64> {
        self.read(|balance| balance.live_bytes)
    }
}

#[test]
fn the_holders_at_the_peak_are_those_of_a_plain_count() {
    let (mut scene, mut dice) = (Scene::default(), 7u64);
    let (mut live, mut held, mut at_peak) = (BTreeMap::new(), [0; 5], [0; 5]);
    for turn in 0..5000 {
        dice = dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let (address, bytes) = (turn.min(5) + (dice >> 58), 1 + (dice >> 40) % 1000);
        scene.origin.in_window = turn % 700 < 300;
        if let Some((stack, bytes)) = live.remove(&address) {
            scene.tell(Change::Freed(Key::Address(address)));
            held[stack] -= bytes;
        } else {
            let stack = scene.live().len().min(4 - (dice >> 20) as usize % 5);
            scene.plain(stack as u32, address, bytes);
            live.insert(address, (stack, bytes));
            held[stack] += bytes;
        }
        if held.iter().sum::<u64>() > at_peak.iter().sum() {
            at_peak = held;
        }
        let read = scene.read(|balance| balance.at_peak_bytes);
        assert_eq!(read, at_peak[..read.len()], "turn {turn}");
    }
    assert_eq!(scene.live(), held);
}

#[test]
fn a_free_that_is_told_late_spares_the_next_owner_of_its_address() {
    let mut scene = Scene::default();
    scene.plain(0, 16, 100);
    let began_ns = scene.now_ns;
    scene.plain(1, 16, 30);
    scene.tell_late(Change::Freed(Key::Address(16)), began_ns);
    assert_eq!(scene.live(), [0, 30]);
    assert_eq!(scene.read(|balance| balance.at_peak_bytes), [100, 0]);
}

#[test]
fn virtual_memory_lives_while_it_is_mapped_or_referred_to() {
    let mut scene = Scene::default();
    for (handle, address) in [(1, 0x1000), (2, 0x2000)] {
        scene.allocate(0, MemoryKind::Virtual, Key::Handle(handle), 0x1000);
        scene.tell(Change::Mapped { address, handle });
        scene.tell(Change::Freed(Key::Handle(handle)));
    }
    scene.tell(Change::Retained { handle: 2 });
    assert_eq!(scene.live(), [0x2000]);
    let (address, bytes) = (0x1000, 0x2000);
    scene.tell(Change::Unmapped { address, bytes });
    assert_eq!(scene.live(), [0x1000]);
    scene.tell(Change::Freed(Key::Handle(2)));
    assert_eq!(scene.live(), [0]);
}

#[test]
fn a_context_takes_along_only_what_is_its_own() {
    let mut scene = Scene::default();
    scene.plain(0, 1, 5);
    scene.origin.context = 9;
    scene.plain(1, 2, 7);
    scene.allocate(2, MemoryKind::StreamOrdered, Key::Address(3), 11);
    scene.tell(Change::ContextEnding);
    assert_eq!(scene.live(), [5, 0, 11]);
    assert_eq!(scene.read(|it| it.left_to_context_bytes), [0, 7, 0]);
}

#[test]
fn with_no_timeline_nothing_is_kept_for_each_allocation() {
    for is_capped in [false, true] {
        let mut scene = Scene::default();
        (scene.origin.in_window, scene.holdings.ledger.is_capped) = (is_capped, is_capped);
        scene.plain(0, 1, 5);
        for _ in 0..10_000 {
            scene.plain(1, 2, 7);
            scene.tell(Change::Freed(Key::Address(2)));
        }
        assert_eq!(scene.read(|balance| balance.allocations), [1, 10_000]);
        let levels = scene.levels.iter().map(|it| (it.time_ns, it.bytes));
        assert_eq!(Vec::from_iter(levels), [(20_001, 5), (20_001, 0)]);
    }
}

#[test]
fn a_window_begins_with_what_was_allocated_before_it() {
    let mut scene = Scene::default();
    scene.plain(0, 1, 5);
    scene.origin.in_window = true;
    scene.plain(1, 2, 7);
    scene.live();
    let levels = scene.levels.iter().map(|it| (it.time_ns, it.bytes));
    assert_eq!(Vec::from_iter(levels), [(1, 5), (2, 7)]);
}

#[test]
fn sites_past_the_limit_lose_their_stacks_and_no_bytes() {
    let mut scene = Scene::default();
    for stack in 0..MAX_SITES as u32 + 100 {
        scene.plain(stack, stack.into(), 1);
    }
    let live = scene.live();
    assert_eq!((live.len(), live[MAX_SITES]), (MAX_SITES + 1, 100));
}
