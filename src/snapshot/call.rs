//! A line of `calls.txt` as a call of a routine.

use crate::arguments::*;
use crate::gemm_ex::{Layer, RawTerm};
use crate::plan::fusion::Activation;
use crate::plan::{Plan, Refusal};
use crate::profile::Profile;
use crate::routines::Routine;
use crate::settings::Sgemm;
use crate::types::{Diagonal, KernelMode, Layout, Precision, Scalar, Side, Transpose, Triangle};
use crate::validate::Check;
use crate::view::{BLOCK_WEIGHTS, ElementType};

pub struct Call<'a> {
    routine: &'a str,
    pub precision: Precision,
    sizes: [usize; 3],
    options: Vec<&'a str>,
}

impl<'a> Call<'a> {
    pub fn parse(line: &'a str) -> Self {
        let mut words = line.split(' ');
        let (letter, routine) = words.next().unwrap().split_at(1);
        let precision = match letter {
            "h" => Precision::Half,
            "s" => Precision::Single,
            "d" => Precision::Double,
            "c" => Precision::ComplexSingle,
            _ => Precision::ComplexDouble,
        };
        let sizes = words.next().unwrap().split('x').map(|size| size.parse().unwrap());
        let sizes: Vec<_> = sizes.cycle().take(3).collect();
        Self { routine, precision, sizes: sizes.try_into().unwrap(), options: words.collect() }
    }

    pub fn plan(&self, profile: &Profile) -> Plan {
        self.plan_without(profile, Vec::new())
    }

    pub fn plan_without(&self, profile: &Profile, refusals: Vec<Refusal>) -> Plan {
        let output = self.precision.element();
        let (mut plan, check) =
            (Plan::new(profile.clone(), output.accumulator()), Check::new(output));
        plan.refusals = refusals;
        if self.has("split") {
            plan.sgemm = Sgemm::Split;
        }
        if self.routine == "gemm" {
            self.layer().plan(&mut plan, check).unwrap();
        } else {
            self.other_routine().plan(&mut plan, check).unwrap();
        }
        plan
    }

    fn layer(&self) -> Layer {
        use ElementType::*;
        let named = [
            ("half", F16),
            ("bfloat16", Bf16),
            ("int8", I8),
            ("int32", I32),
            ("q4_0", Q4_0),
            ("q8_0", Q8_0),
        ];
        let given = |prefix: &str| {
            named.into_iter().find(|(name, _)| self.has(&format!("{prefix}{name}"))).map(|x| x.1)
        };
        let types = [given("a=").or(given("")), given(""), given("c=")]
            .map(|x| x.unwrap_or(self.precision.element()));
        let terms = ["scales", "scales", "bias", ""].map(|option| {
            let buffer = RawBuffer::made_up("x", 4);
            self.has(option).then_some(RawTerm { buffer, element: F32, offset: 0, stride: 0 })
        });
        let activation = self.has("gelu").then_some(Activation::Gelu);
        Layer { arguments: self.gemm(types), types, terms, activation }
    }

    fn gemm(&self, types: [ElementType; 3]) -> GemmStridedBatched {
        let ([m, n, k], [a_transpose, b_transpose]) = (self.sizes, self.transposes());
        let strided = |handle: usize, op, rows, cols| {
            let RawMatrix { buffer, offset, ld } = self.matrix(handle, op, rows, cols);
            let units =
                |x| types[handle - 1].block_bytes().map_or(x, |bytes| x / BLOCK_WEIGHTS * bytes);
            RawStrided { buffer, offset, ld: units(ld), stride: units(rows * cols) }
        };
        GemmStridedBatched {
            layout: self.layout(),
            a_transpose,
            b_transpose,
            m,
            n,
            k,
            alpha: Scalar::ONE,
            a: strided(1, a_transpose, m, k),
            b: strided(2, b_transpose, k, n),
            beta: Scalar::ZERO,
            c: strided(3, Transpose::No, m, n),
            batch_count: self.number("batch=").unwrap_or(1),
        }
    }

