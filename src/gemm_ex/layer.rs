//! The routine that a `GemmEx` call comes down to: a strided batch of products with a type for each
//! matrix, and a fused epilogue.

use crate::arguments::{GemmStridedBatched, RawArray, RawBuffer};
use crate::error::Result;
use crate::plan::Plan;
use crate::plan::fusion::{Activation, Fusion, Term};
use crate::plan::gemm::mixed::{self, Products};
use crate::routines::Routine;
use crate::types::Scalar;
use crate::validate::{Check, Footprint};
use crate::view::{ElementType, Vector};

#[derive(Debug)]
pub struct Layer {
    pub arguments: GemmStridedBatched,
    /// Those of A, B and C.
    pub types: [ElementType; 3],
    /// In the order of `Fusion::terms`.
    pub terms: [Option<RawTerm>; 4],
    pub activation: Option<Activation>,
}

/// Scales or a bias, as the caller gave them.
#[derive(Clone, Copy, Debug)]
pub struct RawTerm {
    pub buffer: RawBuffer,
    pub element: ElementType,
    pub offset: usize,
    pub stride: usize,
}

impl Routine for Layer {
    fn plan(&self, plan: &mut Plan, _: Check) -> Result<()> {
        mixed::plan(plan, self.checked()?)
    }
}

impl Layer {
    /// The operands that the terms are in messages.
    pub const TERM_NAMES: [&str; 4] = ["row_scales", "column_scales", "row_bias", "column_bias"];

    pub fn is_fused(&self) -> bool {
        self.activation.is_some() || self.terms.iter().any(Option::is_some)
    }

    pub fn checked(&self) -> Result<Products> {
        let mut products = self.arguments.checked(self.types.map(Check::new))?;
        let Products { first, count, strides } = &mut products;
        let mut terms = [None; 4];
        for (position, raw) in self.terms.iter().enumerate() {
            let length = [first.c.rows, first.c.cols][position % 2];
            let checked = |RawTerm { buffer, element, offset, stride }| {
                Check::new(element).arrays(RawArray { buffer, offset }, stride, *count, length)
            };
            terms[position] = raw.map(checked).transpose()?;
        }
        if first.alpha == Scalar::ZERO {
            // Like A and B, the scales are not read.
            terms[..2].fill(None);
        }
        let as_term = |(Vector { memory, element, offset, .. }, stride)| Term {
            memory,
            element,
            offset,
            stride,
        };
        first.fusion = Fusion { terms: terms.map(|x| x.map(as_term)), activation: self.activation };
        if !first.keeps_c() {
            let outputs = self.arguments.require_apart(first, *strides)?;
            for (raw, (view, stride)) in self.terms.iter().zip(terms).filter_map(|(x, y)| x.zip(y))
            {
                outputs.require_apart_from_strided(
                    Footprint::of(raw.buffer, view),
                    *count,
                    stride,
                )?;
            }
        }
        Ok(products)
    }
}
