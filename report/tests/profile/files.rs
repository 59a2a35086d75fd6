use std::path::Path;

use gpuprof_record::{Notice, Record, ShapeId, SiteId, counts, file};
use gpuprof_report::model::{ProcessId, Profile};
use gpuprof_report::synthetic::Recording;
use gpuprof_report::timeline::{self, Event};
use gpuprof_report::{LoadError, Progress, Request};

use crate::{MS, codes, note};

fn load(folders: &[&Path]) -> Result<Profile, LoadError> {
    gpuprof_report::load(
        &Request {
            folders: folders.iter().map(Into::into).collect(),
            ..Request::default()
        },
        &Progress::default(),
    )
}

fn launches(pid: u32, count: u64) -> Recording {
    let mut run = Recording::new(pid);
    let (site, kernel) = (run.launch_site(&["main"]), run.kernel("k"));
    for turn in 0..count {
        run.launch(site, kernel, turn * MS, MS);
    }
    run.tally.kernels = count;
    run.end(count * MS).clone()
}

/// A frame for each record, so that a cut can fall between any two.
fn framed(run: &Recording) -> Vec<u8> {
    let (mut bytes, mut frame) = (file::header(&run.tally), file::FrameBuilder::default());
    for record in [&Record::Process(run.process.clone())]
        .into_iter()
        .chain(&run.records)
    {
        frame.push(record);
        bytes.extend(frame.finish());
    }
    bytes
}

#[test]
fn a_file_cut_at_any_byte_opens_as_incomplete_or_gives_an_error() {
    let (folder, run) = (tempfile::tempdir().unwrap(), launches(1, 3));
    let (path, bytes) = (run.write(folder.path()), framed(&run));
    let mut opened = 0;
    for length in 0..bytes.len() {
        std::fs::write(&path, &bytes[..length]).unwrap();
        match load(&[folder.path()]) {
            Ok(profile) => {
                let recorded = profile
                    .kernels
                    .first()
                    .map_or(0, |kernel| kernel.launches.count);
                assert_eq!(
                    (
                        recorded + profile.processes[0].lost_launches,
                        profile.processes[0].complete
                    ),
                    (3, false)
                );
                assert!(
                    note(&profile, "incomplete").contains("pid 1") && !profile.has_note("no_cuda")
                );
                opened += 1;
            }
            Err(error) => assert!(opened == 0 && matches!(error, LoadError::Unreadable { .. })),
        }
    }
    assert!(opened > bytes.len() / 2);
}

#[test]
fn damage_costs_the_rest_of_one_file_and_a_newer_file_only_itself() {
    let (folder, run) = (tempfile::tempdir().unwrap(), launches(1, 3));
    let (damaged, newer) = (
        run.write(folder.path()),
        launches(2, 1).write(folder.path()),
    );
    let mut bytes = framed(&run);
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&damaged, &bytes).unwrap();
    bytes[8] = 99;
    std::fs::write(newer, &bytes).unwrap();
    let profile = load(&[folder.path()]).unwrap();
    assert_eq!(profile.kernels[0].launches.count, 3);
    assert_eq!(
        codes(&profile)[..3],
        ["unreadable_file", "damaged_file", "incomplete"]
    );
    assert!(note(&profile, "incomplete").contains("3.00 ms"));

    std::fs::remove_file(damaged).unwrap();
    assert!(
        load(&[folder.path()])
            .unwrap_err()
            .to_string()
            .contains("upgrade gpuprof")
    );
}

#[test]
fn folders_merge_and_a_file_given_twice_counts_once() {
    let [a, b] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    launches(1, 2).write(a.path());
    launches(1, 5).write(b.path());
    let profile = load(&[a.path(), b.path(), a.path()]).unwrap();
    assert_eq!(
        (profile.kernels[0].launches.count, codes(&profile)),
        (5, vec![])
    );

    let mut other = launches(2, 1);
    other.process.job = "other".into();
    other.write(b.path());
    let profile = load(&[a.path(), b.path()]).unwrap();
    assert_eq!(
        (profile.kernels[0].launches.count, codes(&profile)),
        (6, vec!["several_jobs"])
    );
}

