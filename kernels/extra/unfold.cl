// Copies the patches of images into the columns of a row-major matrix. Each row of `images` is one
// image, and gets an equal share of the rows of `unfolded`: a block of its whole unfolded matrix,
// which starts at `corner`. A work-item fills RUN_ROWS by RUN_COLS of it.

// The pixel under a tap, which is zero in the padding.
INLINE value pixel_under(global const element *image, Axis down, Axis across, Place tap,
                         Place output) {
  const index y = first_pixel(down, tap.y) + output.y * down.stride;
  const index x = first_pixel(across, tap.x) + output.x * across.stride;
  const bool is_inside = y >= 0 && y < down.pixels && x >= 0 && x < across.pixels;
  return is_inside ? load(image + (tap.plane * down.pixels + y) * across.pixels + x) : ZERO;
}

KERNEL unfold(const index tasks, AXIS(down), AXIS(across), MATRIX(images), const long2 corner,
              MATRIX(unfolded)) {
  const Axis down = AXIS_OF(down), across = AXIS_OF(across);
  const Matrix images = MATRIX_OF(images), unfolded = MATRIX_OF(unfolded);
  const index rows = unfolded.rows / images.rows, cols = unfolded.cols;

  FOR_EACH_TASK(task) {
    const Place run =
        place_at(task * GROUP_SIZE + ITEM, DIVIDE_UP(rows, RUN_ROWS), DIVIDE_UP(cols, RUN_COLS));
    if (run.plane >= images.rows) continue;
    const index row = run.y * RUN_ROWS, col = run.x * RUN_COLS;
    const int run_rows = min(rows - row, (index)RUN_ROWS);
    const int run_cols = RUN_COLS == 1 ? 1 : min(cols - col, (index)RUN_COLS);
    global const element *image = strided_address(images, run.plane, 0);
    const Place first_output = place_at(corner.s1 + col, down.outputs, across.outputs);

    Place tap = place_at(corner.s0 + row, down.taps, across.taps);
    for (int i = 0; i < run_rows; i++) {
      global element *to = strided_address(unfolded, run.plane * rows + row + i, col);
      Place output = first_output;
      for (int j = 0; j < run_cols; j++) {
        store(to + j, pixel_under(image, down, across, tap, output));
        output = next_place(output, down.outputs, across.outputs);
      }
      tap = next_place(tap, down.taps, across.taps);
    }
  }
}
