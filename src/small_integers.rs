//! The operands of the tuner and of trials. Their sums are exact in any order, so every right
//! kernel gives the very same values.

use std::array;

use fastrand::Rng;
use half::{bf16, f16};

use crate::types::Scalar;
use crate::view::BLOCK_WEIGHTS;
use crate::view::ElementType::{self, *};

/// So many elements, as a buffer holds them.
pub fn generate(count: usize, element: ElementType, seed: u64) -> Vec<u8> {
    if element.block_bytes().is_some() {
        return blocks(count.div_ceil(BLOCK_WEIGHTS), element, seed).0;
    }
    // Without zeros, since sums in different orders could disagree on their sign.
    let encodings = [-2.0, -1.0, 1.0, 2.0].map(|value: f64| match element {
        F16 => f16::from_f64(value).to_ne_bytes().to_vec(),
        Bf16 => bf16::from_f64(value).to_ne_bytes().to_vec(),
        I8x2 => (value as i8).to_ne_bytes().to_vec(),
        I32 => (value as i32).to_ne_bytes().to_vec(),
        F64 | C64 => value.to_ne_bytes().to_vec(),
        _ => (value as f32).to_ne_bytes().to_vec(),
    });
    let length = count * element.bytes();
    let (mut bytes, mut state) = (Vec::with_capacity(length), seed);
    while bytes.len() < length {
        // Knuth's linear congruential generator, whose top bits are the best.
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        bytes.extend(&encodings[(state >> 62) as usize]);
    }
    bytes
}

/// So many blocks, and their weights. Their scales differ, and their quants take every value, so
/// the weights are multiples of 1/16 up to 16 that bfloat16 holds.
pub fn blocks(count: usize, element: ElementType, seed: u64) -> (Vec<u8>, Vec<Scalar>) {
    let (mut random, mut bytes, mut weights) = (Rng::with_seed(seed), Vec::new(), Vec::new());
    for _ in 0..count {
        let scale =
            [-2.0, -1.0, 1.0, 2.0][random.usize(..4)] / if element == Q4_0 { 1.0 } else { 16.0 };
        let quants: [i8; BLOCK_WEIGHTS] =
            array::from_fn(|_| if element == Q4_0 { random.i8(-8..8) } else { random.i8(..) });
        bytes.extend(f16::from_f64(scale).to_ne_bytes());
        let ((low, high), unsigned) = (quants.split_at(16), |x: &i8| (x + 8).cast_unsigned());
        match element {
            Q4_0 => bytes.extend(low.iter().zip(high).map(|(x, y)| unsigned(x) | unsigned(y) << 4)),
            _ => bytes.extend(quants.map(i8::cast_unsigned)),
        }
        weights.extend(quants.map(|quant| Scalar::from(scale * f64::from(quant))));
    }
    (bytes, weights)
}

/// The elements of a buffer, whatever their values. A pair of int8 comes as two parts.
pub fn decode(bytes: &[u8], element: ElementType) -> Vec<Scalar> {
    fn each<const N: usize>(bytes: &[u8], real: fn([u8; N]) -> f64) -> Vec<f64> {
        bytes.as_chunks().0.iter().copied().map(real).collect()
    }
    let reals = match element {
        F16 => each(bytes, |x| f16::from_ne_bytes(x).to_f64()),
        Bf16 => each(bytes, |x| bf16::from_ne_bytes(x).to_f64()),
        I8x2 => each(bytes, |x| i8::from_ne_bytes(x).into()),
        I32 => each(bytes, |x| i32::from_ne_bytes(x).into()),
        F64 | C64 => each(bytes, f64::from_ne_bytes),
        _ => each(bytes, |x| f32::from_ne_bytes(x).into()),
    };
    let scalar = |parts: &[f64]| Scalar::new(parts[0], parts.get(1).copied().unwrap_or(0.0));
    reals.chunks(if element == I8x2 { 2 } else { element.parts() }).map(scalar).collect()
}

/// The nearest element to a sum. Only the 16-bit types lack some.
pub fn round(sum: Scalar, element: ElementType) -> Scalar {
    match element {
        F16 => f16::from_f64(sum.re).to_f64().into(),
        Bf16 => bf16::from_f64(sum.re).to_f64().into(),
        _ => sum,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_holds_the_same_values_and_all_ones_are_nan() {
        let reals = |count, element: ElementType| -> Vec<f64> {
            let scalars = decode(&generate(count, element, 7), element);
            scalars.iter().flat_map(|x| [x.re, x.im].into_iter().take(element.parts())).collect()
        };
        let expected = reals(32, F32);
        assert!([-2.0, -1.0, 1.0, 2.0].iter().all(|value| expected.contains(value)));
        for element in [F16, Bf16, F64, C32, C64] {
            assert_eq!(reals(32 / element.parts(), element), expected, "{element:?}");
            assert!(decode(&[0xff; 16], element)[0].re.is_nan(), "{element:?}");
        }
    }
}
