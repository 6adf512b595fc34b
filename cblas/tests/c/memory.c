/* Only referenced elements are touched. Each column ends or starts at a page that may not be
 * touched at all, and inputs are read-only, so even writing back what was there would crash. */

#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

enum { N = 4 };

/* The floats in a page. With `apart` as the ld, the columns lie on the open pages. With one less,
 * the diagonal keeps its place in them. */
static int page, apart;

/* N pages of ones with closed pages around each. Gives the end of the first. */
static float *ones(int protection) {
  const size_t bytes = page * sizeof(float);
  float *all = mmap(NULL, (2 * N + 1) * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(all != MAP_FAILED);
  for (int j = 0; j < N; j++) {
    float *open = all + page + j * apart;
    EXPECT(mprotect(open, bytes, PROT_READ | PROT_WRITE) == 0);
    for (int i = 0; i < page; i++) open[i] = 1;
    EXPECT(mprotect(open, bytes, protection) == 0);
  }
  return all + 2 * page;
}

static const float *input(void) { return ones(PROT_READ); }
static float *output(void) { return ones(PROT_READ | PROT_WRITE); }

/* What a call has added to all the elements of an output. */
static float gain(const float *end) {
  float sum = 0;
  for (int j = 0; j < N; j++) {
    for (int i = -page; i < 0; i++) sum += end[j * apart + i] - 1;
  }
  return sum;
}

static void vectors(void) {
  float *y = output();
  cblas_saxpy(N, 2, input() - 1, -apart, y - 1, apart);
  EXPECT(gain(y) == 2 * N);
}

static void dense_matrices(void) {
  float *c = output();
  cblas_sgemm(CblasColMajor, CblasNoTrans, CblasTrans, 3, 2, N, 1, input() - 3, apart, input() - 2,
              apart, 1, c - 3, apart);
  EXPECT(gain(c) == 3 * 2 * N);
}

static void triangles(void) {
  const int triangle = N * (N + 1) / 2;
  float *c = output();
  cblas_ssyrk(CblasColMajor, CblasUpper, CblasNoTrans, N, 2, 1, input() - N, apart, 1, c - 1,
              apart - 1);
  EXPECT(gain(c) == 2 * triangle);

  c = output();
  cblas_ssyr(CblasRowMajor, CblasUpper, N, 3, input() - N, 1, c - page, apart - 1);
  EXPECT(gain(c) == 3 * triangle);

  float y[N] = {0};
  cblas_ssymv(CblasColMajor, CblasLower, N, 1, input() - page, apart - 1, input() - N, 1, 0, y, 1);
  EXPECT_FLOATS(y, N, N, N, N);
}

static void unit_diagonals(void) {
  float x[N] = {1, 1, 1, 1};
  cblas_stpmv(CblasColMajor, CblasUpper, CblasNoTrans, CblasUnit, N,
              input() - (N * (N + 1) / 2 - 1), x, 1);
  EXPECT_FLOATS(x, 4, 3, 2, 1);
  cblas_strsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasUnit, N, 1, 1, input(),
              apart - 1, x, N);
  EXPECT_FLOATS(x, 1, 1, 1, 1);
}

static void corners_of_a_band(void) {
  /* A tridiagonal matrix leaves the first and the last of its 3 N places unused. */
  const float *bands[] = {input() - page - 1, input() - (3 * N - 1)};
  for (int i = 0; i < 2; i++) {
    float y[N] = {0};
    cblas_sgbmv(CblasColMajor, CblasNoTrans, N, N, 1, 1, 1, bands[i], 3, input() - N, 1, 0, y, 1);
    EXPECT_FLOATS(y, 2, 3, 3, 2);
  }
}

static void operands_that_count_for_nothing(void) {
  float c[2] = {1, 2};
  cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2, 1, 5, 0, NULL, 2, NULL, 5, 3, c, 2);
  cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, 1, 2, 0, 7, NULL, 1, NULL, 2, 2, c, 2);
  EXPECT_FLOATS(c, 6, 12);
  c[0] = NAN;
  cblas_strsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, 2, 1, 0, NULL, 2, c,
              2);
  EXPECT_FLOATS(c, 0, 0);
}

/* These take another way to the device than short ones. */
static void long_vectors(void) {
  enum { LONG = 1 << 19 };
  static float x[2 * LONG], y[LONG];
  for (int i = 0; i < 2 * LONG; i++) x[i] = i;
  cblas_saxpy(LONG, 1, x, 2, y, 1);
  for (int i = 0; i < LONG; i++) EXPECT(y[i] == 2 * i);
}

static void test(const char *scenario) {
  (void)scenario;
  page = getpagesize() / sizeof(float);
  apart = 2 * page;
  vectors();
  dense_matrices();
  triangles();
  unit_diagonals();
  corners_of_a_band();
  operands_that_count_for_nothing();
  long_vectors();
}
