//! What a layer's C must hold afterwards, computed in double precision.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::{Format, LayerCase};
use crate::Failure;

/// The roundings of the epilogue and of an activation.
const EPILOGUE_ROUNDINGS: f64 = 8.0;

impl LayerCase {
    /// Checks all of C's buffer: the results are right, and no other byte has changed.
    pub fn compare(&self, after: &[u8]) -> Result<(), Failure> {
        let ([m, n, _], c) = (self.layer.sizes, &self.matrices[2]);
        let (mut allowed, line_bytes) = (c.bytes.clone(), c.format.bytes(c.extent[1]));
        for member in 0..self.layer.batch {
            self.compare_part(after, member, &Vec::from_iter(0..m), &Vec::from_iter(0..n))?;
            for start in (0..c.extent[0]).map(|line| c.start(member, line)) {
                allowed[start..][..line_bytes].copy_from_slice(&after[start..][..line_bytes]);
            }
        }
        match allowed.iter().zip(after).position(|(x, y)| x != y) {
            Some(byte) => {
                Err(Failure::Wrong(format!("byte {byte} of C is no result, but changed")))
            }
            None => Ok(()),
        }
    }

    /// Checks some hundred results of the first and the last member.
    pub fn compare_sample(&self, after: &[u8]) -> Result<(), Failure> {
        let [m, n, _] = self.layer.sizes;
        let [rows, cols] =
            [m, n].map(|size| Vec::from_iter((0..size).rev().step_by(size / 13 + 1)));
        [0, self.layer.batch - 1]
            .into_iter()
            .try_for_each(|x| self.compare_part(after, x, &rows, &cols))
    }

    fn compare_part(
        &self,
        after: &[u8],
        member: usize,
        rows: &[usize],
        cols: &[usize],
    ) -> Result<(), Failure> {
        let c = &self.matrices[2];
        let b_rows: Vec<_> = cols.iter().map(|&j| self.along_k(1, member, j)).collect();
        for &i in rows {
            let a_row = self.along_k(0, member, i);
            for (&j, b_row) in cols.iter().zip(&b_rows) {
                let (line, place) = if self.layer.is_row_major { (i, j) } else { (j, i) };
                let old = if self.beta == 0.0 { 0.0 } else { c.get(member, line, place) };
                let (value, tolerance) = self.expected(member, [i, j], [&a_row, b_row], old);
                let got = c.format.decode(&after[c.start(member, line)..], place);
                if !(c.format.round(value - tolerance)..=c.format.round(value + tolerance))
                    .contains(&got)
                {
                    return Err(Failure::Wrong(format!(
                        "c[{i}, {j}] of member {member} is {got:?}, not {value:?} within {tolerance:.1e}"
                    )));
                }
            }
        }
        Ok(())
    }

    /// A row of op(A) or a column of op(B). It is empty if they are not read.
    fn along_k(&self, operand: usize, member: usize, index: usize) -> Vec<f64> {
        let (x, k) =
            (&self.matrices[operand], if self.alpha == 0.0 { 0 } else { self.layer.sizes[2] });
        let is_k_major = self.layer.is_k_major(operand);
        (0..k)
            .map(|p| if is_k_major { x.get(member, index, p) } else { x.get(member, p, index) })
            .collect()
    }

    /// With its tolerance.
    fn expected(&self, member: usize, at: [usize; 2], [a, b]: [&[f64]; 2], old: f64) -> (f64, f64) {
        let products = a.iter().zip(b).map(|(x, y)| x * y);
        let (sum, magnitude) = products.fold((0.0, 0.0), |(sum, all), x| (sum + x, all + x.abs()));
        if self.layer.formats[2] == Format::Int32 {
            return (sum + old, 0.0);
        }
        let term =
            |position: usize| Some(self.terms[position].as_ref()?.get(member, 0, at[position % 2]));
        let scales = [term(0), term(1)].into_iter().flatten().filter(|_| self.alpha != 0.0);
        let factor = self.alpha * scales.product::<f64>();
        let addends =
            [factor * sum, self.beta * old, term(2).unwrap_or(0.0), term(3).unwrap_or(0.0)];
        // The errors of a sum of floats add up at random, and one of int8 has none.
        let roundings =
            if self.layer.formats[0] == Format::Int8 { 0.0 } else { 2.0 + (a.len() as f64).sqrt() };
        let error = roundings * factor.abs() * magnitude
            + EPILOGUE_ROUNDINGS * addends.iter().map(|x| x.abs()).sum::<f64>();
        (activate(self.layer.activation, addends.iter().sum()), error * f64::from(f32::EPSILON))
    }
}

/// For an `OxBlastActivation`.
pub fn activate(activation: usize, x: f64) -> f64 {
    match activation {
        0 => x,
        1 => x.max(0.0),
        2 => 0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2),
        3 => 0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh()),
        _ => x / (1.0 + (-x).exp()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scale;
    use crate::layer::Kind;

    #[test]
    fn an_untouched_output_fails() {
        for (kind, seed) in Kind::ALL.into_iter().flat_map(|kind| (0..8).map(move |x| (kind, x))) {
            let case = LayerCase::new(kind.layer(Scale::Tiny, seed));
            let untouched = &case.matrices[2].bytes;
            assert!(case.compare(untouched).is_err() && case.compare_sample(untouched).is_err());
        }
    }
}
