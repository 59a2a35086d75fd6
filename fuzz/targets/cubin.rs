//! The cubin reader: container, line tables, control flow and causes.
#![no_main]

use gpuprof_report::cubin::{Blame, Cubin, MAX_INLINE_DEPTH, Observed, Queue};

/// Looking at more of a large function finds nothing new, and slows the search.
const OFFSETS_PER_FUNCTION: usize = 48;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(cubin) = Cubin::parse(bytes) else {
        return;
    };
    for symbol in cubin.symbols() {
        let function = cubin.function(symbol).unwrap();
        let step = (function.size_bytes() as usize / 16)
            .div_ceil(OFFSETS_PER_FUNCTION)
            .max(1)
            * 16;
        let offsets = (0..function.size_bytes()).step_by(step).chain([u64::MAX]);
        for offset in offsets.clone() {
            let (listed, exact) = (function.source_chain(offset), function.exact_chain(offset));
            assert!(listed.len().max(exact.len()) <= MAX_INLINE_DEPTH);
            assert_eq!(
                listed.first().map(|place| (place.file, place.line)),
                exact.first().map(|place| (place.file, place.line))
            );
            function.ptx_line(offset);
        }
        let Ok(mut code) = function.machine_code() else {
            continue;
        };
        code.weigh_by_issues(offsets.clone().map(|offset| (offset, offset << 55)));
        let observed = |offset| Observed {
            is_sampled: true,
            mio_throttle: offset << 50,
            lg_throttle: offset << 40,
            awaited: offset,
        };
        for queue in [Queue::LoadStore, Queue::Global] {
            code.filling(queue, 1, observed, |offset| offset / 64);
        }
        for offset in offsets {
            code.successors(offset);
            for stall in ["long_scoreboard", "short_scoreboard", "barrier"] {
                if let Blame::Causes(causes) = code.blame(offset, stall, 1001) {
                    assert_eq!(causes.iter().map(|cause| cause.samples).sum::<u64>(), 1001);
                }
            }
        }
    }
});
