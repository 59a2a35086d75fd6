//! The launches as a string of symbols, in which loops are looked for.

use std::ops::Range;

use super::hints::Hints;

/// What launches have in common that are taken to be the same one of a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Symbol {
    /// Stands for the kernel's name, or for those of a graph.
    pub name: u64,
    /// Stands for all of it.
    pub whole: u64,
    pub hints: Hints,
    /// More than one for a graph.
    pub kernels: u32,
    /// Where it is within a function named `forward`: the outermost such call, and its line there.
    pub forward: Option<(u64, u64)>,
}

/// One launch, in four bytes.
#[derive(Clone, Copy)]
pub struct Token(u32);

impl Token {
    /// `id` is a position in the sequence's symbols.
    pub fn new(id: u32, follows_wait: bool) -> Self {
        Self(id * 2 + u32::from(follows_wait))
    }
}

pub struct Sequence {
    tokens: Vec<Token>,
    symbols: Vec<Symbol>,
    has_graphs: bool,
}

/// When a launch's call began, if it was seen.
pub type Called<'a> = &'a dyn Fn(usize) -> Option<u64>;

impl Sequence {
    pub fn new(tokens: Vec<Token>, symbols: Vec<Symbol>) -> Self {
        let has_graphs = symbols.iter().any(|symbol| symbol.kernels > 1);
        Self {
            tokens,
            symbols,
            has_graphs,
        }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    #[inline]
    pub fn id(&self, at: usize) -> u32 {
        self.tokens[at].0 / 2
    }

    #[inline]
    pub fn symbol(&self, at: usize) -> &Symbol {
        &self.symbols[self.id(at) as usize]
    }

    /// Whether a sync, or a copy to or from the host, came between this launch and the one before.
    #[inline]
    pub fn follows_wait(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.0 % 2 == 1)
    }

    /// Equal for stretches with the same symbols, in any order.
    #[inline]
    pub fn signature(&self, span: Range<usize>) -> u64 {
        span.fold(0, |sum, at| sum.wrapping_add(self.symbol(at).whole))
    }

    /// A graph weighs as much as its nodes.
    pub fn kernels(&self, span: Range<usize>) -> usize {
        match self.has_graphs {
            true => span.map(|at| self.symbol(at).kernels as usize).sum(),
            false => span.len(),
        }
    }

    /// The hints that some launch has, and those that all have.
    pub fn hints(&self, span: Range<usize>) -> (Hints, Hints) {
        let each = span.map(|at| (self.symbol(at).hints, self.symbol(at).hints));
        each.reduce(|a, b| (a.0 | b.0, a.1 & b.1))
            .unwrap_or_default()
    }
}
