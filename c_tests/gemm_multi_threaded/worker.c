/* The matrices hold small integers, so every sum is exact in any order and results are compared
 * without a tolerance. Comparing C x with A (B x) for a random x shows a wrong element of C as
 * surely as a host product would, and is cheap enough to do after every call at any size. */

#include "worker.h"

#include <oxblast.h>
#include <stdint.h>
#include <stdlib.h>

#include "support.h"
#include "system.h"

static int random_between(uint64_t *state, int least, int most) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return least + (int)(*state >> 33) % (most - least + 1);
}

static float *random_matrix(uint64_t *state, size_t rows, size_t columns) {
  float *matrix = allocate(rows, columns * sizeof *matrix);
  for (size_t i = 0; i < rows * columns; i++) matrix[i] = (float)random_between(state, -2, 2);
  return matrix;
}

/* The product of a row-major matrix and x, in new memory. */
static double *multiply(const float *matrix, size_t rows, size_t columns, const double *x) {
  double *product = allocate(rows, sizeof *product);
  for (size_t row = 0; row < rows; row++) {
    for (size_t i = 0; i < columns; i++) product[row] += matrix[row * columns + i] * x[i];
  }
  return product;
}

static cl_mem upload(cl_context context, float *matrix, size_t count) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                 count * sizeof *matrix, matrix, &status);
  if (status != CL_SUCCESS) fail("no device memory for %zu floats: error %d", count, status);
  return buffer;
}

Worker create_worker(size_t number, const Options *options, cl_context context,
                     cl_device_id device) {
  const size_t m = options->m, n = options->n, k = options->k;
  Worker worker = {.number = number, .options = options};
  cl_int status;
  worker.queue = clCreateCommandQueue(context, device, 0, &status);
  check_status(status, "clCreateCommandQueue");

  /* Each worker has other numbers, so a call that takes another's arguments is caught. */
  uint64_t state = number;
  float *a = random_matrix(&state, m, k);
  float *b = random_matrix(&state, k, n);
  worker.host_c = random_matrix(&state, m, n);
  worker.a = upload(context, a, m * k);
  worker.b = upload(context, b, k * n);
  worker.c = upload(context, worker.host_c, m * n);

  worker.probe = allocate(n, sizeof *worker.probe);
  for (size_t i = 0; i < n; i++) worker.probe[i] = random_between(&state, 1, 1000);
  double *b_probe = multiply(b, k, n, worker.probe);
  worker.expected = multiply(a, m, k, b_probe);

  free(b_probe);
  free(b);
  free(a);
  return worker;
}

/* C = alpha A B. Returns the seconds until it is complete. */
static double timed_gemm(Worker *worker, size_t call, float alpha) {
  const size_t m = worker->options->m, n = worker->options->n, k = worker->options->k;
  cl_event done = NULL;
  const double start = now();
  const CLBlastStatusCode status = CLBlastSgemm(
      CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k, alpha, worker->a, 0,
      k, worker->b, 0, n, 0.0f, worker->c, 0, n, &worker->queue, &done);
  if (status != CLBlastSuccess) {
    fail("thread %zu, call %zu: CLBlastSgemm gave %d (%s): %s", worker->number, call, status,
         OxBlastStatusName(status), OxBlastLastError());
  }
  CHECK(clWaitForEvents(1, &done));
  const double seconds = now() - start;
  CHECK(clReleaseEvent(done));
  return seconds;
}

void check_result(Worker *worker, size_t call, float alpha) {
  const size_t m = worker->options->m, n = worker->options->n;
  CHECK(clEnqueueReadBuffer(worker->queue, worker->c, CL_TRUE, 0, m * n * sizeof(float),
                            worker->host_c, 0, NULL, NULL));
  double *actual = multiply(worker->host_c, m, n, worker->probe);
  for (size_t row = 0; row < m; row++) {
    if (actual[row] != alpha * worker->expected[row]) {
      fail("thread %zu, call %zu: row %zu of C is wrong", worker->number, call, row);
    }
  }
  free(actual);
}

void run_worker(Worker *worker) {
  for (size_t call = 0; call < worker->options->calls; call++) {
    /* Alpha changes, so that a call that does nothing cannot pass on the last one's result. */
    const float alpha = (float)(1 + call % 3);
    const double seconds = timed_gemm(worker, call, alpha);
    if (call == 0) {
      worker->first_call_seconds = seconds;
    } else {
      worker->later_calls_seconds += seconds;
    }
    check_result(worker, call, alpha);
  }
}

void destroy_worker(Worker *worker) {
  CHECK(clReleaseMemObject(worker->a));
  CHECK(clReleaseMemObject(worker->b));
  CHECK(clReleaseMemObject(worker->c));
  CHECK(clReleaseCommandQueue(worker->queue));
  free(worker->host_c);
  free(worker->probe);
  free(worker->expected);
}
