//! Where the elements of a workload's operands are. A vector is a matrix of one column.

use super::{Storage, Structure, Transpose, Workload};

#[derive(Clone, Copy)]
pub struct Operand {
    /// Before any transpose.
    pub rows: usize,
    pub columns: usize,
    /// The stored diagonals below the main one, and above it.
    pub band: [usize; 2],
    pub structure: Structure,
    storage: Storage,
    offset: usize,
    batch: usize,
    is_row_major: bool,
}

impl Workload {
    pub fn operand(&self, name: &str) -> Operand {
        let Self { offset, batch, is_row_major, is_upper, k, .. } = *self;
        let (rows, columns) = self.dimensions(name);
        let is_special = match self.operation.is_update() {
            true => name == self.output(),
            false => name.starts_with('a'),
        };
        let (structure, storage) = match is_special {
            true => (self.structure, self.storage),
            false => (Structure::General, Storage::Full),
        };
        let width = if storage == Storage::Band { k } else { rows - 1 };
        let band = match (structure, storage) {
            (Structure::General, Storage::Band) => self.band,
            (Structure::General, _) => [rows - 1, columns - 1],
            _ if is_upper => [0, width],
            _ => [width, 0],
        };
        Operand { rows, columns, band, structure, storage, offset, batch, is_row_major }
    }

    /// The rows and columns of an operand, before any transpose.
    pub fn dimensions(&self, operand: &str) -> (usize, usize) {
        let Self { routine, n, k, .. } = *self;
        let m = if self.has("m") { self.m } else { n };
        let before = |which: usize, rows, columns| match self.transposes[which] {
            Transpose::No => (rows, columns),
            _ => (columns, rows),
        };
        let is_update = self.operation.is_update();
        match operand {
            "a" if routine == "Gemm" => before(0, m, k),
            "b" if routine == "Gemm" => before(1, k, n),
            "b" if routine == "Omatcopy" => before(0, m, n),
            "a" | "b" if is_update && self.has("k") => before(0, n, k),
            "a" if self.has("side") => (self.order(), self.order()),
            "a" | "ap" | "b" | "c" => (m, n),
            "x" if is_update => (m, 1),
            "y" if is_update => (n, 1),
            "x" => (before(0, m, n).1, 1),
            "y" | "z" => (before(0, m, n).0, 1),
            "pivots" => (m.min(n), 1),
            "sparam" => (5, 1),
            _ => (1, 1),
        }
    }
}

impl Operand {
    pub fn ld(&self) -> usize {
        match self.storage {
            Storage::Band => self.band[0].saturating_add(self.band[1]).saturating_add(1),
            _ if self.is_row_major => self.columns,
            _ => self.rows,
        }
    }

    /// The room that one member of a batch takes.
    pub fn stride(&self) -> usize {
        match self.storage {
            Storage::Full => self.rows.saturating_mul(self.columns),
            Storage::Band => self.ld().saturating_mul(self.rows.max(self.columns)),
            Storage::Packed => self.rows.saturating_mul(self.rows.saturating_add(1)) / 2,
        }
    }

    /// That of its buffer.
    pub fn length(&self) -> usize {
        self.offset + self.batch * self.stride()
    }

    /// Of one member. The corners that a band leaves empty count too.
    pub fn stored_elements(&self) -> usize {
        match (self.storage, self.structure) {
            (Storage::Band, _) => self.ld() * self.rows.min(self.columns),
            (_, Structure::General) => self.rows * self.columns,
            _ => self.rows * (self.rows + 1) / 2,
        }
    }

    pub fn stores(&self, row: usize, column: usize) -> bool {
        row <= column + self.band[0] && column <= row + self.band[1]
    }

    /// Of a stored element.
    pub fn position(&self, member: usize, row: usize, column: usize) -> usize {
        // A line is contiguous, and has so many elements before the diagonal.
        let (line, place, before) = match self.is_row_major {
            true => (row, column, self.band[0]),
            false => (column, row, self.band[1]),
        };
        let within = match self.storage {
            Storage::Full => line * self.ld() + place,
            Storage::Band => line * self.ld() + before + place - line,
            Storage::Packed if before > 0 => line * (line + 1) / 2 + place,
            Storage::Packed => line * (2 * self.rows - line - 1) / 2 + place,
        };
        self.offset + member * self.stride() + within
    }
}
