//! Operators by name and shape, from ranges that are named as PyTorch and the importer name them.

use gpuprof_record::{CallKind, Direction, Record, Site, Work};
use gpuprof_report::synthetic::Recording;
use gpuprof_report::types::{Operator, Pass, Report};

use crate::MS;

const BF16_GEMM: &str = "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n";
const ADD: &str =
    "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>>(int)";
const IN_BACKWARD: &str = "autograd::engine::evaluate_function: MmBackward0";
const PRODUCT: &str = "aten::mm, sizes = [[5000, 4000], [4000, 10000]]";
const PRODUCT_FLOPS: u64 = 400_000_000_000;

struct Script {
    run: Recording,
    now_ns: u64,
}

impl Script {
    fn on(gpu: &str) -> Self {
        let mut run = Recording::new(1);
        for record in &mut run.records {
            if let Record::Device(device) = record {
                device.name = gpu.into();
            }
        }
        Self { run, now_ns: 0 }
    }

    fn on_h100() -> Self {
        Self::on("NVIDIA H100 80GB HBM3")
    }

    /// One call of nested ranges, the innermost of which launches these kernels for 1 ms each.
    fn call(&mut self, ranges: &[&str], kernels: &[&str]) -> &mut Self {
        for name in ranges {
            let range = self.run.enter_range(name);
            self.run.range_span(range, self.now_ns, 10);
        }
        for name in kernels {
            let (site, kernel) = (self.run.launch_site(&[]), self.run.kernel(name));
            self.run.launch(site, kernel, self.now_ns, MS);
            self.now_ns += MS;
        }
        self.run.range = None;
        self
    }

    fn report(&mut self) -> Report {
        crate::whole(&self.run.end(self.now_ns + MS).load())
    }
}

fn row<'a>(report: &'a Report, name: &str) -> &'a Operator {
    report
        .operators
        .iter()
        .find(|row| row.name == name)
        .unwrap()
}

fn speed(row: &Operator) -> &str {
    row.speed.as_ref().map_or("", |speed| &speed.text)
}

#[test]
fn a_name_has_one_row_with_its_passes_and_shapes() {
    let report = Script::on_h100()
        .call(
            &[
                "step",
                "aten::matmul, sizes = [[5000, 4000], [4000, 10000]]",
                PRODUCT,
            ],
            &[BF16_GEMM],
        )
        .call(&["step", IN_BACKWARD, PRODUCT], &[BF16_GEMM])
        .call(&["step", IN_BACKWARD, PRODUCT], &[BF16_GEMM])
        .call(
            &[
                "step",
                "Optimizer.step#SGD.step",
                "aten::add_, sizes = [[1000, 100000], [100000], []]",
            ],
            &[ADD],
        )
        .call(&["step"], &["triton_poi_fused_0"])
        .report();
    let [product, addition] = &report.operators[..] else {
        panic!("{:#?}", report.operators);
    };
    assert_eq!(
        (product.flops, product.bytes),
        (Some(3 * PRODUCT_FLOPS), Some(3 * 220_000_000))
    );
    assert_eq!(
        (product.forward_ns, product.backward_ns),
        (Some(MS), Some(2 * MS))
    );
    assert_eq!(speed(product), "400 TFLOP/s, 40% of BF16 peak");
    let shapes = product
        .shapes
        .iter()
        .map(|row| (row.pass, &*row.shapes, row.calls));
    let sizes = "[5000, 4000] [4000, 10000]";
    assert!(shapes.eq([
        (Pass::Backward, sizes, Some(2)),
        (Pass::Forward, sizes, Some(1))
    ]));
    assert_eq!(
        (addition.bytes, addition.shapes[0].pass),
        (Some(800_400_000), Pass::Optimizer)
    );
    assert_eq!(speed(addition), "800 GB/s, 24% of memory peak");
    assert_eq!(
        report.operator_coverage.unwrap().text,
        "FLOPs are known for 60% of the GPU time, and bytes alone for 20% more. \
         Work in no operator's range is 20%. \
         Triton kernels, whose work no shape tells, are 20%."
    );
    let own = report.ranges.iter().filter(|range| !range.operator);
    assert!(
        own.map(|range| &*range.name)
            .eq(["step", "Optimizer.step#SGD.step"])
    );
}

#[test]
fn no_peak_and_no_type_is_guessed() {
    let typed = format!("{PRODUCT}, types = [float, float]");
    for (mut script, range, kernel, has_bytes, reason) in [
        (
            Script::on("NVIDIA X9"),
            PRODUCT,
            BF16_GEMM,
            true,
            "peak of NVIDIA X9 is not known",
        ),
        (
            Script::on_h100(),
            PRODUCT,
            "some_gemm",
            false,
            "does not name its data type",
        ),
        (
            Script::on_h100(),
            &*typed,
            "some_gemm",
            true,
            "does not name its data type",
        ),
    ] {
        let report = script.call(&[range], &[kernel]).report();
        let product = row(&report, "aten::mm");
        assert_eq!(
            (speed(product), product.bytes.is_some()),
            ("400 TFLOP/s", has_bytes)
        );
        assert!(report.operator_coverage.unwrap().text.contains(reason));
    }
    let converting =
        "void at::native::unrolled_elementwise_kernel<at::native::CUDAFunctor_add<float>>(int)";
    let report =
        (Script::on_h100().call(&["aten::add, sizes = [[9], [9], []]"], &[converting])).report();
    assert_eq!(
        (report.operators[0].bytes, speed(&report.operators[0])),
        (None, "")
    );
}