#[test]
fn what_is_no_profile_is_called_that() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(
        load(&[folder.path()]),
        Err(LoadError::NotAProfile(_))
    ));
    assert!(matches!(
        load(&[&folder.path().join("absent")]),
        Err(LoadError::Folder { .. })
    ));
}

#[test]
fn recorded_plus_lost_equals_launched() {
    let mut run = launches(1, 3);
    (
        run.tally.kernels,
        run.tally.launches_without_record,
        run.tally.write_errno,
    ) = (10, 2, 28);
    let profile = run.load();
    assert!(note(&profile, "lost_launches").starts_with(
        "Of 12 kernel launches, 3 were recorded and 9 lost: 7 could not be written; 2 got no record"
    ));
    assert!(note(&profile, "write_failed").contains("No space left"));
}

#[test]
fn records_that_come_after_a_failed_exec_are_not_also_lost() {
    let mut run = launches(1, 3);
    let (site, kernel) = (run.launch_site(&["main"]), run.kernel("k"));
    run.launch(site, kernel, 4 * MS, MS);
    run.tally.kernels = 4;
    (run.tally.made_launches, run.tally.launches_without_record) = (5, 2);
    assert_eq!(run.load().processes[0].lost_launches, 1);
}

#[test]
fn a_graph_s_kernels_count_as_lost_unless_the_last_flush_came_after_them() {
    for (ended, lost) in [(0, 2), (1, 0)] {
        let folder = tempfile::tempdir().unwrap();
        let mut run = launches(1, 3);
        (run.tally.made_launches, run.tally.made_graph_kernels) = (3, 2);
        let file = folder.path().join("one.frames");
        std::fs::write(&file, framed(&run)).unwrap();
        let mut page = [3_u64, 2, 0, ended].map(u64::to_le_bytes).concat();
        page.resize(counts::PAGE_BYTES, 0);
        std::fs::write(counts::beside(&file), page).unwrap();
        let profile = load(&[folder.path()]).unwrap();
        assert_eq!(profile.processes[0].lost_launches, lost);
    }
}

#[test]
fn undefined_ids_are_noted() {
    let mut run = launches(1, 1);
    let kernel = run.kernel("k");
    let profile = run
        .op((SiteId(99), 0), kernel, 0, 1)
        .op((SiteId(99), 0), ShapeId(99), 0, 1)
        .end(MS)
        .load();
    assert_eq!(
        (profile.kernels[0].launches.count, codes(&profile)),
        (2, vec!["undefined_ids"])
    );
}

#[test]
fn an_absence_of_gpu_data_is_explained_once() {
    let mut run = Recording::new(1);
    assert_eq!(codes(&run.end(1).load()), ["no_gpu_work"]);
    run.records
        .retain(|record| !matches!(record, Record::CudaStarted { .. }));
    assert_eq!(codes(&run.load()), ["no_cuda"]);
    assert_eq!(
        codes(&run.push(Record::Note(Notice::NoDriver.into())).load()),
        ["no_driver"]
    );
}

#[test]
fn the_timeline_is_what_the_model_counted_even_if_the_file_has_grown() {
    let folder = tempfile::tempdir().unwrap();
    let running = |count| {
        let mut run = launches(1, count);
        run.records.pop();
        run.tally.kernels = 0;
        run
    };
    let path = running(2).write(folder.path());
    std::fs::write(&path, framed(&running(2))).unwrap();
    let profile = load(&[folder.path()]).unwrap();
    std::fs::write(&path, framed(&running(9))).unwrap();
    let mut ops = Vec::new();
    let collect = |event| {
        if let Event::Op {
            start_ns,
            shape,
            site,
            ..
        } = event
        {
            ops.push((start_ns, shape, site));
        }
        Ok::<_, file::Error>(())
    };
    timeline::stream(&profile, ProcessId(0), collect).unwrap();
    let work = profile.work[0];
    assert_eq!(
        ops,
        [(0, work.shape, work.site), (MS, work.shape, work.site)]
    );
}
