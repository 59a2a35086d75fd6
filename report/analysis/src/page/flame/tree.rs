//! Weights by path.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gpuprof_report_types::page::{FlameGraph, FlameMode, FlameOption};
use gpuprof_terms::format::count;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::add;
use rustc_hash::FxHashMap;

const MOST_BOXES: usize = 40_000;

#[derive(Default)]
struct Node {
    label: u32,
    weight: u64,
    estimated: bool,
    children: Vec<usize>,
}

pub struct Tree {
    nodes: Vec<Node>,
    positions: FxHashMap<(usize, u32), usize>,
}

impl Tree {
    pub fn new(root_label: u32) -> Self {
        let root = Node {
            label: root_label,
            ..Node::default()
        };
        Self {
            nodes: vec![root],
            positions: FxHashMap::default(),
        }
    }

    /// Adds to the root and along a path from it, and gives the path's end.
    pub fn add(&mut self, weight: u64, path: impl IntoIterator<Item = u32>) -> usize {
        add(&mut self.nodes[0].weight, weight);
        self.divide(0, weight, path, false)
    }

    /// Passes a part of a node's weight along a path from it.
    pub fn divide(
        &mut self,
        from: usize,
        weight: u64,
        path: impl IntoIterator<Item = u32>,
        estimated: bool,
    ) -> usize {
        path.into_iter().fold(from, |parent, label| {
            let child = *self.positions.entry((parent, label)).or_insert_with(|| {
                let child = self.nodes.len();
                self.nodes[parent].children.push(child);
                self.nodes.push(Node {
                    label,
                    ..Node::default()
                });
                child
            });
            add(&mut self.nodes[child].weight, weight);
            self.nodes[child].estimated |= estimated;
            child
        })
    }

    pub fn finish(mut self, mode: FlameMode, options: &[FlameOption]) -> FlameGraph {
        let (kept, is_cut) = self.widest();
        let mut graph = FlameGraph {
            mode,
            options: options.to_vec(),
            event: None,
            note: is_cut.then(|| {
                let most = count(MOST_BOXES as u64);
                format!("Only the {most} widest boxes are drawn and searched. `gpuprof export` has every stack.")
            }),
            child_counts: Vec::new(),
            labels: Vec::new(),
            weights: Vec::new(),
            estimated: Vec::new(),
        };
        let mut order = vec![0];
        while let Some(&at) = order.get(graph.labels.len()) {
            let mut children = std::mem::take(&mut self.nodes[at].children);
            children.retain(|&child| kept[child]);
            children.order_by_key(|&child| Reverse(self.nodes[child].weight));
            let node = &self.nodes[at];
            graph
                .estimated
                .extend(node.estimated.then_some(graph.labels.len() as u32));
            graph.child_counts.push(children.len() as u32);
            graph.labels.push(node.label);
            graph.weights.push(node.weight);
            order.extend(children);
        }
        graph
    }

    /// By node: whether it is kept. And whether any with a weight is not.
    fn widest(&self) -> (Vec<bool>, bool) {
        let (mut kept, mut pending) = (
            vec![false; self.nodes.len()],
            BinaryHeap::from([(0, Reverse(0))]),
        );
        for _ in 0..MOST_BOXES {
            let Some((_, Reverse(at))) = pending.pop() else {
                break;
            };
            kept[at] = true;
            let children = self.nodes[at].children.iter();
            let weighed = children.map(|&child| (self.nodes[child].weight, Reverse(child)));
            pending.extend(weighed.filter(|&(weight, _)| weight > 0));
        }
        (kept, !pending.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_tree_keeps_its_widest_boxes_and_their_whole_weights() {
        let mut tree = Tree::new(0);
        for leaf in 10..50_010 {
            tree.add(leaf.into(), [1 + leaf % 2, leaf]);
        }
        let graph = tree.finish(FlameMode::Host, &[]);
        assert_eq!(
            (graph.labels.len(), graph.note.is_some()),
            (MOST_BOXES, true)
        );
        assert_eq!(graph.labels[..5], [0, 2, 1, 50_009, 50_007]);
        assert_eq!(graph.weights[0], (10..50_010).sum::<u64>());
        assert_eq!(graph.weights[1] + graph.weights[2], graph.weights[0]);
    }
}
