//! Calls of `OxBlastGemmEx` with free types and a fused epilogue, as a neural network makes them.

mod case;
mod format;
mod reference;
#[allow(unsafe_code)]
mod run;
mod seeded;

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

pub use case::{LayerCase, Stored};
pub use format::Format;
pub use reference::activate;
pub use run::{UploadedLayer, no_arguments};
pub use seeded::Kind;

/// In the order of `Layer::terms`.
const TERMS: [&str; 4] = ["row_scales", "column_scales", "row_bias", "column_bias"];
/// In the order of `OxBlastActivation`.
const ACTIVATIONS: [&str; 5] = ["", "relu", "gelu", "gelu_tanh", "silu"];

/// One call without its data. As text it is its sizes and then options, with colons between:
/// `11008x4x4096:tn:a=q4_0:b=half:row_bias:silu`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// m, n and k.
    pub sizes: [usize; 3],
    /// Those of A, B and C, of the scales, and of the biases.
    pub formats: [Format; 5],
    pub transposes: [bool; 2],
    pub is_row_major: bool,
    pub terms: [bool; 4],
    /// An `OxBlastActivation`.
    pub activation: usize,
    pub has_alpha: bool,
    pub has_beta: bool,
    pub batch: usize,
    /// Whether all members have one A, and one of each term.
    pub is_shared: bool,
    /// The unused elements before each operand, and after each of its lines and members.
    pub gap: usize,
}

impl Layer {
    /// A column-major SGEMM.
    pub fn plain(sizes: [usize; 3]) -> Self {
        Self {
            sizes,
            formats: [Format::Single; 5],
            transposes: [false; 2],
            is_row_major: false,
            terms: [false; 4],
            activation: 0,
            has_alpha: true,
            has_beta: false,
            batch: 1,
            is_shared: false,
            gap: 0,
        }
    }

    /// Whether A, or B, is contiguous along k.
    pub fn is_k_major(&self, operand: usize) -> bool {
        (self.transposes[operand] != self.is_row_major) == (operand == 0)
    }

    fn set(&mut self, option: &str) -> Result<(), String> {
        let position = |names: &[&str], name| names.iter().position(|&known| known == name);
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        if let Some(operand) = position(&["a", "b", "c", "scales", "bias"], name) {
            self.formats[operand] = value.parse()?;
        } else if let Some(term) = position(&TERMS, option) {
            self.terms[term] = true;
        } else if let Some(number) = position(&ACTIVATIONS[1..], option) {
            self.activation = number + 1;
        } else {
            match (name, value) {
                ("nn" | "nt" | "tn" | "tt", "") => {
                    self.transposes = [name.starts_with('t'), name.ends_with('t')];
                }
                ("row", "") => self.is_row_major = true,
                ("beta", "") => self.has_beta = true,
                ("alpha", "0") => self.has_alpha = false,
                ("shared", "") => self.is_shared = true,
                ("batch", _) => self.batch = positive(value)?,
                ("gap", _) => self.gap = positive(value)?,
                _ => return Err(format!("`{option}` is not an option of this routine")),
            }
        }
        Ok(())
    }

    /// Refuses what a case cannot be made of. The library judges the rest.
    fn check(&self) -> Result<(), String> {
        let ([m, n, k], gap) = (self.sizes, self.gap);
        let elements = |[x, y]: [usize; 2]| ((x + gap) * (y + gap)).saturating_mul(self.batch);
        let is_misplaced = |operand: usize| {
            self.formats[operand].has_blocks()
                && !(operand < 2 && self.is_k_major(operand) && k % format::BLOCK_WEIGHTS == 0)
        };
        if (0..self.formats.len()).any(is_misplaced) {
            Err("blocks are for A or B, along a k that is a multiple of 32, as with `tn`".into())
        } else if [[m, k], [n, k], [m, n]].map(elements).iter().any(|&x| x > i32::MAX as usize) {
            Err("an operand would have 2^31 elements or more".into())
        } else {
            Ok(())
        }
    }
}

fn positive(text: &str) -> Result<usize, String> {
    let number = text.parse::<i32>().ok().filter(|&number| number > 0);
    number.map(|x| x as usize).ok_or_else(|| format!("`{text}` is not a number above 0"))
}

impl FromStr for Layer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut words = text.split(':');
        let sizes = words.next().unwrap_or_default().split('x').map(positive);
        let mut layer = Self::plain(match sizes.collect::<Result<Vec<_>, _>>()?[..] {
            [side] => [side; 3],
            [m, n, k] => [m, n, k],
            _ => return Err("the sizes are m x n x k".into()),
        });
        words.try_for_each(|option| layer.set(option))?;
        layer.check().map(|()| layer)
    }
}

impl Display for Layer {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let Self { sizes: [m, n, k], formats: [a, b, c, scales, bias], batch, gap, .. } = *self;
        let [a_op, b_op] =
            self.transposes.map(|is_transposed| if is_transposed { 't' } else { 'n' });
        write!(
            formatter,
            "{m}x{n}x{k}:{a_op}{b_op}:a={a}:b={b}:c={c}:scales={scales}:bias={bias}"
        )?;
        let others = [
            (ACTIVATIONS[self.activation], self.activation > 0),
            ("row", self.is_row_major),
            ("alpha=0", !self.has_alpha),
            ("beta", self.has_beta),
            ("shared", self.is_shared),
            (&format!("batch={batch}"), batch > 1),
            (&format!("gap={gap}"), gap > 0),
        ];
        let mut options = TERMS.into_iter().zip(self.terms).chain(others).filter(|x| x.1);
        options.try_for_each(|(option, _)| write!(formatter, ":{option}"))
    }
}
