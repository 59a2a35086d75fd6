//! Stable sorting for the rows of a report.
//!
//! The standard sort is compiled anew for each type and closure, which for some fifty tables is a
//! large part of the first build. These share one. Single launches and samples use the standard one.

use std::cmp::Ordering;

pub trait Order<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let swaps = swaps(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        for (a, b) in swaps {
            self.swap(a, b);
        }
    }
}

/// The least of the values that `percent` of them do not exceed, so it is always one that occurred.
/// This reorders them.
pub fn percentile(values: &mut [u64], percent: usize) -> Option<u64> {
    let place = (values.len() * percent).div_ceil(100).checked_sub(1)?;
    Some(*values.select_nth_unstable(place).1)
}

/// What puts rows in order, given how those at two positions compare.
#[inline(never)]
fn swaps(rows: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources: Vec<usize> = (0..rows).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::new();
    for start in 0..rows {
        let mut place = start;
        while sources[place] != start {
            let source = std::mem::replace(&mut sources[place], place);
            swaps.push((place, source));
            place = source;
        }
        sources[place] = place;
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for length in 0..200 {
            let mut rows: Vec<_> = (0..length)
                .map(|row| ((row * 31 + length) % 17, row))
                .collect();
            let mut expected = rows.clone();
            expected.sort_by_key(|row| row.0);
            rows.order_by_key(|row| row.0);
            assert_eq!(rows, expected);
        }
    }
}
