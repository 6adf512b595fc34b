/* Multiplies matrices of bfloat16 into floats, as soon as an event allows it.
 *   cc gemm_ex.c $(pkg-config --cflags --libs clblast) */

#include <string.h>

#include "setup.h"

/* Exact for small whole numbers, whose lower bits are all zero. */
static cl_ushort bfloat16(float value) {
  cl_uint bits;
  memcpy(&bits, &value, sizeof bits);
  return (cl_ushort)(bits >> 16);
}

int main(void) {
  cl_int status;
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  cl_event go = clCreateUserEvent(context, &status), done;
  check(status, "clCreateUserEvent");

  enum { M = 2, N = 2, K = 3 };
  cl_ushort a[M * K], b[K * N];
  float c[M * N] = {0};
  for (int i = 0; i < M * K; i++) a[i] = bfloat16((float)(1 + i));
  for (int i = 0; i < K * N; i++) b[i] = bfloat16((float)(7 + i));

  /* Fields that are not named are 0, beta among them. */
  const OxBlastGemmArguments product = {
      .size = sizeof product,
      .precision = CLBlastPrecisionSingle,
      .inputs = OxBlastInputsBfloat16,
      .layout = CLBlastLayoutRowMajor,
      .a_transpose = CLBlastTransposeNo,
      .b_transpose = CLBlastTransposeNo,
      .m = M, .n = N, .k = K, .batch_count = 1,
      .alpha = 1,
      .a = {.buffer = upload(context, a, sizeof a), .ld = K},
      .b = {.buffer = upload(context, b, sizeof b), .ld = N},
      .c = {.buffer = upload(context, c, sizeof c), .ld = N},
      .wait_count = 1,
      .wait_list = &go,
  };
  /* With the queues of more devices, they would share a large product. */
  check(OxBlastGemmEx(&product, 1, &queue, &done), "OxBlastGemmEx");

  check(clSetUserEventStatus(go, CL_COMPLETE), "clSetUserEventStatus");
  check(clEnqueueReadBuffer(queue, product.c.buffer, CL_TRUE, 0, sizeof c, c, 1, &done, NULL),
        "clEnqueueReadBuffer");
  printf("A B by oxblast %s:\n%g %g\n%g %g\n", OxBlastVersion(), c[0], c[1], c[2], c[3]);

  clReleaseEvent(done);
  clReleaseEvent(go);
  clReleaseMemObject(product.a.buffer);
  clReleaseMemObject(product.b.buffer);
  clReleaseMemObject(product.c.buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return EXIT_SUCCESS;
}
