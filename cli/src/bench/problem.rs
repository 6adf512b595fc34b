//! A workload with its arguments and its random data.

use super::data::Data;
use crate::workload::{Operation, Structure, Transpose, Workload};
use oxblast_verify::layer::LayerCase;
use oxblast_verify::table::{Kind, Shape};
use oxblast_verify::{Arguments, Value, constant};

/// Not 1, for which libraries skip work, and of a size that repeated calls cannot inflate.
const ALPHA: f64 = -1.0;
/// A rotation's cosine and sine.
pub const ROTATION: [f64; 2] = [0.6, 0.8];

pub struct Problem {
    pub workload: Workload,
    pub arguments: Arguments,
    pub buffers: Vec<Data>,
    /// It takes the place of those two.
    pub layer: Option<LayerCase>,
}

impl Problem {
    pub fn new(workload: Workload) -> Self {
        let parameters = &workload.function.routine.parameters;
        let layer = workload.layer.map(LayerCase::new);
        let mut problem =
            Self { workload, arguments: Arguments::default(), buffers: Vec::new(), layer };
        if problem.layer.is_some() {
            return problem;
        }
        for parameter in parameters {
            let name = parameter.name;
            let value = match parameter.kind {
                Kind::Enum(enumeration) => {
                    Value::Choice(constant(enumeration, problem.variant(name)))
                }
                Kind::Size => Value::Size(problem.workload.size(name)),
                Kind::Operand { shape, .. } => {
                    problem.add_operand(name, shape);
                    continue;
                }
                _ => Value::Scalar(problem.scalar(name).into()),
            };
            problem.arguments.set(name, value);
        }
        problem
    }

    pub fn data(&self, operand: &str) -> &Data {
        &self.buffers[self.arguments.buffer(operand)]
    }

    pub fn output_buffer(&self) -> usize {
        self.arguments.buffer(self.workload.output())
    }

    /// A routine that lacks alpha or beta works as if it had these.
    pub fn scalar(&self, name: &str) -> f64 {
        let workload = &self.workload;
        let adds = workload.routine == "Axpy" || workload.operation.is_update();
        match name {
            "cos" => ROTATION[0],
            "sin" => ROTATION[1],
            "alpha" if workload.has(name) => ALPHA,
            "alpha" => 1.0,
            _ if adds && !workload.has(name) => 1.0,
            _ => workload.beta,
        }
    }

    /// Whether each call works on the last one's result, which in time would overflow.
    pub fn compounds(&self) -> bool {
        self.workload.structure == Structure::Triangular
            || self.workload.operation == Operation::Factor
    }

    /// The index that a search must find.
    pub fn extreme(&self) -> usize {
        self.workload.n * 2 / 3
    }

    /// The work of one call, and the unit of that work over a nanosecond.
    pub fn work(&self) -> (f64, &'static str) {
        let workload @ Workload { function, m, n, k, batch, .. } = &self.workload;
        if workload.level() < 3 {
            let elements = workload.operands().map(|name| self.traffic(name)).sum::<usize>();
            return ((elements * function.precision.bytes()) as f64, "GB/s");
        }
        let [m, n, k, batch, order] = [*m, *n, *k, *batch, workload.order()].map(|x| x as f64);
        let real = match (workload.operation, workload.structure) {
            (Operation::Factor, Structure::General) => {
                let steps = m.min(n);
                (2.0 * m * n - (m + n) * steps + 2.0 / 3.0 * steps * steps) * steps
            }
            (Operation::Factor, _) => n * n * n / 3.0,
            (Operation::Update, _) => n * (n + 1.0) * k,
            (Operation::TwoSidedUpdate, _) => 2.0 * n * (n + 1.0) * k,
            (_, Structure::General) => 2.0 * m * n * k,
            (_, Structure::Triangular) => m * n * order,
            _ => 2.0 * m * n * order,
        };
        (real * batch * function.precision.parts().pow(2) as f64, "GFLOP/s")
    }

    /// The elements of an operand that a call must read or write.
    fn traffic(&self, operand: &str) -> usize {
        let workload = &self.workload;
        let is_overwritten =
            workload.has("beta") || matches!(workload.routine, "Copy" | "Omatcopy");
        let passes = match workload.function.parameter(operand) {
            Some(Kind::Operand { written: true, .. }) if !is_overwritten => 2,
            _ => 1,
        };
        passes * workload.operand(operand).stored_elements()
    }

    fn variant(&self, parameter: &str) -> &'static str {
        let workload = &self.workload;
        let either = |is_set, set, unset| if is_set { set } else { unset };
        match parameter {
            "layout" => either(workload.is_row_major, "RowMajor", "ColMajor"),
            "side" => either(workload.is_right, "Right", "Left"),
            "triangle" => either(workload.is_upper, "Upper", "Lower"),
            "diagonal" => either(workload.is_unit, "Unit", "NonUnit"),
            _ => match workload.transposes[usize::from(parameter == "b_transpose")] {
                Transpose::No => "No",
                Transpose::Yes => "Yes",
                Transpose::Conjugate => "Conjugate",
            },
        }
    }

    fn add_operand(&mut self, name: &'static str, shape: Shape) {
        let Workload { function, offset, inputs, .. } = self.workload;
        let operand = self.workload.operand(name);
        self.arguments.set(&format!("{name}_buffer"), Value::Buffer(self.buffers.len()));
        for &field in shape.fields() {
            let size = match field {
                "offset" => offset,
                "ld" => operand.ld(),
                "stride" => operand.stride(),
                _ => 1,
            };
            self.arguments.set(&format!("{name}_{field}"), Value::Size(size));
        }
        let precision = function.precision_of(shape);
        // With little beside its diagonal, a triangle can be applied hundreds of times over.
        let scale = if self.is_dominant(name) { 1.0 / operand.ld().max(64) as f64 } else { 1.0 };
        let mut data =
            Data::noise(precision, inputs, operand.length(), scale, self.buffers.len() as u64);
        self.shape_the_data(name, &mut data);
        self.buffers.push(data);
    }

    /// Whether an operand's diagonal must outweigh the rest of it.
    fn is_dominant(&self, name: &str) -> bool {
        self.workload.operand(name).structure == Structure::Triangular
            || self.workload.routine == "Potrf" && name == "a"
    }

    /// Gives a triangle its diagonal, a search its one extreme element, and ROTM its matrix.
    fn shape_the_data(&self, name: &str, data: &mut Data) {
        let Workload { routine, operation, function, batch, .. } = self.workload;
        let operand = self.workload.operand(name);
        let mut set = |row, column, x: f64| {
            (0..batch).for_each(|member| data.set(operand.position(member, row, column), x.into()));
        };
        if self.is_dominant(name) {
            (0..operand.rows).for_each(|row| set(row, row, 1.0 + (row % 5) as f64 / 256.0));
        } else if operation == Operation::Search && name == "x" {
            let extreme = match routine {
                "Amax" | "Max" => 3.0,
                "Min" if !function.precision.is_complex() => -3.0,
                _ => 0.0,
            };
            set(self.extreme(), 0, extreme);
        } else if name == "sparam" {
            let [cos, sin] = ROTATION;
            [-1.0, cos, -sin, sin, cos].into_iter().enumerate().for_each(|(row, x)| set(row, 0, x));
        }
    }
}
