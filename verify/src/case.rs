//! One call with its data and its reference result.

use crate::sizes::Proportions;
use crate::{Arguments, Failure, Function, HostBuffer, Inputs, Scale, Value};
use crate::{
    builder::CaseBuilder, catalog::variant_name, expectation::Expectation, generators, table::CType,
};
use std::fmt;

#[derive(Clone)]
pub struct Case {
    pub function: Function,
    pub arguments: Arguments,
    /// The buffers before the call. Whatever the call must not read is NaN.
    pub buffers: Vec<HostBuffer>,
    /// False if the case rests on a promise that BLAS does not make, such as ignoring NaN.
    pub is_standard: bool,
    /// If set, the call is to `OxBlastGemmEx`.
    pub extended: Option<Inputs>,
    expectations: Vec<Expectation>,
    /// How to make this case again.
    origin: String,
}

impl Case {
    /// The same arguments always give the same case. Any eight consecutive seeds cover ordinary,
    /// big, long, skinny and degenerate shapes.
    pub fn new(function: Function, scale: Scale, seed: u64) -> Self {
        let builder = CaseBuilder::new(function, scale, Proportions::of_seed(seed), seed);
        Self::from_builder(builder, format!("scale {scale}, seed {seed}"))
    }

    /// A tiny case but for these sizes.
    pub fn with_sizes(function: Function, sizes: &[(&'static str, usize)], seed: u64) -> Self {
        let mut builder = CaseBuilder::new(function, Scale::Tiny, Proportions::Ordinary, seed);
        builder.fixed_sizes = sizes.to_vec();
        Self::from_builder(builder, format!("with given sizes, seed {seed}"))
    }

    /// A case of GEMM or its strided batch, for `OxBlastGemmEx`.
    pub fn extended(function: Function, inputs: Inputs, scale: Scale, seed: u64) -> Self {
        let mut builder = CaseBuilder::new(function, scale, Proportions::of_seed(seed), seed);
        builder.is_coarse = inputs != Inputs::LikeC;
        let origin = format!("as GemmEx with inputs {inputs:?}, scale {scale}, seed {seed}");
        Self { extended: Some(inputs), ..Self::from_builder(builder, origin) }
    }

    /// A small case with nothing to spare: each operand fills a buffer of its own, at offset 0 with
    /// increment 1 and the least leading dimension. No scalar is zero, so all operands are used.
    pub fn minimal(function: Function) -> Self {
        Self::minimal_with_seed(function, 0)
    }

    /// Like [`Case::minimal`]; the seed varies the enums and sizes.
    pub fn minimal_with_seed(function: Function, seed: u64) -> Self {
        let builder = CaseBuilder::new(function, Scale::Tiny, Proportions::Minimal, seed);
        Self::from_builder(builder, format!("minimal, seed {seed}"))
    }

    fn from_builder(mut builder: CaseBuilder, origin: String) -> Self {
        generators::generate(&mut builder);
        let CaseBuilder { function, arguments, buffers, is_standard, expectations, .. } = builder;
        Self { function, arguments, buffers, is_standard, extended: None, expectations, origin }
    }

    /// Checks the buffers after the call: the results are right, and no other bit has changed.
    pub fn compare(&self, after: &[HostBuffer]) -> Result<(), Failure> {
        let mut allowed = self.buffers.clone();
        for expectation in &self.expectations {
            expectation.check(after).map_err(Failure::Wrong)?;
            expectation.copy_output(after, &mut allowed);
        }
        for (buffer, (allowed, after)) in allowed.iter().zip(after).enumerate() {
            if allowed.bytes() != after.bytes() {
                let same = allowed.bytes().iter().zip(after.bytes()).take_while(|(a, b)| a == b);
                let position = same.count() / after.precision().bytes();
                return Err(Failure::Wrong(format!(
                    "element {position} of buffer #{buffer} is no result, but went from {} to {}",
                    Value::Scalar(allowed.get(position)),
                    Value::Scalar(after.get(position)),
                )));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ({}):", self.function, self.origin)?;
        for (name, c_type) in self.function.routine.c_arguments() {
            let value = self.arguments.get(&name).expect("a case has every argument");
            let variant = match (c_type, value) {
                (CType::Enum(name), &Value::Choice(value)) => variant_name(name, value),
                _ => None,
            };
            write!(
                formatter,
                " {name}={}",
                variant.map_or_else(|| value.to_string(), String::from)
            )?;
        }
        let lengths: Vec<usize> = self.buffers.iter().map(HostBuffer::length).collect();
        write!(formatter, " buffer lengths {lengths:?}")
    }
}
