//! What kind of kernel it is: how it fills the GPU, and what it executes.

use std::collections::BTreeMap;

use gpuprof_model::InstructionKind::{LocalLoad, LocalStore, Other};
use gpuprof_model::residency::{Limit, Residency, SCHEDULERS, volume};
use gpuprof_model::{Code, Kernel, LaunchConfig, Pipe, Samples, Sort, Variant};
use gpuprof_record::Device;
use gpuprof_report_types::{
    Character, CharacterFact, IssueRate, Occupancy, PipeShare, Spills, Waves,
};
use gpuprof_terms::format::{bytes, count, counted, percent};
use gpuprof_terms::order::Order;

/// With fewer `selected` samples, what it issues is too uncertain to quote.
const LEAST_ISSUES: u64 = 25;
/// Less is left out of a list in words.
const LEAST_LISTED: f64 = 0.03;

pub fn of(kernel: &Kernel, device: Option<&Device>) -> Character {
    let launch = (kernel.config().zip(device))
        .and_then(|(config, device)| Some((config, Residency::of(config, device)?)));
    let (residency, code) = (launch.map(|(_, residency)| residency), kernel.code.as_ref());
    let selected = kernel.stalls.of("selected");
    let issuing =
        (selected.count >= LEAST_ISSUES).then(|| selected.share_of(kernel.samples()).value);
    let issued = code.filter(|code| issuing.is_some() && code.issued(|_| true) > 0.0);
    let waits_for_tensor = ["gmma", "warpgroup_arrive"]
        .iter()
        .any(|reason| kernel.stalls.of(reason).count > 0);
    let mut character = Character {
        occupancy: residency.map(occupancy),
        waves: residency.map(|residency| Waves {
            count: residency.waves(),
            blocks_per_wave: residency.wave_blocks(),
            tail_blocks: residency.tail_blocks(),
            tail_idle_share: residency.tail_idle(),
        }),
        issue: issuing.map(|share| IssueRate {
            cycles_per_instruction: 1.0 / share,
            max_rate: residency
                .map(|one| (share * one.launched_warps() as f64 / SCHEDULERS as f64).min(1.0)),
        }),
        mix: issued.map(mix).unwrap_or_default(),
        tensor_cores: (waits_for_tensor.then_some(true))
            .or(code.map(|code| code.holds(|sort| sort.pipe == Pipe::Tensor) > 0)),
        spills: code.map(|code| Spills {
            spill_instructions: code.holds(|sort| sort.variant == Some(Variant::FixedSlot)),
            array_instructions: code.holds(|sort| is_local(sort) && sort.variant.is_none()),
            issued_share: issued.map(|code| code.issued(is_local) / code.issued(|_| true)),
        }),
        facts: Vec::new(),
    };
    let facts = [
        ("Held up by", held_up_by(kernel)),
        (
            "Occupancy",
            launch.map(|(config, residency)| occupancy_words(config, residency)),
        ),
        ("Waves", residency.map(wave_words)),
        ("Issue rate", character.issue.as_ref().map(issue_words)),
        ("Instructions", mix_words(kernel, &character.mix)),
        (
            "Tensor cores",
            character
                .tensor_cores
                .map(|used| tensor_words(used, issued).into()),
        ),
        ("Spills", spill_words(kernel, character.spills.as_ref())),
    ];
    let known = facts
        .into_iter()
        .filter_map(|(label, text)| Some(CharacterFact { label, text: text? }));
    character.facts = known.collect();
    character
}

fn is_local(sort: &Sort) -> bool {
    matches!(sort.kind, LocalLoad | LocalStore)
}

fn occupancy(residency: Residency) -> Occupancy {
    Occupancy {
        share: residency.occupancy(),
        blocks_per_sm: residency.blocks,
        warps_per_sm: residency.warps(),
        max_warps_per_sm: residency.max_warps,
        limit: (residency.warps() < residency.max_warps).then_some(match residency.limit {
            Limit::Warps | Limit::Blocks => "block_size",
            Limit::Registers => "registers",
            Limit::SharedMemory => "shared_memory",
        }),
    }
}

