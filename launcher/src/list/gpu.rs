//! GPU counters and stall reasons, tried as `gpuprof doctor` tries them.

use gpuprof_record::GpuCounter;
use gpuprof_report::stalls::REASONS;

use super::row::{About, Kind, Row};
use crate::doctor;

pub fn rows(wanted: impl Fn(&About) -> bool) -> Vec<Row> {
    let mut rows = Vec::new();
    let counters: Vec<_> = GpuCounter::ALL
        .into_iter()
        .map(|counter| (counter, about(counter)))
        .filter(|(_, about)| wanted(about))
        .collect();
    if !counters.is_empty() {
        let offered = doctor::offered_counters();
        rows.extend(counters.into_iter().map(|(counter, about)| {
            let state = match &offered {
                Ok(offered) if offered.contains(&counter) => Ok(about.name.clone()),
                Ok(_) => Err(gpuprof_record::Notice::CountersLeftOut {
                    gpu: "This GPU".into(),
                    names: about.name.clone(),
                }
                .to_string()),
                Err(reason) => Err(reason.message().to_owned()),
            };
            Row { about, state }
        }));
    }

    let known = || REASONS.iter().map(|reason| reason.name);
    let words = |name: &str| {
        REASONS
            .iter()
            .find(|reason| reason.name == name)
            .map(|reason| reason.words)
    };
    let reason = |name: &str| About::new(Kind::StallReason, name, words(name));
    if known().any(|name| wanted(&reason(name))) {
        let (names, state): (Vec<String>, _) = match doctor::offered_stall_reasons() {
            Ok(names) => (names, Ok(())),
            Err(reason) => (
                known().map(str::to_owned).collect(),
                Err(reason.message().to_owned()),
            ),
        };
        let abouts = names.iter().map(|name| reason(name)).filter(&wanted);
        rows.extend(abouts.map(|about| Row {
            state: state.clone().map(|()| about.name.clone()),
            about,
        }));
    }
    rows
}

fn about(counter: GpuCounter) -> About {
    let metrics: Vec<_> = counter
        .metrics()
        .iter()
        .map(|name| name.to_string_lossy())
        .collect();
    About {
        maps_to: Some(metrics.join(" or ")),
        ..About::new(Kind::GpuCounter, counter.name(), Some(counter.meaning()))
    }
}
