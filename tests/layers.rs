//! `OxBlastGemmEx` with free types, a fused epilogue, int8, and weights in blocks.
#![allow(unsafe_code)]

mod buffers;

use std::ptr::null_mut;

use buffers::Fixture;
use clblast::ffi::OxBlastGemmArguments;
use clblast::opencl3::memory::Buffer;
use clblast::{
    Activation, GemmOptions, Layout, Q4_0, Storage, StridedMatrices, Term, Transpose, bf16, f16,
    gemm_ex,
};
use oxblast_verify::layer::{Kind, Layer, LayerCase, activate};
use oxblast_verify::{Failure, Order, Target, settings};

fn check(layer: Layer, family: &str, target: &Target, order: Order) {
    let result = LayerCase::new(layer).check(&target.context, &target.queue(order).unwrap());
    result.unwrap_or_else(|failure| panic!("gemm_ex:{layer}\n{family}: {failure}"));
}

/// The families take turns, since nearly every case costs a compile.
#[test]
fn seeded_layers_agree_with_the_reference() {
    let families = settings::families();
    for (number, kind) in Kind::ALL.into_iter().enumerate() {
        for seed in settings::seeds(8) {
            let (family, target) = &families[(number + seed as usize) % families.len()];
            check(kind.layer(settings::scale(), seed), family, target, Order::of_seed(seed));
        }
    }
}

/// Each needs more than one panel of scratch, for its rows or for its members.
#[test]
fn operands_that_are_converted_in_parts_are_right() {
    let (family, target) = &settings::families()[0];
    for text in [
        "43x42x524288:tn:a=q8_0:b=half:row_bias:column_scales",
        "17x17x16:a=half:b=bfloat16:row_bias:column_scales:batch=17000",
    ] {
        check(text.parse().unwrap(), family, target, Order::InOrder);
    }
}

/// C = X W^T, all row-major, as models have it.
fn linear<X: Storage, W: Storage, C: Storage<Scalar = f32> + Default>(
    fixture: &Fixture,
    [m, n, k]: [usize; 3],
    (x, w): (&[X], &[W]),
    options: GemmOptions,
) -> clblast::Result<Vec<C>> {
    fn rows<T>(buffer: &Buffer<T>, ld: usize) -> StridedMatrices<'_, T> {
        StridedMatrices { buffer, offset: 0, ld, stride: 0 }
    }
    let (a, b, c) =
        (fixture.upload(x), fixture.upload(w), fixture.upload(&vec![C::default(); m * n]));
    let (a, b, queues) = (rows(&a, k), rows(&b, w.len() / n), [&fixture.queue]);
    let (layout, no, yes) = (Layout::RowMajor, Transpose::No, Transpose::Yes);
    let done = gemm_ex(&queues, layout, no, yes, m, n, k, 1.0, a, b, 0.0, rows(&c, n), 1, options)?;
    Ok(fixture.after(Ok(done), &c))
}

/// Each value times 1.
fn through_the_epilogue<C: Storage<Scalar = f32> + Default>(
    target: &Target,
    values: &[f32],
    activation: Option<Activation>,
) -> Vec<C> {
    let mut options = GemmOptions::default();
    options.activation = activation;
    linear(&Fixture::on(target), [1, values.len(), 1], (&[1.0f32], values), options).unwrap()
}

#[test]
fn activations_are_accurate_everywhere_and_pass_nan_on() {
    let ordinary = (-3000..3000).map(|step| step as f32 / 97.0);
    let far = (-120..128).flat_map(|exponent| [1.0, -1.0].map(|sign| sign * 2f32.powi(exponent)));
    let values: Vec<_> = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY]
        .into_iter()
        .chain(ordinary)
        .chain(far)
        .collect();
    for (family, target) in settings::families() {
        for activation in
            [Activation::Relu, Activation::Gelu, Activation::GeluTanh, Activation::Silu]
        {
            let results: Vec<f32> = through_the_epilogue(target, &values, Some(activation));
            assert!(
                results[0].is_nan() && results[1..3] == [f32::INFINITY, 0.0],
                "{family}, {activation:?}"
            );
            for (&x, &got) in values.iter().zip(&results).skip(3) {
                let error = (f64::from(got) - activate(activation as usize, x.into())).abs() as f32;
                let allowed = 2.0 * f32::EPSILON * if x < -1.0 { 1.0 } else { x.abs() };
                assert!(error <= allowed, "{family}, {activation:?} of {x:e} is {got:e}");
            }
        }
    }
}

#[test]
fn bfloat16_is_rounded_to_the_nearest_even_and_nan_stays() {
    let lower_bits = [0, 1, 0x7fff, 0x8000, 0x8001, 0xffff];
    let upper_bits = [0x3f80, 0x3f81, 0xbfff, 0x7f7f, 0x7f80, 0x7fff, 0xffff];
    let values: Vec<_> = upper_bits
        .iter()
        .flat_map(|upper: &u32| lower_bits.map(|lower| f32::from_bits(upper << 16 | lower)))
        .collect();
    for (family, target) in settings::families() {
        for (&x, got) in values.iter().zip(through_the_epilogue::<bf16>(target, &values, None)) {
            assert!(
                got == bf16::from_f32(x) || got.is_nan() && x.is_nan(),
                "{family}: {x:e} is {got}"
            );
        }
    }
}

