//! Puts a helper's launches, and the ranges that it began meanwhile, inside the range that waited.
//!
//! The sites and ranges that this takes are numbered downward from the largest id, away from the file's.

use std::ops::Range;

use gpuprof_record::{self as record, RangeId, RangeSpan, Site, SiteId, ThreadId};
use rustc_hash::FxHashMap;

use crate::scan::Scan;
use crate::tables::Tables;

/// Ranges nest no deeper in a file that gpuprof wrote.
const MOST_LEVELS: usize = 512;

pub struct Loan {
    pub span: Range<u64>,
    pub range: RangeId,
    pub with_ranges: bool,
}

#[derive(Default)]
pub struct Loans {
    /// By helper, rising.
    stretches: FxHashMap<ThreadId, Vec<Loan>>,
    /// By correlation id.
    calls: FxHashMap<u32, RangeId>,
    grafts: FxHashMap<(RangeId, RangeId), RangeId>,
}

impl Loans {
    pub(super) fn add(&mut self, helper: ThreadId, loan: Loan, calls: impl Iterator<Item = u32>) {
        let before = self.calls.len();
        self.calls.extend(calls.map(|call| (call, loan.range)));
        if self.calls.len() > before {
            self.stretches.entry(helper).or_default().push(loan);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// The site that stands for `id` in this call. `define` is given it when it is new.
    #[inline]
    pub fn site(
        &mut self,
        scan: &mut Scan,
        (id, correlation): (SiteId, u32),
        selected_name: Option<&str>,
        define: impl FnOnce(&mut Scan, SiteId, Site),
    ) -> SiteId {
        let Some(&lender) = self.calls.get(&correlation) else {
            return id;
        };
        scan.lent.calls.insert(correlation, lender);
        if let Some(&lent) = scan.lent.sites.get(&(id, lender)) {
            return lent;
        }
        let Some(site) = scan.sites.get(&id).map(|total| total.site) else {
            return id;
        };
        let range = Some(self.graft(&mut scan.tables, site.range, lender, selected_name));
        let lent = SiteId(u32::MAX - scan.lent.sites.len() as u32);
        scan.lent.sites.insert((id, lender), lent);
        define(scan, lent, Site { range, ..site });
        lent
    }

    pub fn range(
        &mut self,
        tables: &mut Tables,
        span: &RangeSpan,
        selected_name: Option<&str>,
    ) -> RangeId {
        let loans = self
            .stretches
            .get(&span.thread)
            .map_or(&[][..], Vec::as_slice);
        let first = loans.partition_point(|loan| loan.span.end <= span.start_ns);
        match loans.get(first) {
            Some(loan) if loan.with_ranges && loan.span.start <= span.start_ns => {
                self.graft(tables, Some(span.range), loan.range, selected_name)
            }
            _ => span.range,
        }
    }

    /// `own` and the ranges around it, within `lender`.
    fn graft(
        &mut self,
        tables: &mut Tables,
        own: Option<RangeId>,
        lender: RangeId,
        selected_name: Option<&str>,
    ) -> RangeId {
        let chain: Vec<record::Range> = tables.enclosing(own).take(MOST_LEVELS).collect();
        chain.into_iter().rev().fold(lender, |parent, range| {
            let id = RangeId(u32::MAX - self.grafts.len() as u32);
            *self.grafts.entry((range.id, lender)).or_insert_with(|| {
                let parent = Some(parent);
                tables.define_range(
                    record::Range {
                        id,
                        parent,
                        ..range
                    },
                    selected_name,
                );
                id
            })
        })
    }
}
