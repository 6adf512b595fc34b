/* Solves A x = b by conjugate gradients. The step lengths stay on the device, and the host reads
 * one number every few iterations, to test for convergence.
 *   cc conjugate_gradients.c $(pkg-config --cflags --libs clblast) */

#include "setup.h"

enum { N = 500, MOST_ITERATIONS = 1000, ITERATIONS_PER_TEST = 8 };

/* The elements of the buffer of scalars: p A p, and r r in even and in odd iterations. */
enum { CURVATURE, RESIDUAL, SCALARS = RESIDUAL + 2 };

static cl_command_queue queue;
static cl_mem scalars;

static void dot(size_t result, cl_mem x, cl_mem y) {
  check(CLBlastSdot(N, scalars, result, x, 0, 1, y, 0, 1, &queue, NULL), "CLBlastSdot");
}

/* y += sign (scalars[above] / scalars[below]) x */
static void step(cl_mem y, float sign, size_t above, size_t below, cl_mem x) {
  check(OxBlastSaxpby(N, sign, scalars, above, scalars, below, x, 0, 1, 1, NULL, 0, NULL, 0, y, 0,
                      1, 0, NULL, &queue, NULL),
        "OxBlastSaxpby");
}

/* p = r + (scalars[above] / scalars[below]) p */
static void turn(cl_mem p, size_t above, size_t below, cl_mem r) {
  check(OxBlastSaxpby(N, 1, NULL, 0, NULL, 0, r, 0, 1, 1, scalars, above, scalars, below, p, 0, 1,
                      0, NULL, &queue, NULL),
        "OxBlastSaxpby");
}

static void download(cl_mem buffer, size_t first, size_t count, float *values) {
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, first * sizeof *values, count * sizeof *values,
                            values, 0, NULL, NULL),
        "clEnqueueReadBuffer");
}

/* x starts as 0, and r and p as b. Returns the number of iterations. */
static int solve(cl_mem a, cl_mem x, cl_mem r, cl_mem p, cl_mem ap) {
  dot(RESIDUAL, r, r);
  for (int done = 1; done <= MOST_ITERATIONS; done++) {
    const size_t before = RESIDUAL + (done + 1) % 2, after = RESIDUAL + done % 2;
    check(CLBlastSsymv(CLBlastLayoutRowMajor, CLBlastTriangleLower, N, 1, a, 0, N, p, 0, 1, 0, ap,
                       0, 1, &queue, NULL),
          "CLBlastSsymv");
    dot(CURVATURE, p, ap);
    step(x, 1, before, CURVATURE, p);
    step(r, -1, before, CURVATURE, ap);
    dot(after, r, r);
    turn(p, after, before, r);

    if (done % ITERATIONS_PER_TEST == 0) {
      float residual;
      download(scalars, after, 1, &residual);
      if (residual < 1e-10f) return done;
    }
  }
  fputs("It did not converge.\n", stderr);
  exit(EXIT_FAILURE);
}

int main(void) {
  cl_int status;
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");

  /* A is positive definite, and b its row sums, so every element of x is 1. */
  static float a[N][N], b[N], x[N];
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) b[i] += a[i][j] = 1.0f / (float)(1 + abs(i - j));
  }
  scalars = upload(context, x, SCALARS * sizeof(float));
  cl_mem buffers[] = {upload(context, a, sizeof a), upload(context, x, sizeof x),
                      upload(context, b, sizeof b), upload(context, b, sizeof b),
                      upload(context, x, sizeof x)};

  const int iterations = solve(buffers[0], buffers[1], buffers[2], buffers[3], buffers[4]);
  download(buffers[1], 0, N, x);
  int close = 0;
  for (int i = 0; i < N; i++) close += x[i] > 0.999f && x[i] < 1.001f;
  printf("After %d iterations, %d of %d elements are right.\n", iterations, close, N);

  for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) clReleaseMemObject(buffers[i]);
  clReleaseMemObject(scalars);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return EXIT_SUCCESS;
}
