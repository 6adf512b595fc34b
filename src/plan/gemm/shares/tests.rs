use super::*;
use crate::settings::Settings;
use crate::vendor::models::{A770, B580, CPU, HOPPER, Model};
use crate::view::ElementType::{self, Bf16, F32};
use crate::view::{Matrix, Memory};

/// 50 multiply-adds per nanosecond.
const CORE: Model = Model { units: 1, megahertz: 3125, ..CPU };
const NAMED_B580: Model = Model { name: "Intel(R) Arc(TM) B580 Graphics", ..B580 };
const GIB: usize = 1 << 30;

fn product([m, n, k]: [usize; 3], inputs: ElementType) -> Product {
    let dense = |element, rows, cols| {
        Matrix::column_major(Memory::Caller(1), element, 0, [rows, cols], rows)
    };
    let (a, b, c) = (dense(inputs, m, k), dense(inputs, k, n), dense(F32, m, n));
    Product::new(Scalar::ONE, a, b, Scalar::ZERO, c)
}

/// With helpers of these speeds, which are like the first device in all else.
fn shared(model: Model, product: Product, speeds: &[f64]) -> Schedule {
    let profile = model.profile(&Settings::default());
    let helper = |(device, &speed)| Helper {
        device,
        speed,
        most_staging_bytes: if model.is_cpu { 64 << 20 } else { GIB },
        link_bytes_per_ns: (!model.is_cpu).then_some(profile.costs().link_bytes_per_ns),
    };
    let helpers = (1..).zip(speeds).map(helper).collect();
    schedule(&mut Plan::new(profile, F32), product, helpers)
}

/// For each round, each device that has work and the number of its columns.
fn columns(model: Model, sizes: [usize; 3], speeds: &[f64]) -> Vec<Vec<(usize, usize)>> {
    let of_round = |Round { own, shares }: &Round| {
        let theirs = shares.iter().map(|share| (share.helper.device, share.product.c.cols));
        own.map(|own| (0, own.c.cols)).into_iter().chain(theirs).collect()
    };
    shared(model, product(sizes, F32), speeds).rounds.iter().map(of_round).collect()
}

/// The speed of two devices over that of one, by the model.
fn gain(model: Model, side: usize, inputs: ElementType) -> f64 {
    let ns = |speeds| shared(model, product([side; 3], inputs), speeds).ns;
    ns(&[]) / ns(&[1.0])
}

#[test]
fn cpus_get_the_longer_side_in_proportion_to_their_speed() {
    assert_eq!(columns(CORE, [2048; 3], &[1.0]), [[(0, 1024), (1, 1024)]]);
    assert_eq!(columns(CORE, [4099, 999, 999], &[3.0]), [[(0, 1027), (1, 3072)]]);
}

#[test]
fn a_device_that_would_gain_too_little_is_left_out() {
    assert!(columns(CORE, [200; 3], &[1.0]).is_empty());
    assert!(columns(CORE, [8192, 8192, 8], &[1.0]).is_empty(), "C costs more than it takes");
    assert_eq!(columns(CORE, [2048; 3], &[1e-4, 1.0]), [[(0, 1024), (2, 1024)]]);
    assert!(columns(A770, [256, 256, 1 << 20], &[1.0]).is_empty(), "so do A and B");
}

#[test]
fn a_card_gets_fewer_columns_the_later_it_starts() {
    let [round] = &columns(A770, [8192; 3], &[1.0, 1.0])[..] else { panic!("one round") };
    assert!(round.len() == 3 && round.is_sorted_by(|x, y| x.1 > y.1), "{round:?}");
}

#[test]
fn the_link_and_the_kernel_decide_from_which_size_cards_share() {
    let least_side = |model, inputs| {
        (1..64).map(|x| x << 9).find(|&side| gain(model, side, inputs) > 1.0).unwrap_or(usize::MAX)
    };
    assert!(least_side(A770, F32) <= 4096);
    assert!(least_side(HOPPER, F32) <= 10_240);
    assert!(least_side(HOPPER, Bf16) > 2 * least_side(HOPPER, F32));
    assert!(least_side(NAMED_B580, F32) > least_side(B580, F32));
}

#[test]
fn rounds_cover_c_once_within_the_staging_buffers() {
    let shapes = [[20_001; 3], [40_000, 9000, 7000], [3000, 5000, 100_000], [70_000; 3]];
    for (model, sizes @ [m, n, _]) in [CORE, A770].into_iter().flat_map(|x| shapes.map(|y| (x, y)))
    {
        for speeds in [&[2.0][..], &[1.0, 0.5, 1e6]] {
            let rounds = shared(model, product(sizes, F32), speeds).rounds;
            let shares = || rounds.iter().flat_map(|round| &round.shares);
            assert!(shares().all(|x| x.staging_bytes() <= x.helper.most_staging_bytes));
            let parts = rounds.iter().flat_map(|x| x.own).chain(shares().map(|x| x.product));
            assert_eq!(parts.map(|x| x.c.rows * x.c.cols).sum::<usize>(), m * n, "{sizes:?}");
        }
    }
    assert!(columns(CORE, [20_001; 3], &[2.0]).len() <= 17);
}

#[test]
fn a_product_that_is_larger_than_the_staging_buffer_sends_a_once_and_b_once_for_each_band() {
    const SIDE: usize = 24_576;
    let rounds = shared(A770, product([SIDE; 3], F32), &[1.0]).rounds;
    let shares = || rounds.iter().flat_map(|round| &round.shares);
    let bands: Vec<_> = shares().filter(|x| !x.has_a).map(|x| x.product.a.rows).collect();
    assert!(bands.len() < rounds.len() && bands.len() <= 8, "{bands:?}");
    assert_eq!(bands.iter().sum::<usize>(), SIDE);
    assert!(gain(A770, SIDE, F32) > 1.4);
}
