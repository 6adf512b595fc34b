//! Outputs that share memory with inputs are served or refused, and never give garbage.
#![allow(unsafe_code)]

mod buffers;

use buffers::Fixture;
use clblast::Layout::{ColMajor, RowMajor};
use clblast::Transpose::{Conjugate, No, Yes};
use clblast::opencl3::memory::{Buffer, CL_MEM_USE_HOST_PTR};
use clblast::{
    Complex32, Diagonal, Error, Matrices, Matrix, Side, StridedMatrices, Triangle, Vector,
};
use oxblast_verify::table::{Kind, Parameter, Shape};
use oxblast_verify::{Case, Failure, HostBuffer, Library, Value, constant, functions, settings};

fn counting(count: usize) -> Vec<f32> {
    (0..count).map(|at| (at % (1 << 20)) as f32).collect()
}

fn assert_transposes_in_place(fixture: &Fixture, [m, n]: [usize; 2], [a_ld, b_ld]: [usize; 2]) {
    let before = counting((a_ld * n).max(b_ld * m));
    let buffer = fixture.upload(&before);
    let [a, b] = [a_ld, b_ld].map(|ld| Matrix::new(&buffer, ld));
    let after =
        fixture.after(clblast::omatcopy(&fixture.queue, ColMajor, Yes, m, n, 2.0, a, b), &buffer);
    for (at, got) in after.into_iter().enumerate() {
        let (i, j) = (at % b_ld, at / b_ld);
        let expected = if i < n && j < m { 2.0 * before[j + i * a_ld] } else { before[at] };
        assert_eq!(got, expected, "{m} by {n}, element {at}");
    }
}

#[test]
fn omatcopy_transposes_a_matrix_onto_itself() {
    for (_, target) in settings::families() {
        let fixture = Fixture::on(target);
        for side in [1, 2, 7, 100, 513] {
            assert_transposes_in_place(&fixture, [side; 2], [side + 3; 2]);
            assert_transposes_in_place(&fixture, [side, 2 * side + 1], [side, 2 * side + 1]);
        }
        let z = Complex32::new;
        let buffer = fixture.upload(&[z(1.0, 2.0), z(3.0, 4.0), z(5.0, 6.0), z(7.0, 8.0)]);
        let x = Matrix::new(&buffer, 2);
        let call = clblast::omatcopy(&fixture.queue, RowMajor, Conjugate, 2, 2, Complex32::I, x, x);
        let expected = [z(2.0, 1.0), z(6.0, 5.0), z(4.0, 3.0), z(8.0, 7.0)];
        assert_eq!(fixture.after(call, &buffer), expected);
    }
}

#[test]
fn beyond_the_size_of_scratch_omatcopy_transposes_squares_and_refuses_other_overlaps() {
    let target = settings::target();
    let (fixture, side) = (Fixture::on(&target), 4200);
    assert_transposes_in_place(&fixture, [side; 2], [side + 1; 2]);

    let buffer = fixture.upload(&counting(side * (side + 1)));
    let [a, b] = [side, side + 1].map(|ld| Matrix::new(&buffer, ld));
    let call = clblast::omatcopy(&fixture.queue, ColMajor, Yes, side, side + 1, 1.0, a, b);
    assert_eq!(call.err(), Some(Error::Overlap { output: "b", input: "a" }));
}

/// Whether it is a vector or a matrix, and not pivots, an `info` or a scalar in a buffer.
fn is_data(operand: &Parameter) -> bool {
    use Shape::{Integers, Optional, Pivots};
    !matches!(operand.kind, Kind::Operand { shape: Integers | Optional | Pivots, .. })
}

