//! Finds the saved text of the files that kernels' lines and call sites name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gpuprof_model::{CubinCrc, Kernel, LineKind, Profile, Source, SourceState, Text, call_sites};
use gpuprof_record::blob::BlobId;
use gpuprof_record::resolved;
use gpuprof_resolve::{LineEnds, Resolution, source_lines};
use rustc_hash::FxHashMap;

use super::scan::Scan;

/// A process with the source entries of its sidecar.
pub type Saved<'a> = (
    &'a Scan,
    &'a Resolution,
    FxHashMap<String, resolved::SourceState>,
);

/// A saved text, whether it is stale, and how its compiler counted lines.
type Found = (BlobId, bool, LineEnds);

pub fn attach(kernels: &mut [Kernel], processes: &[Saved]) {
    let mut texts: FxHashMap<Found, Arc<Source>> = FxHashMap::default();
    for kernel in kernels
        .iter_mut()
        .filter(|kernel| kernel.line_kind == LineKind::Source)
    {
        let builds: Vec<CubinCrc> = match &kernel.similar_builds[..] {
            [] => kernel.build.into_iter().collect(),
            similar => similar.iter().map(|build| build.crc).collect(),
        };
        let files: BTreeSet<_> = kernel
            .lines
            .iter()
            .flat_map(|line| line.inlined_at.iter().chain([&line.place]))
            .map(|place| &place.file)
            .collect();
        for file in files {
            let of_build = |&crc| match locate(Some(crc), file, processes) {
                Ok((folder, found)) => texts
                    .entry(found)
                    .or_insert_with(|| Arc::new(read(folder, found)))
                    .clone(),
                Err(reason) => Arc::new(missing(reason)),
            };
            let source = builds.iter().map(of_build).reduce(in_common);
            kernel
                .sources
                .extend(source.map(|source| (file.clone(), source)));
        }
    }
}

/// Similar builds are often made from texts of one name that differ in a constant.
fn in_common(one: Arc<Source>, other: Arc<Source>) -> Arc<Source> {
    if one == other || one.lines.is_empty() {
        return one;
    } else if other.lines.is_empty() {
        return other;
    }
    let line = |(one, other): (&String, &String)| match one == other {
        true => one.clone(),
        false => "(the builds differ here)".into(),
    };
    Arc::new(Source {
        lines: one.lines.iter().zip(&other.lines).map(line).collect(),
        state: one.state.clone(),
    })
}

pub fn of_call_sites(profile: &Profile, processes: &[Saved]) -> BTreeMap<Text, Source> {
    let sites = call_sites(profile).into_iter().flatten();
    let files: BTreeSet<&Text> = sites
        .filter_map(|site| profile[site].file.as_ref())
        .collect();
    let source = |file: &Text| match locate(None, file, processes) {
        Ok((folder, found)) => read(folder, found),
        Err(reason) => missing(reason),
    };
    files
        .into_iter()
        .map(|file| (file.clone(), source(file)))
        .collect()
}

/// Host code has no `crc`. Gives the folder and the text in it; or why there is none.
fn locate<'a>(
    crc: Option<CubinCrc>,
    file: &str,
    processes: &[Saved<'a>],
) -> Result<(&'a Resolution, Found), String> {
    let mut reason = "it was not saved in the profile; find it with --source-map FROM=TO";
    for (scan, resolution, saved) in processes
        .iter()
        .filter(|(scan, ..)| crc.is_none_or(|crc| scan.tables.cubins.contains_key(&crc)))
    {
        match (
            crc.and_then(|crc| scan.tables.compiled_text(crc, file)),
            saved.get(file),
        ) {
            (Some(blob), _) => return Ok((resolution, (blob, false, LineEnds::NothingElse))),
            (None, Some(&resolved::SourceState::Saved(blob))) => {
                return Ok((resolution, (blob, false, LineEnds::LoneCrToo)));
            }
            (None, Some(&resolved::SourceState::Stale(blob))) => {
                return Ok((resolution, (blob, true, LineEnds::LoneCrToo)));
            }
            _ if scan.imported.is_some() => reason = "a trace holds no source text",
            _ if !scan.info.save_source => reason = "it was recorded with --no-source",
            (None, Some(resolved::SourceState::Missing { reason: why })) => reason = why,
            (None, None) if resolution.skipped_untrusted() => {
                reason = "it was not saved in the profile; let gpuprof look for it with --resolve, or find it with --source-map FROM=TO"
            }
            (None, None) => {}
        }
    }
    Err(reason.into())
}

fn read(folder: &Resolution, (blob, stale, ends): Found) -> Source {
    match folder.blob(blob) {
        Ok(bytes) => Source {
            lines: source_lines(&bytes, ends),
            state: if stale {
                SourceState::Stale
            } else {
                SourceState::Saved
            },
        },
        Err(error) => missing(format!("its saved copy cannot be read: {error}")),
    }
}

fn missing(reason: String) -> Source {
    Source {
        lines: Vec::new(),
        state: SourceState::Missing { reason },
    }
}