#[test]
fn the_longest_sum_of_int8_is_exact_and_a_longer_one_is_refused() {
    for (_, target) in settings::families() {
        let sums = |k| {
            let (x, w) = (vec![-128i8; 2 * k], [vec![-128i8; k], vec![127; k]].concat());
            linear::<_, _, i32>(&Fixture::on(target), [2, 2, k], (&x, &w), GemmOptions::default())
        };
        assert_eq!(sums(131_071).unwrap(), [2_147_467_264, -2_130_690_176].repeat(2));
        let refusal = sums(131_072).unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "k is 131072, and may be 131071 in a product of int8 and int8"
        );
    }
}

/// Weight i is 0.1 (i % 16 - 8) for the first 16, and 0.1 (7 - i % 16) for the others.
#[test]
fn rust_takes_blocks_as_bytes_and_a_bias_of_any_type() {
    let (fixture, scale) = (Fixture::on(&settings::families()[0].1), f16::from_f32(0.1));
    let block = scale.to_le_bytes().into_iter().chain((0..16).map(|low| (15 - low) << 4 | low));
    let weights: Vec<_> = block.map(Q4_0).collect();
    let identity: Vec<_> = (0..64 * 32).map(|at| f32::from(at / 32 % 32 == at % 32)).collect();
    let (bias, mut options) = (fixture.upload(&[bf16::from_f32(2.0)]), GemmOptions::default());
    options.column_bias = Some(Term::new(&bias));
    let expected: Vec<_> =
        (-8..8).chain((-8..8).rev()).map(|q: i8| scale.to_f32() * f32::from(q) + 2.0).collect();
    for tokens in [3, 64] {
        let results: Vec<f32> =
            linear(&fixture, [tokens, 1, 32], (&identity, &weights), options).unwrap();
        assert_eq!(results, expected.repeat(2)[..tokens]);
    }
}

#[test]
fn bad_arguments_get_their_status_and_change_nothing() {
    type Spoil = fn(&mut OxBlastGemmArguments);
    let of_blocks: &[(Spoil, i32, &str)] = &[
        (|x| x.a_type = 8, -30, "a_type is 8, and must be from 0 to 7"),
        (|x| x.b_type = 7, -30, "no product of Q4_0 and Q8_0 that gives half"),
        (|x| x.c_type = 5, -30, "no product of Q4_0 and fp32 that gives int32"),
        (|x| x.precision = 64, -30, "c_type needs a precision of single or half"),
        (|x| x.bias_type = 4, -30, "must be in fp32, half or bfloat16"),
        (|x| x.activation = 5, -30, "activation is 5"),
        (|x| x.a_transpose = 111, -30, "must lie along k"),
        (|x| x.k = 48, -1017, "Q4_0 needs a multiple of 32"),
        (|x| x.k = 1 << 20, -1017, "may be 524288"),
        (|x| x.a.ld = 34, -1016, "a_ld is 34, and must be at least 36"),
        (|x| x.a.offset = 2, -1011, "a_buffer has 360 bytes, and needs 362"),
        (|x| (x.m, x.a.offset) = (4, 1), -30, "even byte"),
        (|x| x.row_bias.offset = 1, -2042, "row_bias_buffer has 40 bytes, and needs 44"),
        (|x| x.row_bias.stride = usize::MAX, -2042, "row_bias reaches outside"),
        (|x| x.column_scales.buffer = x.c.buffer, -1020, "overlaps column_scales"),
        (|x| (x.c.buffer, x.c.offset) = (x.a.buffer, 150), -1020, "overlaps a"),
        (|x| x.b.buffer = null_mut(), -1021, "b_buffer is not"),
    ];
    let of_int8: &[(Spoil, i32, &str)] = &[
        (|x| x.b_type = 3, -30, "no product of int8 and fp32"),
        (|x| x.alpha = 2.0, -30, "needs an alpha of 1"),
        (|x| x.beta = -1.0, -30, "a beta of 0 or 1"),
        (|x| x.activation = 1, -30, "need a C in fp32, half or bfloat16"),
    ];
    let (_, target) = &settings::families()[0];
    let queue = target.queue(Order::InOrder).unwrap();
    for (layer, faults) in [
        ("5x3x64:tn:a=q4_0:c=half:row_bias:batch=2", of_blocks),
        ("5:a=int8:b=int8:c=int32", of_int8),
    ] {
        let case = LayerCase::new(layer.parse().unwrap());
        let mut uploaded = case.upload(&target.context).unwrap();
        let right = uploaded.arguments;
        for &(spoil, expected, words) in faults {
            uploaded.arguments = right;
            spoil(&mut uploaded.arguments);
            let failure = uploaded.enqueue(&queue).unwrap_err();
            let is_expected = matches!(failure, Failure::Status { code, .. } if code == expected);
            assert!(is_expected && failure.to_string().contains(words), "{failure}, not {words}");
        }
        assert!(uploaded.read(&queue).unwrap() == case.matrices[2].bytes);
    }
}
