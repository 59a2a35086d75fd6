//! What a kernel's page says about its kind.

use gpuprof_record::Kernel as Launch;
use gpuprof_report::model::Profile;
use serde_json::{Value, json};

use crate::findings::kernels::launched;
use crate::lines::as_launched;
use crate::{MS, Options, all_views, json};

fn character(profile: &Profile, name: &str) -> Value {
    let report = json(profile);
    let mut kernels = report["kernels"].as_array().unwrap().iter();
    kernels.find(|kernel| kernel["name"] == name).unwrap()["character"].clone()
}

fn fact<'a>(character: &'a Value, label: &str) -> Option<&'a str> {
    let mut facts = character["facts"].as_array().unwrap().iter();
    facts.find(|fact| fact["label"] == label)?["text"].as_str()
}

fn of_launch(change: impl FnOnce(&mut Launch)) -> Value {
    character(&launched("k", MS, 1, change), "k")
}

#[test]
fn occupancy_names_its_limit() {
    for (block, registers, shared_bytes, warps, limit) in [
        (256, 32, 0, 64, None),
        (256, 33, 0, 48, Some("registers")),
        (384, 168, 0, 12, Some("registers")),
        (256, 22, 32_768, 48, Some("shared_memory")),
        (32, 16, 0, 32, Some("block_size")),
        (768, 16, 0, 48, Some("block_size")),
    ] {
        let character = of_launch(|launch| {
            (launch.block, launch.registers, launch.shared_bytes) =
                ([block, 1, 1], registers, shared_bytes);
        });
        let occupancy = &character["occupancy"];
        assert_eq!(
            json!([occupancy["warps_per_sm"], occupancy["limit"]]),
            json!([warps, limit])
        );
    }
}

#[test]
fn waves_show_the_tail() {
    for (blocks, words) in [
        (264, "2, of 132 blocks each, with no tail"),
        (
            133,
            "1.01, of 132 blocks each; the last has 1, which leaves SMs without a block 50% of the time",
        ),
        (
            33,
            "under one: 33 blocks where 132 fit at once, which leaves SMs without a block 75% of the time",
        ),
    ] {
        let character =
            of_launch(|launch| (launch.grid, launch.shared_bytes) = ([blocks, 1, 1], 200_000));
        assert_eq!(fact(&character, "Waves"), Some(words));
    }
}

#[test]
fn what_only_samples_and_code_can_tell_is_not_made_up() {
    let character = of_launch(|_| {});
    for field in ["issue", "tensor_cores", "spills"] {
        assert!(character[field].is_null(), "{field}");
    }
    assert_eq!(
        (fact(&character, "Spills"), fact(&character, "Tensor cores")),
        (None, None)
    );
}

/// A round of its loop has 85 instructions: 32 multiply-adds, 2 address products, and 42 shared accesses.
#[test]
fn a_kernel_is_described_alike_with_and_without_lines() {
    for recording in ["jit-source", "jit-off"] {
        let profile = as_launched(recording).load();
        let character = character(&profile, "matmul");
        for (at, pipe, instructions) in [(0, "shared", 42.0), (1, "fma", 34.0)] {
            assert_eq!(character["mix"][at]["pipe"], pipe);
            assert!(
                (character["mix"][at]["share"].as_f64().unwrap() - instructions / 85.0).abs()
                    < 0.02
            );
        }
        assert_eq!(
            [fact(&character, "Tensor cores"), fact(&character, "Spills")],
            [Some("not used"), Some("none")]
        );
        assert!(
            fact(&character, "Held up by")
                .unwrap()
                .starts_with("shared-memory load 5")
        );
        let options = Options {
            kernel: Some("matmul".into()),
            all: false,
        };
        let [text, markdown, ..] = all_views(&profile, &options);
        assert!(
            [text, markdown]
                .iter()
                .all(|view| view.contains("in theory") && view.contains("not used"))
        );
    }
}

/// Its loop has 8 special functions in 36 instructions, and the pipe takes one in 8 cycles: 56%.
#[test]
fn the_issue_rate_is_a_close_upper_bound() {
    let rate = character(&as_launched("lines").load(), "math_bound")["issue"]["max_rate"]
        .as_f64()
        .unwrap();
    assert!((0.56..0.66).contains(&rate), "{rate}");
}
