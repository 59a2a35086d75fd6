//! Pairs the builds of one symbol, as an autotuner or a JIT that specializes makes them.

use std::collections::BTreeMap;

use gpuprof_model::{Kernel, LaunchConfig};

type Key = fn(&Kernel) -> Option<Vec<u64>>;

/// What a build keeps from one run to the next, surest first. An edit to their source changes the
/// checksums of all builds at once, but seldom how each is launched.
const KEYS: [Key; 6] = [
    |kernel| Some(vec![kernel.build?.0]),
    |kernel| {
        launched(kernel, |config| {
            [&config.block[..], &config.grid, &[config.shared_bytes]].concat()
        })
    },
    |kernel| {
        launched(kernel, |config| {
            [&config.block[..], &[config.shared_bytes]].concat()
        })
    },
    |kernel| launched(kernel, |config| config.block.into()),
    |kernel| as_often(kernel, |config| config.grid.into()),
    |kernel| Some(vec![kernel.launches.count]),
];

/// Builds that are launched alike, and as often as before, are taken to come in the same order.
const ALIKE: Key = |kernel| as_often(kernel, |config| config.block.into());

fn as_often(kernel: &Kernel, key: fn(&LaunchConfig) -> Vec<u32>) -> Option<Vec<u64>> {
    Some([launched(kernel, key)?, vec![kernel.launches.count]].concat())
}

fn launched(kernel: &Kernel, key: fn(&LaunchConfig) -> Vec<u32>) -> Option<Vec<u64>> {
    let (config, _) = kernel.configs.first()?;
    Some(key(config).into_iter().map(u64::from).collect())
}

/// `sides` are in the order of their first launches; the pairs are positions in them. A build that
/// nothing points to stays unpaired, since a wrong pair would fail a comparison for no reason.
pub fn pairs(sides: [Vec<&Kernel>; 2]) -> Vec<(usize, usize)> {
    let mut left = sides.map(|side| side.into_iter().enumerate().collect::<BTreeMap<_, _>>());
    let mut pairs = Vec::new();
    for (key, in_order) in KEYS
        .map(|key| (key, false))
        .into_iter()
        .chain([(ALIKE, true)])
    {
        let mut groups = BTreeMap::<Vec<u64>, [Vec<usize>; 2]>::new();
        for (side, builds) in left.iter().enumerate() {
            for (&position, build) in builds {
                if let Some(key) = key(build) {
                    groups.entry(key).or_default()[side].push(position);
                }
            }
        }
        let fit =
            |[old, new]: &[Vec<usize>; 2]| old.len() == new.len() && (old.len() == 1 || in_order);
        for (old, new) in groups
            .into_values()
            .filter(fit)
            .flat_map(|[old, new]| old.into_iter().zip(new))
        {
            left[0].remove(&old);
            left[1].remove(&new);
            pairs.push((old, new));
        }
    }
    pairs
}
