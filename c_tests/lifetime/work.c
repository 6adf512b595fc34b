#include "work.h"

#include <stdlib.h>

#include "support.h"

enum { SIDE = 48, ELEMENTS = SIDE * SIDE, HELD_PRODUCTS = 20 };

struct work {
  cl_context context;
  cl_command_queue queue;
  cl_event gate;
  cl_mem ones, sum;
};

static cl_mem matrix_of(cl_context context, float value) {
  float values[ELEMENTS];
  for (int i = 0; i < ELEMENTS; i++) values[i] = value;
  cl_int status;
  cl_mem matrix = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
  check_status(status, "clCreateBuffer");
  return matrix;
}

/* Adds SIDE to each element of the sum. */
static void add_product(struct work *work) {
  CHECK(CLBlastSgemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo, SIDE, SIDE,
                     SIDE, 1, work->ones, 0, SIDE, work->ones, 0, SIDE, 1, work->sum, 0, SIDE,
                     &work->queue, NULL));
}

struct work *start_work(void) {
  require_oxblast();
  struct work *work = allocate(1, sizeof *work);
  cl_device_id device;
  work->queue = open_first_device(&device, &work->context);
  work->ones = matrix_of(work->context, 1);
  work->sum = matrix_of(work->context, 0);
  add_product(work);
  CHECK(clFinish(work->queue));

  cl_int status;
  work->gate = clCreateUserEvent(work->context, &status);
  check_status(status, "clCreateUserEvent");
  CHECK(clEnqueueBarrierWithWaitList(work->queue, 1, &work->gate, NULL));
  for (int i = 0; i < HELD_PRODUCTS; i++) add_product(work);
  CHECK(clFlush(work->queue));
  return work;
}

void finish_work(struct work *work) {
  float sum[ELEMENTS];
  CHECK(clSetUserEventStatus(work->gate, CL_COMPLETE));
  CHECK(clEnqueueReadBuffer(work->queue, work->sum, CL_TRUE, 0, sizeof sum, sum, 0, NULL, NULL));
  for (int i = 0; i < ELEMENTS; i++) {
    if (sum[i] != (1 + HELD_PRODUCTS) * SIDE) fail("element %d of the sum is %g", i, sum[i]);
  }
  CHECK(clReleaseEvent(work->gate));
  CHECK(clReleaseMemObject(work->ones));
  CHECK(clReleaseMemObject(work->sum));
  CHECK(clReleaseCommandQueue(work->queue));
  CHECK(clReleaseContext(work->context));
  free(work);
}
