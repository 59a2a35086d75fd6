//! Builds to which CUPTI gave one checksum.

use gpuprof_record::{CubinCrc, Record};
use gpuprof_report::model::Profile;
use gpuprof_report::synthetic::Recording;

use crate::{MS, note};

const GATHER: &str = "_Z6gatherPKfPf";
const SET: CubinCrc = CubinCrc(99);

/// Builds 1 and 2 of a recorded kernel, the second with each `opcode` changed in `byte`.
fn profile(launched: &[u64], opcode: u16, byte: usize) -> Profile {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings");
    let first = std::fs::read(format!("{folder}/lines/613769314.cubin")).unwrap();
    let mut second = first.clone();
    // Code starts on a multiple of 128 bytes, and an instruction that always runs has a 7 before its opcode.
    for instruction in second.chunks_exact_mut(16) {
        if instruction[..2] == (0x7000 | opcode).to_le_bytes() {
            instruction[byte] ^= 1;
        }
    }
    let mut run = Recording::new(1);
    let site = run.launch_site(&["main"]);
    run.cubin(CubinCrc(1), &first).cubin(CubinCrc(2), &second);
    run.push(Record::SimilarBuilds {
        id: SET,
        builds: vec![CubinCrc(1), CubinCrc(2)],
    });
    for &build in launched {
        let shape = run.kernel_with(GATHER, |kernel| kernel.build = Some(CubinCrc(build)));
        run.launch(site, shape, build * MS, MS);
    }
    run.pc_samples(
        SET,
        GATHER,
        10,
        &[(0x80, "long_scoreboard", 300), (0x90, "wait", 200)],
    );
    run.end(9 * MS).load()
}

/// A multiplication by a constant, whose register is in byte 2 and whose constant starts in byte 4.
const IMAD_WIDE: u16 = 0x825;

#[test]
fn the_only_build_that_ran_gets_the_samples() {
    let profile = profile(&[2], IMAD_WIDE, 2);
    let [kernel] = &profile.kernels[..] else {
        panic!("one row")
    };
    assert_eq!(
        (kernel.build, kernel.samples().count),
        (Some(CubinCrc(2)), 500)
    );
    assert!(
        kernel.causes_known
            && profile
                .notes
                .iter()
                .all(|note| note.code != "ambiguous_build")
    );
}

#[test]
fn builds_that_both_ran_share_a_row_with_causes_only_if_constants_alone_differ() {
    for (byte, has_causes) in [(4, true), (2, false)] {
        let profile = profile(&[1, 2], IMAD_WIDE, byte);
        let [kernel] = &profile.kernels[..] else {
            panic!("one row")
        };
        let placed: u64 = kernel.lines.iter().map(|line| line.samples().count).sum();
        assert_eq!(
            (kernel.launches.count, kernel.samples().count, placed),
            (2, 500, 500)
        );
        assert_eq!(
            (kernel.causes_known, kernel.cubin.is_some()),
            (has_causes, has_causes)
        );
        assert!(note(&profile, "ambiguous_build").contains("gather"));
    }
}
