//! The interface's enums in Rust.

use super::table::Enum;
use super::text::{doc_comment, each};

pub fn generate(enums: &[Enum]) -> String {
    each(enums, enumeration)
}

fn enumeration(Enum { docs, name, variants }: &Enum) -> String {
    let docs = doc_comment(docs);
    let declared =
        each(variants, |v| format!("    /// {}\n    {} = {},\n", v.meaning, v.name, v.value));
    let all = each(variants, |v| format!("Self::{}, ", v.name));
    let names =
        each(variants, |v| format!("Self::{0} => c\"CLBlast{1}{0}\",\n", v.name, c_prefix(name)));
    // CLBlast has added status codes before, and more precisions exist.
    let open = if matches!(*name, "StatusCode" | "Precision") { "#[non_exhaustive]" } else { "" };
    format!(
        "{docs}#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
{open}
pub enum {name} {{
{declared}}}

impl Enumeration for {name} {{
    const ALL: &[Self] = &[{all}];

    fn value(self) -> i32 {{
        self as i32
    }}

    fn c_name(self) -> &'static CStr {{
        match self {{
{names}        }}
    }}
}}
"
    )
}

/// What stands between `CLBlast` and a variant's name in C.
pub fn c_prefix(enumeration: &str) -> &str {
    if enumeration == "StatusCode" { "" } else { enumeration }
}
