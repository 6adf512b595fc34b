//! An output that BLAS does not read may lie in a write-only buffer. Oclgrind reports any read of
//! such a buffer.

use oxblast_guarantees::{Client, Driver, Process, cases, enqueue};
use oxblast_verify::table::Kind;
use oxblast_verify::{Case, Failure, Function, Precision, Scale, Value};

use super::oclgrind;

/// Besides those with a beta and the reductions.
const OVERWRITE: [&str; 4] = ["Copy", "Omatcopy", "Im2col", "Convgemm"];

/// A case that does not read its output, and the buffer that holds nothing but that.
fn overwriting_case(function: Function) -> Option<(Case, usize)> {
    let parameters = &function.routine.parameters;
    let operands = |output: bool| {
        let is_wanted =
            move |kind| matches!(kind, Kind::Operand { written, .. } if written == output);
        parameters.iter().filter(move |parameter| is_wanted(parameter.kind))
    };
    let output = operands(true).next()?;
    let has_beta = function.parameter("beta").is_some();
    let is_reduction = parameters[1].name == output.name && operands(true).count() == 1;
    let is_zero = |case: &Case, name| case.arguments.get(name) == Some(&Value::Scalar(0.0.into()));
    let is_fit = |case: &Case| {
        let buffer = |name| case.arguments.get(&format!("{name}_buffer"));
        operands(false).all(|input| buffer(input.name) != buffer(output.name))
            && is_zero(case, "beta") == has_beta
            && !is_zero(case, "alpha")
    };
    let overwrites = has_beta || is_reduction || OVERWRITE.contains(&function.routine.name);
    let case = overwrites
        .then(|| (0..).map(|seed| Case::new(function, Scale::Tiny, seed)).find(is_fit))??;
    let buffer = case.arguments.buffer(output.name);
    Some((case, buffer))
}

fn run(client: &Client, case: &Case, output: usize) -> Result<(), Failure> {
    let uploaded = client.upload_with_write_only(case, output);
    uploaded.check(&client.queue, &enqueue(&uploaded, &client.queue)?)
}

#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn no_routine_reads_an_output_that_it_overwrites() {
    let process = oclgrind::under(Process::of(Driver::Real, || {
        oclgrind::build_with(&[oclgrind::UNOPTIMISED]);
        let mut functions = cases::every_routine(&Client::open());
        functions.extend(oxblast_verify::function("Syr2k", Precision::Half));
        for (case, output) in functions.into_iter().filter_map(overwriting_case) {
            oclgrind::announce(case.function);
            run(&Client::open(), &case, output).unwrap_or_else(oclgrind::report);
        }
    }));
    for family in ["cpu", "gpu"] {
        let reports = oclgrind::reports(&process.env("OXBLAST_KERNELS", family));
        assert!(reports.len() > 25 || std::env::var_os("OXBLAST_TEST_ROUTINES").is_some());
        let found: String = reports.into_iter().flatten().collect();
        assert!(found.is_empty(), "{family}:\n{found}");
    }
}
