//! Every tile of a triangular C is computed once. In seeded cases, C has too few tiles to show it.

use opencl_sys::CL_DEVICE_MAX_COMPUTE_UNITS;
use oxblast_guarantees::{Client, enqueue, layer};
use oxblast_verify::{Case, Complex64, HostBuffer, Precision, Value, constant, function};

use crate::split_k::with_small_tiles;

/// It adds to C, so a tile that is computed twice is wrong too. Its whole numbers sum exactly.
fn ssyrk(triangle: &str, n: usize, k: usize) -> Case {
    let mut case = Case::minimal(function("Syrk", Precision::Single).unwrap());
    for (name, value) in [
        ("layout", Value::Choice(constant("Layout", "ColMajor"))),
        ("triangle", Value::Choice(constant("Triangle", triangle))),
        ("a_transpose", Value::Choice(constant("Transpose", "No"))),
        ("n", Value::Size(n)),
        ("k", Value::Size(k)),
        ("a_ld", Value::Size(n)),
        ("c_ld", Value::Size(n)),
        ("alpha", Value::Scalar(1.0.into())),
        ("beta", Value::Scalar(1.0.into())),
    ] {
        case.arguments.set(name, value);
    }
    let mut random = fastrand::Rng::with_seed(0);
    let operand = |length| {
        let values: Vec<_> =
            (0..length).map(|_| Complex64::from(f64::from(random.i8(1..9)))).collect();
        HostBuffer::from_values(Precision::Single, &values)
    };
    case.buffers = [n * k, n * n].map(operand).into();
    case
}

fn check(client: &Client, triangle: &str, n: usize, k: usize) {
    let case = ssyrk(triangle, n, k);
    let uploaded = client.upload(&case);
    enqueue(&uploaded, &client.queue).unwrap().wait().unwrap();
    let c = &uploaded.read(&client.queue).unwrap()[1];
    let (a, old) = (&case.buffers[0], &case.buffers[1]);
    for position in 0..n * n {
        let (i, j) = (position % n, position / n);
        let is_wanted = if triangle == "Lower" { i >= j } else { i <= j };
        let terms = (0..k).filter(|_| is_wanted).map(|p| a.get(i + p * n) * a.get(j + p * n));
        let expected = old.get(position) + terms.sum::<Complex64>();
        assert_eq!(c.get(position), expected, "{triangle}, order {n}: ({i}, {j})");
    }
}

#[test]
fn a_triangle_of_many_tiles_is_right() {
    with_small_tiles(|| {
        let _units = layer::override_query(CL_DEVICE_MAX_COMPUTE_UNITS, 9u32.to_ne_bytes());
        let client = Client::open();
        // The first has 28 tiles with work, of which the last is split. The second has so many that
        // the empty ones get tasks too.
        for (n, k) in [(200, 300), (2050, 2)] {
            for triangle in ["Lower", "Upper"] {
                check(&client, triangle, n, k);
            }
        }
    })
    .run();
}
