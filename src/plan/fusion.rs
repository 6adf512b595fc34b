//! What an epilogue does beyond alpha and beta. `kernels/common/fusion.cl` is the other half.

use super::{Argument, Kernel, Pass};
use crate::view::{ElementType, Memory};

/// A function that is applied to each element of C before it is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activation {
    /// max(x, 0).
    Relu = 1,
    /// x times the normal distribution's Φ(x), as in BERT and PyTorch.
    Gelu = 2,
    /// GELU's approximation by tanh, as in GPT-2 and Gemma.
    GeluTanh = 3,
    /// x / (1 + exp(-x)), as in Llama.
    Silu = 4,
}

/// Consecutive elements, one for each row of C or for each column.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub memory: Memory,
    pub element: ElementType,
    pub offset: usize,
    /// From one member of a batch to the next.
    pub stride: isize,
}

#[derive(Clone, Copy, Debug)]
pub struct Fusion {
    /// The scales of the rows and of the columns, and then the biases of both.
    pub terms: [Option<Term>; 4],
    pub activation: Option<Activation>,
}

const TERM_NAMES: [&str; 4] = ["ROW_SCALES", "COL_SCALES", "ROW_BIAS", "COL_BIAS"];

impl Fusion {
    pub const NONE: Self = Self { terms: [None; 4], activation: None };

    pub fn is_none(&self) -> bool {
        self.activation.is_none() && self.terms.iter().all(Option::is_none)
    }

    /// For the transpose of C.
    pub fn transpose(self) -> Self {
        Self { terms: [1, 0, 3, 2].map(|position| self.terms[position]), ..self }
    }

    /// For the block of C that starts at a row and a column, from one member of a batch on.
    pub fn starting_at(mut self, corner: [usize; 2], member: usize) -> Self {
        for (position, term) in self.terms.iter_mut().enumerate() {
            if let Some(Term { offset, stride, .. }) = term {
                *offset = offset.wrapping_add_signed(member.cast_signed() * *stride);
                *offset += corner[position % 2];
            }
        }
        self
    }

    /// Builds it into `kernel`.
    pub fn define(&self, kernel: Kernel) -> Kernel {
        if self.is_none() {
            return kernel;
        }
        let mut kernel = kernel.define("FUSED", true);
        for (name, term) in TERM_NAMES.into_iter().zip(self.terms) {
            kernel = kernel.define(name, term.map_or(0, |term| term.element.number()));
        }
        match self.activation {
            Some(activation) => kernel.define("ACTIVATION", activation as usize),
            None => kernel,
        }
    }

    /// As `FUSION`. The memory of an `input` stands in for each term that is absent.
    pub fn with_stand_in(&self, input: Memory) -> impl Pass {
        Passed { fusion: self, input }
    }
}

struct Passed<'a> {
    fusion: &'a Fusion,
    input: Memory,
}

impl Pass for Passed<'_> {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        if self.fusion.is_none() {
            return;
        }
        let mut view = [0; 8];
        for (term, place) in self.fusion.terms.iter().zip(view.chunks_mut(2)) {
            term.map_or(self.input, |term| term.memory).pass(accumulator, arguments);
            if let Some(Term { element, offset, stride, .. }) = term {
                place[0] = offset * element.bytes();
                place[1] = stride.cast_unsigned().wrapping_mul(element.bytes());
            }
        }
        view.pass(accumulator, arguments);
    }
}
