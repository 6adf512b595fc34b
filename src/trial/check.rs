//! Runs one variant on small integers, and compares every element of C's buffer with a reference.

use super::Verdict;
use super::operands::{self, PERIOD, length, padded, resized, term_contents};
use crate::error::{Error, Result};
use crate::plan::gemm::{Problem, Selection, SplitK};
use crate::profile::Profile;
use crate::sandbox::Sandbox;
use crate::small_integers::{blocks, decode, generate, round};
use crate::types::{Scalar, Triangle};
use crate::view::{BLOCK_WEIGHTS, ElementType, Matrix, Mirror};

/// What a size has beyond whole tiles, from the most ragged to the least.
const EXCESSES: [usize; 6] = [41, 42, 44, 40, 48, 32];
/// So many steps along k use every stage of a pipeline again.
const STEPS: usize = 8;
/// For a kernel that takes no short sums.
const LONG_K: usize = 1024;

pub fn run(sandbox: &Sandbox, selection: &Selection) -> Result<Verdict> {
    let cases = cases(selection, &sandbox.state.profile())
        .ok_or_else(|| Error::Internal("no small problem has this variant".into()))?;
    let Problem { a, b, .. } = cases[0].0;
    let [(a_bytes, a_rows), (b_bytes, b_rows)] = [(a, 0), (b, 1)].map(|(x, seed)| input(&x, seed));
    let multiply = |(x, y): (&Scalar, &Scalar)| match a.element {
        ElementType::I8x2 => (x.re * y.re + x.im * y.im).into(),
        _ => x * y,
    };
    let dot = |x: &[Scalar], y: &[Scalar]| x.iter().zip(y).map(multiply).sum();
    let sums: Vec<Vec<Scalar>> =
        a_rows.iter().map(|x| b_rows.iter().map(|y| dot(x, y)).collect()).collect();

    for (problem @ Problem { c, count, .. }, split_k) in cases {
        let old = generate(count * length(&c), c.element, 2);
        let (problem, buffers) = operands::upload(sandbox, problem, [&a_bytes, &b_bytes, &old])?;
        sandbox.call(a.element.tuned_as(), |plan| selection.launch(plan, &problem, split_k))?;
        let found = decode(&sandbox.queue.read(&buffers[2], old.len())?, c.element);
        let expected = reference(&problem, &sums, decode(&old, c.element));
        let is_right = |(x, y): &(&Scalar, &Scalar)| (*x - *y).norm() <= tolerance(&problem);
        let wrong = found.len() - found.iter().zip(&expected).filter(is_right).count();
        if wrong > 0 {
            let (m, n, k, variant) = (c.rows, c.cols, problem.k(), &selection.variant);
            return Ok(Verdict::Wrong(format!("{wrong} elements at {m}x{n}x{k}, in {variant}")));
        }
    }
    Ok(Verdict::Right)
}

/// The reference takes each activation for ReLU, from which none is as far as the next integer.
fn tolerance(problem: &Problem) -> f64 {
    if problem.fusion.activation.is_some() { 0.5 } else { 0.0 }
}

/// The paths through the variant, on the same A and B. Later calls may take any of them.
fn cases(selection: &Selection, profile: &Profile) -> Option<Vec<(Problem, SplitK)>> {
    let plain = resized(&selection.problem, ragged_sizes(selection, profile)?);
    let imaginary = if plain.c.element.is_complex() { 1.0 } else { 0.0 };
    let reals = if plain.c.element == ElementType::I32 { [1.0, 1.0] } else { [2.0, -1.0] };
    let [alpha, beta] = reals.map(|real| Scalar::new(real, imaginary));
    let plain @ Problem { a, b, c, .. } = Problem { alpha, beta, ..plain };

    let aligned = Problem { c: padded(&c, [c.rows, c.cols], [0; 2]), beta: Scalar::ZERO, ..plain };
    let side = c.rows.min(c.cols);
    let unaligned = padded(&c, [side; 2], [1; 2]);
    let triangles = Problem {
        a: Matrix { rows: side, ..a },
        b: Matrix { rows: side, ..b },
        c: unaligned.triangle(Triangle::Lower, Mirror::None),
        count: 2,
        strides: [0, 0, length(&unaligned).cast_signed()],
        ..plain
    };
    let mut cases = [plain, aligned, triangles].map(|problem| (problem, SplitK::NONE)).to_vec();
    if selection.choice.set().has_tiles() {
        let [tile_m, tile_n, tile_k] = selection.tile();
        let tiles = plain.tile_grid([tile_m, tile_n]).iter().product();
        let k = plain.k().div_ceil(2).next_multiple_of(tile_k);
        cases.push((plain, SplitK { tiles, splits: 2, k, fan_in: 2 }));
    }
    cases.retain(|(problem, _)| selection.serves(profile, problem));
    Some(cases)
}

