//! Where in the program a launch comes from, as far as that matters for finding loops.

use std::hash::{BuildHasher, Hash};

use gpuprof_model::names::function_name;
use gpuprof_record::{Frame, StackId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::pattern::Hints;
use crate::sidecar::Sidecar;
use crate::tables::Tables;

#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// Equal for stacks with the same functions and lines. Addresses would differ where a compiler copies a loop's body.
    pub lines: u64,
    pub hints: Hints,
    /// Where it is within a function named `forward`: the outermost such call, and its line there.
    pub forward: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    function: u64,
    line: u64,
    hints: Hints,
    is_forward: bool,
}

pub struct Origins<'a> {
    tables: &'a Tables,
    sidecar: Sidecar,
    frames: FxHashMap<Frame, Vec<Known>>,
    stacks: FxHashMap<StackId, Origin>,
}

pub fn hash(value: impl Hash) -> u64 {
    let mixed = FxBuildHasher.hash_one(value);
    // Sums of these stand for sets of launches, so they must not be linear in the value.
    let mixed = (mixed ^ mixed >> 31)
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 29
}

impl<'a> Origins<'a> {
    pub fn new(tables: &'a Tables, sidecar: Sidecar) -> Self {
        Self {
            tables,
            sidecar,
            frames: FxHashMap::default(),
            stacks: FxHashMap::default(),
        }
    }

    pub fn of(&mut self, id: StackId) -> Origin {
        if let Some(&origin) = self.stacks.get(&id) {
            return origin;
        }
        let mut origin = Origin::default();
        for &frame in self
            .tables
            .stacks
            .get(&id)
            .iter()
            .flat_map(|stack| &stack.frames)
        {
            let read = || read(frame, self.tables, &self.sidecar);
            for known in self.frames.entry(frame).or_insert_with(read).iter() {
                let call = hash((origin.lines, known.function));
                origin.lines = hash((call, known.line));
                origin.hints = origin.hints | known.hints;
                origin.forward =
                    (origin.forward).or(known.is_forward.then_some((call, known.line)));
            }
        }
        self.stacks.insert(id, origin);
        origin
    }
}

/// A native frame may hold several inlined ones. One with no name says nothing.
fn read(frame: Frame, tables: &Tables, sidecar: &Sidecar) -> Vec<Known> {
    let known = |function: &str, short: &str, line: u32| Known {
        function: hash(function),
        line: line.into(),
        hints: Hints::of_function(short),
        is_forward: short == "forward" || short.ends_with(".forward"),
    };
    match frame {
        Frame::Python { code, line } => {
            let code = tables.codes.get(&code).into_iter();
            code.map(|code| known(&code.function, &code.function, line))
                .collect()
        }
        Frame::Native { image, address } => {
            let symbols = sidecar
                .addresses
                .get(&(image, address))
                .into_iter()
                .flatten();
            let named = symbols.filter_map(|symbol| Some((symbol.function.as_ref()?, symbol.line)));
            // The interpreter's own functions are named after evaluating and stepping.
            let own =
                named.filter(|(function, _)| !function.trim_start_matches('_').starts_with("Py"));
            own.map(|(function, line)| known(function, &function_name(function), line.unwrap_or(0)))
                .collect()
        }
        Frame::Unknown | Frame::Kernel | Frame::Profiler => Vec::new(),
    }
}
