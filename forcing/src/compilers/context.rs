//! What the stand-ins for the compilers' functions work with.

use gpuprof_process::Aside;
use gpuprof_record::outbox::Outbox;

use super::caches::{Compiler, Frameworks};
use super::texts::Texts;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub frameworks: &'a Frameworks,
    pub texts: &'a Texts,
    pub outbox: &'a Outbox,
    pub keeps_source: bool,
}

/// Gives the context of this process, which it may first have to make.
pub type ContextSource = fn(Aside) -> Context<'static>;

impl Context<'_> {
    /// Whether this compiler's output stays out of every cache that we know of. If not, a note says why.
    pub(super) fn is_uncached(&self, compiler: Compiler) -> bool {
        self.frameworks.are_diverted(compiler, self.outbox)
    }
}
