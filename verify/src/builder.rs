//! Builds a case. A routine's generator takes random arguments and operands from it, and adds the
//! expected results.

use crate::catalog::{constant, variants};
use crate::expectation::{Expectation, Rule};
use crate::sizes::{Limits, Proportions};
use crate::storage::{Form, Matrix, Operand, Structure, adjoint};
use crate::{Arguments, Function, HostBuffer, Precision, Scale, Value, sum::Sum, table::Kind};
use fastrand::Rng;
use num_complex::Complex64;

/// The worst-case error of a longer sum would hide a lost term, so those get whole numbers.
const LONGEST_INEXACT_SUM: usize = 2048;

pub(crate) struct CaseBuilder {
    pub function: Function,
    pub arguments: Arguments,
    pub buffers: Vec<HostBuffer>,
    pub expectations: Vec<Expectation>,
    pub is_standard: bool,
    pub random: Rng,
    pub limits: Limits,
    pub proportions: Proportions,
    /// Whether offsets, leading dimensions and strides are multiples of 16 bytes.
    pub is_aligned: bool,
    /// Whether elements are multiples of 1/128, which the narrowest types hold.
    pub is_coarse: bool,
    /// Sizes that replace the drawn ones.
    pub fixed_sizes: Vec<(&'static str, usize)>,
    /// Whether elements are small whole numbers and scalars are halves, which sum exactly.
    is_exact: bool,
    longest_size: usize,
}

impl CaseBuilder {
    /// Starts with a random value for each enum.
    pub fn new(function: Function, scale: Scale, proportions: Proportions, seed: u64) -> Self {
        let mix = |state: u64, byte: u8| Rng::with_seed(state ^ u64::from(byte)).u64(..);
        let mut random = Rng::with_seed(function.name.bytes().fold(seed, mix));
        let mut arguments = Arguments::default();
        for parameter in &function.routine.parameters {
            if let Kind::Enum(name) = parameter.kind {
                let variant = random.choice(variants(name)).expect("an enum has variants");
                arguments.set(parameter.name, Value::Choice(variant.value));
            }
        }
        Self {
            function,
            arguments,
            buffers: Vec::new(),
            expectations: Vec::new(),
            is_standard: true,
            limits: scale.limits(),
            proportions,
            is_aligned: random.bool(),
            is_coarse: false,
            fixed_sizes: Vec::new(),
            is_exact: random.u8(..4) == 0,
            longest_size: 1,
            random,
        }
    }

    pub fn precision(&self) -> Precision {
        self.function.precision
    }

    pub fn has(&self, parameter: &str) -> bool {
        self.function.parameter(parameter).is_some()
    }

