use std::collections::BTreeMap;
use std::process::Command;

use super::*;

fn listed(layout: Layout) -> BTreeMap<String, u64> {
    let mut values = vec![
        ("object_type", Some(OBJECT_TYPE)),
        ("object_size", Some(OBJECT_SIZE)),
        ("bytes_data", Some(BYTES_DATA)),
        ("text_length", Some(TEXT_LENGTH)),
        ("text_state", Some(TEXT_STATE)),
        ("thread_next", Some(THREAD_NEXT)),
        ("ascii_data", Some(layout.ascii_data)),
        ("compact_data", Some(layout.compact_data)),
        ("thread_pthread", Some(layout.thread_pthread)),
        ("thread_id", layout.thread_id),
        ("thread_cframe", layout.thread_cframe),
        ("frame_previous", Some(layout.frame_previous)),
        ("frame_code", Some(layout.frame_code)),
        ("frame_position", Some(layout.frame_position)),
        ("code_instructions", layout.code_instructions),
        ("code_first_line", Some(layout.code_first_line)),
        ("code_flags", Some(layout.code_flags)),
        ("resumable_flags", Some(RESUMABLE_FLAGS.into())),
        ("code_file", Some(layout.code_file)),
        ("code_name", Some(layout.code_name)),
        ("code_lines", Some(layout.code_lines)),
        ("code_version", layout.code_version),
    ];
    let mut add = |name, value| values.push((name, Some(value)));
    match layout.roots {
        Roots::Fixed {
            main_state,
            first_thread,
        } => {
            add("main_state", main_state);
            add("first_thread", first_thread);
        }
        Roots::Published {
            first_state_at,
            first_thread_at,
        } => {
            add("first_state_at", first_state_at);
            add("first_thread_at", first_thread_at);
            add("main_after_first", 8);
        }
    }
    match layout.top_frame {
        TopFrame::InThread(offset) => add("thread_frame", offset),
        TopFrame::InCFrame(offset) => add("cframe_frame", offset),
    }
    match layout.entries {
        Entries::EachFrame { cframe_previous } => add("cframe_previous", cframe_previous),
        Entries::Flagged {
            cframe_previous,
            frame_is_entry,
        } => {
            add("cframe_previous", cframe_previous);
            add("frame_is_entry", frame_is_entry);
        }
        Entries::Marker { frame_owner } => {
            add("frame_owner", frame_owner);
            add("entry_owner", ENTRY_OWNER.into());
        }
    }
    values
        .into_iter()
        .filter_map(|(name, value)| Some((name.into(), value?)))
        .collect()
}

#[test]
#[ignore = "needs Python 3.10 to 3.14: run tests/run-heavy"]
fn each_layout_equals_that_of_its_headers() {
    let tools = std::env::var("TEST_TOOLS").expect("TEST_TOOLS is not set");
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("layout");
    for minor in 10..=14 {
        let compiler = Command::new("cc")
            .args(["-Wall", "-Wextra", "-Werror", "-isystem"])
            .arg(format!("{tools}/python3.{minor}/include/python3.{minor}"))
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/programs/python_layout.c"
            ))
            .arg("-o")
            .arg(&program)
            .status();
        assert!(compiler.unwrap().success());
        let printed = String::from_utf8(Command::new(&program).output().unwrap().stdout).unwrap();
        let from_headers: BTreeMap<String, u64> = (printed.lines())
            .map(|line| line.split_once(' ').unwrap())
            .map(|(name, value)| (name.into(), value.parse().unwrap()))
            .collect();
        assert_eq!(
            listed(for_version(u32::from_be_bytes([3, minor, 0, 0xf0])).unwrap()),
            from_headers,
            "3.{minor}"
        );
    }
}

#[test]
fn other_interpreters_have_no_layout() {
    assert!(for_version(0x030e_00c1).is_some());
    for version in [
        0x0207_12f0,
        0x0309_12f0,
        0x030f_00f0,
        0x030e_00a3,
        0x030e_00b1,
        0,
    ] {
        assert!(for_version(version).is_none(), "{version:x}");
    }
}
