//! `DeviceMatrix` and its views, beside `ndarray`.

use clblast::{Complex32, DeviceMatrix, Error, Queue, f16};
use ndarray::{Array2, s};

/// Small whole numbers, so that products are exact.
fn numbers(rows: usize, cols: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, cols), |(i, j)| ((i * 7 + j * j * 3 + i * j) % 11) as f32 - 5.0)
}

fn upload(queue: &Queue, values: &Array2<f32>) -> DeviceMatrix<f32> {
    DeviceMatrix::from_ndarray(queue, values).unwrap()
}

fn is_refused<T>(result: clblast::Result<T>) -> bool {
    matches!(result, Err(Error::InvalidDimension(_)))
}

#[test]
fn blocks_and_transposes_multiply_into_a_block() {
    let (queue, a, b) = (Queue::best().unwrap(), numbers(9, 12), numbers(14, 8));
    let (x, y) = (upload(&queue, &a), upload(&queue, &b));
    let left = x.t().block(2..9, 1..6).unwrap();
    let right = y.block(3..8, 2..8).unwrap();
    let product = a.t().slice(s![2..9, 1..6]).dot(&b.slice(s![3..8, 2..8]));
    assert_eq!(left.matmul(right).unwrap().to_ndarray().unwrap(), product);
    assert_eq!(right.t().matmul(left.t()).unwrap().to_ndarray().unwrap(), product.t());

    let mut expected = numbers(10, 11);
    let mut c = upload(&queue, &expected);
    let mut whole = c.view_mut();
    assert_eq!(whole.view().shape(), [10, 11]);
    whole.view_mut().t().block(4..11, 1..7).unwrap().gemm(2.0, left, right, 1.0).unwrap();
    expected.slice_mut(s![1..7, 4..11]).scaled_add(2.0, &product.t());
    whole.block(0..7, 0..5).unwrap().copy_from(left).unwrap();
    expected.slice_mut(s![..7, ..5]).assign(&a.t().slice(s![2..9, 1..6]));
    assert_eq!(c.to_ndarray().unwrap(), expected);
}

#[test]
fn an_ndarray_may_have_any_strides() {
    let a = numbers(6, 9);
    let view = a.slice(s![..;-2, 1..;3]).reversed_axes();
    let matrix = DeviceMatrix::from_ndarray(&Queue::best().unwrap(), view).unwrap();
    assert_eq!(matrix.to_ndarray().unwrap(), view);
}

#[test]
fn mismatched_shapes_and_queues_are_refused() {
    let queue = Queue::best().unwrap();
    let (a, mut c) = (upload(&queue, &numbers(2, 3)), upload(&queue, &numbers(3, 3)));
    assert!(is_refused(DeviceMatrix::from_slice(&queue, [2, 2], &[0.0_f32; 5])));
    assert!(is_refused(a.matmul(&a)) && is_refused(a.solve(&c)) && is_refused(c.solve(&a)));
    assert!(is_refused(a.block(0..3, 0..1)) && is_refused(a.t().block(0..1, 0..3)));
    assert!(is_refused(c.view_mut().gemm(1.0, &a, a.t(), 0.0)));
    assert!(is_refused(c.view_mut().copy_from(&a)));
    assert!(DeviceMatrix::<f32>::zeros(&queue, [usize::MAX, 2]).is_err());
    let elsewhere = upload(&Queue::best().unwrap(), &numbers(3, 3));
    assert!(matches!(a.matmul(&elsewhere), Err(Error::InvalidValue(_))));
    assert_eq!(c.to_ndarray().unwrap(), numbers(3, 3));
}

#[test]
fn matrices_may_be_empty() {
    let queue = Queue::best().unwrap();
    let a = DeviceMatrix::<f16>::zeros(&queue, [3, 0]).unwrap();
    assert_eq!(a.matmul(a.t()).unwrap().to_vec().unwrap(), [f16::ZERO; 9]);
    assert_eq!(a.t().matmul(&a).unwrap().shape(), [0, 0]);
    let (none, sides) = (upload(&queue, &numbers(0, 0)), upload(&queue, &numbers(0, 4)));
    assert_eq!(none.solve(&sides).unwrap().to_ndarray().unwrap(), numbers(0, 4));
}

#[test]
fn systems_are_solved_and_their_operands_stay() {
    let (queue, root, x) = (Queue::best().unwrap(), numbers(70, 70), numbers(70, 3));
    let definite = root.dot(&root.t()) + Array2::<f32>::eye(70) * 1000.0;
    let general = &root + Array2::<f32>::eye(70).slice(s![..;-1, ..]).to_owned() * 200.0;
    let is_x = |solved: DeviceMatrix<f32>| {
        (solved.to_ndarray().unwrap() - &x).iter().all(|error| error.abs() < 1e-3)
    };
    let (a, b) = (upload(&queue, &general), upload(&queue, &general.t().dot(&x)));
    assert!(is_x(a.t().solve(&b).unwrap()));
    assert_eq!(a.to_ndarray().unwrap(), general);
    let (a, b) = (upload(&queue, &definite), upload(&queue, &definite.dot(&x)));
    assert!(is_x(a.solve_positive_definite(&b).unwrap()));
}

#[test]
fn a_system_without_a_solution_says_why() {
    let values = [1.0, 2.0, 2.0, 4.0].map(|x| Complex32::new(x, 0.0));
    let a = DeviceMatrix::from_slice(&Queue::best().unwrap(), [2, 2], &values).unwrap();
    assert_eq!(a.solve(&a).unwrap_err(), Error::Singular { step: 2 });
    let error = a.view().solve_positive_definite(&a).unwrap_err();
    assert_eq!(error, Error::NotPositiveDefinite { order: 2 });
}

#[test]
fn threads_share_a_matrix() {
    let (queue, values) = (Queue::best().unwrap(), numbers(20, 20));
    let a = upload(&queue, &values);
    let square = || assert_eq!(a.matmul(&a).unwrap().to_ndarray().unwrap(), values.dot(&values));
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(square))));
}