    /// Whether there is such an enum parameter, and it has this value.
    pub fn is(&self, parameter: &str, variant: &str) -> bool {
        matches!(self.function.parameter(parameter),
            Some(Kind::Enum(name)) if self.arguments.choice(parameter) == constant(name, variant))
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    /// True once in so many times, but never in a minimal case.
    pub fn rarely(&mut self, times: u32) -> bool {
        self.proportions != Proportions::Minimal && self.random.u32(..times) == 0
    }

    /// Sizes come before scalars and elements, whose values depend on them.
    pub fn set_size(&mut self, name: &str, size: usize) -> usize {
        let size = self.fixed_sizes.iter().find(|fixed| fixed.0 == name).map_or(size, |x| x.1);
        self.longest_size = self.longest_size.max(size);
        self.is_exact |= size > LONGEST_INEXACT_SUM;
        self.arguments.set(name, Value::Size(size));
        size
    }

    pub fn scalar(&mut self, name: &str) -> Complex64 {
        let mut value = self.draw_scalar(name);
        if self.function.parameter(name) == Some(Kind::Real) {
            value.im = 0.0;
        }
        self.arguments.set(name, Value::Scalar(value));
        value
    }

    /// One scalar for each member of a batch: the array `alphas`, say, or else `alpha` repeated.
    pub fn scalars(&mut self, name: &str, count: usize) -> Vec<Complex64> {
        if self.has(name) {
            return vec![self.scalar(name); count];
        }
        let values: Vec<_> = (0..count).map(|_| self.draw_scalar(name)).collect();
        let array = HostBuffer::from_values(self.precision(), &values);
        self.arguments.set(&format!("{name}s"), Value::Scalars(array));
        values
    }

    fn draw_scalar(&mut self, name: &str) -> Complex64 {
        // A zero alpha skips the work, which the rare shapes are there to test.
        let is_common = matches!(self.proportions, Proportions::Ordinary | Proportions::Degenerate);
        let is_zero = if name == "alpha" { is_common && self.rarely(6) } else { self.rarely(3) };
        if is_zero {
            return Complex64::ZERO;
        }
        if self.rarely(4) {
            return Complex64::ONE;
        }
        let mut part = || match self.is_exact {
            true => self.pick(&[-1.5, -1.0, -0.5, 0.5, 1.5]),
            false => self.away_from_zero(0.25, 2.0),
        };
        let value = Complex64::new(part(), part());
        // Catches a test for 0 or 1 that looks at the real part alone.
        let is_complex =
            self.precision().is_complex() && self.function.parameter(name) != Some(Kind::Real);
        let real = if is_complex && self.rarely(4) { self.pick(&[0.0, 1.0]) } else { value.re };
        self.precision().nearest(Complex64::new(real, value.im))
    }

    /// A number of either sign, with a magnitude between the two bounds.
    pub fn away_from_zero(&mut self, least: f64, most: f64) -> f64 {
        self.pick(&[-1.0, 1.0]) * (least + (most - least) * self.random.f64())
    }

    /// A source of elements with parts between -1 and 1.
    pub fn fractions(&mut self) -> impl FnMut() -> Complex64 + use<> {
        let mut random = self.random.fork();
        move || Complex64::new(2.0 * random.f64() - 1.0, 2.0 * random.f64() - 1.0)
    }

    /// Gives an operand random elements, unless its factor is zero and it must not be read.
    pub fn fill(&mut self, operand: &Operand, factor: Complex64) {
        if factor == Complex64::ZERO {
            return;
        }
        if self.is_exact {
            // Small enough that a sum of squares stays finite in half.
            let most = (4096 / self.longest_size).isqrt().clamp(1, 4) as i32;
            let mut part = || f64::from(self.random.i32(-most..=most));
            operand.store(&mut self.buffers, |_, _| Complex64::new(part(), part()));
        } else {
            let (mut fraction, is_coarse) = (self.fractions(), self.is_coarse);
            let coarse = |x: Complex64| Complex64::from((x.re * 128.0).round() / 128.0);
            let mut element = || if is_coarse { coarse(fraction()) } else { fraction() };
            operand.store(&mut self.buffers, |_, _| element());
        }
    }

    pub fn load(&self, operand: &Operand) -> Matrix {
        operand.load(&self.buffers)
    }

    /// Places and fills an operand, and returns it with the matrix that it stands for.
    pub fn operand(
        &mut self,
        name: &'static str,
        form: Form,
        factor: Complex64,
    ) -> (Operand, Matrix) {
        let operand = self.place(name, form);
        self.fill(&operand, factor);
        let matrix = self.load(&operand);
        (operand, matrix)
    }

    pub fn input(&mut self, name: &'static str, form: Form, factor: Complex64) -> Matrix {
        self.operand(name, form, factor).1
    }

    /// The form of a matrix that is `rows` by `columns` after the transpose of that name.
    pub fn form_before(&self, transpose: &str, rows: usize, columns: usize) -> Form {
        if self.is(transpose, "No") {
            Form::general(rows, columns)
        } else {
            Form::general(columns, rows)
        }
    }

    /// Applies the transpose of that name.
    pub fn op(&self, transpose: &str, matrix: Matrix) -> Matrix {
        if self.is(transpose, "Conjugate") {
            adjoint(&matrix)
        } else if self.is(transpose, "Yes") {
            matrix.reversed_axes()
        } else {
            matrix
        }
    }

    /// A square matrix of which the parameter `triangle` names the stored part.
    pub fn triangle(&self, order: usize, structure: Structure) -> Form {
        let full = Form { structure, ..Form::general(order, order) };
        if self.is("triangle", "Upper") { Form { kl: 0, ..full } } else { Form { ku: 0, ..full } }
    }

    /// A triangular matrix, as the parameters `triangle` and `diagonal` describe it.
    pub fn triangular(&self, order: usize) -> Form {
        let is_unit = self.is("diagonal", "Unit");
        self.triangle(order, if is_unit { Structure::UnitDiagonal } else { Structure::General })
    }

    pub fn expect(&mut self, output: &Operand, sum: Sum) {
        let tolerance = sum.tolerance(self.precision(), self.is_exact);
        self.require(output, Rule::Near { value: sum.value, tolerance });
    }

    /// Expects a sum in the real part of one element.
    pub fn expect_real_part(&mut self, output: &Operand, sum: Sum) {
        let tolerance = sum.tolerance(self.precision(), self.is_exact)[(0, 0)];
        self.require(output, Rule::RealPartNear { value: sum.value[(0, 0)].re, tolerance });
    }

    pub fn require(&mut self, output: &Operand, rule: Rule) {
        self.expectations.push(Expectation { output: output.clone(), rule });
    }

    /// Adds the output of `output = term + beta output`. Without a beta the term is added, and a
    /// zero alpha must then leave every bit as it was.
    pub fn update(&mut self, name: &'static str, form: Form, term: Sum) {
        let beta = if self.has("beta") { self.scalar("beta") } else { Complex64::ONE };
        let (output, old) = self.operand(name, form, beta);
        let changes_nothing =
            self.arguments.scalar("alpha") == Complex64::ZERO && beta == Complex64::ONE;
        if changes_nothing && !self.has("beta") {
            return;
        }
        if changes_nothing && form.structure == Structure::Hermitian {
            // BLAS may return at once or clear the diagonal's imaginary part; make both the same.
            let whole =
                Operand { form: Form { structure: Structure::General, ..form }, ..output.clone() };
            whole.store(&mut self.buffers, |row, column| old[(row, column)]);
        }
        self.expect(&output, term + Sum::of(old).scaled(beta));
    }
}
