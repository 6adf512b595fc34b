//! The one list of routines, read from the table that the library's exports come from.

use crate::Precision;
use crate::table::{self, Shape};
use std::{fmt, sync::LazyLock};

static ROUTINES: LazyLock<Vec<table::Routine>> = LazyLock::new(table::routines);
static ENUMS: LazyLock<Vec<table::Enum>> = LazyLock::new(table::enums);

/// A routine in one precision.
#[derive(Clone, Copy)]
pub struct Function {
    pub routine: &'static table::Routine,
    pub precision: Precision,
    /// The name in C, such as `CLBlastSgemm`.
    pub name: &'static str,
}

/// Every C function of the table, in its order.
pub fn functions() -> impl Iterator<Item = Function> {
    ROUTINES.iter().flat_map(|routine| {
        routine.functions.iter().map(move |function| {
            let named = |precision: &Precision| format!("{precision:?}") == function.precision;
            let precision = Precision::ALL.into_iter().find(named).expect("a known precision");
            Function { routine, precision, name: &function.name }
        })
    })
}

/// The function of a routine such as `Gemm`, if it exists in that precision.
pub fn function(routine: &str, precision: Precision) -> Option<Function> {
    functions().find(|function| function.routine.name == routine && function.precision == precision)
}

/// The value in C of an enum's variant, such as `("StatusCode", "InvalidDimension")`.
pub fn constant(enumeration: &str, variant: &str) -> i32 {
    let found = variants(enumeration).iter().find(|candidate| candidate.name == variant);
    found.unwrap_or_else(|| panic!("{enumeration} has no {variant}")).value
}

pub(crate) fn variants(enumeration: &str) -> &'static [table::Variant] {
    let found = ENUMS.iter().find(|candidate| candidate.name == enumeration);
    &found.unwrap_or_else(|| panic!("there is no enum {enumeration}")).variants
}

pub(crate) fn variant_name(enumeration: &str, value: i32) -> Option<&'static str> {
    variants(enumeration).iter().find(|variant| variant.value == value).map(|variant| variant.name)
}

impl Function {
    /// Its name in C without the prefix, such as `Sgemm`.
    pub fn short_name(&self) -> &'static str {
        self.name.trim_start_matches("CLBlast").trim_start_matches("OxBlast")
    }

    /// That of an operand's buffer on the host. Integers are as wide as single precision.
    pub fn precision_of(&self, shape: Shape) -> Precision {
        let has_integers = matches!(shape, Shape::Index | Shape::Integers | Shape::Pivots);
        if has_integers { Precision::Single } else { self.precision }
    }

    /// The kind of the parameter of that name in the table, if there is one.
    pub fn parameter(&self, name: &str) -> Option<table::Kind> {
        let mut parameters = self.routine.parameters.iter();
        parameters.find(|parameter| parameter.name == name).map(|parameter| parameter.kind)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name)
    }
}
