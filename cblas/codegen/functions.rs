//! Reads `functions.txt`. A malformed entry stops the build.

use oxblast_codegen::table::{self, Shape};

pub struct Entry {
    pub docs: Vec<&'static str>,
    /// A path in `src/routines/`.
    pub implementation: &'static str,
    /// The function of oxblast that the implementation is to call.
    pub kernel: Option<&'static str>,
    pub functions: Vec<(&'static str, Element)>,
    pub parameters: Vec<Parameter>,
    /// `element`, `real`, `double` or `index`.
    pub result: Option<&'static str>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Blas,
    /// It has only Fortran's names.
    Lapack,
    /// It has one name, in C.
    Clblast,
}

pub struct Parameter {
    pub name: &'static str,
    /// As the table has it, or `packed` for a matrix without a leading dimension.
    pub kind: &'static str,
    pub is_written: bool,
}

/// The names of an element's type and of its parts' type.
#[derive(Clone, Copy)]
pub struct Element {
    pub rust: &'static str,
    pub rust_real: &'static str,
    pub c_real: &'static str,
}

const ELEMENTS: [Element; 4] = [
    Element { rust: "f32", rust_real: "f32", c_real: "float" },
    Element { rust: "f64", rust_real: "f64", c_real: "double" },
    Element { rust: "Complex32", rust_real: "f32", c_real: "float" },
    Element { rust: "Complex64", rust_real: "f64", c_real: "double" },
];

/// The sizes of a convolution, each with its least legal value.
pub const GEOMETRY: [(&str, usize); 10] = [
    ("height", 1),
    ("width", 1),
    ("kernel_h", 1),
    ("kernel_w", 1),
    ("pad_h", 0),
    ("pad_w", 0),
    ("stride_h", 1),
    ("stride_w", 1),
    ("dilation_h", 0),
    ("dilation_w", 0),
];

impl Element {
    pub fn is_complex(self) -> bool {
        self.rust != self.rust_real
    }
}

impl Entry {
    /// C has no complex return values, so such a result goes through a last parameter.
    pub fn stores_its_result(&self, element: Element) -> bool {
        self.result == Some("element") && element.is_complex()
    }

    /// What follows `cblas_`.
    pub fn c_stem(&self, name: &str, element: Element) -> String {
        format!("{name}{}", if self.stores_its_result(element) { "_sub" } else { "" })
    }
}

impl Parameter {
    /// The name of the integer that follows an operand's pointer.
    pub fn step(&self) -> Option<String> {
        match self.kind {
            "vector" => Some(format!("{}_inc", self.name)),
            "matrix" => Some(format!("{}_ld", self.name)),
            _ => None,
        }
    }

    /// The enum that it is a value of.
    pub fn enumeration(&self) -> Option<&'static str> {
        let name = if self.kind.ends_with("Transpose") { "Transpose" } else { self.kind };
        name.starts_with(char::is_uppercase).then_some(name)
    }
}

pub fn entries() -> Vec<Entry> {
    let (mut entries, mut origin) = (Vec::new(), Origin::Blas);
    for paragraph in include_str!("functions.txt").split("\n\n") {
        let lines: Vec<_> = paragraph.lines().filter(|line| !line.starts_with("//")).collect();
        match lines[..] {
            [] => {}
            ["[C and Fortran]"] => origin = Origin::Blas,
            ["[Fortran only]"] => origin = Origin::Lapack,
            ["[C only]"] => origin = Origin::Clblast,
            _ => entries.push(entry(&lines, origin)),
        }
    }
    entries
}

fn entry(lines: &[&'static str], origin: Origin) -> Entry {
    let docs: Vec<_> = lines.iter().map_while(|line| line.strip_prefix("# ")).collect();
    let (heading, body) = (lines[docs.len()], &lines[docs.len() + 1..]);
    let (work, names) = heading.split_once(": ").unwrap_or_else(|| panic!("no names: {heading}"));
    let names: Vec<_> = names.split(' ').collect();
    assert_eq!(names.len(), ELEMENTS.len(), "{heading}");
    let mut work = work.split_terminator(['(', ')']);
    let mut entry = Entry {
        docs,
        implementation: work.next().expect("a heading starts with a function"),
        kernel: work.next(),
        functions: names.into_iter().zip(ELEMENTS).filter(|(name, _)| *name != "-").collect(),
        parameters: Vec::new(),
        result: None,
        origin,
    };
    for group in body.iter().flat_map(|line| line.split_terminator(',')) {
        match group.split_whitespace().collect::<Vec<_>>()[..] {
            ["as", routine] => inherit(&mut entry, routine),
            ["returns", result] => entry.result = Some(result),
            [kind @ "geometry"] => entry.parameters.extend(group_of(kind, &[kind], false)),
            ["mut", kind, ref names @ ..] => entry.parameters.extend(group_of(kind, names, true)),
            [kind, ref names @ ..] => entry.parameters.extend(group_of(kind, names, false)),
            [] => panic!("an empty group of parameters: {heading}"),
        }
    }
    entry
}

fn group_of(kind: &'static str, names: &[&'static str], is_written: bool) -> Vec<Parameter> {
    names.iter().map(|name| Parameter { name, kind, is_written }).collect()
}

fn inherit(entry: &mut Entry, name: &str) {
    let routine = table::routines().into_iter().find(|routine| routine.name == name);
    let routine = routine.unwrap_or_else(|| panic!("routines.txt has no {name}"));
    entry.docs = routine.docs;
    for parameter in routine.parameters {
        let (kind, is_written) = match parameter.kind {
            table::Kind::Enum(name) => (name, false),
            table::Kind::Size => ("size", false),
            table::Kind::Scalar => ("scalar", false),
            table::Kind::Real => ("real", false),
            table::Kind::Operand { shape: Shape::Vector, written } => ("vector", written),
            table::Kind::Operand { shape: Shape::Matrix, written } => ("matrix", written),
            table::Kind::Operand { shape: Shape::Array, written } => ("packed", written),
            _ => panic!("BLAS has nothing like {} of {name}", parameter.name),
        };
        entry.parameters.push(Parameter { name: parameter.name, kind, is_written });
    }
}
