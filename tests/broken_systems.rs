//! NaN and nonsense pivots neither hang a solver nor lead it outside its operands.

mod buffers;

use buffers::Fixture;
use clblast::{Array, Layout, Matrix, Pivots, Transpose, Triangle};
use oxblast_verify::settings;

/// One launch, and several panels.
const ORDERS: [usize; 2] = [7, 150];
const MARGIN: usize = 1000;
const UNTOUCHED: f32 = 99.0;

fn each_case(test: impl Fn(&Fixture, Layout, usize)) {
    for (_, target) in settings::families().iter() {
        for layout in [Layout::ColMajor, Layout::RowMajor] {
            ORDERS.into_iter().for_each(|n| test(&Fixture::on(target), layout, n));
        }
    }
}

fn within_margins(count: usize, value: impl Fn(usize) -> f32) -> Vec<f32> {
    let margin = || std::iter::repeat_n(UNTOUCHED, MARGIN);
    margin().chain((0..count).map(value)).chain(margin()).collect()
}

fn has_its_margins(values: &[f32]) -> bool {
    values[..MARGIN].iter().chain(&values[values.len() - MARGIN..]).all(|&x| x == UNTOUCHED)
}

#[test]
fn every_pivot_of_a_matrix_with_nan_is_a_row_that_is_left() {
    each_case(|f, layout, n| {
        for period in [1, 3, n * n - 1] {
            let value = |at| if at % period == 0 { f32::NAN } else { (at % 13) as f32 };
            let (a, info) = (f.upload(&within_margins(n * n, value)), f.upload(&[-1]));
            let pivots = f.upload(&vec![0; n]);
            let matrix = Matrix { buffer: &a, offset: MARGIN, ld: n }.into();
            let (steps, first) = (Pivots::new(&pivots), Array::new(&info));
            let done = clblast::getrf(&f.queue, layout, n, n, matrix, steps, first, 1, &[]);
            assert!(has_its_margins(&f.after(done, &a)));
            for (step, pivot) in f.download(&pivots).into_iter().enumerate() {
                assert!((step + 1..=n).contains(&(pivot as usize)), "{layout:?} {n}: {pivot}");
            }
            assert!((0..=n as i32).contains(&f.download(&info)[0]));
        }
    });
}

#[test]
fn nan_on_the_diagonal_is_not_positive() {
    each_case(|f, layout, n| {
        let row = n - 3;
        let value = |at| if at == row * (n + 1) { f32::NAN } else { f32::from(at % (n + 1) == 0) };
        let (a, info) = (f.upload(&within_margins(n * n, value)), f.upload(&[-1]));
        let matrix = Matrix { buffer: &a, offset: MARGIN, ld: n }.into();
        let done =
            clblast::potrf(&f.queue, layout, Triangle::Lower, n, matrix, Array::new(&info), 1, &[]);
        assert!(has_its_margins(&f.after(done, &a)));
        assert_eq!(f.download(&info), [row as i32 + 1], "{layout:?} {n}");
    });
}

#[test]
fn pivots_that_are_no_rows_stay_inside_b() {
    each_case(|f, layout, n| {
        let nonsense = [0, -1, n as i32 + 1, i32::MIN, i32::MAX, n as i32 + 500, -500];
        let pivots = f.upload(&nonsense.into_iter().cycle().take(n).collect::<Vec<_>>());
        let identity: Vec<_> = (0..n * n).map(|at| f32::from(at % (n + 1) == 0)).collect();
        let (a, b) = (f.upload(&identity), f.upload(&within_margins(n * n, |_| 1.0)));
        for op in [Transpose::No, Transpose::Yes] {
            let (factors, pivots) = (Matrix::new(&a, n).into(), Pivots::new(&pivots));
            let sides = Matrix { buffer: &b, offset: MARGIN, ld: n }.into();
            let done = clblast::getrs(&f.queue, layout, op, n, n, factors, pivots, sides, 1, &[]);
            assert_eq!(f.after(done, &b), within_margins(n * n, |_| 1.0), "{layout:?} {n}");
        }
    });
}