#[test]
fn operators_without_shapes_say_how_to_get_them() {
    let report = (Script::on_h100().call(&["aten::mm, sizes = []"], &[BF16_GEMM])).report();
    assert_eq!(report.operators[0].flops, None);
    assert!(
        report
            .operator_coverage
            .unwrap()
            .text
            .contains("record_shapes=True")
    );
}

#[test]
fn a_copy_by_the_driver_needs_no_type() {
    for (direction, bytes) in [
        (Direction::DeviceToDevice, Some(72)),
        (Direction::HostToDevice, None),
    ] {
        let mut script = Script::on_h100();
        let run = &mut script.run;
        let range = run.enter_range("aten::copy_, sizes = [[9], [9], []]");
        let site = run.site(CallKind::AsyncCopy, "cuMemcpyAsync", &[]);
        let copy = run.shape(Work::Copy {
            direction,
            pageable: false,
            bytes: 36,
        });
        run.range_span(range, 0, 10).launch(site, copy, 0, MS);
        assert_eq!(script.report().operators[0].bytes, bytes);
    }
}

#[test]
fn a_thin_product_is_measured_against_memory() {
    let thin = "aten::addmm, sizes = [[50000], [1, 20000], [20000, 50000], [], []]";
    let report = Script::on_h100().call(&[thin], &[BF16_GEMM]).report();
    assert_eq!(speed(&report.operators[0]), "2.00 TB/s, 60% of memory peak");
}

#[test]
fn each_kind_of_operator_has_its_cost() {
    let heads = "[2, 10, 3, 8], [2, 10, 3, 8], [2, 10, 3, 8]";
    let image = "[2, 3, 8, 8], [4, 3, 3, 3]";
    let backward = format!("aten::convolution_backward, sizes = [[2, 4, 3, 3], {image}]");
    for (range, kernels, flops, bytes, at_most) in [
        (
            "aten::bmm, sizes = [[5, 2, 3], [5, 3, 4]], types = [double, double]".into(),
            &["k"][..],
            Some(240),
            Some(1040),
            false,
        ),
        (
            "aten::addmv_, sizes = [[2], [2, 3], [3]]".into(),
            &["k"],
            Some(12),
            None,
            false,
        ),
        (
            format!("aten::_flash_attention_forward, sizes = [{heads}]"),
            &["k"],
            Some(19_200),
            None,
            true,
        ),
        (
            format!("aten::_flash_attention_forward, sizes = [{heads}], values = [,,,,,,,,False]"),
            &["k"],
            Some(19_200),
            None,
            false,
        ),
        (
            format!("aten::_flash_attention_forward, sizes = [{heads}], values = [,,,,,,,,True]"),
            &["k"],
            Some(10_560),
            None,
            false,
        ),
        (
            format!("aten::_flash_attention_backward, sizes = [[2, 10, 3, 8], {heads}]"),
            &["k"],
            Some(48_000),
            None,
            true,
        ),
        (
            format!("aten::_cudnn_attention_forward, sizes = [{heads}]"),
            &["k"],
            Some(5_760),
            None,
            true,
        ),
        (
            "aten::_flash_attention_forward, sizes = [[20, 3, 8], [20, 3, 8], [20, 3, 8]]".into(),
            &["k"],
            None,
            None,
            false,
        ),
        (
            format!("aten::cudnn_convolution, sizes = [{image}]"),
            &["k"],
            None,
            None,
            false,
        ),
        (
            format!(
                "aten::cudnn_convolution, sizes = [{image}], values = [,,[1, 1],[2, 2],[1, 1]]"
            ),
            &["k"],
            Some(6_912),
            None,
            false,
        ),
        (
            format!("aten::cudnn_convolution_transpose, sizes = [{image}]"),
            &["k"],
            Some(27_648),
            None,
            false,
        ),
        (backward.clone(), &["k"], Some(7_776), None, true),
        (
            backward.clone(),
            &["dgrad_k", "wgrad_k"],
            Some(7_776),
            None,
            false,
        ),
        (
            format!("{backward}, values = [,,,,,,,False,,,[False, True, True]]"),
            &["k"],
            Some(3_888),
            None,
            false,
        ),
        (
            "aten::mul, sizes = [[4], [5, 1]], types = [c10::Half, float]".into(),
            &["k"],
            None,
            Some(108),
            false,
        ),
        (
            "aten::copy_, sizes = [[9], [9], []], types = [c10::BFloat16, float, Scalar]".into(),
            &["k"],
            None,
            Some(54),
            false,
        ),
        (
            "aten::add, sizes = [[9], [], []], types = [float, double, Scalar]".into(),
            &["k"],
            None,
            Some(72),
            false,
        ),
        (
            "aten::copy_, sizes = [[9], [9], []]".into(),
            &["vectorized_elementwise_kernel<4, bfloat16_copy_kernel_cuda::{lambda(float)#1}>"],
            None,
            Some(54),
            false,
        ),
        (
            "aten::copy_, sizes = [[9], [9], []]".into(),
            &["vectorized_elementwise_kernel<4, float8_copy_kernel_cuda::{lambda(float)#1}>"],
            None,
            None,
            false,
        ),
        (
            PRODUCT.into(),
            &["cusparse::csrmm_alg2_kernel"],
            None,
            None,
            false,
        ),
        (
            PRODUCT.into(),
            &["ampere_cgemm_64x64_nn"],
            None,
            None,
            false,
        ),
        (
            "mine::add, sizes = [[9], [9]], types = [float, float]".into(),
            &["k"],
            None,
            None,
            false,
        ),
    ] {
        let range: String = range;
        let report = Script::on_h100().call(&[&range], kernels).report();
        let row = &report.operators[0];
        let is_bound = row.speed.as_ref().is_some_and(|speed| speed.at_most);
        assert_eq!(
            (row.flops, row.bytes, is_bound),
            (flops, bytes, at_most),
            "{range}"
        );
    }
}

