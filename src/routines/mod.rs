//! What each routine means: which views its arguments are, and which plan does its work.

mod extra;
mod gemm;
mod level1;
mod level2;
mod level3;
pub mod samples;
mod solvers;

use std::fmt::Debug;

use crate::error::Result;
use crate::plan::Plan;
use crate::validate::Check;

/// Implemented by the struct of a routine's arguments.
pub trait Routine: Debug {
    /// Checks the arguments in CLBlast's order, and adds the launches that do the work. `check`
    /// makes views of the call's precision.
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()>;
}
