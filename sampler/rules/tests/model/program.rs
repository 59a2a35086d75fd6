//! The program's threads, each of which follows a script and may skip any of its calls, and all
//! that can happen beside them.

use gpuprof_sampler_rules::{
    ContextId, Ending, Event, GpuId, Needs, Place, Plan, Stream, Upcoming, Window,
};

use crate::turn::Break;
use crate::world::{CONTEXTS, Call, Harm, Kernel, Stage, World, gpu_of};

#[derive(Clone, Copy)]
pub struct Program {
    pub plan: Plan,
    pub is_windowed: bool,
    pub scripts: [&'static [Call]; 2],
    pub broken: Break,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// A thread, and a place in its script.
    Call(usize, usize),
    Advance(usize),
    Answer(Option<Event>),
    KernelsEnd(usize),
    Round,
    Window(Window),
}

fn context_of(call: Call) -> Option<usize> {
    match call {
        Call::Launch(context, _) | Call::Synchronize(context) | Call::Destroy(context) => {
            Some(context)
        }
        _ => None,
    }
}

impl Program {
    pub fn moves(&self, world: &World, moves: &mut Vec<Move>) {
        for (index, thread) in world.threads.iter().enumerate() {
            let script = self.scripts[index];
            if thread.stage != Stage::Outside {
                moves.push(Move::Advance(index));
            } else {
                let left = thread.position..script.len();
                let valid = left.filter(|&at| is_valid(world, index, script[at]));
                moves.extend(valid.map(|at| Move::Call(index, at)));
            }
        }
        moves.extend(world.answers(self.broken).into_iter().map(Move::Answer));
        let can_end = |&context: &usize| {
            (world.contexts[context].running).is_some_and(|kernel| kernel != Kernel::Endless)
        };
        moves.extend((0..CONTEXTS).filter(can_end).map(Move::KernelsEnd));
        moves.extend(world.turn.is_none().then_some(Move::Round));
        if self.is_windowed && world.window != Window::Over {
            let windows = [Window::Open, Window::Closed, Window::Resting, Window::Over];
            moves.extend(windows.map(Move::Window));
        }
    }

    /// `None` if the move has to wait.
    pub fn make(&self, mut world: World, next: Move) -> Option<World> {
        match next {
            Move::Call(thread, at) => self.call(&mut world, thread, at),
            Move::Advance(thread) => self.advance(&mut world, thread)?,
            Move::Answer(answer) => world.step_turn(answer, self.broken),
            Move::KernelsEnd(context) => world.contexts[context].running = None,
            Move::Round => world.begin_turn(None, Event::Round, self.broken),
            Move::Window(window) => {
                world.window = window;
                world.unsettle();
            }
        }
        let is_disabling = (world.turn.as_ref()).is_some_and(|turn| turn.disabling.is_some());
        let is_in_driver = world.others().any(|thread| thread.is_in_driver());
        world.suffer(Harm::StopBesideThread, is_disabling && is_in_driver);
        world.suffer(
            Harm::RuinedCapture,
            is_disabling && world.open_captures != 0,
        );
        Some(world)
    }

    fn call(&self, world: &mut World, index: usize, at: usize) {
        let call = self.scripts[index][at];
        let needed = match call {
            Call::Launch(..) => Needs::Launches,
            _ => Needs::Captures,
        };
        // A turn keeps on what was on as it began, and a hold turns everything on.
        let is_seen = world.turn.is_some()
            || world.window == Window::Open
            || world.rules.needs(world.window) >= needed;
        if let Call::Destroy(context) = call {
            world.contexts[context].is_doomed = true;
        }
        let thread = &mut world.threads[index];
        let is_first = std::mem::replace(&mut thread.position, at + 1) == 0;
        thread.stage = match call {
            Call::Exit | Call::FailedExec => Stage::Ending(call),
            _ if index == 1 && is_first && world.rules.needs(world.window) == Needs::Everything => {
                Stage::Joining(call)
            }
            _ if is_seen => Stage::Entering(call),
            // Unseen calls are short, against the silence that a hold awaits.
            Call::Launch(..) | Call::BeginCapture => return take_effect(world, index, call),
            _ => Stage::InDriver(call),
        };
        if thread.stage == Stage::Entering(call) {
            self.advance(world, index);
        }
    }

