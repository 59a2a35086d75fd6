//! Keeps rows from reading the same.

use gpuprof_terms::order::Order;

/// The positions of the labels that are equal to another, in rising groups.
pub fn alike(labels: &[String]) -> Vec<Vec<usize>> {
    let mut positions: Vec<usize> = (0..labels.len()).collect();
    positions.order_by_key(|&position| &labels[position]);
    let groups = positions.chunk_by(|&a, &b| labels[a] == labels[b]);
    groups
        .filter(|group| group.len() > 1)
        .map(Vec::from)
        .collect()
}

/// Equal labels get their `longer` forms, if those are not all equal too.
pub fn lengthen(labels: &mut [String], longer: &dyn Fn(usize) -> String) {
    for group in alike(labels) {
        let forms: Vec<String> = group.iter().map(|&position| longer(position)).collect();
        if forms.iter().any(|form| *form != forms[0]) {
            for (position, form) in group.into_iter().zip(forms) {
                labels[position] = form;
            }
        }
    }
}

/// The last resort.
pub fn number(labels: &mut [String]) {
    for group in alike(labels) {
        for (number, position) in (1u64..).zip(group) {
            labels[position] += &format!(" #{number}");
        }
    }
}
