use gpuprof_counters::{Core, EntryKind, Refusal, catalog};

use crate::trees::*;

fn every_core() -> [(Tree, Core); 18] {
    [
        (intel(0x55), Core::Skylake),
        (intel(0x8c), Core::IceLakeClient),
        (intel(0x6a), Core::IceLakeServer),
        (intel(0xcf), Core::GoldenCove),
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
        [Core::GoldenCove, Core::Other]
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
                .map(|term| term.codes[0].config[0] as i64 * if term.subtracted { -1 } else { 1 })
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
