//! Makes a program for `tests/programs/generated/interpreter.c` from a seed.

use libc::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGTERM, SIGUSR1};

const MOST_DEPTH: u32 = 3;

#[derive(Debug)]
pub struct Program {
    pub text: String,
    /// As variables, such as `GPUPROF_PERIOD=18`.
    pub options: Vec<&'static str>,
    pub has_launcher: bool,
    /// A process ends with no time to flush, with a second at most, or while it is launching.
    pub may_lose: bool,
    /// Requests for its status come at random, and with `is_on_request` for captures too.
    pub is_asked: bool,
    pub is_on_request: bool,
}

/// What a stretch of the program may do.
#[derive(Clone, Copy)]
struct Place {
    has_cuda: bool,
    /// In a child forked after `cuInit`.
    is_barred: bool,
    /// The first thread, with no other running.
    is_alone: bool,
    is_first_thread: bool,
    depth: u32,
}

struct Generator {
    dice: fastrand::Rng,
    is_windowed: bool,
    may_lose: bool,
}

pub fn generate(seed: u64) -> Program {
    let mut dice = fastrand::Rng::with_seed(seed);
    let (is_windowed, has_launcher) = (dice.u8(..4) == 0, dice.u8(..6) == 0);
    let mut generator = Generator {
        dice,
        is_windowed,
        may_lose: false,
    };
    let mut text = generator.process(0, false);
    let mut options = Vec::from_iter(generator.pick(&[
        None,
        None,
        None,
        Some("GPUPROF_PERIOD=18"),
        Some("GPUPROF_NO_PC_SAMPLING=1"),
        Some("GPUPROF_GPU_COUNTERS=1"),
        Some("GPUPROF_EXACT=1"),
        Some("GPUPROF_NO_HOST=1"),
    ]));
    if is_windowed {
        options.extend(["GPUPROF_CAPTURE=api", "WINDOWED=1"]);
    }
    let is_asked = generator.number(5) == 0;
    let is_on_request = is_asked && !is_windowed && generator.number(3) > 0;
    options.extend(is_on_request.then_some("GPUPROF_CAPTURE=request"));
    if is_asked {
        // A process first looks for requests after 250 ms, which is to fall among its steps.
        let pause = 150 + generator.number(120);
        for start in ["start 0 ", "start 1 "] {
            text = text.replace(start, &format!("{start}sleep {pause} "));
        }
        text = text.replace(" launch 3 ", " sleep 40 launch 3 ");
        text = text.replace(" launch 40 ", " sleep 40 launch 40 ");
    }
    Program {
        is_asked,
        is_on_request,
        text,
        options,
        has_launcher,
        may_lose: generator.may_lose,
    }
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.number(choices.len() as u32) as usize]
    }

    /// Below `end`.
    fn number(&mut self, end: u32) -> u32 {
        self.dice.u32(..end)
    }

    fn process(&mut self, depth: u32, is_barred: bool) -> String {
        let mut place = Place {
            has_cuda: false,
            is_barred,
            is_alone: true,
            is_first_thread: true,
            depth,
        };
        let mut parts = vec![self.steps(place, 2)];
        if !is_barred && self.number(10) > 0 {
            place.has_cuda = true;
            parts.push(format!("start {}", self.number(2)));
            parts.push(self.steps(place, 8 >> depth.min(1)));
            if self.is_windowed && self.number(2) == 0 {
                parts.push(format!("open-window {}", self.launches()));
            }
        }
        parts.push(self.ending(place));
        parts.join(" ")
    }

    fn steps(&mut self, place: Place, most: u32) -> String {
        let steps = (0..self.number(most + 1)).map(|_| self.step(place));
        steps.collect::<Vec<_>>().join(" ")
    }

    fn launches(&mut self) -> String {
        let (count, blocks) = self.pick(&[(1, 1), (3, 6), (2, 2000), (40, 1), (300, 1)]);
        format!("launch {count} {blocks}")
    }

    fn step(&mut self, place: Place) -> String {
        let inner = Place {
            depth: place.depth + 1,
            ..place
        };
        let can_nest = place.depth < MOST_DEPTH;
        loop {
            return match (self.number(24), place.has_cuda) {
                (0..=4, true) => self.launches(),
                (5, true) => format!("capture {}", 1 + self.number(4)),
                (6, true) => format!("replay {}", 1 + self.number(20)),
                (7, true) => format!("capture {} replay 2", 1 + self.number(4)),
                (8, true) => self.pick(&["sync", "module 0", "module 1"]).into(),
                (9, true) if can_nest => {
                    format!("context {} {{ {} }}", self.number(2), self.steps(inner, 3))
                }
                (10, true) => format!(
                    "beside 64 {{ cancel {} test-cancel }} {{ }}",
                    self.pick(&["launch 1 1", "launch 30 1"])
                ),
                // With other threads launching, it would not be known which launches are inside.
                (11..=14, true) if self.is_windowed && place.is_alone && can_nest => {
                    let inside = self.steps(
                        Place {
                            is_alone: false,
                            ..inner
                        },
                        4,
                    );
                    format!("open-window {inside} close-window")
                }
                (15..=17, _) if can_nest && (place.has_cuda || place.is_alone) => {
                    let shared = Place {
                        is_alone: false,
                        ..inner
                    };
                    let other = self.steps(
                        Place {
                            is_first_thread: false,
                            ..shared
                        },
                        3,
                    );
                    let kibibytes = self.pick(&[64, 1024]);
                    format!(
                        "beside {kibibytes} {{ {other} }} {{ {} }}",
                        self.steps(shared, 3)
                    )
                }
                (18, _) if place.depth < 2 && place.is_first_thread => self.child(inner),
                (19, _) => "plugin".into(),
                (20, _) => self
                    .pick(&["dlsym", "bad-exec", "vfork", "sleep 1", "sleep 60"])
                    .into(),
                (21, _) if place.is_first_thread => {
                    format!("handle {}", self.pick(&[SIGTERM, SIGINT, SIGUSR1]))
                }
                (22, _) if place.is_first_thread => {
                    format!("timer {}", self.pick(&[0, 2000, 10_000]))
                }
                _ => continue,
            };
        }
    }

    fn child(&mut self, place: Place) -> String {
        if self.number(3) == 0 {
            format!("spawn {{ {} }}", self.process(place.depth, false))
        } else {
            format!(
                "fork {{ {} }}",
                self.process(place.depth, place.has_cuda || place.is_barred)
            )
        }
    }

    fn ending(&mut self, place: Place) -> String {
        let status = self.number(3);
        let (ending, may_lose) = match self.number(16) {
            0 => (format!("exit {status}"), false),
            1 => (format!("_exit {status}"), false),
            2 => (format!("quick_exit {status}"), false),
            3 => (format!("beside 64 {{ exit {status} }} {{ }}"), false),
            4 => ("exit-in-handler".into(), false),
            5 => return "leave 64 { sleep 5 } pthread_exit".into(),
            6 if place.has_cuda => ("at-exit".into(), false),
            7 if place.depth < 2 => (
                format!("exec {{ {} }}", self.process(place.depth + 1, false)),
                false,
            ),
            8 => (format!("exit_group {status}"), true),
            9 => (
                format!("raise {}", self.pick(&[SIGKILL, SIGSEGV, SIGABRT])),
                true,
            ),
            10..=12 => (
                format!(
                    "{} {}",
                    self.pick(&["raise", "kill"]),
                    self.pick(&[SIGTERM, SIGINT, SIGHUP])
                ),
                true,
            ),
            _ => (String::new(), false),
        };
        let is_busy = place.has_cuda && self.number(6) == 0;
        self.may_lose |= place.has_cuda && may_lose || is_busy;
        let busy = if is_busy {
            "leave 64 { forever { launch 1 1 } } sleep 2"
        } else {
            ""
        };
        format!("{busy} {ending}")
    }
}
