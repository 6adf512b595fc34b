//! One call with its sizes and options, as it is written on the command line.

mod operand;
mod request;
mod routine;
mod subject;
pub mod sweep;

use anyhow::{Context, Error, Result, bail, ensure};
use oxblast_verify::layer::Layer;
use oxblast_verify::table::Kind;
use oxblast_verify::{Function, Inputs, Precision, Target, function};

pub use request::Request;
pub use routine::{Operation, Storage, Structure, routines};
pub use subject::{Cases, Subject};

pub const HELP: &str = "\
A workload is ROUTINE:SIZES, then any options, each after a colon. A letter before the routine, as
in dgemm, gives its precision: s, d, c, z or h.

  Routine    gemm                            MxNxK      [default: 1024]
  and sizes  symm, hemm, trmm, trsm          MxN        [default: 1024]
             getrf                           MxN        [default: 1024]
             potrf                           N          [default: 1024]
             syrk, herk, syr2k, her2k        NxK        [default: 1024]
             gemv, ger, geru, gerc, omatcopy MxN        [default: 4096]
             gbmv                            MxNxKLxKU  [default: 4096]
             sbmv, hbmv, tbmv, tbsv          NxK        [default: 4096]
             the rest of level 2             N          [default: 4096]
             level 1, had                    N          [default: 16777216]
             One number stands for all sizes, but a band then has 32 diagonals on a side.

  Options    n, t or c for each transpose    [default: n]
             row, right, upper, unit         [default: column-major, left, lower, non-unit]
             batch=COUNT                     a strided batch of gemm, trsm, potrf or getrf
             half, bfloat16                  SGEMM from 16-bit inputs; peers get them as floats
             beta                            adds half of the old C or y [default: beta is 0]
             offset=ELEMENTS                 where each operand starts in its buffer

gemm_ex:MxNxK is a layer of a neural network. cuBLASLt is its only peer, and gets weights in blocks
or of another type than the tokens as a copy in theirs.

  Options    nn, nt, tn, tt, row, beta, batch=COUNT
             a=TYPE, b=TYPE, c=TYPE          single, half, bfloat16, int8, int32, q4_0 or q8_0
             row_bias, column_bias           and bias=TYPE
             row_scales, column_scales       and scales=TYPE
             relu, gelu, gelu_tanh, silu

Example: oxblast bench gemm:4096 sgemm:11008x12x4096:tn hgemm:64:batch=2048 dtrsm:2048:right
         oxblast bench gemm_ex:14336x4x4096:tn:a=q4_0:b=half:c=half:silu

Times are medians over batches of calls. The first call includes a compile, unless an earlier
workload or a cache on disk has provided the kernel.";

const GPU_SUITE: &str = "sgemm:100 sgemm:1024 sgemm:4096 sgemm:4095:tn sgemm:11008x12x4096:tn \
    sgemm:96x96x131072 sgemm:64:batch=2048 dgemm:4096 hgemm:4096 cgemm:2048 zgemm:2048 sgemv:8192 \
    sgemv:8192:t sdot:67108864 saxpy:67108864 ssyrk:4096 ssymm:4096 strmm:4096 strsm:4096";
const CPU_SUITE: &str = "sgemm:100 sgemm:1024 sgemm:1023:tn sgemm:2048x12x2048:tn \
    sgemm:64:batch=128 dgemm:768 sgemv:2048 sgemv:2048:t sdot:4194304 saxpy:4194304 ssyrk:768 \
    ssymm:768 strmm:768 strsm:768";

/// The diagonals on each side of a band whose width is not given.
const USUAL_BAND: usize = 32;

/// The peers count elements in 32-bit integers.
const MOST_ELEMENTS: usize = i32::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transpose {
    No,
    Yes,
    Conjugate,
}

#[derive(Clone)]
pub struct Workload {
    pub text: String,
    /// One of `routines()`, also where `function` is its batched form.
    pub routine: &'static str,
    pub operation: Operation,
    /// Of the routine's one matrix that may not be general.
    pub structure: Structure,
    pub storage: Storage,
    pub function: Function,
    /// A size that the routine does not have is 1.
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// GBMV's kl and ku.
    pub band: [usize; 2],
    pub transposes: [Transpose; 2],
    pub is_row_major: bool,
    pub is_right: bool,
    pub is_upper: bool,
    pub is_unit: bool,
    pub beta: f64,
    pub batch: usize,
    pub offset: usize,
    pub inputs: Inputs,
    /// If it is a call of `OxBlastGemmEx`, of which the other fields tell only the sizes.
    pub layer: Option<Layer>,
    /// Its group in a sweep.
    pub group: Option<&'static str>,
}

