//! The functions that the command knows, and their names.

use oxblast_verify::layer::Kind;
use oxblast_verify::{Function, Inputs, Precision, functions};

/// A function, and the cases to give it.
#[derive(Clone, Copy)]
pub struct Subject {
    pub function: Function,
    pub cases: Cases,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cases {
    Own,
    /// Those of the strided batch, for `OxBlastGemmEx`.
    Extended(Inputs),
    Layers(Kind),
}

impl Subject {
    pub fn all() -> impl Iterator<Item = Self> {
        let further =
            Inputs::ALL.map(Cases::Extended).into_iter().chain(Kind::ALL.map(Cases::Layers));
        let further = further.flat_map(|cases| {
            let batches = functions().filter(move |function| {
                let exists = function.precision == Precision::Single
                    || cases == Cases::Extended(Inputs::LikeC);
                exists && function.routine.name == "GemmStridedBatched"
            });
            batches.map(move |function| Self { function, cases })
        });
        functions().map(|function| Self { function, cases: Cases::Own }).chain(further)
    }

    /// The name without a precision, such as `gemm_batched`.
    pub fn routine(&self) -> String {
        match self.cases {
            Cases::Own => self.function.routine.snake_name(),
            Cases::Extended(Inputs::LikeC) => "gemm_ex".into(),
            Cases::Extended(inputs) => format!("gemm_ex_{inputs:?}").to_lowercase(),
            Cases::Layers(kind) => format!("gemm_ex_{kind:?}").to_lowercase(),
        }
    }
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        (self.function.name, self.cases) == (other.function.name, other.cases)
    }
}
