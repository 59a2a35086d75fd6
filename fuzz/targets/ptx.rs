//! The reader of the PTX text in a cubin, against a plain split.
#![no_main]

use gpuprof_report::cubin::PtxText;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = PtxText::new(bytes);
    let whole = String::from_utf8_lossy(bytes);
    assert!(text.lines().eq(whole.split_terminator('\0')));
    assert_eq!((text.line(0), text.line(u32::MAX)), (None, None));
});