/// Makes a minimal call with `input` in the buffer of `output`. Data is one element further on.
fn call_with_overlap(
    fixture: &Fixture,
    mut case: Case,
    output: &Parameter,
    input: &Parameter,
) -> Result<(), Failure> {
    let shift = usize::from(is_data(output) && is_data(input));
    let (output, input) = (output.name, input.name);
    let shared = case.arguments.buffer(output);
    case.buffers[shared] = HostBuffer::zeros(case.function.precision, 1 << 16);
    if case.function.parameter("diagonal").is_some() {
        case.arguments.set("diagonal", Value::Choice(constant("Diagonal", "NonUnit")));
    }
    case.arguments.set(&format!("{input}_buffer"), Value::Buffer(shared));
    if let Some(Value::Sizes(offsets)) = case.arguments.get(&format!("{input}_offsets")) {
        let moved = offsets.iter().map(|offset| offset + 1).collect();
        case.arguments.set(&format!("{input}_offsets"), Value::Sizes(moved));
    } else {
        case.arguments.set(&format!("{input}_offset"), Value::Size(shift));
    }
    let uploaded = case.upload(&fixture.target.context)?;
    let outcome = uploaded.enqueue(&Library::Linked, &fixture.queue).map(drop);
    assert!(outcome.is_ok() || uploaded.read(&fixture.queue)? == case.buffers, "{case}");
    outcome
}

#[test]
fn every_routine_refuses_an_overlap_that_it_cannot_serve() {
    let target = settings::target();
    let fixture = Fixture::on(&target);
    // These read everything before they write.
    let serves = |case: &Case| {
        let has = |name| case.function.parameter(name).is_some();
        ["dot", "nrm2", "asum", "sum", "imax", "imin", "sa", "sd1"].into_iter().any(has)
            || case.function.routine.name == "Omatcopy"
    };
    for function in functions().filter(|function| target.supports(function.precision)) {
        if serves(&Case::minimal(function)) {
            continue;
        }
        let parameters = &function.routine.parameters;
        let operands = || parameters.iter().filter(|x| matches!(x.kind, Kind::Operand { .. }));
        // In a smaller one, a shift of one element may lead past the output.
        let is_roomy = |case: &Case| {
            let mut buffers =
                operands().filter(|x| is_data(x)).map(|x| case.arguments.buffer(x.name));
            buffers.all(|buffer| case.buffers[buffer].length() >= 5)
        };
        let mut cases = (0..1000).map(|seed| Case::minimal_with_seed(function, seed));
        let case = cases.find(is_roomy).unwrap();
        for output in operands().filter(|x| matches!(x.kind, Kind::Operand { written: true, .. })) {
            for input in operands().filter(|input| input.name != output.name) {
                let outcome = call_with_overlap(&fixture, case.clone(), output, input);
                let message = outcome.expect_err(&format!("{case}: {}", input.name)).to_string();
                assert!(message.contains("overlaps") || message.contains("the same"), "{message}");
            }
        }
    }
}

#[test]
fn operands_may_interleave_or_lie_in_each_others_unused_parts() {
    let target = settings::target();
    let fixture = Fixture::on(&target);
    let queue = &fixture.queue;

    let buffer = fixture.upload(&[1.0f32, 10.0, 2.0, 20.0]);
    let [x, y] = [0, 1].map(|offset| Vector { buffer: &buffer, offset, inc: 2 });
    assert_eq!(fixture.after(clblast::axpy(queue, 2, 1.0, x, y), &buffer), [1.0, 11.0, 2.0, 22.0]);
    assert_eq!(fixture.after(clblast::axpy(queue, 2, 1.0, x, x), &buffer), [2.0, 11.0, 4.0, 22.0]);

    // B is the top of the last column of a lower triangle's square.
    let buffer = fixture.upload(&[9.0f32, 2.0, 9.0, 9.0, 1.0, 9.0]);
    let (a, b) = (Matrix::new(&buffer, 2), Matrix { buffer: &buffer, offset: 2, ld: 2 });
    let (side, lower) = (Side::Left, Triangle::Lower);
    let trmm =
        |diagonal| clblast::trmm(queue, ColMajor, side, lower, No, diagonal, 2, 1, 1.0, a, b);
    assert_eq!(trmm(Diagonal::NonUnit).err(), Some(Error::Overlap { output: "b", input: "a" }));
    assert_eq!(fixture.after(trmm(Diagonal::Unit), &buffer), [9.0, 2.0, 9.0, 27.0, 1.0, 9.0]);

    // With an alpha of zero there is no input.
    let call = clblast::gemm(queue, ColMajor, No, No, 2, 1, 1, 0.0, a, a, 2.0, a);
    assert_eq!(fixture.after(call, &buffer)[..2], [18.0, 4.0]);
}

