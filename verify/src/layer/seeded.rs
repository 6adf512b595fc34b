//! The layers that a seed stands for.

use fastrand::Rng;

use super::Format::{self, *};
use super::format::BLOCK_WEIGHTS;
use super::{ACTIVATIONS, Layer};
use crate::Scale;

/// A group of types. Layers of every kind have epilogues.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A and B of one type of float.
    Fused,
    /// Of two types.
    Mixed,
    Int8,
    Q4_0,
    Q8_0,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Fused, Self::Mixed, Self::Int8, Self::Q4_0, Self::Q8_0];

    /// Any eight consecutive seeds cover every kind of shape, each activation, and each type of
    /// each matrix.
    pub fn layer(self, scale: Scale, seed: u64) -> Layer {
        let (random, seed) = (&mut Rng::with_seed(seed * 8 + self as u64), seed as usize);
        let mut layer = Layer {
            formats: self.formats(seed, random),
            transposes: [random.bool(), random.bool()],
            is_row_major: random.bool(),
            terms: [4, 4, 2, 2].map(|odds| random.u8(..odds) == 0),
            activation: seed % ACTIVATIONS.len(),
            has_alpha: seed % 16 != 12,
            has_beta: random.bool(),
            is_shared: random.bool(),
            gap: [0, 0, 1, 3, 8][random.usize(..5)],
            ..shape(scale, seed, random)
        };
        if layer.formats[2] == Int32 {
            (layer.terms, layer.activation, layer.has_alpha) = ([false; 4], 0, true);
        }
        // Weights lie along k in every model's file.
        if layer.formats[0].has_blocks() || random.bool() {
            layer.transposes[0] = !layer.is_row_major;
        }
        if layer.formats[0].has_blocks() || random.bool() {
            // A model's k is a multiple of more than one block, which tensor cores need.
            let blocks = 1 << (layer.sizes[2] / (2 * BLOCK_WEIGHTS)).max(1).ilog2().min(3);
            layer.sizes[2] = layer.sizes[2].next_multiple_of(blocks * BLOCK_WEIGHTS);
        }
        if random.bool() { layer } else { with_weights_as_b(layer) }
    }

    fn formats(self, seed: usize, random: &mut Rng) -> [Format; 5] {
        let float = |number: usize| Format::FLOATS[number % 3];
        let output = float(seed / 3 + seed);
        let [a, b, c] = match self {
            Self::Fused => [float(seed), float(seed), output],
            Self::Mixed => [float(seed), float(seed + 1 + seed / 9 % 2), output],
            Self::Int8 => [Int8, Int8, if seed % 4 == 1 { Int32 } else { output }],
            Self::Q4_0 => [Q4_0, float(seed), output],
            Self::Q8_0 => [Q8_0, float(seed), output],
        };
        [a, b, c, float(random.usize(..3)), float(random.usize(..3))]
    }
}

fn shape(scale: Scale, seed: usize, random: &mut Rng) -> Layer {
    let limits = scale.limits();
    let mut near = |most: usize| random.usize(most / 2..=most);
    let [ordinary, big] = [limits.ordinary, limits.big];
    let (sizes, batch) = match seed % 8 {
        1 => ([near(big), near(big), near(big)], 1),
        // A few tokens, and one.
        2 => ([near(big), near(16), near(big)], 1),
        5 => ([near(2 * big), 1, near(2 * big)], near(2).max(1)),
        // It is long enough for split-K.
        3 => ([near(ordinary), near(ordinary), near(limits.long)], 1),
        4 => ([near(24), near(24), near(24)], near(limits.batch)),
        6 => ([near(2), near(2), near(3)], near(4)),
        _ => ([near(ordinary), near(ordinary), near(ordinary)], near(3)),
    };
    Layer { batch, ..Layer::plain(sizes) }
}

/// The transposed product.
fn with_weights_as_b(layer: Layer) -> Layer {
    let Layer { sizes: [m, n, k], formats: [a, b, c, scales, bias], transposes, .. } = layer;
    let transposes = [!transposes[1], !transposes[0]];
    Layer { sizes: [n, m, k], formats: [b, a, c, scales, bias], transposes, ..layer }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layer_is_read_back_from_its_text() {
        for (kind, seed) in Kind::ALL.into_iter().flat_map(|kind| (0..64).map(move |x| (kind, x))) {
            let layer = kind.layer(Scale::Small, seed);
            assert_eq!(layer.to_string().parse(), Ok(layer));
        }
    }
}