fn ranked<K>(sums: BTreeMap<K, f64>) -> Vec<(K, f64)> {
    let mut ranked: Vec<_> = sums.into_iter().filter(|&(_, sum)| sum > 0.0).collect();
    ranked.order_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

fn mix(code: &Code) -> Vec<PipeShare> {
    let (mut sums, whole) = (BTreeMap::<Pipe, f64>::new(), code.issued(|_| true));
    for (sort, issued) in &code.mix {
        *sums.entry(sort.pipe).or_default() += issued.samples / whole;
    }
    let row = |(pipe, share): (Pipe, f64)| PipeShare {
        pipe: pipe.name(),
        label: pipe.describe(),
        share,
    };
    ranked(sums).into_iter().map(row).collect()
}

fn list<'a>(shares: impl Iterator<Item = (&'a str, f64)>) -> Option<String> {
    let notable = shares.filter(|&(_, share)| share >= LEAST_LISTED);
    let parts: Vec<_> = notable
        .map(|(label, share)| format!("{label} {}", percent(share)))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn held_up_by(kernel: &Kernel) -> Option<String> {
    let code = kernel.code.as_ref().filter(|_| !kernel.has_few_samples())?;
    let (mut sums, whole) = (BTreeMap::<&str, f64>::new(), kernel.samples().cycles);
    for cause in code.causes.values() {
        let label = match cause.sort.kind {
            Other => cause.sort.pipe.describe(),
            kind => kind.describe(),
        };
        *sums.entry(label).or_default() += (cause.awaited.cycles + cause.queued.cycles) / whole;
    }
    for (label, reasons) in [
        (
            "issuing instructions",
            &["selected", "not_selected", "dispatch_stall"][..],
        ),
        ("arithmetic latency", &["wait"]),
        ("tensor-core products", &["gmma", "warpgroup_arrive"]),
        ("stores at exit", &["drain"]),
        (
            "branches and fetching",
            &["branch_resolving", "no_instructions"],
        ),
    ] {
        let samples: Samples = reasons.iter().map(|reason| kernel.stalls.of(reason)).sum();
        sums.insert(label, samples.cycles / whole);
    }
    list(ranked(sums).into_iter().take(4))
}

/// Fits "with …" and "limited by …".
pub fn limiter(config: &LaunchConfig, limit: Limit) -> String {
    match limit {
        Limit::Warps | Limit::Blocks => {
            format!("blocks of {}", counted(volume(config.block), "thread"))
        }
        Limit::Registers => format!("{} registers a thread", config.registers),
        Limit::SharedMemory => format!(
            "{} of shared memory a block",
            bytes(config.shared_bytes.into())
        ),
    }
}

fn occupancy_words(config: &LaunchConfig, residency: Residency) -> String {
    let (warps, most) = (residency.warps(), residency.max_warps);
    let mut words = format!(
        "{} in theory ({warps} of {most} warps an SM)",
        percent(residency.occupancy())
    );
    if warps < most {
        words += &format!(", limited by {}", limiter(config, residency.limit));
    }
    if residency.launched_warps() < warps {
        words += &format!("; the grid gives an SM only {}", residency.launched_warps());
    }
    words
}

fn wave_words(residency: Residency) -> String {
    let (tail, wave) = (residency.tail_blocks(), residency.wave_blocks());
    let mut words = match residency.waves() {
        ..1.0 => format!(
            "under one: {} where {} fit at once",
            counted(tail, "block"),
            count(wave)
        ),
        waves if tail == wave => {
            format!("{waves}, of {} each, with no tail", counted(wave, "block"))
        }
        waves => format!(
            "{waves:.2}, of {} each; the last has {}",
            counted(wave, "block"),
            count(tail)
        ),
    };
    if residency.tail_idle() >= LEAST_LISTED {
        words += &format!(
            ", which leaves SMs without a block {} of the time",
            percent(residency.tail_idle())
        );
    }
    words
}

fn issue_words(issue: &IssueRate) -> String {
    let warp = format!(
        "a warp issues once in {:.1} cycles",
        issue.cycles_per_instruction
    );
    match issue.max_rate {
        Some(rate) => format!("up to {} of the schedulers' cycles; {warp}", percent(rate)),
        None => warp,
    }
}

fn mix_words(kernel: &Kernel, mix: &[PipeShare]) -> Option<String> {
    let why_not = match kernel.code {
        _ if kernel.samples().count == 0 => return None,
        Some(_) => "unknown: too few samples fell on an issuing warp",
        None if kernel.cubin.is_none() => {
            "unknown, like its spills and use of each pipe: its cubin was not saved"
        }
        None => "unknown, like its spills and use of each pipe: its code could not be read",
    };
    list(mix.iter().map(|pipe| (pipe.label, pipe.share))).or(Some(why_not.into()))
}

fn tensor_words(has_instructions: bool, issued: Option<&Code>) -> &'static str {
    match issued.map(|code| code.issued(|sort| sort.pipe == Pipe::Tensor)) {
        _ if !has_instructions => "not used",
        Some(0.0) => "in its code, but not seen to run",
        _ => "used",
    }
}

fn spill_words(kernel: &Kernel, spills: Option<&Spills>) -> Option<String> {
    let local = kernel
        .config()
        .map(|config| config.local_bytes_per_thread)
        .filter(|&size| size > 0);
    let local = local.map(|size| format!("{} of local memory a thread", bytes(size.into())));
    let Some(spills) = spills else {
        return local.map(|local| format!("possibly: {local}"));
    };
    let mut parts = vec![match spills.spill_instructions {
        0 => "none".into(),
        some => format!("{} on the stack", counted(some, "instruction")),
    }];
    if spills.array_instructions > 0 {
        parts.push(format!(
            "{} on local arrays",
            counted(spills.array_instructions, "instruction")
        ));
    }
    let share = spills.issued_share.filter(|&share| share > 0.0);
    parts.extend(share.map(|share| format!("{} of those issued", percent(share))));
    parts.extend(local);
    Some(parts.join("; "))
}
