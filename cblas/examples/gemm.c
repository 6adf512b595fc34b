/* Multiplies two small matrices on the best OpenCL device.
 *
 *   cc gemm.c -loxblast_cblas && ./a.out
 */

#include <clblast_netlib_c.h>
#include <stdio.h>

int main(void) {
  enum { M = 2, N = 2, K = 3 };
  const float a[M * K] = {1, 2, 3, 4, 5, 6};
  const float b[K * N] = {7, 8, 9, 10, 11, 12};
  float c[M * N];

  /* C = 1 A B + 0 C. The result is there when the call returns. */
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, M, N, K, 1, a, K, b, N, 0, c, N);

  for (int row = 0; row < M; row++) printf("%g %g\n", c[row * N], c[row * N + 1]);
  return 0;
}
