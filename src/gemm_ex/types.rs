//! Which types a `GemmEx` call may have together, and what they ask of its other arguments.

use super::Layer;
use crate::error::{Error, Result};
use crate::plan::gemm::mixed::{LONGEST_CONVERTED_K, LONGEST_INT8_K};
use crate::types::Scalar;
use crate::view::ElementType::{self, *};

pub fn check(layer: &Layer) -> Result<()> {
    let ([a, b, c], arguments) = (layer.types, &layer.arguments);
    let invalid = |text: &str| Err(Error::InvalidValue(text.into()));
    let is_weight = |x: ElementType| x.is_narrow_float() || x.block_bytes().is_some();
    let longest_k = match (a, b) {
        (I8, I8) if c == I32 || c.is_narrow_float() => LONGEST_INT8_K,
        _ if a == b && (a.is_narrow_float() && c.is_narrow_float() || is_wide(a) && a == c) => {
            usize::MAX
        }
        (weights, tokens) | (tokens, weights)
            if is_weight(weights) && tokens.is_narrow_float() && c.is_narrow_float() =>
        {
            LONGEST_CONVERTED_K
        }
        _ => {
            let [a, b, c] = layer.types.map(name);
            return invalid(&format!("there is no product of {a} and {b} that gives {c}"));
        }
    };
    if arguments.k > longest_k {
        let (k, [a, b]) = (arguments.k, [a, b].map(name));
        let text = format!("k is {k}, and may be {longest_k} in a product of {a} and {b}");
        return Err(Error::InvalidDimension(text));
    }
    let (alpha, beta) = (arguments.alpha, arguments.beta);
    if !c.is_complex() && (alpha.im != 0.0 || beta.im != 0.0) {
        invalid("alpha and beta have imaginary parts, and the precision is real")
    } else if layer.is_fused() && !c.is_narrow_float() {
        invalid("a bias, scales and an activation need a C in fp32, half or bfloat16")
    } else if !layer.terms.iter().flatten().all(|term| term.element.is_narrow_float()) {
        invalid("a bias and scales must be in fp32, half or bfloat16")
    } else if c == I32 && !(alpha == Scalar::ONE && [Scalar::ZERO, Scalar::ONE].contains(&beta)) {
        invalid("a C in int32 needs an alpha of 1, and a beta of 0 or 1")
    } else {
        Ok(())
    }
}

fn is_wide(element: ElementType) -> bool {
    element.is_complex() || element.is_double()
}

fn name(element: ElementType) -> &'static str {
    match element {
        F16 => "half",
        Bf16 => "bfloat16",
        F32 => "fp32",
        F64 => "double",
        C32 => "complex single",
        C64 => "complex double",
        I8 | I8x2 => "int8",
        I32 | U32 => "int32",
        Q4_0 => "Q4_0",
        Q8_0 => "Q8_0",
    }
}
