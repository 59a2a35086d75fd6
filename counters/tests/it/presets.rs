use gpuprof_counters::{Core, EntryKind, Refusal, catalog, preset_table};

use crate::trees::*;

fn every_core() -> [(Tree, Core); 20] {
    [
        (intel(0x9e), Core::Skylake),
        (intel(0x55), Core::SkylakeServer),
        (intel(0x8c), Core::IceLakeClient),
        (intel(0x6a), Core::IceLakeServer),
        (intel(0xcf), Core::GoldenCoveServer),
        (intel(0xb7), Core::GoldenCoveClient),
        (intel(0x3f), Core::Other),
        (amd(23, 0x01), Core::Other),
        (amd(23, 0x31), Core::Zen2),
        (epyc_vm(), Core::Zen3),
        (amd(25, 0x11), Core::Zen4),
        (amd(25, 0xa0), Core::Zen4),
        (amd(26, 0x02), Core::Zen5),
        (arm(0xd0c), Core::NeoverseN1),
        (arm(0xd49), Core::NeoverseN2),
        (arm(0xd8e), Core::NeoverseN3),
        (arm(0xd40), Core::NeoverseV1),
        (arm(0xd4f), Core::NeoverseV2),
        (arm(0xd84), Core::NeoverseV3),
        (arm(0xd08), Core::Other),
    ]
}

#[test]
fn cores_are_told_apart() {
    for (tree, core) in every_core() {
        assert_eq!(tree.machine().cores(), [core]);
    }
    assert_eq!(
        alder_lake().machine().cores(),
        [Core::GoldenCoveClient, Core::Other]
    );
    assert_eq!(Tree::new("").machine().cores(), [Core::Other]);
}

#[test]
fn on_every_core_a_preset_has_cited_counters_or_a_reason() {
    for tree in every_core()
        .map(|(tree, _)| tree)
        .into_iter()
        .chain([alder_lake()])
    {
        let presets: Vec<_> = catalog(&tree.machine())
            .into_iter()
            .filter(|entry| entry.kind == EntryKind::Preset)
            .collect();
        assert!(presets.len() >= 32);
        for entry in presets {
            match tree.event(&entry.name).terms {
                Ok(terms) => assert!(
                    entry.derived == (terms.len() > 1) && !entry.sources.is_empty(),
                    "{entry:?}"
                ),
                Err(refusal) => assert!(
                    entry.maps_to.is_none() && matches!(refusal, Refusal::NoMapping { .. }),
                    "{entry:?}"
                ),
            }
        }
    }
}

#[test]
fn neoverse_l1_presets_build_on_l1i_cache() {
    for part in [0xd0c, 0xd49, 0xd8e, 0xd40, 0xd4f, 0xd84] {
        let tree = arm(part);
        let signed = |name| -> Vec<i64> {
            let terms = tree.event(name).terms.unwrap();
            terms
                .iter()
                .map(|term| term.codes[0].config[0] as i64 * i64::from(term.factor))
                .collect()
        };
        assert_eq!(signed("L1I_CACHE_ACCESS"), [0x14]);
        assert_eq!(signed("PAPI_L1_ICA"), [0x14]);
        assert_eq!(signed("PAPI_L1_ICH"), [0x14, -0x01]);
        assert_eq!(signed("PAPI_L1_TCA"), [0x04, 0x14]);
        assert_eq!(signed("PAPI_L1_TCH"), [0x04, -0x03, 0x14, -0x01]);
    }
}

#[test]
fn a_preset_follows_its_cores_codes() {
    assert_eq!(intel(0x6a).codes("PAPI_TLB_IM"), [(4, 0x0e85)]);
    assert_eq!(intel(0x8f).codes("PAPI_TLB_IM"), [(4, 0x0e11)]);
    assert!(
        amd(25, 0x11)
            .event("PAPI_L3_TCM")
            .terms
            .unwrap_err()
            .cause()
            .contains("per core complex")
    );
}

