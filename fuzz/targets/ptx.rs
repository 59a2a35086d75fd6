//! The reader of the PTX text in a cubin, against a plain split.
#![no_main]

use gpuprof_report::cubin::PtxText;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = PtxText::new(bytes);
    let lines = bytes.split_inclusive(|&byte| byte == 0).map(|line| {
        let line = line.strip_suffix(b"\0").unwrap_or(line);
        String::from_utf8_lossy(&line[..line.len().min(PtxText::MAX_LINE_BYTES)])
    });
    assert!(text.lines().eq(lines));
    assert_eq!((text.line(0), text.line(u32::MAX)), (None, None));
});
