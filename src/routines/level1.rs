//! Level 1, with HAD and the batched AXPY.

use super::Routine;
use crate::arguments::{
    Amax, Amin, Asum, Axpy, AxpyBatched, Copy, Dot, Dotc, Dotu, Had, Max, Min, Nrm2, RawArray,
    RawVector, RawVectors, Rot, Rotg, Rotm, Rotmg, Scal, Sum, Swap,
};
use crate::error::Result;
use crate::plan::Plan;
use crate::plan::level1::reduce::{self, Search};
use crate::plan::level1::{self, map};
use crate::validate::{self, Check};
use crate::view::Vector;

/// A modified rotation is a flag and four entries.
const ROTM_PARAMETERS: usize = 5;

impl Routine for Rotg {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        let one = |raw| single(plan, raw);
        let operands = [one(self.sa)?, one(self.sb)?, one(self.sc)?, one(self.ss)?];
        level1::rotg(plan, operands);
        Ok(())
    }
}

impl Routine for Rotmg {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        let one = |raw| single(plan, raw);
        let operands = [one(self.sd1)?, one(self.sd2)?, one(self.sx1)?, one(self.sy1)?];
        let parameters = Check::new(plan.precision).array(self.sparam, ROTM_PARAMETERS)?;
        level1::rotmg(plan, operands, parameters);
        Ok(())
    }
}

impl Routine for Rot {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        let (x, y) = pair(plan, self.n, self.x, self.y)?;
        map::rotate(plan, x, y, self.cos, self.sin);
        Ok(())
    }
}

impl Routine for Rotm {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        let (x, y) = pair(plan, self.n, self.x, self.y)?;
        let parameters = Check::new(plan.precision).array(self.sparam, ROTM_PARAMETERS)?;
        map::rotate_modified(plan, x, y, parameters);
        Ok(())
    }
}

impl Routine for Swap {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        pair(plan, self.n, self.x, self.y).map(|(x, y)| map::swap(plan, x, y))
    }
}

impl Routine for Scal {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        vector(plan, self.n, self.x).map(|x| map::scale(plan, self.alpha, x))
    }
}

impl Routine for Copy {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        pair(plan, self.n, self.x, self.y).map(|(x, y)| map::copy(plan, x, y))
    }
}

impl Routine for Axpy {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        pair(plan, self.n, self.x, self.y).map(|(x, y)| map::add(plan, self.alpha, x, y))
    }
}

impl Routine for AxpyBatched {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        // The view at offset 0, which the members' offsets move. It must fit at the furthest of
        // them and, in case it walks backwards, at the nearest.
        let base_of = |&RawVectors { buffer, ref offsets, inc }: &RawVectors| -> Result<Vector> {
            let at = |offset: Option<&usize>| {
                let offset = offset.copied().unwrap_or(0);
                vector(plan, self.n, RawVector { buffer, offset, inc })
            };
            at(offsets.iter().min())?;
            Ok(Vector { offset: 0, ..at(offsets.iter().max())? })
        };
        let (x, y) = (base_of(&self.x)?, base_of(&self.y)?);
        let member = |i: usize| map::Member {
            alpha: self.alphas[i],
            offsets: [self.x.offsets[i], self.y.offsets[i]],
        };
        map::add_batch(plan, x, y, (0..self.batch_count).map(member));
        Ok(())
    }
}

impl Routine for Had {
    fn plan(&self, plan: &mut Plan) -> Result<()> {
        let (x, y) = pair(plan, self.n, self.x, self.y)?;
        let z = vector(plan, self.n, self.z)?;
        map::multiply(plan, self.alpha, x, y, self.beta, z);
        Ok(())
    }
}

/// Implements routines that differ only in what they pass to one function.
macro_rules! reductions {
    ($function:ident: $($routine:ident($($field:ident),+; $kind:expr)),+ $(,)?) => {$(
        impl Routine for $routine {
            fn plan(&self, plan: &mut Plan) -> Result<()> {
                $function(plan, self.n, $(self.$field,)+ $kind)
            }
        }
    )+};
}

reductions!(dot: Dot(x, y, dot; false), Dotu(x, y, dot; false), Dotc(x, y, dot; true));
reductions!(sum:
    Nrm2(x, nrm2; reduce::Sum::Squares),
    Asum(x, asum; reduce::Sum::Magnitudes),
    Sum(x, sum; reduce::Sum::Elements),
);
reductions!(search:
    Amax(x, imax; Search::LargestMagnitude),
    Amin(x, imin; Search::SmallestMagnitude),
    Max(x, imax; Search::Largest),
    Min(x, imin; Search::Smallest),
);

fn dot(
    plan: &mut Plan,
    n: usize,
    x: RawVector,
    y: RawVector,
    result: RawArray,
    conjugated: bool,
) -> Result<()> {
    let (x, y) = pair(plan, n, x, y)?;
    single(plan, result).map(|result| reduce::dot(plan, Vector { conjugated, ..x }, y, result))
}

fn sum(plan: &mut Plan, n: usize, x: RawVector, result: RawArray, sum: reduce::Sum) -> Result<()> {
    let x = vector(plan, n, x)?;
    single(plan, result).map(|result| reduce::sum(plan, sum, x, result))
}

fn search(plan: &mut Plan, n: usize, x: RawVector, result: RawArray, search: Search) -> Result<()> {
    let (x, result) = (vector(plan, n, x)?, Check::INDICES.array(result, 1)?);
    validate::indexable(n)?;
    reduce::search(plan, search, x, result);
    Ok(())
}

fn single(plan: &Plan, raw: RawArray) -> Result<Vector> {
    Check::new(plan.precision).array(raw, 1)
}

fn vector(plan: &Plan, n: usize, raw: RawVector) -> Result<Vector> {
    validate::sizes(&[("n", n)])?;
    Check::new(plan.precision).vector(raw, n)
}

fn pair(plan: &Plan, n: usize, x: RawVector, y: RawVector) -> Result<(Vector, Vector)> {
    Ok((vector(plan, n, x)?, vector(plan, n, y)?))
}
