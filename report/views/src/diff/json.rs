//! A comparison in JSON. No list is cut, and fields are only ever added.

use gpuprof_analysis::diff::{Change, Diff, KernelDiff, KernelSide, Part};
use gpuprof_model::{Place, Profile};
use serde_json::{Value, json};

pub fn value(diff: &Diff) -> Value {
    let folders = |profile: &Profile| -> Value {
        profile
            .folders
            .iter()
            .map(|folder| folder.to_string_lossy())
            .collect()
    };
    json!({
        "schema": crate::json::SCHEMA,
        "old": folders(diff.old),
        "new": folders(diff.new),
        "fail_above_percent": super::threshold_percent(diff),
        "per_launch": diff.settings.per_launch,
        "outcome": diff.outcome,
        "warnings": diff.warnings.iter().map(|note| json!({ "code": note.code, "message": note.message })).collect::<Value>(),
        "gpu_time": change(diff.gpu_time),
        "kernel_time": change(diff.kernel_time),
        "total_regressed": diff.total_regressed,
        "kernels": diff.kernels.iter().map(kernel).collect::<Value>(),
    })
}

fn change(change: Change) -> Value {
    json!({ "old_ns": change.old_ns, "new_ns": change.new_ns, "noise_ns": change.noise_ns, "rise": change.rise(), "trend": change.trend() })
}

fn side(side: &KernelSide) -> Value {
    json!({
        "id": side.main.id,
        "builds": side.builds,
        "launches": side.launches.count,
        "gpu_time_ns": side.launches.measured_ns(),
        "share": side.share,
        "registers": side.registers(),
        "debug_info": side.main.debug_info,
    })
}

fn with_part(mut row: Value, part: Part) -> Value {
    row["old_share"] = json!(part.old_share);
    row["new_share"] = json!(part.new_share);
    row["time"] = change(part.time);
    row
}

fn kernel(kernel: &KernelDiff) -> Value {
    let place = |place: &Option<Place>| {
        place
            .as_ref()
            .map(|place| json!({ "file": *place.file, "line": place.line }))
    };
    let stalls = kernel
        .stalls
        .iter()
        .map(|stall| with_part(json!({ "reason": stall.reason }), stall.part));
    let lines = kernel.lines.iter().map(|line| {
        with_part(
            json!({ "old": place(&line.old), "new": place(&line.new), "text": line.text }),
            line.part,
        )
    });
    json!({
        "name": kernel.name,
        "symbol": kernel.symbol,
        "status": match (&kernel.old, &kernel.new) {
            (None, _) => "new",
            (_, None) => "vanished",
            _ => "matched",
        },
        "regressed": kernel.regressed,
        "builds": kernel.builds.iter().map(self::kernel).collect::<Value>(),
        "old": kernel.old.as_ref().map(side),
        "new": kernel.new.as_ref().map(side),
        "mean": kernel.mean.map(change),
        "stalls": stalls.collect::<Value>(),
        "lines_matched_by": kernel.lines_matched_by,
        "lines": lines.collect::<Value>(),
    })
}
