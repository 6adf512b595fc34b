/* The rules and routines of level 1 that Netlib's test programs leave out. */

#include "support.h"

#include <float.h>

int isamax_(const int *n, const float *x, const int *inc);
int lsame_(const char *first, const char *second);

static void increments_of_zero(void) {
  float x[3] = {1, 2, 3}, y[3] = {10, 20, 30};
  cblas_saxpy(3, 2, x, 0, y, 1);
  EXPECT_FLOATS(y, 12, 22, 32);
  cblas_saxpy(3, 2, x, 1, y, 0);
  EXPECT_FLOATS(y, 24, 22, 32);
  cblas_scopy(3, x + 1, 0, y, 1);
  EXPECT_FLOATS(y, 2, 2, 2);
  cblas_scopy(3, x, -1, y, 0);
  EXPECT_FLOATS(y, 1, 2, 2);
  EXPECT(cblas_sdot(3, x, 1, y + 1, 0) == 12);
  EXPECT(cblas_snrm2(4, x + 2, 0) == 6);

  y[0] = 9;
  cblas_sswap(3, x, 1, y, 0);
  EXPECT_FLOATS(x, 9, 1, 2);
  EXPECT(y[0] == 3);
  cblas_srot(2, x, 0, y, 1, 2, 1);
  EXPECT(x[0] == 44);
  EXPECT_FLOATS(y, -3, -17, 2);
  cblas_srotm(2, x + 1, 1, y + 2, 0, FLOATS(1, 2, NAN, NAN, 3));
  EXPECT_FLOATS(x, 44, 4, 9);
  EXPECT(y[2] == 13);
}

static void vectors_that_count_as_empty(void) {
  float x[2] = {3, -4};
  for (int inc = -1; inc <= 0; inc++) {
    cblas_sscal(2, 5, x, inc);
    EXPECT(cblas_sasum(2, x, inc) == 0 && cblas_isamax(2, x, inc) == 0);
    EXPECT(isamax_(&(int){2}, x, &inc) == 0);
  }
  cblas_saxpy(-1, 1, NULL, 1, NULL, 1);
  EXPECT(cblas_snrm2(2, x, -1) == 5);
  EXPECT(cblas_sdsdot(0, 7, NULL, 1, NULL, 1) == 7);
}

static void indices(void) {
  EXPECT(cblas_isamax(4, FLOATS(1, NAN, -3, 3), 1) == 2);
  EXPECT(isamax_(&(int){4}, FLOATS(1, NAN, -3, 3), &(int){1}) == 3);
  EXPECT(cblas_isamax(2, FLOATS(NAN, 3), 1) == 0);
}

static void complex_vectors_and_real_scalars(void) {
  float x[4] = {1, 2, 3, 4}, y[6] = {5, 6, 0, 0, 7, 8};
  cblas_csrot(2, x, 1, y, -2, 2, 1);
  EXPECT_FLOATS(x, 9, 12, 11, 14);
  EXPECT_FLOATS(y, 7, 8, 0, 0, 13, 14);
  y[0] = INFINITY;
  cblas_csscal(2, 2, y, 2);
  EXPECT_FLOATS(y, INFINITY, 16, 0, 0, 26, 28);
}

static void complex_rotations(void) {
  const double scales[] = {1, 0x1p-1070, 0x1p1020};
  for (int i = 0; i < 3; i++) {
    const double scale = scales[i];
    double a[2] = {3 * scale, 4 * scale}, b[2] = {0, 12 * scale}, c, s[2];
    cblas_zrotg(a, b, &c, s);
    const double errors[] = {c - 5 / 13., s[0] - 48 / 65., s[1] + 36 / 65.};
    for (int j = 0; j < 3; j++) EXPECT(fabs(errors[j]) < 4 * DBL_EPSILON);
    EXPECT(fabs(a[0] - 7.8 * scale) <= 32 * DBL_EPSILON * scale + DBL_TRUE_MIN);
    EXPECT(fabs(a[1] - 10.4 * scale) <= 32 * DBL_EPSILON * scale + DBL_TRUE_MIN);
  }
  float a[2] = {0, 0}, c, s[2];
  cblas_crotg(a, FLOATS(0, -2), &c, s);
  EXPECT_FLOATS(FLOATS(a[0], a[1], c, s[0], s[1]), 2, 0, 0, 0, 1);
  cblas_crotg(a, FLOATS(0, 0), &c, s);
  EXPECT_FLOATS(FLOATS(a[0], a[1], c, s[0], s[1]), 2, 0, 1, 0, 0);
}

static void test(const char *scenario) {
  (void)scenario;
  increments_of_zero();
  vectors_that_count_as_empty();
  indices();
  complex_vectors_and_real_scalars();
  complex_rotations();

  float d1 = 2, d2 = 1, x = 1, parameters[5] = {9, 9, 9, 9, 9};
  cblas_srotmg(&d1, &d2, &x, 1, parameters);
  EXPECT_FLOATS(parameters, 0, 9, -1, 0.5, 9);

  EXPECT(cblas_dsdot(2, FLOATS(0x1p24, 1), 1, FLOATS(1, 1), 1) == 0x1p24 + 1);
  EXPECT(cblas_sdsdot(2, -0x1p24, FLOATS(0x1p24, 1), 1, FLOATS(1, 1), 1) == 1);
  EXPECT(cblas_scabs1(FLOATS(-1, 2)) == 3 && cblas_dcabs1((double[]){3, -4}) == 7);
  EXPECT(lsame_("n", "No") && !lsame_("N", "T"));
}
