//! 3×3 matrices for colour.

use std::array::from_fn;
use std::ops::Mul;

/// Stored by rows; multiplies a column vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrix(pub [[f64; 3]; 3]);

impl Matrix {
    pub fn diagonal(values: [f64; 3]) -> Self {
        Self(from_fn(|row| from_fn(|column| if row == column { values[row] } else { 0.0 })))
    }

    pub fn from_columns(columns: [[f64; 3]; 3]) -> Self {
        Self(columns).transposed()
    }

    pub fn transposed(self) -> Self {
        Self(from_fn(|row| from_fn(|column| self.0[column][row])))
    }

    pub fn determinant(self) -> f64 {
        (0..3).map(|column| self.0[0][column] * self.cofactor(0, column)).sum()
    }

    pub fn inverse(self) -> Self {
        let determinant = self.determinant();
        Self(from_fn(|row| from_fn(|column| self.cofactor(column, row) / determinant)))
    }

    fn cofactor(self, row: usize, column: usize) -> f64 {
        let at = |down: usize, right: usize| self.0[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    }
}

impl Mul<[f64; 3]> for Matrix {
    type Output = [f64; 3];

    fn mul(self, vector: [f64; 3]) -> [f64; 3] {
        self.0.map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum())
    }
}

impl Mul for Matrix {
    type Output = Self;

    fn mul(self, right: Self) -> Self {
        Self::from_columns(right.transposed().0.map(|column| self * column))
    }
}
