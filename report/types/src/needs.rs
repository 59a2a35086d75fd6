//! What a view asks for.

/// The costly parts of a report are made only for a view that shows them. The default is what the
/// summary needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// All rows that hold a stack, the counters' series, and each kernel's own files, PTX lines and
    /// findings. Without this, those lists are empty.
    pub details: bool,
    /// A stack is serialized as its position in the table of stacks, not as its frames.
    pub stack_ids: bool,
    /// How many of the listed kernels are disassembled. Each takes a run of nvdisasm.
    pub assemblies: usize,
}

impl Needs {
    pub const DETAILS: Self = Self {
        details: true,
        stack_ids: false,
        assemblies: 0,
    };
}
