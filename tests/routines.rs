//! Every routine, in every precision and on both kernel families, against the host reference.
//!
//! `cargo test --release --test routines gemv` runs one routine. A failure prints its seed, and
//! `oxblast_verify::settings` lists the variables that run it alone.

use oxblast_verify::{Case, Function, Library, Order, Precision, settings};

/// `scripts/test.sh` tells these tests from all others by this name.
mod seeded_routine {
    use super::agrees_with_the_reference;

    oxblast_verify::test_each_routine!(agrees_with_the_reference);
}

fn agrees_with_the_reference(routine: &str) {
    let families = settings::families();
    let mut failures = Vec::new();
    for function in settings::functions_of(routine, &families[0].1) {
        let failure = families.iter().find_map(|(family, target)| {
            settings::seeds(case_count(function, family)).find_map(|seed| {
                let case = Case::new(function, settings::scale(), seed);
                let order = Order::of_seed(seed);
                let queue = target.queue(order).expect("a queue");
                let failure = case.check(&Library::Linked, &target.context, &queue).err()?;
                Some(format!("{case}\n  {family} kernels, {order:?}: {failure}"))
            })
        });
        failures.extend(failure);
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// In the GPU family nearly every case of a matrix product or a solver compiles a kernel of its
/// own, which takes PoCL seconds. Those get many cases in one precision, and one of each kind of
/// shape in the others.
fn case_count(function: Function, family: &str) -> u64 {
    let has = |parameter| function.parameter(parameter).is_some();
    let is_matrix_product = ["c", "side", "result", "info", "nrhs"].into_iter().any(has);
    if family == "gpu" && is_matrix_product && function.precision != Precision::Single {
        8
    } else {
        32
    }
}
