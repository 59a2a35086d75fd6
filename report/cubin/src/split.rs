//! Divides a sample count without losing or inventing a sample.

/// Whole shares in proportion to `weights` that add up to `total`. What rounding leaves goes to the
/// largest remainders, earlier ones first. Weights that are all zero count as equal.
pub fn split_samples(total: u64, weights: &[u64]) -> Vec<u64> {
    let sum: u128 = weights.iter().copied().map(u128::from).sum();
    if sum == 0 && !weights.is_empty() {
        return split_samples(total, &vec![1; weights.len()]);
    }
    let scaled = |index: usize| u128::from(total) * u128::from(weights[index]);
    let mut order: Vec<_> = (0..weights.len()).collect();
    let mut shares: Vec<_> = order
        .iter()
        .map(|&index| (scaled(index) / sum) as u64)
        .collect();
    order.sort_by_key(|&index| std::cmp::Reverse(scaled(index) % sum));
    let left = total - shares.iter().sum::<u64>();
    for index in order.into_iter().take(left as usize) {
        shares[index] += 1;
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_follow_the_weights() {
        assert_eq!(split_samples(10, &[1, 1, 1]), [4, 3, 3]);
        assert_eq!(split_samples(1, &[1, 9]), [0, 1]);
        assert_eq!(split_samples(100, &[3, 0, 1]), [75, 0, 25]);
        assert_eq!(split_samples(3, &[0, 0]), [2, 1]);
        assert!(split_samples(3, &[]).is_empty());
    }

    #[test]
    fn shares_add_up() {
        let edges = [0, 1, 7, 1000, u64::MAX - 1, u64::MAX];
        for total in edges {
            for (first, second) in edges
                .iter()
                .flat_map(|&first| edges.map(|second| (first, second)))
            {
                assert_eq!(
                    split_samples(total, &[first, second, 3])
                        .iter()
                        .sum::<u64>(),
                    total
                );
            }
        }
    }
}