/// Sizes with a whole tile, and as ragged a rest as the variant allows.
fn ragged_sizes(selection: &Selection, profile: &Profile) -> Option<[usize; 3]> {
    let serves = |sizes| selection.serves(profile, &resized(&selection.problem, sizes));
    let [tile_m, tile_n, tile_k] = selection.tile();
    let wholes = [STEPS * tile_k, LONG_K].map(|k| [tile_m, tile_n, k]);
    let whole = wholes.into_iter().find(|&whole| serves(like_the_calls(selection, whole)))?;
    let mut sizes = like_the_calls(selection, whole);
    for axis in 0..3 {
        let with = |excess| {
            let mut changed = sizes;
            changed[axis] = whole[axis].next_multiple_of(PERIOD) + excess;
            changed
        };
        sizes = EXCESSES.map(with).into_iter().find(|&changed| serves(changed)).unwrap_or(sizes);
    }
    Some(sizes)
}

/// Sizes of at least `least`, which leave the same remainders as those of the call.
pub fn like_the_calls(selection: &Selection, least: [usize; 3]) -> [usize; 3] {
    let (problem, tile) = (&selection.problem, selection.tile());
    let sizes = [problem.c.rows, problem.c.cols, problem.k()];
    [0, 1, 2].map(|axis| {
        let period = tile[axis].next_multiple_of(PERIOD);
        least[axis].next_multiple_of(period) + sizes[axis] % period
    })
}

/// A buffer for `x` with NaN in all that must not be read, and the values in each row of `x`.
fn input(x: &Matrix, seed: u64) -> (Vec<u8>, Vec<Vec<Scalar>>) {
    let (count, units) = (x.rows * x.cols, x.as_stored());
    let (stored, values) = match x.element.block_bytes() {
        Some(_) => blocks(count / BLOCK_WEIGHTS, x.element, seed),
        None => {
            let stored = generate(count, x.element, seed);
            let values = decode(&stored, x.element);
            (stored, values)
        }
    };
    let size = x.element.bytes();
    let mut bytes = vec![0xff; length(x) * size];
    for (number, element) in stored.chunks(size).enumerate() {
        let start = position(x, number / units.cols, number % units.cols) * size;
        bytes[start..][..size].copy_from_slice(element);
    }
    let meant = |value: &Scalar| if x.conjugated { value.conj() } else { *value };
    (bytes, values.chunks(x.cols).map(|row| row.iter().map(meant).collect()).collect())
}

/// What the buffer of C must hold afterwards.
fn reference(problem: &Problem, sums: &[Vec<Scalar>], mut buffer: Vec<Scalar>) -> Vec<Scalar> {
    let Problem { alpha, beta, c, fusion, .. } = problem;
    let terms = [0, 1, 2, 3].map(|position| {
        Some(decode(&term_contents(problem, position)?, fusion.terms[position]?.element))
    });
    let term =
        |position: usize, at: usize, absent| terms[position].as_ref().map_or(absent, |x| x[at].re);
    for member in buffer.chunks_mut(length(c)) {
        for (i, row) in sums.iter().enumerate().take(c.rows) {
            for (j, sum) in row.iter().enumerate().take(c.cols.min(i + c.ku + 1)) {
                let element = &mut member[position(c, i, j)];
                let (scale, bias) =
                    (term(0, i, 1.0) * term(1, j, 1.0), term(2, i, 0.0) + term(3, j, 0.0));
                let result = alpha * scale * sum + beta * *element + bias;
                let is_cut_off = fusion.activation.is_some() && result.re < 0.0;
                *element = if is_cut_off { Scalar::ZERO } else { round(result, c.element) };
            }
        }
    }
    buffer
}

fn position(x: &Matrix, i: usize, j: usize) -> usize {
    x.offset + i * x.row_stride + j * x.col_stride
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;
    use crate::snapshot::{Call, calls};
    use crate::vendor::models::*;

    fn selections(model: &Model) -> (Profile, Vec<Selection>) {
        let profile = model.profile(&Settings::default());
        let calls = calls().map(Call::parse).filter(|call| profile.supports(call.precision));
        let selections = calls.flat_map(|call| call.plan(&profile).selections).collect();
        (profile, selections)
    }

    #[test]
    fn each_variant_that_a_device_gets_is_checked_on_a_small_ragged_problem_with_split_k() {
        let models = [AMPERE, IRIS_XE, A770, B580, GFX1100, GFX1201, GFX942, MALI, ADRENO];
        for (profile, selections) in models.iter().map(selections) {
            for selection @ Selection { variant, .. } in &selections {
                let cases = cases(selection, &profile).unwrap_or_else(|| panic!("{variant}"));
                let sizes = [cases[0].0.c.rows, cases[0].0.c.cols, cases[0].0.k()];
                // The kernels for blocks take only whole tiles along k.
                let sizes = &sizes[..if selection.kernel.takes_blocks() { 2 } else { 3 }];
                assert!(sizes.iter().all(|size| size % 16 != 0 && *size < 600), "{variant}");
                assert!(cases.iter().any(|(_, split_k)| split_k.splits > 1), "{variant}");
            }
        }
    }

    #[test]
    fn nvidias_kernels_need_a_trial_except_on_hopper_and_the_plainest_never() {
        let has_trials = [AMPERE, HOPPER, SMALL_GPU, CPU].map(|x| !selections(&x).1.is_empty());
        assert_eq!(has_trials, [true, false, false, false]);
    }
}
