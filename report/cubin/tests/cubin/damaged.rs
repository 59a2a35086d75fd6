//! Damaged and hostile cubins give an error or bounded answers, never a panic.

use std::ops::Range;

use gpuprof_cubin::{Blame, Cubin, CubinError, MAX_INLINE_DEPTH};
use object::{Object, ObjectSection};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::recording;

fn section_range(bytes: &[u8], name: &str) -> Range<usize> {
    let file = object::File::parse(bytes).unwrap();
    let (start, size) = file.section_by_name(name).unwrap().file_range().unwrap();
    start as usize..(start + size) as usize
}

/// Points a section's header at new bytes, put at the file's end.
fn replace_section(bytes: &mut Vec<u8>, name: &str, data: &[u8]) {
    let index = object::File::parse(&bytes[..])
        .unwrap()
        .section_by_name(name)
        .unwrap()
        .index()
        .0;
    let header = usize::from_le_bytes(bytes[0x28..0x30].try_into().unwrap()) + index * 64;
    let extent = [bytes.len().to_le_bytes(), data.len().to_le_bytes()].concat();
    bytes[header + 24..header + 40].copy_from_slice(&extent);
    bytes.extend(data);
}

/// `jit-source`, with its function's line program replaced from just after the relocated address.
fn with_line_program(program: &[u8]) -> Vec<u8> {
    let mut bytes = recording::cubin("jit-source");
    let old = &bytes[section_range(&bytes, ".debug_line")];
    let address_end = old
        .windows(3)
        .position(|window| window == [0, 9, 2])
        .unwrap()
        + 11;
    let mut table = [&old[..address_end], program].concat();
    let length = table.len() as u32 - 4;
    table[..4].copy_from_slice(&length.to_le_bytes());
    replace_section(&mut bytes, ".debug_line", &table);
    bytes
}

fn inlined_row(caller: u16) -> [u8; 7] {
    [0, 4, 0x90, caller as u8 | 0x80, (caller >> 7) as u8, 0, 1]
}

fn read_everything(bytes: &[u8]) {
    let Ok(cubin) = Cubin::parse(bytes) else {
        return;
    };
    for symbol in cubin.symbols() {
        let function = cubin.function(symbol).unwrap();
        let code = function.machine_code().ok();
        for offset in (0..function.size_bytes()).step_by(176).chain([u64::MAX]) {
            assert!(function.source_chain(offset).len() <= MAX_INLINE_DEPTH);
            function.ptx_line(offset);
            for stall in ["long_scoreboard", "barrier"] {
                if let Some(Blame::Causes(causes)) =
                    code.as_ref().map(|code| code.blame(offset, stall, 7))
                {
                    assert_eq!(causes.iter().map(|cause| cause.samples).sum::<u64>(), 7);
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn changed_bytes(
        section in prop::sample::select(&[".debug_line", ".nv_debug_line_sass", ".rela.debug_line", ".symtab", ".text._Z8lopsidedPKfPf", ""][..]),
        changes in prop::collection::vec((any::<Index>(), any::<u8>()), 1..12),
    ) {
        let mut bytes = recording::cubin("lines");
        let headers = usize::from_le_bytes(bytes[0x28..0x30].try_into().unwrap())..bytes.len();
        let range = if section.is_empty() { headers } else { section_range(&bytes, section) };
        for (at, value) in changes {
            bytes[range.start + at.index(range.len())] = value;
        }
        read_everything(&bytes);
    }

    #[test]
    fn any_line_program(program in prop::collection::vec(prop_oneof![0..13u8, Just(0x90), any::<u8>()], 0..60)) {
        read_everything(&with_line_program(&program));
    }
}

#[test]
fn a_cubin_cut_before_its_section_table_is_refused() {
    let bytes = recording::cubin("lines");
    for length in (0..bytes.len() * 9 / 10).step_by(97) {
        assert!(Cubin::parse(&bytes[..length]).is_err(), "{length}");
    }
}

#[test]
fn other_files_are_not_cubins() {
    let mut host = recording::cubin("lines");
    host[18] = 62;
    for bytes in [&host[..], b".version 9.0\n"] {
        assert_eq!(Cubin::parse(bytes).err(), Some(CubinError::NotACubin));
    }
}

#[test]
fn a_cubin_may_start_at_any_address() {
    let shifted = [&[0], &recording::cubin("lines")[..]].concat();
    assert_eq!(Cubin::parse(&shifted[1..]).unwrap().symbols().count(), 7);
}

#[test]
fn a_newer_line_table_says_so() {
    let mut bytes = recording::cubin("lines");
    let start = section_range(&bytes, ".debug_line").start;
    bytes[start + 4] = 5;
    assert_eq!(
        Cubin::parse(&bytes).err(),
        Some(CubinError::LineTableVersion(5))
    );
}

#[test]
fn inline_chains_are_bounded() {
    let depth = |callers: &[u16]| {
        let bytes = with_line_program(
            &callers
                .iter()
                .copied()
                .flat_map(inlined_row)
                .collect::<Vec<_>>(),
        );
        Cubin::parse(&bytes)
            .unwrap()
            .function("matmul")
            .unwrap()
            .source_chain(0)
            .len()
    };
    assert_eq!(depth(&[0, 1, 2]), 3);
    assert_eq!(depth(&[1]), 1, "inlined into itself");
    assert_eq!(depth(&[2, 1]), 2, "inlined into each other");
    assert_eq!(depth(&(0..5000).collect::<Vec<_>>()), MAX_INLINE_DEPTH);
}

#[test]
fn a_file_table_out_of_proportion_is_refused() {
    for (folder_bytes, files, words) in
        [(4000, 10_000, "overlap"), (5000, 1, "limit of 4096 bytes")]
    {
        let header = [
            &[1, 1, 0, 1, 1],
            &vec![b'x'; folder_bytes][..],
            b"\0\0",
            &b"f\0\x01\0\0".repeat(files),
            b"\0",
        ]
        .concat();
        let length = header.len() as u32;
        let table = [
            &(length + 6).to_le_bytes()[..],
            &[2, 0],
            &length.to_le_bytes(),
            &header,
        ]
        .concat();
        let mut bytes = recording::cubin("jit-source");
        replace_section(&mut bytes, ".debug_line", &table);
        let error = Cubin::parse(&bytes).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}
