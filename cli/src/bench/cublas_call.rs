//! A workload as cuBLAS takes it. Its parameters are those of the routine table, but for a few.

use crate::workload::{Operation, Structure, Transpose, Workload};
use oxblast_verify::Precision;
use oxblast_verify::table::{Kind, Shape};

const CUDA_R_16F: usize = 2;
const CUBLAS_COMPUTE_32F: usize = 68;
const CUBLAS_GEMM_DEFAULT: usize = -1_isize as usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Integer(usize),
    /// The address of a scalar on the host.
    Scalar(&'static str),
    /// That of an operand on the device.
    Address(&'static str),
    /// That of a list on the device, with the address of each member of an operand.
    Addresses(&'static str),
    /// cuSOLVER's, and the number of its elements.
    Workspace,
    WorkspaceLength,
}

pub struct Call {
    pub symbol: String,
    /// Those after the handle.
    pub arguments: Vec<Word>,
    /// The inputs that cuBLAS must be given as their conjugates.
    pub conjugated: Vec<&'static str>,
}

impl Call {
    pub fn of(workload: &Workload) -> Self {
        if workload.operation == Operation::Factor {
            return Self::of_factorization(workload);
        }
        let takes_lists = workload.function.routine.name == "TrsmStridedBatched";
        let is_half_gemm =
            workload.routine == "Gemm" && workload.function.precision == Precision::Half;
        let mut parameters: Vec<_> = workload.function.routine.parameters.iter().collect();
        if workload.operation.is_reduction() {
            parameters[1..].rotate_left(1);
        }
        let mut arguments = Vec::new();
        for parameter in parameters.into_iter().filter(|parameter| parameter.name != "layout") {
            let name = counterpart(workload, parameter.name);
            match parameter.kind {
                Kind::Enum(_) => arguments.push(Word::Integer(choice(workload, name))),
                Kind::Size => arguments.push(Word::Integer(workload.size(name))),
                Kind::Operand { .. } if takes_lists => {
                    arguments.extend([
                        Word::Addresses(name),
                        Word::Integer(workload.operand(name).ld()),
                    ]);
                }
                Kind::Operand { shape, .. } => {
                    let operand = workload.operand(name);
                    arguments.push(Word::Address(name));
                    arguments.extend(is_half_gemm.then_some(Word::Integer(CUDA_R_16F)));
                    let fields: &[usize] = match shape {
                        Shape::Vector => &[1],
                        Shape::Matrix => &[operand.ld()],
                        Shape::Strided => &[operand.ld(), operand.stride()],
                        _ => &[],
                    };
                    arguments.extend(fields.iter().copied().map(Word::Integer));
                }
                _ => arguments.push(Word::Scalar(name)),
            }
        }
        if is_half_gemm {
            arguments.extend([CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT].map(Word::Integer));
        }
        match (workload.routine, &arguments[..]) {
            // It has a separate output, which may be its input.
            ("Trmm", &[.., b, ldb]) => arguments.extend([b, ldb]),
            // GEAM adds beta times a second matrix, and takes the sizes of its result.
            ("Omatcopy", &[op, m, n, alpha, a, lda, b, ldb]) => {
                let (plain, beta) = (Word::Integer(0), Word::Scalar("beta"));
                let [m, n] = if op == plain { [m, n] } else { [n, m] };
                arguments = vec![op, plain, m, n, alpha, a, lda, beta, b, ldb, b, ldb];
            }
            _ => {}
        }
        Self { symbol: symbol(workload, is_half_gemm), arguments, conjugated: conjugated(workload) }
    }

    /// cuBLAS has the batch of LU, and cuSOLVER the others.
    fn of_factorization(workload: &Workload) -> Self {
        use Word::*;
        let Workload { m, n, batch, is_upper, .. } = *workload;
        let [m, n, ld, triangle, count] =
            [m, n, workload.operand("a").ld(), is_upper.into(), batch].map(Integer);
        let (name, [a, pivots, info]) =
            (workload.function.short_name(), ["a", "pivots", "info"].map(Address));
        let (symbol, arguments) = match (workload.routine, batch) {
            ("Potrf", 1) => (
                format!("cusolverDn{name}"),
                vec![triangle, n, a, ld, Workspace, WorkspaceLength, info],
            ),
            ("Potrf", _) => (
                format!("cusolverDn{name}Batched"),
                vec![triangle, n, Addresses("a"), ld, info, count],
            ),
            (_, 1) => (format!("cusolverDn{name}"), vec![m, n, a, ld, Workspace, pivots, info]),
            _ => (format!("cublas{name}Batched"), vec![n, Addresses("a"), ld, pivots, info, count]),
        };
        Self { symbol, arguments, conjugated: Vec::new() }
    }
}

fn symbol(workload: &Workload, is_half_gemm: bool) -> String {
    let name = workload.function.short_name();
    match name.strip_prefix('i') {
        Some(rest) => format!("cublasI{}_v2", rest.to_lowercase()),
        None if is_half_gemm => format!("cublas{}Ex", name.replace("Hgemm", "Gemm")),
        None if workload.routine == "Trsm" && name.ends_with("Batched") => {
            format!("cublas{}trsmBatched", &name[..1])
        }
        None if name.ends_with("Batched") => format!("cublas{name}"),
        None if name.ends_with("omatcopy") => format!("cublas{}geam", &name[..1]),
        None => format!("cublas{name}_v2"),
    }
}

/// cuBLAS is column-major, and so sees the transpose of a row-major matrix. Some parameters then
/// change places.
fn counterpart(workload: &Workload, name: &'static str) -> &'static str {
    let pairs: &[[&str; 2]] = match workload.routine {
        _ if !workload.is_row_major || !workload.has("m") => &[],
        "Gemm" => &[["m", "n"], ["a", "b"], ["a_transpose", "b_transpose"]],
        "Ger" | "Geru" | "Gerc" => &[["m", "n"], ["x", "y"]],
        _ => &[["m", "n"], ["kl", "ku"]],
    };
    let other = |&[x, y]: &[&'static str; 2]| (name == x).then_some(y).or((name == y).then_some(x));
    pairs.iter().find_map(other).unwrap_or(name)
}

/// The value of one of cuBLAS's enums.
fn choice(workload: &Workload, name: &str) -> usize {
    let Workload { is_row_major, is_right, is_upper, is_unit, .. } = *workload;
    let is_flipped = is_row_major && (workload.level() == 2 || workload.operation.is_update());
    match (name, workload.transposes[usize::from(name == "b_transpose")]) {
        ("side", _) => usize::from(is_right != is_row_major),
        ("triangle", _) => usize::from(is_upper != is_row_major),
        ("diagonal", _) => usize::from(is_unit),
        (_, Transpose::No) if !is_flipped => 0,
        (_, Transpose::No) if workload.structure == Structure::Hermitian => 2,
        (_, Transpose::No) => 1,
        _ if is_flipped => 0,
        (_, Transpose::Yes) => 1,
        (_, Transpose::Conjugate) => 2,
    }
}

/// Some row-major calls of level 2 need a conjugate without a transpose, which BLAS lacks. With
/// conjugated inputs, cuBLAS does the same work and gets the same result.
fn conjugated(workload: &Workload) -> Vec<&'static str> {
    let conjugates = workload.structure == Structure::Hermitian
        || workload.routine == "Gerc"
        || workload.transposes[0] == Transpose::Conjugate;
    let is_vector = |name: &&str| matches!(*name, "x" | "y");
    let is_needed = conjugates && workload.is_row_major && workload.level() == 2;
    let operands = workload.operands().filter(|_| is_needed);
    operands.filter(|name| is_vector(name) == workload.operation.is_update()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(text: &str) -> String {
        let call = Call::of(&Workload::parse(text).unwrap());
        let words = call.arguments.iter().map(|word| match *word {
            Word::Integer(value) => value.cast_signed().to_string(),
            Word::Address(name) if call.conjugated.contains(&name) => format!("conj({name})"),
            Word::Scalar(name) | Word::Address(name) => name.into(),
            other => format!("{other:?}").replace('"', ""),
        });
        format!("{} {}", call.symbol, words.collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn arguments_are_in_the_order_of_cublas() {
        for (text, expected) in [
            ("hgemm:3x4x5:tn:row", "cublasGemmEx 0 1 4 3 5 alpha b 2 4 a 2 3 beta c 2 4 68 -1"),
            ("dgbmv:9x8x1x2:row", "cublasDgbmv_v2 1 8 9 2 1 alpha a 4 x 1 beta y 1"),
            ("cgerc:3x4:row", "cublasCgerc_v2 4 3 alpha conj(y) 1 conj(x) 1 a 4"),
            ("zherk:3x4:row", "cublasZherk_v2 1 2 3 4 alpha a 4 beta c 3"),
            ("strmm:3x4:right", "cublasStrmm_v2 1 0 0 0 3 4 alpha a 4 b 3 b 3"),
            ("somatcopy:3x4:t", "cublasSgeam 1 0 4 3 alpha a 3 beta b 4 b 4"),
            (
                "strsm:3x4:batch=9",
                "cublasStrsmBatched 0 0 0 0 3 4 alpha Addresses(a) 3 Addresses(b) 3 9",
            ),
            ("dgetrf:3x4", "cusolverDnDgetrf 3 4 a 3 Workspace pivots info"),
            ("cpotrf:3:upper:batch=9", "cusolverDnCpotrfBatched 1 3 Addresses(a) 3 info 9"),
            ("izamax:7", "cublasIzamax_v2 7 x 1 imax"),
        ] {
            assert_eq!(written(text), expected);
        }
    }
}
