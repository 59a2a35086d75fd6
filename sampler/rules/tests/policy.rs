//! What the rules choose where several choices are safe.

use gpuprof_sampler_rules::*;

const GPU: GpuId = GpuId(0);
const PLACE: Place = Place {
    gpu: GPU,
    context: ContextId(1),
    sm_count: 132,
};

/// Answers every action in the way that its fields say.
struct Bench {
    rules: Rules,
    window: Window,
    kernels_end: bool,
    reading: Reading,
    done: Vec<Action>,
}

impl Bench {
    fn new(plan: Plan) -> Self {
        Self {
            rules: Rules::new(plan),
            window: Window::Open,
            kernels_end: true,
            reading: Reading::Normal,
            done: Vec::new(),
        }
    }

    fn adaptive() -> Self {
        Self::new(Plan::Adaptive {
            may_start_fine: true,
        })
    }

    fn tell(&mut self, event: Event) {
        let (window, capturing, quiet) = (self.window, false, true);
        for action in self.rules.on(event, Scene { window, capturing }) {
            self.done.push(action);
            let ended = self.kernels_end;
            self.tell(match action {
                Action::Claim { gpu, .. } => Event::Claimed { gpu, granted: true },
                Action::Enable { gpu, .. } => Event::Enabled(gpu, Enabled::Yes),
                Action::Drain(gpu) => Event::Drained(gpu, self.reading),
                Action::Hold(_) => Event::Held { quiet },
                Action::AwaitKernels(gpu, ..) => Event::Waited { gpu, ended, quiet },
                Action::Release => Event::Released,
                _ => continue,
            });
        }
    }

    fn launch(&mut self, blocks: u64, stream: usize) {
        let (blocks, stream) = (Some(blocks), Stream(stream));
        self.tell(Event::Launch(PLACE, Upcoming::Kernel { blocks, stream }));
    }

    fn two_rounds_and_a_launch(&mut self) {
        self.tell(Event::Round);
        self.tell(Event::Round);
        self.launch(5000, 0);
    }

    fn periods(&self) -> Vec<u32> {
        let period = |action: &Action| match *action {
            Action::Enable { period, .. } => period,
            _ => None,
        };
        self.done.iter().filter_map(period).collect()
    }

    fn waits(&self) -> Vec<Patience> {
        let patience = |action: &Action| match *action {
            Action::AwaitKernels(.., patience) => Some(patience),
            _ => None,
        };
        self.done.iter().filter_map(patience).collect()
    }
}

#[test]
fn a_kernel_that_never_ends_is_waited_for_once_and_then_looked_at_once_a_round() {
    for (stream, first) in [(0, Patience::Long), (1, Patience::Short)] {
        let mut bench = Bench::adaptive();
        bench.kernels_end = false;
        bench.launch(1, 0);
        (0..10).for_each(|_| bench.launch(5000, stream));
        bench.tell(Event::Round);
        (0..10).for_each(|_| bench.launch(5000, stream));
        assert_eq!(bench.waits(), [first, Patience::None]);
        assert_eq!(bench.periods(), [6]);
    }
}

#[test]
fn small_launches_that_could_overlap_are_not_kept_apart() {
    let mut bench = Bench::adaptive();
    (0..3).for_each(|stream| bench.launch(16, stream));
    assert_eq!((bench.waits(), bench.periods()), (vec![], vec![10]));
}

#[test]
fn overflows_raise_the_period_unless_it_is_fixed_and_end_sampling_if_they_keep_coming() {
    for (mut bench, lasted_long, periods) in [
        (Bench::adaptive(), false, &[18, 19, 20, 21][..]),
        (Bench::adaptive(), true, &[18, 19, 20, 21, 22, 22, 22]),
        (Bench::new(Plan::Fixed(9)), false, &[9; 4]),
    ] {
        bench.reading = Reading::Overflow { lasted_long };
        (0..7).for_each(|_| bench.two_rounds_and_a_launch());
        assert_eq!(bench.periods(), periods);
    }
}

#[test]
fn no_call_is_needed_once_the_window_is_over_and_the_sampler_stopped() {
    let mut bench = Bench::new(Plan::Fixed(18));
    bench.launch(5000, 0);
    (bench.window, bench.kernels_end) = (Window::Over, false);
    bench.two_rounds_and_a_launch();
    assert_eq!(bench.rules.needs(Window::Over), Needs::Everything);
    bench.kernels_end = true;
    bench.two_rounds_and_a_launch();
    assert_eq!(bench.rules.needs(Window::Over), Needs::Nothing);
    assert!(bench.done.contains(&Action::Free(GPU)) && bench.periods() == [18]);
}

#[test]
fn between_captures_the_sampler_is_stopped_if_one_try_can_do_it() {
    let mut bench = Bench::new(Plan::Fixed(18));
    for (kernels_end, needs) in [
        (false, Needs::Launches),
        (true, Needs::Captures),
        (true, Needs::Captures),
    ] {
        bench.window = Window::Open;
        bench.two_rounds_and_a_launch();
        (bench.window, bench.kernels_end) = (Window::Resting, kernels_end);
        (0..3).for_each(|_| bench.two_rounds_and_a_launch());
        assert_eq!(bench.rules.needs(Window::Resting), needs);
    }
    assert_eq!(bench.waits(), [Patience::Short; 3]);
    assert_eq!(bench.periods(), [18, 18]);
    assert!(bench.done.contains(&Action::Note(Remark::KeptRunning(GPU))));
}
