//! One window of `--capture request`, out of a file that has many.
//!
//! A window is a stretch of the file, from its [`Record::Capture`] to the next. So unlike a cut by
//! time, it has its own PC samples.

use crate::{Record, Tally};

/// Picks a window's records as they are read in order. What defines ids passes from before it too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Picker {
    /// `None` picks everything.
    window: Option<u32>,
    /// The tallies as the window began, and as the next one did.
    pub began: Option<Tally>,
    pub ended: Option<Tally>,
}

impl Picker {
    pub fn new(window: Option<u32>) -> Self {
        Self {
            window,
            ..Self::default()
        }
    }

    #[inline]
    pub fn picks(&mut self, record: &Record) -> bool {
        use Record::*;
        let Some(wanted) = self.window else {
            return true;
        };
        match record {
            _ if self.ended.is_some() => false,
            &Capture { tally, .. } if self.began.is_some() => {
                self.ended = Some(tally);
                false
            }
            &Capture { window, tally } => {
                self.began = (window == wanted).then_some(tally);
                true
            }
            Window { .. }
            | Ops(_)
            | Calls(_)
            | RangeSpans(_)
            | HostSamples(_)
            | PcSamples(_)
            | GpuCounters(_)
            | OpTotals(_)
            | CallTotals(_)
            | HostTotals(_) => self.began.is_some(),
            RangeTotals(totals) => self.began.is_some() || totals.is_empty(),
            _ => true,
        }
    }
}
