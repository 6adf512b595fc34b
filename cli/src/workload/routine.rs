//! The routines that can be workloads, by what they compute. Their parameters are in the routine
//! table, and their names tell how their matrices are stored.

use oxblast_verify::Function;

/// Each scales its result by alpha and adds beta times the old output, as far as it has those.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// A times a matrix or a vector.
    Product,
    Solve,
    /// Cholesky or LU, in place.
    Factor,
    /// X Y' or X X', where `'` conjugates if the result is Hermitian.
    Update,
    /// X Y' + Y X'.
    TwoSidedUpdate,
    /// The first operand, which may be transposed.
    Copy,
    Hadamard,
    Rotation,
    Dot,
    Norm,
    AbsoluteSum,
    Sum,
    /// The index of an extreme element.
    Search,
}

const ROUTINES: [(Operation, &str); 13] = [
    (
        Operation::Product,
        "Gemm Symm Hemm Trmm Gemv Gbmv Symv Sbmv Spmv Hemv Hbmv Hpmv Trmv Tbmv Tpmv",
    ),
    (Operation::Solve, "Trsm Trsv Tbsv Tpsv"),
    (Operation::Factor, "Potrf Getrf"),
    (Operation::Update, "Syrk Herk Ger Geru Gerc Syr Spr Her Hpr"),
    (Operation::TwoSidedUpdate, "Syr2k Her2k Syr2 Spr2 Her2 Hpr2"),
    (Operation::Copy, "Omatcopy Axpy Scal Copy Swap"),
    (Operation::Hadamard, "Had"),
    (Operation::Rotation, "Rot Rotm"),
    (Operation::Dot, "Dot Dotu Dotc"),
    (Operation::Norm, "Nrm2"),
    (Operation::AbsoluteSum, "Asum"),
    (Operation::Sum, "Sum"),
    (Operation::Search, "Amax Amin Max Min"),
];

pub fn routines() -> impl Iterator<Item = (&'static str, Operation)> {
    ROUTINES.iter().flat_map(|&(operation, names)| names.split(' ').map(move |x| (x, operation)))
}

/// The level of BLAS. OMATCOPY does the kind of work of level 1.
pub fn level(function: Function) -> u8 {
    if function.parameter("layout").is_none() || function.routine.name == "Omatcopy" {
        1
    } else if function.parameter("x").is_some() {
        2
    } else {
        3
    }
}

impl Operation {
    pub fn is_update(self) -> bool {
        matches!(self, Self::Update | Self::TwoSidedUpdate)
    }

    /// Whether the result is one number.
    pub fn is_reduction(self) -> bool {
        matches!(self, Self::Dot | Self::Norm | Self::AbsoluteSum | Self::Sum | Self::Search)
    }
}

/// What the stored elements of a matrix say about the others.
#[derive(Clone, Copy, PartialEq)]
pub enum Structure {
    General,
    Triangular,
    Symmetric,
    Hermitian,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Full,
    Band,
    Packed,
}

/// Of a routine's one matrix that may not be general, as the first two letters tell it.
pub fn form(routine: &str) -> (Structure, Storage) {
    let structure = match &routine[..2] {
        "Tr" | "Tb" | "Tp" => Structure::Triangular,
        "Sy" | "Sb" | "Sp" => Structure::Symmetric,
        "He" | "Hb" | "Hp" | "Po" => Structure::Hermitian,
        _ => Structure::General,
    };
    let storage = match &routine[1..2] {
        "b" => Storage::Band,
        "p" => Storage::Packed,
        _ => Storage::Full,
    };
    (structure, storage)
}
