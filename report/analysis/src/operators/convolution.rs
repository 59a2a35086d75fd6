//! Convolutions. Their cost goes by the size of the output, which a forward call's range lacks.

use std::collections::BTreeMap;

use super::call::{Call, elements};
use super::cost::Cost;

/// The operator, and the arguments that are its stride, its padding and its dilation.
const FORWARD: &[(&str, usize, usize, Option<usize>)] = &[
    ("cudnn_convolution", 3, 2, Some(4)),
    ("cudnn_convolution_relu", 3, 4, Some(5)),
    ("cudnn_convolution_add_relu", 5, 6, Some(7)),
    ("miopen_convolution", 4, 3, Some(5)),
    ("mkldnn_convolution", 4, 3, Some(5)),
    ("_conv_depthwise2d", 4, 5, Some(6)),
    ("conv_depthwise3d", 4, 5, Some(6)),
    ("_slow_conv2d_forward", 4, 5, None),
];
const TRANSPOSED: &[&str] = &[
    "cudnn_convolution_transpose",
    "miopen_convolution_transpose",
];

/// The sizes of an input and a weight without their ones, which a 1-D convolution gains on its way down.
type Operands = [Vec<u64>; 2];

fn operands(input: &[u64], weight: &[u64]) -> Operands {
    [input, weight].map(|size| size.iter().copied().filter(|&length| length != 1).collect())
}

/// Of one image and channel.
fn positions(size: &[u64]) -> Option<f64> {
    size.get(2..).map(elements)
}

/// The outputs' positions as other calls show them. `None` where they differ.
#[derive(Default)]
pub struct Outputs(BTreeMap<Operands, Option<f64>>);

impl Outputs {
    /// The backward call has the output's gradient, and the addition of a bias has the output.
    pub fn learn(&mut self, call: &Call, parent: Option<&Call>) -> Option<()> {
        let (input, weight) = match (call.aten_name()?, parent.and_then(Call::aten_name)) {
            ("convolution_backward", _) => (call.size(1)?, call.size(2)?),
            ("add_", Some("_convolution")) => (parent?.size(0)?, parent?.size(1)?),
            _ => return None,
        };
        let seen = positions(call.size(0)?);
        let known = self.0.entry(operands(input, weight)).or_insert(seen);
        *known = known.filter(|_| *known == seen);
        Some(())
    }
}

/// `kernels` are the names of those that it launched.
pub fn cost(call: &Call, outputs: &Outputs, kernels: &[&str]) -> Option<Cost> {
    let name = call.aten_name()?;
    if name == "convolution_backward" {
        return backward(call, kernels);
    }
    let (input, weight) = (call.size(0)?, call.size(1)?);
    let positions = if TRANSPOSED.contains(&name) {
        positions(input)?
    } else {
        let &(_, stride, padding, dilation) = FORWARD.iter().find(|row| row.0 == name)?;
        from_arguments(call, stride, padding, dilation)
            .or_else(|| *outputs.0.get(&operands(input, weight))?)?
    };
    Some(Cost::of_flops(one_pass(input, weight, positions), false))
}

fn one_pass(input: &[u64], weight: &[u64], positions: f64) -> f64 {
    2.0 * input[0] as f64 * positions * elements(weight)
}

fn from_arguments(
    call: &Call,
    stride: usize,
    padding: usize,
    dilation: Option<usize>,
) -> Option<f64> {
    let (input, filter) = (call.size(0)?.get(2..)?, call.size(1)?.get(2..)?);
    let (stride, padding) = (call.value_numbers(stride)?, call.value_numbers(padding)?);
    let dilation = dilation.map_or(Some(vec![1]), |at| call.value_numbers(at))?;
    let length = |(at, (&input, &filter)): (usize, (&u64, &u64))| {
        let [stride, padding, dilation] =
            [&stride, &padding, &dilation].map(|list| list[at.min(list.len() - 1)] as f64);
        let room = input as f64 + 2.0 * padding - dilation * (filter as f64 - 1.0) - 1.0;
        (stride > 0.0 && room >= 0.0).then(|| (room / stride).floor() + 1.0)
    };
    input.iter().zip(filter).enumerate().map(length).product()
}

/// One pass for the input's gradient and one for the weight's, of which a first layer needs only one.
fn backward(call: &Call, kernels: &[&str]) -> Option<Cost> {
    const TRANSPOSED: usize = 7;
    const WANTED: usize = 10;
    let (output, input, weight) = (call.size(0)?, call.size(1)?, call.size(2)?);
    let (from, to) = (positions(input)?, positions(output)?);
    let is_transposed = match call.value(TRANSPOSED) {
        Some(value) => value == "True",
        None => weight[0] != output[1] || weight[0] == input[1] && from < to,
    };
    let launched = |word| kernels.iter().any(|name| name.contains(word));
    let (passes, at_most) = match call.value_items(WANTED) {
        Some(wanted) => (
            wanted.iter().take(2).filter(|&&it| it == "True").count(),
            false,
        ),
        None => (2, !(launched("dgrad") && launched("wgrad"))),
    };
    let pass = one_pass(input, weight, if is_transposed { from } else { to });
    Some(Cost::of_flops(passes as f64 * pass, at_most))
}
