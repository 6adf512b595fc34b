//! Reads `routines.txt`, `extensions.txt` and `enums.txt`. A malformed entry stops the build.

use super::text::snake_case;

/// One entry of `routines.txt` or `extensions.txt`.
pub struct Routine {
    pub docs: Vec<&'static str>,
    /// The name in C++, such as `GemmBatched`.
    pub name: &'static str,
    /// Whether it is one that CLBlast lacks. Those are in `oxblast.h`, and take a wait list.
    pub is_extension: bool,
    pub functions: Vec<Function>,
    pub parameters: Vec<Parameter>,
}

/// A routine in one precision.
pub struct Function {
    /// The name in C, such as `CLBlastSgemmBatched`.
    pub name: String,
    /// A variant of the `Precision` enum.
    pub precision: &'static str,
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Enum(&'static str),
    Size,
    Scalar,
    Real,
    Scalars,
    Operand { shape: Shape, written: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Vector,
    Matrix,
    Array,
    Index,
    Vectors,
    Matrices,
    Strided,
    Optional,
    Integers,
    Pivots,
}

/// The type of one argument of a C function.
#[derive(Clone, Copy, PartialEq)]
pub enum CType {
    Enum(&'static str),
    Size,
    Sizes,
    Scalar,
    Real,
    Scalars,
    Buffer { written: bool },
}

/// One entry of `enums.txt`.
pub struct Enum {
    pub docs: Vec<&'static str>,
    pub name: &'static str,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: &'static str,
    pub value: i32,
    pub meaning: String,
}

impl Routine {
    /// The name in Rust, such as `gemm_batched`.
    pub fn snake_name(&self) -> String {
        snake_case(self.name)
    }

    /// The arguments in C, up to the queue and the event that end every routine.
    pub fn c_arguments(&self) -> Vec<(String, CType)> {
        self.parameters.iter().flat_map(Parameter::c_arguments).collect()
    }
}

impl Parameter {
    pub fn c_arguments(&self) -> Vec<(String, CType)> {
        let single = |c_type| vec![(self.name.to_owned(), c_type)];
        match self.kind {
            Kind::Enum(name) => single(CType::Enum(name)),
            Kind::Size => single(CType::Size),
            Kind::Scalar => single(CType::Scalar),
            Kind::Real => single(CType::Real),
            Kind::Scalars => single(CType::Scalars),
            Kind::Operand { shape, written } => {
                let mut arguments =
                    vec![(format!("{}_buffer", self.name), CType::Buffer { written })];
                for &field in shape.fields() {
                    let c_type = if field == "offsets" { CType::Sizes } else { CType::Size };
                    arguments.push((format!("{}_{field}", self.name), c_type));
                }
                arguments
            }
        }
    }
}

impl Shape {
    /// What follows the buffer in C.
    pub fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Vector => &["offset", "inc"],
            Self::Matrix => &["offset", "ld"],
            Self::Array | Self::Index | Self::Optional | Self::Integers => &["offset"],
            Self::Pivots => &["offset", "stride"],
            Self::Vectors => &["offsets", "inc"],
            Self::Matrices => &["offsets", "ld"],
            Self::Strided => &["offset", "ld", "stride"],
        }
    }
}

pub fn routines() -> Vec<Routine> {
    let routine = |entry: Entry, is_extension| Routine {
        docs: entry.docs,
        name: entry.name,
        is_extension,
        functions: entry
            .heading
            .split_whitespace()
            .map(|name| function(name, entry.name, is_extension))
            .collect(),
        parameters: entry
            .body
            .iter()
            .flat_map(|line| line.split_terminator(','))
            .flat_map(parameters)
            .collect(),
    };
    let tables = [(include_str!("routines.txt"), false), (include_str!("extensions.txt"), true)];
    let all = tables.map(|(text, is_extension)| {
        entries(text).into_iter().map(move |x| routine(x, is_extension))
    });
    all.into_iter().flatten().collect()
}

pub fn enums() -> Vec<Enum> {
    let enumeration = |entry: Entry| Enum {
        docs: entry.docs,
        name: entry.name,
        variants: entry.body.into_iter().map(variant).collect(),
    };
    entries(include_str!("enums.txt")).into_iter().map(enumeration).collect()
}

/// Documentation, a line `name: heading`, and indented lines.
struct Entry {
    docs: Vec<&'static str>,
    name: &'static str,
    heading: &'static str,
    body: Vec<&'static str>,
}

fn entries(table: &'static str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut docs = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
        if let Some(doc) = line.strip_prefix("# ") {
            docs.push(doc);
        } else if line.starts_with(' ') {
            entries.last_mut().expect("an indented line follows a name").body.push(line.trim());
        } else {
            let (name, heading) =
                line.split_once(':').unwrap_or_else(|| panic!("no colon in `{line}`"));
            entries.push(Entry {
                docs: std::mem::take(&mut docs),
                name,
                heading,
                body: Vec::new(),
            });
        }
    }
    entries
}

fn function(name: &str, routine: &str, is_extension: bool) -> Function {
    let precision = match name[..name.len() - routine.len()].trim_start_matches('i') {
        "H" => "Half",
        "S" => "Single",
        "D" => "Double",
        "C" | "Sc" => "ComplexSingle",
        "Z" | "Dz" => "ComplexDouble",
        _ => panic!("`{name}` is not `{routine}` behind a precision"),
    };
    let prefix = if is_extension { "OxBlast" } else { "CLBlast" };
    Function { name: format!("{prefix}{name}"), precision }
}

/// Reads one group such as `mut vector x y`.
fn parameters(group: &'static str) -> Vec<Parameter> {
    let mut words = group.split_whitespace().peekable();
    let written = words.next_if_eq(&"mut").is_some();
    let operand = |shape| Kind::Operand { shape, written };
    let kind = match words.next().expect("a group starts with its kind") {
        "size" => Kind::Size,
        "scalar" => Kind::Scalar,
        "real" => Kind::Real,
        "scalars" => Kind::Scalars,
        "vector" => operand(Shape::Vector),
        "matrix" => operand(Shape::Matrix),
        "array" => operand(Shape::Array),
        "index" => operand(Shape::Index),
        "vectors" => operand(Shape::Vectors),
        "matrices" => operand(Shape::Matrices),
        "strided" => operand(Shape::Strided),
        "optional" => operand(Shape::Optional),
        "integers" => operand(Shape::Integers),
        "pivots" => operand(Shape::Pivots),
        name => Kind::Enum(name),
    };
    words.map(|name| Parameter { name, kind }).collect()
}

fn variant(line: &'static str) -> Variant {
    let words: Vec<&str> = line.split_whitespace().collect();
    let value = words[1].parse().unwrap_or_else(|_| panic!("no value in `{line}`"));
    Variant { name: words[0], value, meaning: words[2..].join(" ") }
}