impl Workload {
    /// `details` are the sizes, if any, and then the options.
    fn new(subject: Subject, name: &str, details: &[String]) -> Result<Self> {
        let function = subject.function;
        if subject.routine() == "gemm_ex" && function.precision == Precision::Single {
            return Self::of_layer(name, &details.join(":"));
        }
        let known = routines().find(|(known, _)| *known == function.routine.name);
        let (routine, operation) = known.with_context(|| {
            format!(
                "only `oxblast check {name}` takes this routine, and without sizes. The workloads \
                 are {}, and forms of gemm such as gemm:64:batch=100 and sgemm:64:half",
                routines().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>().join(", ")
            )
        })?;
        let (structure, storage) = routine::form(routine);
        let mut details: Vec<_> = details.iter().map(String::as_str).collect();
        if details.first().is_none_or(|first| first.starts_with(char::is_alphabetic)) {
            details.insert(0, default_size(function));
        }
        let mut workload = Self {
            text: format!("{name}:{}", details.join(":")),
            routine,
            operation,
            structure,
            storage,
            function,
            m: 1,
            n: 1,
            k: 1,
            band: [1; 2],
            transposes: [Transpose::No; 2],
            is_row_major: false,
            is_right: false,
            is_upper: false,
            is_unit: false,
            beta: 0.0,
            batch: 1,
            offset: 0,
            inputs: Inputs::LikeC,
            layer: None,
            group: None,
        };
        workload.set_sizes(details[0])?;
        details[1..].iter().try_for_each(|option| workload.set_option(option))?;
        for operand in workload.operands() {
            let elements = workload.operand(operand).stride().saturating_mul(workload.batch);
            ensure!(elements <= MOST_ELEMENTS, "{operand} would have 2^31 elements or more");
        }
        Ok(workload)
    }

    fn of_layer(name: &str, details: &str) -> Result<Self> {
        let layer @ Layer { sizes: [m, n, k], batch, .. } = details.parse().map_err(Error::msg)?;
        let plain = Self::parse(&format!("sgemm:{m}x{n}x{k}:batch={batch}"))?;
        Ok(Self { text: format!("{name}:{details}"), layer: Some(layer), ..plain })
    }

    pub fn suite(target: &Target) -> Vec<Self> {
        let suite = if target.is_gpu() { GPU_SUITE } else { CPU_SUITE };
        let workloads =
            suite.split(' ').map(|text| Self::parse(text).expect("the suites are valid"));
        workloads.filter(|workload| target.supports(workload.function.precision)).collect()
    }

    pub fn parse(text: &str) -> Result<Self> {
        Ok(text.parse::<Request>()?.workloads(&[])?.remove(0))
    }

    /// The size of the square matrix in a routine that has one.
    pub fn order(&self) -> usize {
        if self.has("side") && !self.is_right { self.m } else { self.n }
    }

    pub fn level(&self) -> u8 {
        routine::level(self.function)
    }

    pub fn has(&self, parameter: &str) -> bool {
        self.function.parameter(parameter).is_some()
    }

