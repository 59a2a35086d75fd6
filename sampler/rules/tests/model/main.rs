//! Checks the real rules over all interleavings of small programs, with the stateright model checker.

mod program;
mod turn;
mod world;

use gpuprof_sampler_rules::{Plan, Window};
use stateright::{Checker, HasDiscoveries, Model, Property};

use crate::program::{Move, Program};
use crate::turn::Break;
use crate::world::Call::*;
use crate::world::Kernel::*;
use crate::world::{Call, Harm, World};

const BOUNDED: &str = "no program thread waits without a bound";
const CAPTURE: &str = "no stop falls inside a capture";
const ONE_SAMPLER: &str = "no GPU gets a second sampler";
const THREADS: &str = "no stop falls beside another thread's call";
const KERNELS: &str = "no stop falls beside a running kernel";
const PROFILER: &str = "the profiler stays initialized beside a sampler";
const RELOAD: &str = "old code's samples are read before new code is loaded";
const EXIT: &str = "CUPTI is left alone after the exit";
const STOPS: &str = "a sampler is stopped at all";

impl Model for Program {
    type State = World;
    type Action = Move;

    fn init_states(&self) -> Vec<World> {
        vec![World::new(self.plan, Window::Open)]
    }

    fn actions(&self, world: &World, moves: &mut Vec<Move>) {
        self.moves(world, moves);
    }

    fn next_state(&self, world: &World, next: Move) -> Option<World> {
        self.make(world.clone(), next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        macro_rules! never {
            ($name:ident, $harm:ident) => {
                Property::always($name, |_, world: &World| world.harm != Some(Harm::$harm))
            };
        }
        vec![
            Property::always(BOUNDED, |program: &Self, world: &World| {
                !world.is_stuck(program.broken)
            }),
            never!(CAPTURE, RuinedCapture),
            never!(ONE_SAMPLER, SecondSampler),
            never!(THREADS, StopBesideThread),
            never!(KERNELS, StopBesideKernel),
            never!(PROFILER, DeinitializedBesideSampler),
            never!(RELOAD, MixedModules),
            never!(EXIT, CuptiAfterExit),
            Property::sometimes(STOPS, |_, world: &World| {
                (world.turn.as_ref()).is_some_and(|turn| turn.disabling.is_some())
            }),
        ]
    }
}

const fn program(first: &'static [Call], second: &'static [Call]) -> Program {
    Program {
        plan: Plan::Adaptive {
            may_start_fine: true,
        },
        is_windowed: false,
        scripts: [first, second],
        broken: Break::Nothing,
    }
}

const ENDLESS: Program = program(
    &[
        Launch(0, Small),
        Launch(0, Endless),
        Launch(0, Large),
        Exit,
        Destroy(0),
    ],
    &[Launch(0, Large), Synchronize(0)],
);
const CAPTURES: Program = program(
    &[
        Launch(0, Small),
        BeginCapture,
        EndCapture,
        Launch(0, Large),
        Exit,
    ],
    &[BeginCapture, EndCapture],
);
const CONTEXTS: Program = program(
    &[Launch(0, Large), Destroy(0), Launch(2, Large), Exit],
    &[Launch(1, Large), BeginCapture],
);
const RELOADS: Program = program(
    &[
        Launch(0, Small),
        Unload,
        Load,
        FailedExec,
        Launch(0, Large),
        Unload,
        Load,
        Exit,
    ],
    &[Synchronize(0)],
);
const WINDOWS: Program = Program {
    plan: Plan::Adaptive {
        may_start_fine: false,
    },
    is_windowed: true,
    ..program(
        &[Launch(0, Large), Launch(0, Endless), Exit],
        &[BeginCapture, Launch(0, Large), EndCapture],
    )
};
const COUNTERS: Program = Program {
    plan: Plan::Counters,
    ..CAPTURES
};

fn check(program: Program) {
    let checked = program.checker().spawn_dfs().join();
    println!("{} states", checked.unique_state_count());
    checked.assert_properties();
}

#[test]
fn kernels_that_never_end_hang_no_thread() {
    check(ENDLESS);
}

#[test]
fn captures_on_either_thread_are_safe() {
    check(CAPTURES);
    check(COUNTERS);
}

#[test]
fn contexts_come_and_go_on_two_gpus() {
    check(CONTEXTS);
}

#[test]
fn modules_are_reloaded() {
    check(RELOADS);
}

#[test]
fn windows_open_and_close_at_any_moment() {
    check(WINDOWS);
}

#[test]
fn the_check_fails_with_any_one_rule_broken() {
    for (broken, program, property) in [
        (Break::SeeNoKernels, ENDLESS, BOUNDED),
        (Break::SeeNoKernels, ENDLESS, KERNELS),
        (Break::WaitForEver, ENDLESS, BOUNDED),
        (Break::NeverRelease, ENDLESS, BOUNDED),
        (Break::SeeNoThreads, ENDLESS, THREADS),
        (Break::NeverHold, ENDLESS, THREADS),
        (Break::ForgetExit, ENDLESS, EXIT),
        (Break::SeeNoCapture, CAPTURES, CAPTURE),
        (Break::SeeAGpuPerContext, CONTEXTS, ONE_SAMPLER),
        (Break::AlwaysDeinitialize, CONTEXTS, PROFILER),
        (Break::NeverDrainAtReload, RELOADS, RELOAD),
    ] {
        let checked = (Program { broken, ..program }.checker())
            .finish_when(HasDiscoveries::AllOf([property].into()))
            .spawn_bfs()
            .join();
        assert!(
            checked.discovery(property).is_some(),
            "{property}, even with {broken:?}"
        );
    }
}
