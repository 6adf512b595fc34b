//! Gives operands their buffers, offsets, leading dimensions, increments and strides.

use crate::storage::{Addressing, Form, Operand, Storage};
use crate::table::{Kind, Shape};
use crate::{HostBuffer, Value, builder::CaseBuilder, sizes::Proportions};

/// This many elements are a multiple of 16 bytes in every precision.
const ALIGNMENT: usize = 8;

impl CaseBuilder {
    /// Makes room, filled with NaN, for an operand.
    pub fn place(&mut self, name: &'static str, form: Form) -> Operand {
        self.place_batch(name, form, 1).remove(0)
    }

    /// Makes room, filled with NaN, for each of the `count` operands behind one parameter.
    pub fn place_batch(&mut self, name: &'static str, form: Form, count: usize) -> Vec<Operand> {
        let Some(Kind::Operand { shape, written }) = self.function.parameter(name) else {
            panic!("{} has no operand {name}", self.function)
        };
        let buffer = self.choose_buffer(shape);
        // Batched matrices may lie side by side, as blocks of one wide matrix.
        let is_interleaved = form.columns > 1 && count > 1 && count <= 4 && self.rarely(4);
        let spread = if is_interleaved { count } else { 1 };
        let (addressing, origin_offset, own_ld) = self.choose_addressing(name, shape, form, spread);
        let first = Operand { name, form, buffer, origin: origin_offset, addressing };

        let stride = match (written, is_interleaved) {
            _ if shape == Shape::Integers => 1,
            (false, _) if count > 1 && self.rarely(5) => 0,
            (_, true) => own_ld,
            (_, false) => self.padded(first.end()),
        };
        let start = self.padded(self.buffers[buffer].length());
        let mut starts: Vec<usize> = (0..count).map(|member| start + member * stride).collect();
        // The offset of a backward vector is that of its first element; a band's is its corner.
        let to_offset = if form.storage == Storage::Band { 0 } else { origin_offset };
        if shape.fields()[0] == "offsets" {
            self.random.shuffle(&mut starts);
            let offsets = starts.iter().map(|start| start + to_offset).collect();
            self.set_field(name, "offsets", Value::Sizes(offsets));
        } else {
            self.set_field(name, "offset", Value::Size(start + to_offset));
        }
        if shape.fields().contains(&"stride") {
            self.set_field(name, "stride", Value::Size(stride));
        }
        self.set_field(name, "buffer", Value::Buffer(buffer));

        let guard = if self.rarely(2) { self.random.usize(1..=80) } else { 0 };
        self.buffers[buffer].extend_with_nan(start + (count - 1) * stride + first.end() + guard);
        starts
            .iter()
            .map(|start| Operand { origin: start + origin_offset, ..first.clone() })
            .collect()
    }

    fn choose_buffer(&mut self, shape: Shape) -> usize {
        let precision = self.function.precision_of(shape);
        let last_fits = self.buffers.last().is_some_and(|last| last.precision() == precision);
        if !(last_fits && self.rarely(8)) {
            self.buffers.push(HostBuffer::zeros(precision, 0));
        }
        self.buffers.len() - 1
    }

    /// Sets the increment or leading dimension, which leaves room for `spread` operands.
    ///
    /// Also returns how far element (0, 0) lies from the operand's start, and the leading dimension
    /// that one operand alone would have.
    fn choose_addressing(
        &mut self,
        name: &str,
        shape: Shape,
        form: Form,
        spread: usize,
    ) -> (Addressing, usize, usize) {
        let row_major = self.is("layout", "RowMajor");
        let strided = |row_stride: usize, column_stride: usize| Addressing::Strided {
            row_stride: row_stride.cast_signed(),
            column_stride: column_stride.cast_signed(),
        };
        match shape {
            Shape::Vector | Shape::Vectors => {
                let row_stride: isize =
                    if self.rarely(2) { self.pick(&[2, 3, 7, -1, -1, -2]) } else { 1 };
                self.set_field(name, "inc", Value::Size(row_stride.cast_unsigned()));
                let origin_offset =
                    if row_stride < 0 { (form.rows - 1) * row_stride.unsigned_abs() } else { 0 };
                (Addressing::Strided { row_stride, column_stride: 0 }, origin_offset, 1)
            }
            Shape::Array if form.storage == Storage::Packed => {
                (Addressing::Packed { row_major }, 0, 1)
            }
            Shape::Array | Shape::Index | Shape::Optional | Shape::Integers | Shape::Pivots => {
                (strided(form.columns, 1), 0, form.columns)
            }
            Shape::Matrix | Shape::Matrices | Shape::Strided => {
                let is_band = form.storage == Storage::Band;
                let (length, before_diagonal) =
                    if row_major { (form.columns, form.kl) } else { (form.rows, form.ku) };
                let own_ld = self.padded(if is_band { form.kl + form.ku + 1 } else { length });
                self.set_field(name, "ld", Value::Size(own_ld * spread));
                let stride = own_ld * spread - usize::from(is_band);
                let addressing = if row_major { strided(stride, 1) } else { strided(1, stride) };
                (addressing, if is_band { before_diagonal } else { 0 }, own_ld)
            }
        }
    }

    /// At least `least`: often just that, and a multiple of 16 bytes in an aligned case.
    fn padded(&mut self, least: usize) -> usize {
        let padded = least + if self.rarely(2) { self.random.usize(1..=11) } else { 0 };
        let is_aligned = self.is_aligned && self.proportions != Proportions::Minimal;
        if is_aligned { padded.next_multiple_of(ALIGNMENT) } else { padded }
    }

    fn set_field(&mut self, operand: &str, field: &str, value: Value) {
        self.arguments.set(&format!("{operand}_{field}"), value);
    }
}
