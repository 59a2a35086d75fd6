//! A process's snapshots.

use gpuprof_model::Snapshots;
use gpuprof_record::snapshot::{Launched, Occasion, Snapshot};

use crate::tables::Tables;

pub fn add(snapshots: &mut Snapshots, snapshot: Snapshot) {
    let is_final = |last: &Snapshot| last.occasion != Occasion::Asked;
    match snapshot.occasion {
        Occasion::Failure(_) => snapshots.failure = Some(snapshot),
        Occasion::Asked if snapshots.last.as_ref().is_some_and(is_final) => {}
        _ => snapshots.last = Some(snapshot),
    }
}

/// The process has ended in order.
pub fn end(snapshots: &mut Snapshots) {
    (snapshots.last).take_if(|last| last.occasion == Occasion::Asked);
}

pub fn with_names(snapshots: &Snapshots, tables: &Tables) -> Snapshots {
    let both = || snapshots.last.iter().chain(&snapshots.failure);
    let launches = both()
        .flat_map(|it| &it.streams)
        .flat_map(|it| &it.launches);
    let kernels = launches.filter_map(|launch| match launch.work {
        Launched::Kernel(name) => name,
        Launched::Graph(_) => None,
    });
    let calls = both().flat_map(|it| &it.threads).filter_map(|it| it.call);
    let names = kernels.chain(calls.map(|call| call.api));
    Snapshots {
        names: names.map(|id| (id, tables.name(id))).collect(),
        ..snapshots.clone()
    }
}
