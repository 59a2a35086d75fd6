//! Gathers the section, and says how its figures are to be read.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{Process, ProcessId, Profile, Selection};
use gpuprof_report_types::{Memory, MemoryOwner, MemorySpace};
use gpuprof_terms::format::{bytes, name_list};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, total};
use rustc_hash::FxHashMap;

use super::owners::owner;
use super::rows::{self, Holder};
use super::{failures, growth};
use crate::context::Context;

pub fn section(cx: &Context) -> Option<Memory> {
    let profile = cx.profile;
    (profile.processes.iter()).find(|process| process.memory.is_some())?;
    let mut loops = vec![Vec::new(); profile.processes.len()];
    for of_loop in &profile.steps.loops {
        loops[of_loop.process.index()].push(of_loop);
    }
    let (mut device, mut host, mut spaces, mut failures) = (vec![], vec![], vec![], vec![]);
    let (mut owners, mut has_steps) = (FxHashMap::default(), false);
    for (id, process) in ProcessId::all(profile) {
        for space in process.memory_spaces() {
            let growth = growth::of(space, &loops[id.index()]);
            has_steps |= growth.is_some();
            for (at, held) in space.stacks.iter().enumerate() {
                let known = owners.entry((held.stack, held.kind));
                let holder = Holder {
                    held,
                    owner: *known.or_insert_with(|| owner(profile, held)),
                    growth: growth.as_ref().map(|growth| growth[at]),
                };
                failures.extend(failures::row(cx, process, space, &holder));
                match space.is_host() {
                    true => host.push(holder),
                    false => device.push(holder),
                }
            }
            let row = MemorySpace {
                process: process.label(),
                pid: process.info.pid,
                rank: process.info.rank,
                place: space.label(),
                peak_bytes: space.peak_bytes(),
                peak_ns: space.peak_ns,
                live_bytes: space.live_bytes(),
            };
            spaces.push((space.is_host(), row));
        }
    }
    spaces.order_by_key(|(_, space)| Reverse(space.peak_bytes));
    failures.order_by_key(|failure| Reverse(failure.time_ns));
    let owners = by_owner(&device);
    let on_gpus = spaces.iter().filter(|(is_host, _)| !is_host);
    let on_gpus = Vec::from_iter(on_gpus.map(|(_, space)| space));
    Some(Memory {
        remarks: remarks(profile, &on_gpus, &owners),
        device: rows::sum(cx, &device, has_steps),
        pinned_host: rows::sum(cx, &host, has_steps),
        spaces: spaces.into_iter().map(|(_, space)| space).collect(),
        owners,
        failures,
    })
}

fn by_owner(holders: &[Holder]) -> Vec<MemoryOwner> {
    let mut rows = BTreeMap::new();
    for Holder { held, owner, .. } in holders {
        let row = rows.entry(*owner).or_insert(MemoryOwner {
            name: owner.map_or("other", |owner| owner.name),
            is_pool: owner.is_some_and(|owner| owner.is_pool),
            at_peak_bytes: 0,
            live_bytes: 0,
        });
        add(&mut row.at_peak_bytes, held.balance.at_peak_bytes);
        add(&mut row.live_bytes, held.balance.live_bytes);
    }
    if rows.keys().all(Option::is_none) {
        return Vec::new();
    }
    let mut rows = Vec::from_iter(rows.into_values());
    rows.order_by_key(|row| Reverse((row.at_peak_bytes, row.live_bytes)));
    rows
}

fn remarks(profile: &Profile, on_gpus: &[&MemorySpace], owners: &[MemoryOwner]) -> Vec<String> {
    let mut remarks = Vec::from_iter(of_pools(owners));
    if let [highest, _, ..] = on_gpus {
        remarks.push(format!(
            "These are sums over processes and GPUs. The highest peak is {}, of {} on {}.",
            bytes(highest.peak_bytes),
            highest.process,
            highest.place
        ));
    }
    let memories = || profile.processes.iter().map(|process| &process.memory);
    let whole = Selection {
        rank: profile.selection.rank,
        ..Selection::default()
    };
    let limits = [
        (
            memories().flatten().any(|memory| memory.ended_early),
            "Allocations were followed only until --duration ran out, so live means live then.",
        ),
        (
            profile
                .notes
                .iter()
                .any(|note| note.code == "cupti_stopped"),
            "Allocations were followed only until CUPTI stopped, so live means live then.",
        ),
        (
            profile.processes.iter().any(|process| process.running),
            "The job is still running, so live means live now.",
        ),
        (
            profile.selection != whole,
            "The peak and what is live are those of the whole run, not only of the selected part.",
        ),
        (
            (profile.processes.iter().flat_map(Process::memory_spaces))
                .any(|space| space.stacks.iter().any(|held| held.stack.is_none())),
            "An allocation has no stack under --stack-every 0, or once its process has allocated from 40,000 different ones.",
        ),
        (
            memories().any(Option::is_none) && !on_gpus.is_empty(),
            "Some processes' allocations were not followed, and are missing here.",
        ),
    ];
    let said = limits.into_iter().filter(|&(holds, _)| holds);
    remarks.extend(said.map(|(_, remark)| remark.into()));
    remarks
}

fn of_pools(owners: &[MemoryOwner]) -> Option<String> {
    let (pools, others): (Vec<_>, Vec<_>) = owners.iter().partition(|owner| owner.is_pool);
    pools.first()?;
    let outside = (others.iter().filter(|owner| owner.at_peak_bytes > 0))
        .map(|owner| format!("{} {}", owner.name, bytes(owner.at_peak_bytes)));
    let outside = Vec::from_iter(outside).join(", ");
    Some(format!(
        "{} of the peak are the requests of {}, not the program's own objects: a pool keeps what is freed, and a line is charged when it makes the pool grow. Outside it: {}.",
        bytes(total(pools.iter().map(|pool| pool.at_peak_bytes))),
        name_list(pools.iter().map(|pool| pool.name), 3),
        if outside.is_empty() {
            "nothing"
        } else {
            &outside
        }
    ))
}
