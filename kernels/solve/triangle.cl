// Substitution through the small triangle at the top of a panel, by one work-item for each
// right-hand side. Every later row waits for this, so it runs in registers and does not divide,
// unless a number is not finite or is near an end of the range.
//
// Needs: common/divide.cl; PANEL, the triangle's order, and COLS, the number of right-hand sides.
// Supplies: `Triangle`, `Rows`, `Unknowns` and `solve_triangle`.

// Lets a compiler load neighbours as one vector.
#define VECTOR_ALIGNED __attribute__((aligned(16)))
#define VALUES_PER_VECTOR (16 / (int)sizeof(value))

// The padding avoids bank conflicts when a column is accessed. That of the unknowns, which are read
// far more often, keeps their rows aligned.
typedef value Rows[PANEL][COLS == 1 ? 1 : COLS + 1];
typedef value Unknowns[PANEL][COLS <= VALUES_PER_VECTOR ? COLS : COLS + VALUES_PER_VECTOR];

// What memory holds of a panel's top rows.
typedef struct {
  VECTOR_ALIGNED value a[PANEL][PANEL];  // By columns.
  VECTOR_ALIGNED Rows b;
} Triangle;

// What the work-items of those rows hand to the solvers, and what they get back.
typedef struct {
  VECTOR_ALIGNED Rows sums;  // The terms of the earlier panels' unknowns.
  VECTOR_ALIGNED value reciprocals[PANEL];
  VECTOR_ALIGNED Unknowns x;
} Exchange;

// Returns whether the unknowns are as good as those that division gives.
INLINE bool solve_by_reciprocals(local Exchange *exchange, local const Triangle *triangle, int j) {
  value x[PANEL];
  bool has_reciprocals = true;
  UNROLL for (int i = 0; i < PANEL; i++) x[i] = triangle->b[i][j] - exchange->sums[i][j];
  UNROLL for (int k = 0; k < PANEL; k++) {
    const value reciprocal = exchange->reciprocals[k];
    has_reciprocals &= !is_zero(reciprocal);
    x[k] = divide_by_reciprocal(x[k], triangle->a[k][k], reciprocal);
    UNROLL for (int i = 0; i < PANEL; i++) {
      if (i > k) x[i] = multiply_add(-triangle->a[k][i], x[k], x[i]);
    }
  }
  UNROLL for (int i = 0; i < PANEL; i++) exchange->x[i][j] = x[i];
  // Any NaN or infinity has reached the last unknown.
  const value last = x[PANEL - 1];
  return has_reciprocals && is_finite(real_part(last)) && is_finite(imaginary_part(last));
}

INLINE void solve_by_division(local Exchange *exchange, local const Triangle *triangle, int j,
                              bool has_unit_diagonal) {
  DO_NOT_UNROLL for (int i = 0; i < PANEL; i++) {
    value residual = triangle->b[i][j] - exchange->sums[i][j];
    DO_NOT_UNROLL for (int k = 0; k < i; k++) {
      residual = multiply_add(-triangle->a[k][i], exchange->x[k][j], residual);
    }
    exchange->x[i][j] = has_unit_diagonal ? residual : divide(residual, triangle->a[i][i]);
  }
}

// Fills column j of the unknowns.
INLINE void solve_triangle(local Exchange *exchange, local const Triangle *triangle, int j,
                           bool has_unit_diagonal) {
  if (!solve_by_reciprocals(exchange, triangle, j)) {
    solve_by_division(exchange, triangle, j, has_unit_diagonal);
  }
}
