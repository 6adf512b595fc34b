/* The factorizations, with integers of both widths. */

#include "support.h"

#include <stdint.h>

/* The elements that are 99 lie outside the operands. */
#define CHECK(Int, suffix) \
  do { \
    void (*gesv)(Int *, Int *, float *, Int *, Int *, float *, Int *, Int *) = \
        dlsym(RTLD_DEFAULT, "sgesv_" suffix); \
    void (*potrf)(char *, Int *, float *, Int *, Int *, size_t) = \
        dlsym(RTLD_DEFAULT, "spotrf_" suffix); \
    Int one = 1, two = 2, three = 3, pivots[] = {-1, -1, 99}, info[] = {-1, 99}; \
    float a[] = {1, 4, 99, 2.25f, 1}, b[] = {8.75f, 11, 99}; \
    gesv(&two, &one, a, &three, pivots, b, &two, info); \
    EXPECT_FLOATS(a, 4, 0.25f, 99, 1, 2); \
    EXPECT_FLOATS(b, 2, 3, 99); \
    EXPECT(pivots[0] == 2 && pivots[1] == 2 && pivots[2] == 99 && info[0] == 0 && info[1] == 99); \
\
    float singular[] = {1, 2, 2, 4}; \
    gesv(&two, &one, singular, &two, pivots, b, &two, info); \
    EXPECT(info[0] == 2); \
    EXPECT_FLOATS(b, 2, 3, 99); \
\
    float definite[] = {4, 2, 99, 10}, indefinite[] = {1, 99, 2, 1}; \
    potrf("L", &two, definite, &two, info, 1); \
    EXPECT(info[0] == 0); \
    EXPECT_FLOATS(definite, 2, 1, 99, 3); \
    potrf("U", &two, indefinite, &two, info, 1); \
    EXPECT(info[0] == 2 && indefinite[1] == 99); \
  } while (0)

/* Its columns go to the device in three panels, and come back so. Each has a pivot, and a 1
 * in the last row. */
static void factorize_in_panels(void) {
  void (*getrf)(int *, int *, float *, int *, int *, int *) = dlsym(RTLD_DEFAULT, "sgetrf_");
  int m = 1 << 22, n = 5, ld = m + 1, pivots[5], info = -1;
  float *a = calloc((size_t)ld * n, sizeof(float));
  for (int j = 0; j < n; j++) {
    a[j * ld + 100 + j] = 2 << j, a[j * ld + m - 1] = 1, a[j * ld + m] = 99;
  }
  getrf(&m, &n, a, &ld, pivots, &info);
  EXPECT(info == 0);
  for (int j = 0; j < n; j++) {
    EXPECT(pivots[j] == 101 + j && a[j * ld + m] == 99);
    for (int i = 0; i < m; i++) {
      EXPECT(a[j * ld + i] == (i == j ? 2 << j : i == m - 1 ? 1.0f / (2 << j) : 0));
    }
  }
  free(a);
}

static void test(const char *scenario) {
  (void)scenario;
  factorize_in_panels();
  CHECK(int, "");
  CHECK(int64_t, "64_");
}