    /// Their names, in the order of the routine's parameters.
    pub fn operands(&self) -> impl Iterator<Item = &'static str> + use<> {
        let parameters = self.function.routine.parameters.iter();
        parameters.filter(|x| matches!(x.kind, Kind::Operand { .. })).map(|x| x.name)
    }

    /// The operand that is checked: the factors, or else the last one written.
    pub fn output(&self) -> &'static str {
        if self.operation == Operation::Factor {
            return "a";
        }
        let mut parameters = self.function.routine.parameters.iter();
        let last = parameters.rfind(|x| matches!(x.kind, Kind::Operand { written: true, .. }));
        last.expect("every routine writes").name
    }

    pub fn size(&self, parameter: &str) -> usize {
        match parameter {
            "m" => self.m,
            "n" => self.n,
            "k" => self.k,
            "kl" => self.band[0],
            "ku" => self.band[1],
            _ => self.batch,
        }
    }

    fn set_sizes(&mut self, text: &str) -> Result<()> {
        let names: Vec<_> =
            ["m", "n", "k", "kl", "ku"].into_iter().filter(|x| self.has(x)).collect();
        let sizes: Vec<usize> = text.split('x').map(positive).collect::<Result<_>>()?;
        ensure!([1, names.len()].contains(&sizes.len()), "the sizes are {}", names.join(" x "));
        for (name, &size) in names.into_iter().zip(sizes.iter().cycle()) {
            let is_width = self.storage == Storage::Band && name.starts_with('k');
            let size = if is_width && sizes.len() == 1 { USUAL_BAND } else { size };
            match name {
                "m" => self.m = size,
                "n" => self.n = size,
                "k" => self.k = size,
                _ => self.band[usize::from(name == "ku")] = size,
            }
        }
        Ok(())
    }

    /// The letters that each of its transposes may be. BLAS allows a rank-k update only the one
    /// that goes with its symmetry.
    fn transpose_letters(&self) -> Vec<&'static str> {
        let letters = match self.structure {
            Structure::Symmetric => "nt",
            Structure::Hermitian => "nc",
            _ => "ntc",
        };
        let parameters = self.function.routine.parameters.iter();
        parameters.filter(|x| x.kind == Kind::Enum("Transpose")).map(|_| letters).collect()
    }

    fn set_option(&mut self, option: &str) -> Result<()> {
        let allowed = self.transpose_letters();
        let is_sgemm = self.routine == "Gemm" && self.function.precision == Precision::Single;
        match option.split_once('=').unwrap_or((option, "")) {
            ("row", "") if self.has("layout") => self.is_row_major = true,
            ("right", "") if self.has("side") => self.is_right = true,
            ("upper", "") if self.has("triangle") => self.is_upper = true,
            ("unit", "") if self.has("diagonal") => self.is_unit = true,
            // Repeated calls then converge, and do not overflow.
            ("beta", "") if self.has("beta") => self.beta = 0.5,
            ("half", "") if is_sgemm => self.inputs = Inputs::Half,
            ("bfloat16", "") if is_sgemm => self.inputs = Inputs::Bfloat16,
            ("offset", elements) => {
                self.offset = elements.parse::<u32>().context("the offset")? as usize
            }
            ("batch", count) if self.operation == Operation::Factor => {
                self.batch = positive(count)?
            }
            ("batch", count) if matches!(self.routine, "Gemm" | "Trsm") => {
                self.batch = positive(count)?;
                let batched = format!("{}StridedBatched", self.routine);
                self.function = function(&batched, self.function.precision)
                    .context("there is no batch in this precision")?;
            }
            (letters, "") if letters.len() == allowed.len() && !letters.is_empty() => {
                for (transpose, letter) in self.transposes.iter_mut().zip(letters.chars()) {
                    ensure!(
                        allowed[0].contains(letter),
                        "`{letter}` is not a transpose of this routine"
                    );
                    *transpose = match letter {
                        'n' => Transpose::No,
                        't' => Transpose::Yes,
                        _ => Transpose::Conjugate,
                    };
                }
            }
            _ => bail!(
                "`{option}` is not an option of this routine; `oxblast bench --help` lists them"
            ),
        }
        Ok(())
    }
}

fn default_size(function: Function) -> &'static str {
    match routine::level(function) {
        3 => "1024",
        _ if function.parameter("layout").is_some() => "4096",
        _ => "16777216",
    }
}

fn positive(text: &str) -> Result<usize> {
    text.parse()
        .ok()
        .filter(|&size| size > 0)
        .with_context(|| format!("`{text}` is not a number above 0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sizes_and_options() {
        let workload = Workload::parse("zgemm:3x4x5:cn:row:batch=7:offset=1").unwrap();
        assert_eq!(workload.function.name, "CLBlastZgemmStridedBatched");
        assert_eq!(["a", "b", "c"].map(|name| workload.dimensions(name)), [(5, 3), (5, 4), (3, 4)]);
        assert_eq!((workload.batch, workload.offset, workload.is_row_major), (7, 1, true));
    }

    #[test]
    fn the_precision_and_the_sizes_have_defaults() {
        for (short, whole) in [
            ("gemm:256", "sgemm:256"),
            ("DGEMM:tn", "dgemm:1024:tn"),
            ("gemv", "sgemv:4096"),
            ("dotu:8", "cdotu:8"),
            ("idamax", "idamax:16777216"),
        ] {
            let [short, same] = [short, whole].map(|text| Workload::parse(text).unwrap());
            assert_eq!(short.text, whole);
            assert_eq!((short.function.name, short.n), (same.function.name, same.n));
        }
    }

    #[test]
    fn refuses_what_it_cannot_run() {
        let texts = "gem:8 srotg:8 dgemm_ex:8 sgemm_ex:32:a=q4_0 sgemm: sgemm:0 sgemm:8x8 sgemm:8:t sgemm:8:upper \
                     strsm:8:beta sdot:8:row htrsm:8 csyrk:8:c cherk:8:t sgemv:8:batch=2 \
                     dgemm:8:half sgbmv:8x8 sspmv:99999999999 sgemm:99999999999 é";
        for text in texts.split(' ') {
            assert!(Workload::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_suites_are_valid() {
        for text in GPU_SUITE.split(' ').chain(CPU_SUITE.split(' ')) {
            assert!(Workload::parse(text).is_ok(), "{text}");
        }
    }
}