    fn advance(&self, world: &mut World, index: usize) -> Option<()> {
        let thread = world.threads[index];
        let mut go = |stage| {
            world.threads[index].stage = stage;
            Some(())
        };
        let is_busy = |context: usize| world.contexts[context].running.is_some();
        let event = match thread.stage {
            Stage::Outside => return None,
            Stage::Joining(_) => Event::ThreadWaits,
            Stage::Joined(_) => Event::ThreadEnters,
            Stage::Entering(_) if world.is_held => return None,
            Stage::Entering(call) => match self.event_at_entry(call) {
                Some(Event::Launch(place, _)) if thread.settled[place.context.0] => {
                    return go(Stage::InDriver(call));
                }
                Some(Event::Reload) if !world.has_unloaded => return go(Stage::InDriver(call)),
                Some(_) => return go(Stage::Telling(call)),
                None => return go(Stage::InDriver(call)),
            },
            Stage::Telling(call) => self.event_at_entry(call)?,
            Stage::InDriver(Call::Synchronize(context)) if is_busy(context) => return None,
            // Only in the teardown after `exit` might the driver not await the kernels.
            Stage::InDriver(Call::Destroy(context)) if is_busy(context) && !world.has_exited => {
                return None;
            }
            Stage::InDriver(Call::Destroy(context)) => Event::ContextEnding(ContextId(context)),
            Stage::InDriver(call) => {
                take_effect(world, index, call);
                return Some(());
            }
            Stage::Destroying(context) => {
                world.contexts[context].sampler = None;
                return go(Stage::Leaving(context));
            }
            Stage::Leaving(context) => Event::ContextGone(ContextId(context)),
            Stage::Ending(Call::Exit) => Event::Ending(Ending::Final),
            Stage::Ending(_) => Event::Ending(Ending::MayGoOn),
        };
        let teller = (!matches!(event, Event::Ending(_))).then_some(index);
        (world.turn.is_none()).then(|| world.begin_turn(teller, event, self.broken))
    }

    fn event_at_entry(&self, call: Call) -> Option<Event> {
        let Call::Launch(context, kernel) = call else {
            return match call {
                Call::BeginCapture => Some(Event::Capture),
                Call::Load => Some(Event::Reload),
                _ => None,
            };
        };
        let place = Place {
            gpu: match self.broken {
                Break::SeeAGpuPerContext => GpuId(context as u32),
                _ => gpu_of(context),
            },
            context: ContextId(context),
            sm_count: 132,
        };
        let blocks = Some(if kernel == Kernel::Large { 65_536 } else { 6 });
        let stream = Stream(0);
        Some(Event::Launch(place, Upcoming::Kernel { blocks, stream }))
    }
}

/// Whether a correct program may make this call now.
fn is_valid(world: &World, index: usize, call: Call) -> bool {
    let is_used_by_other = |context| match world.threads[1 - index].stage {
        Stage::Joining(other)
        | Stage::Joined(other)
        | Stage::Entering(other)
        | Stage::Telling(other)
        | Stage::InDriver(other) => context_of(other) == Some(context),
        _ => false,
    };
    let is_capturing = world.threads[index].is_capturing;
    match call {
        _ if context_of(call).is_some_and(|context| world.contexts[context].is_doomed) => false,
        Call::Destroy(context) => !is_used_by_other(context),
        Call::BeginCapture => !is_capturing,
        Call::EndCapture => is_capturing,
        Call::Exit | Call::FailedExec => !world.has_exited,
        _ => true,
    }
}

fn take_effect(world: &mut World, index: usize, call: Call) {
    let thread = &mut world.threads[index];
    thread.stage = Stage::Outside;
    match call {
        Call::Launch(context, kernel) if !thread.is_capturing => {
            let running = &mut world.contexts[context].running;
            *running = (*running).max(Some(kernel.max(Kernel::Large)));
        }
        Call::BeginCapture => {
            thread.is_capturing = true;
            world.open_captures += 1;
        }
        Call::EndCapture => {
            thread.is_capturing = false;
            world.open_captures -= 1;
            world.counted_captures = world.counted_captures.saturating_sub(1);
            world.unsettle();
        }
        Call::Unload => {
            world.has_unloaded = true;
            for context in &mut world.contexts {
                context.has_stale_samples = context.sampler.is_some() && !context.has_overflowed;
            }
        }
        Call::Load => {
            let is_stale = (world.contexts.iter()).any(|context| context.has_stale_samples);
            world.suffer(Harm::MixedModules, is_stale && !world.has_exited);
            world.has_unloaded = false;
        }
        _ => {}
    }
}
