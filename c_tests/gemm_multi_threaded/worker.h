/* One thread's work: its queue, its own matrices, and its calls. */

#ifndef GEMM_MULTI_THREADED_WORKER_H_
#define GEMM_MULTI_THREADED_WORKER_H_

#include <clblast_c.h>

#include "options.h"

typedef struct {
  size_t number;
  const Options *options;
  cl_command_queue queue;
  cl_mem a, b, c;
  float *host_c;
  double *probe;    /* a random vector x */
  double *expected; /* A B x */
  double first_call_seconds, later_calls_seconds;
} Worker;

/* Prepares everything without calling the library, so that its first call is a cold one. */
Worker create_worker(size_t number, const Options *options, cl_context context,
                     cl_device_id device);

/* Makes, times and checks the calls. Ends the process at the first error or wrong result. */
void run_worker(Worker *worker);

/* Ends the process unless C is alpha A B. */
void check_result(Worker *worker, size_t call, float alpha);

void destroy_worker(Worker *worker);

#endif
