//! Sums of numbers from a profile, which may be absurd: they saturate rather than overflow.

pub fn total(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::saturating_add)
}

#[inline]
pub fn add(sum: &mut u64, value: u64) {
    *sum = sum.saturating_add(value);
}

/// Zero when `whole` is.
#[inline]
pub fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 {
        0.0
    } else {
        part as f64 / whole as f64
    }
}

/// Splits `amount` in proportion to `weights`. The parts add up to it exactly, unless all weights are zero.
pub fn apportion(amount: u64, weights: &[u64]) -> Vec<u64> {
    let (mut amount, mut rest) = (
        u128::from(amount),
        weights
            .iter()
            .map(|&weight| u128::from(weight))
            .sum::<u128>(),
    );
    let part = |&weight: &u64| {
        let part = (amount * u128::from(weight)).checked_div(rest).unwrap_or(0);
        amount -= part;
        rest -= u128::from(weight);
        part as u64
    };
    weights.iter().map(part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_add_up() {
        assert_eq!(apportion(10, &[1, 1, 1]), [3, 3, 4]);
        assert_eq!(apportion(8, &[3, 0, 1]), [6, 0, 2]);
        assert_eq!(
            total(apportion(u64::MAX, &[u64::MAX, u64::MAX, 7])),
            u64::MAX
        );
    }
}