/// The numbers of presets in PAPI's `papi_events.csv`.
#[test]
fn every_preset_that_papi_has_is_here() {
    let in_papi = |(tree, core): (Tree, Core)| {
        let has = |name: &str| {
            tree.event(name)
                .mapping
                .is_some_and(|mapping| mapping.in_papi == Some(true))
        };
        let entries = catalog(&tree.machine());
        let presets = entries
            .iter()
            .filter(|entry| entry.kind == EntryKind::Preset);
        (core != Core::Other).then(|| presets.filter(|entry| has(&entry.name)).count())
    };
    let counts: Vec<usize> = every_core().into_iter().filter_map(in_papi).collect();
    assert_eq!(
        counts,
        [
            59, 59, 42, 42, 43, 10, 17, 27, 30, 30, 30, 28, 28, 0, 28, 47, 0
        ]
    );
}

#[test]
fn a_preset_is_papis_sum() {
    let (spr, zen4, zen5, v2) = (intel(0x8f), amd(25, 0x11), amd(26, 2), arm(0xd4f));
    for (tree, name, sum) in [
        (&zen4, "PAPI_TLB_DM", &[(1, 0xff45)][..]),
        (&zen4, "PAPI_TLB_IM", &[(1, 0x84), (1, 0xf85)]),
        (&zen4, "PAPI_L1_DCA", &[(1, 0x729)]),
        (&zen5, "PAPI_L1_DCA", &[(1, 0x729)]),
        (&zen4, "PAPI_FP_OPS", &[(1, 0x1f03)]),
        (&zen5, "PAPI_FP_OPS", &[(1, 0xf03)]),
        (&spr, "PAPI_L2_TCM", &[(1, 0x4f2e)]),
        (&intel(0x6a), "PAPI_L1_ICM", &[(1, 0xe424)]),
        (
            &spr,
            "PAPI_DP_OPS",
            &[(1, 0x1c7), (2, 0x4c7), (4, 0x10c7), (8, 0x40c7)],
        ),
        (
            &spr,
            "PAPI_HP_OPS",
            &[(1, 0x1cf), (8, 0x4cf), (16, 0x8cf), (32, 0x10cf)],
        ),
        (&v2, "PAPI_REF_CYC", &[(1, 0x4004)]),
        (&v2, "PAPI_FP_OPS", &[(1, 0x80c0), (1, 0x80c1)]),
        (&v2, "PAPI_STL_ICY", &[(1, 0x3c)]),
        (&arm(0xd0c), "PAPI_BR_PRC", &[(1, 0x12), (-1, 0x10)]),
    ] {
        let event = tree.event(name);
        let terms = event.terms.unwrap();
        let own: Vec<_> = terms
            .iter()
            .map(|term| (term.factor, term.codes[0].config[0]))
            .collect();
        assert_eq!(
            (&own[..], event.mapping.unwrap().differs_from_papi()),
            (sum, None),
            "{name}"
        );
    }
    let snoops = intel(0x55).event("PAPI_CA_SNP").terms.unwrap();
    assert_eq!(snoops[0].codes[0].config, [0x1b7, 0x3f_8001_85b7, 0, 0]);
}

#[test]
fn a_core_is_said_to_lack_an_event_only_if_it_does() {
    for part in [0xd49, 0xd8e, 0xd40, 0xd4f, 0xd84] {
        assert_eq!(arm(part).codes("PAPI_REF_CYC"), [(8, 0x4004)]);
    }
    let cause = |tree: Tree, name| tree.event(name).terms.unwrap_err().cause();
    assert!(cause(arm(0xd0c), "PAPI_REF_CYC").contains("has no CNT_CYCLES"));
    assert!(
        cause(arm(0xd4f), "PAPI_CSR_FAL")
            .ends_with("PAPI has no such preset for this core, and gpuprof adds none")
    );
    assert!(
        cause(intel(0x3f), "PAPI_L1_DCM").ends_with("only the kernel's generic events are known")
    );
}

/// `UPDATE_DOCS=1` writes it.
#[test]
fn the_manual_has_the_table_of_presets() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/counters.md");
    let manual = std::fs::read_to_string(path).unwrap();
    let (before, rest) = manual.split_at(manual.find("| preset | counts |").unwrap());
    let after = &rest[rest.find("\n\n").unwrap() + 1..];
    let fresh = format!("{before}{}{after}", preset_table());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &fresh).unwrap();
    } else {
        assert!(
            manual == fresh,
            "run `UPDATE_DOCS=1 cargo test -p gpuprof-counters`"
        );
    }
}