#[test]
fn an_overlap_is_seen_through_sub_buffers_and_host_memory() {
    let target = settings::target();
    let fixture = Fixture::on(&target);
    let (whole, memory) = (fixture.upload(&counting(4096)), counting(4096).leak().as_mut_ptr());
    // SAFETY: each part lies inside its whole, and the host's memory is never freed.
    let ([left, right], [early, late]) = unsafe {
        let over = |start| {
            Buffer::<f32>::create(
                &target.context,
                CL_MEM_USE_HOST_PTR,
                2048,
                memory.add(start).cast(),
            )
        };
        let part = |start| whole.create_sub_buffer(0, start, 2048);
        ([0, 1024].map(|x| part(x).unwrap()), [0, 1024].map(|x| over(x).unwrap()))
    };
    for (x, y) in [(&left, &right), (&whole, &right), (&early, &late)] {
        let copy = |n| clblast::copy(&fixture.queue, n, Vector::new(x), Vector::new(y));
        assert_eq!(copy(1025).err(), Some(Error::Overlap { output: "y", input: "x" }));
        assert_eq!(fixture.after(copy(1024), y)[..1024], counting(1024));
    }
}

#[test]
fn the_members_of_a_batch_may_not_write_the_same_elements() {
    let target = settings::target();
    let fixture = Fixture::on(&target);
    let (queue, ones, results) =
        (&fixture.queue, fixture.upload(&[1.0f32; 2]), fixture.upload(&[0.0; 4]));
    let collision = Some(Error::OverlapInBatch { output: "c" });

    let strided = |stride| {
        let [a, c] = [(&ones, 0), (&results, stride)].map(|(buffer, stride)| StridedMatrices {
            buffer,
            offset: 0,
            ld: 2,
            stride,
        });
        clblast::gemm_strided_batched(queue, ColMajor, No, No, 2, 1, 1, 1.0, a, a, 1.0, c, 2)
    };
    assert_eq!(strided(1).err(), collision);
    assert_eq!(fixture.after(strided(2), &results), [1.0; 4]);

    let listed = |alphas: &[f32]| {
        let a = Matrices { buffer: &ones, offsets: &[0; 3], ld: 2 };
        let c = Matrices { buffer: &results, offsets: &[2, 0, 2], ld: 2 };
        clblast::gemm_batched(queue, ColMajor, No, No, 2, 1, 1, alphas, a, a, &[1.0; 3], c, 3)
    };
    assert_eq!(listed(&[1.0, 2.0, 3.0]).err(), collision);
    assert_eq!(fixture.after(listed(&[0.0, 2.0, 3.0]), &results), [3.0, 3.0, 4.0, 4.0]);
}

#[test]
fn tiles_of_a_larger_matrix_may_interleave_but_not_overlap() {
    let target = settings::target();
    let fixture = Fixture::on(&target);
    let (queue, ones, whole) =
        (&fixture.queue, fixture.upload(&[1.0f32; 4]), fixture.upload(&[0.0; 16]));

    let listed = |offsets| {
        let a = Matrices { buffer: &ones, offsets: &[0; 3], ld: 2 };
        let (c, alphas) = (Matrices { buffer: &whole, offsets, ld: 4 }, &[1.0, 2.0, 3.0]);
        clblast::gemm_batched(queue, ColMajor, No, No, 2, 2, 2, alphas, a, a, &[0.0; 3], c, 3)
    };
    assert_eq!(listed(&[0, 2, 4]).err(), Some(Error::OverlapInBatch { output: "c" }));
    let after = fixture.after(listed(&[0, 2, 8]), &whole);
    assert_eq!(after, [[2.0, 2.0, 4.0, 4.0].repeat(2), [6.0, 6.0, 0.0, 0.0].repeat(2)].concat());

    let strided = |a_offset| {
        let a = StridedMatrices { buffer: &whole, offset: a_offset, ld: 4, stride: 0 };
        let b = StridedMatrices { buffer: &ones, offset: 0, ld: 2, stride: 0 };
        let c = StridedMatrices { buffer: &whole, offset: 0, ld: 4, stride: 2 };
        clblast::gemm_strided_batched(queue, ColMajor, No, No, 2, 2, 2, 1.0, a, b, 0.0, c, 2)
    };
    assert_eq!(strided(4).err(), Some(Error::Overlap { output: "c", input: "a" }));
    assert_eq!(fixture.after(strided(8), &whole)[..8], [12.0; 8]);
}
