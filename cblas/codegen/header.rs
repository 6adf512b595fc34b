//! `clblast_netlib_c.h`.

use super::functions::{Element, Entry, GEOMETRY, Origin, Parameter};
use oxblast_codegen::c_text::{banner, doc_comment, wrap_declarations};
use oxblast_codegen::enums::c_prefix;
use oxblast_codegen::table::{self, Enum};
use oxblast_codegen::text::each;

pub fn generate(entries: &[Entry]) -> String {
    let parameters = || entries.iter().flat_map(|entry| &entry.parameters);
    let mut enums = table::enums();
    enums.retain(|one| parameters().any(|parameter| parameter.enumeration() == Some(one.name)));
    let header = include_str!("header_template.h")
        .replace("@BANNER@", &banner("CBLAS on an OpenCL device, with CLBlast's additions."))
        .replace("@ENUMS@\n", &each(&enums, enumeration))
        .replace(
            "@FUNCTIONS@\n",
            &each(entries.iter().filter(|x| x.origin != Origin::Lapack), declarations),
        );
    wrap_declarations(&header)
}

fn enumeration(Enum { docs, name, variants }: &Enum) -> String {
    let constants = each(variants, |variant| {
        let constant = format!("CLBlast{}{}", c_prefix(name), variant.name);
        // CLBlast's two headers disagree on this one. The library takes both numbers.
        let value = if variant.name == "CrossCorrelation" { 141 } else { variant.value };
        format!("  {constant} = {value}, /**< {} */\n", variant.meaning)
    });
    format!("{}typedef enum CLBlast{name}_ {{\n{constants}}} CLBlast{name};\n\n", doc_comment(docs))
}

fn declarations(entry: &Entry) -> String {
    let functions = each(&entry.functions, |&(name, element)| {
        let mut parameters: Vec<_> = entry.parameters.iter().map(|p| declare(p, element)).collect();
        let result = match entry.result {
            _ if entry.stores_its_result(element) => {
                parameters.push("void *dot".to_owned());
                "void"
            }
            None => "void",
            Some("index") => "int",
            Some("double") => "double",
            Some(_) => element.c_real,
        };
        let stem = entry.c_stem(name, element);
        format!("PUBLIC_API {result} cblas_{stem}({});\n", parameters.join(", "))
    });
    format!("{}{functions}\n", doc_comment(&entry.docs))
}

fn declare(parameter: &Parameter, element: Element) -> String {
    let &Parameter { name, kind, is_written } = parameter;
    if let Some(enumeration) = parameter.enumeration() {
        return format!("CLBlast{enumeration} {name}");
    }
    let is_complex = element.is_complex() && !matches!(kind, "real" | "reals");
    let c_type = if is_complex { "void" } else { element.c_real };
    match kind {
        "count" | "size" => format!("int {name}"),
        "geometry" => GEOMETRY.map(|(name, _)| format!("int {name}")).join(", "),
        "scalar" | "real" if !is_complex => format!("{c_type} {name}"),
        _ => {
            let step = each(parameter.step(), |step| format!(", int {step}"));
            format!("{}{c_type} *{name}{step}", if is_written { "" } else { "const " })
        }
    }
}