    #[rustfmt::skip]
    fn other_routine(&self) -> Box<dyn Routine> {
        let ([m, n, k], [a_transpose, _], layout) = (self.sizes, self.transposes(), self.layout());
        let (alpha, beta) = (Scalar::ONE, Scalar::ZERO);
        let (side, triangle, diagonal) = (Side::Left, Triangle::Lower, Diagonal::NonUnit);
        let matrix = |handle, rows, cols| self.matrix(handle, Transpose::No, rows, cols);
        let [a, b, c] = [1, 2, 3].map(|handle| matrix(handle, m, n));
        let (square, [p, q]) = (matrix(1, m, m), [1, 2].map(|handle| matrix(handle, n, k)));
        let array = |handle| RawArray { buffer: RawBuffer::made_up("x", handle), offset: 0 };
        let [x, y] = [4, 5].map(|x| RawVector { buffer: array(x).buffer, offset: 0, inc: 1 });
        let (batch_count, nrhs) = (self.number("batch=").unwrap_or(1), n);
        let stack =
            |RawMatrix { buffer, offset, ld }, stride| RawStrided { buffer, offset, ld, stride };
        let (squares, sides) = (stack(square, m * m), stack(b, m * n));
        let pivots = RawPivots { buffer: array(7).buffer, offset: 0, stride: m };
        let info = array(8);
        match self.routine {
            "axpby" => Box::new(Axpby {
                n, alpha, alpha_numerator: Some(array(6)), alpha_denominator: None, x,
                beta, beta_numerator: None, beta_denominator: None, y,
            }),
            "potrf" => Box::new(Potrf { layout, triangle, n: m, a: squares, info, batch_count }),
            "potrs" => Box::new(Potrs {
                layout, triangle, n: m, nrhs, a: squares, b: sides, batch_count,
            }),
            "getrf" => Box::new(Getrf { layout, m, n, a: sides, pivots, info, batch_count }),
            "getrs" => Box::new(Getrs {
                layout, a_transpose, n: m, nrhs, a: squares, pivots, b: sides, batch_count,
            }),
            "trsm" if batch_count > 1 => Box::new(TrsmStridedBatched {
                layout, side, triangle, a_transpose, diagonal, m, n, alpha,
                a: squares, b: sides, batch_count,
            }),
            "axpy" => Box::new(Axpy { n, alpha, x, y }),
            "dot" => Box::new(Dot { n, dot: array(6), x, y }),
            "amax" => Box::new(Amax { n, imax: array(6), x }),
            "gemv" => Box::new(Gemv { layout, a_transpose, m, n, alpha, a, x, beta, y }),
            "gbmv" => Box::new(Gbmv {
                layout, a_transpose, m, n, kl: k, ku: k, alpha, a, x, beta, y,
            }),
            "symv" => Box::new(Symv { layout, triangle, n, alpha, a, x, beta, y }),
            "trsv" => Box::new(Trsv { layout, triangle, a_transpose, diagonal, n, a, x }),
            "ger" => Box::new(Ger { layout, m, n, alpha, x, y, a }),
            "symm" => Box::new(Symm { layout, side, triangle, m, n, alpha, a: square, b, beta, c }),
            "syrk" => Box::new(Syrk { layout, triangle, a_transpose, n, k, alpha, a: p, beta, c }),
            "syr2k" => Box::new(Syr2k {
                layout, triangle, ab_transpose: a_transpose, n, k, alpha, a: p, b: q, beta, c,
            }),
            "trmm" => Box::new(Trmm {
                layout, side, triangle, a_transpose, diagonal, m, n, alpha, a: square, b,
            }),
            "trsm" => Box::new(Trsm {
                layout, side, triangle, a_transpose, diagonal, m, n, alpha, a: square, b,
            }),
            "omatcopy" => Box::new(Omatcopy { layout, a_transpose, m, n, alpha, a, b }),
            "convgemm" => Box::new(Convgemm {
                kernel_mode: KernelMode::CrossCorrelation, channels: k, height: m, width: n,
                kernel_h: 3, kernel_w: 3, pad_h: 1, pad_w: 1, stride_h: 1, stride_w: 1,
                dilation_h: 1, dilation_w: 1, num_kernels: k, batch_count: 8,
                im: array(1), kernel: array(2), result: array(3),
            }),
            other => panic!("no call of {other} can be made up"),
        }
    }

    /// An operand without gaps, of which `op` makes `rows` by `cols`.
    fn matrix(&self, handle: usize, op: Transpose, rows: usize, cols: usize) -> RawMatrix {
        let has_contiguous_columns = (op == Transpose::No) == (self.layout() == Layout::ColMajor);
        RawMatrix {
            buffer: RawBuffer::made_up("a", handle),
            offset: self.number("offset=").unwrap_or(0),
            ld: if has_contiguous_columns { rows } else { cols },
        }
    }

    fn layout(&self) -> Layout {
        if self.has("row-major") { Layout::RowMajor } else { Layout::ColMajor }
    }

    fn transposes(&self) -> [Transpose; 2] {
        let op =
            |name| if self.has(name) || self.has("tt") { Transpose::Yes } else { Transpose::No };
        ["tn", "nt"].map(op)
    }

    fn has(&self, option: &str) -> bool {
        self.options.contains(&option)
    }

    fn number(&self, prefix: &str) -> Option<usize> {
        self.options.iter().find_map(|option| option.strip_prefix(prefix)?.parse().ok())
    }
}