#[test]
fn a_convolution_takes_its_output_from_its_backward_call_or_its_bias() {
    let outer = "aten::_convolution, sizes = [[2, 3, 8, 8], [4, 3, 3, 3], [4]]";
    let forward = [
        outer,
        "aten::cudnn_convolution, sizes = [[2, 3, 8, 8], [4, 3, 3, 3]]",
    ];
    let bias = [
        outer,
        "aten::add_, sizes = [[2, 4, 6, 6], [1, 4, 1, 1], []]",
    ];
    let backward =
        ["aten::convolution_backward, sizes = [[2, 4, 3, 3], [2, 3, 8, 8], [4, 3, 3, 3]]"];
    for (others, flops) in [
        (&[&bias[..]][..], Some(15_552)),
        (&[&backward], Some(3_888)),
        (&[&bias, &backward], None),
    ] {
        let mut script = Script::on_h100();
        for ranges in [&[&forward[..]], others].concat() {
            script.call(ranges, &["k"]);
        }
        assert_eq!(
            row(&script.report(), "aten::cudnn_convolution").flops,
            flops
        );
    }
}

#[test]
fn a_call_whose_kernel_is_missing_adds_work_but_no_speed() {
    let mut script = Script::on_h100();
    script.call(&[PRODUCT], &[BF16_GEMM]);
    let range = script.run.enter_range(PRODUCT);
    let site = script.run.launch_site(&[]);
    script.run.range_span(range, 0, 10).call(site, 0, 1);
    let report = script.report();
    assert_eq!(report.operators[0].flops, Some(2 * PRODUCT_FLOPS));
    assert_eq!(speed(&report.operators[0]), "400 TFLOP/s, 40% of BF16 peak");
}

#[test]
fn nor_does_a_call_that_ran_on_the_cpu() {
    let mut script = Script::on_h100();
    let report = (script.call(&[PRODUCT], &[BF16_GEMM]).call(&[PRODUCT], &[])).report();
    assert_eq!(report.operators[0].calls, Some(2));
    assert_eq!(speed(&report.operators[0]), "400 TFLOP/s, 40% of BF16 peak");
}

#[test]
fn a_replay_has_the_shapes_of_its_capture() {
    let mut script = Script::on_h100();
    script.call(&[PRODUCT], &[BF16_GEMM]);
    let run = &mut script.run;
    let range = run.enter_range(PRODUCT);
    let capture = run.site(CallKind::GraphBuild, "cuLaunchKernel", &[]);
    run.range_span(range, MS, 10).call(capture, MS, 1);
    let replay = Site {
        thread: run.thread,
        api: run.name("cuGraphLaunch"),
        kind: CallKind::GraphLaunch,
        stack: None,
        range: None,
        captured_by: None,
    };
    let (site, blind, kernel) = (
        run.define_site(replay),
        run.define_site(replay),
        run.kernel(BF16_GEMM),
    );
    run.push(Record::CapturedIn { site, range });
    for (step, site) in (2..).zip([site, site, site, blind]) {
        run.launch(site, kernel, step * MS, MS);
    }
    script.now_ns = 6 * MS;
    let report = script.report();
    let product = &report.operators[0];
    assert_eq!(
        (product.calls, product.flops),
        (Some(4), Some(4 * PRODUCT_FLOPS))
    );
    assert_eq!(speed(product), "400 TFLOP/s, 40% of BF16 peak");
    assert!(
        report
            .operator_coverage
            .unwrap()
            .text
            .ends_with("capture was not seen are 20%.")
    );
}
