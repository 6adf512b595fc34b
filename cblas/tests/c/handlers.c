/* A program's own handlers get the name and the position of an illegal argument. */

#include "support.h"

#include <setjmp.h>

void sger_(const int *m, const int *n, const float *alpha, const float *x, const int *x_inc,
           const float *y, const int *y_inc, float *a, const int *a_ld);
void xerbla_array_(const char *name, const int *length, const int *position);

static char report[64];
static jmp_buf *escape;

void cblas_xerbla(int position, const char *function, const char *format, ...) {
  snprintf(report, sizeof report, "%s %d%s", function, position, format);
  if (escape) longjmp(*escape, 1);
}

void xerbla_(const char *name, const int *position, size_t length) {
  snprintf(report, sizeof report, "%d '%.*s'", *position, (int)length, name);
}

#define EXPECT_REPORT(call, text) EXPECT((call, strcmp(report, text) == 0))

static void test(const char *scenario) {
  (void)scenario;
  float x[4] = {1, 2, 3, 4};
  const CBLAS_TRANSPOSE no = CblasNoTrans;
  /* Positions are the caller's in the row-major layout too, and the first one counts. */
  EXPECT_REPORT(cblas_sgemm(CblasRowMajor, no, no, -1, -1, 2, 1, x, 2, x, 2, 0, x, 2),
                "cblas_sgemm 4");
  EXPECT_REPORT(cblas_sgemm(CblasRowMajor, no, no, 2, 2, 2, 1, x, 1, x, 2, 0, x, 2),
                "cblas_sgemm 9");
  EXPECT_REPORT(cblas_cherk(CblasRowMajor, CblasUpper, CblasTrans, -1, 1, 1, x, 1, 0, x, 1),
                "cblas_cherk 3");
  EXPECT_REPORT(cblas_shad(2, 1, x, 1, x, 1, 0, x, 0), "cblas_shad 9");
  EXPECT_REPORT(cblas_somatcopy(CblasColMajor, CblasTrans, 1, 2, 1, x, 1, x, 1),
                "cblas_somatcopy 9");
  EXPECT_REPORT(cblas_sim2col(CLBlastKernelModeConvolution, 1, 1, 1, 1, 1, 0, 0, 1, 0, 1, 1, x, x),
                "cblas_sim2col 10");

  const int one = 1, two = 2, three = 3;
  EXPECT_REPORT(sger_(&two, &two, x, x, &one, x, &one, x, &one), "9 'SGER  '");
  EXPECT_REPORT(xerbla_array_("ABCD", &three, &two), "2 'ABC                             '");

  jmp_buf here;
  escape = &here;
  if (setjmp(here) == 0) {
    cblas_sger((CLBlastLayout)0, 1, 1, 1, x, 1, x, 1, x, 1);
    EXPECT(!"the handler jumps");
  }
  EXPECT_FLOATS(x, 1, 2, 3, 4);
}
