/* One SGEMM through an installed library. */

#include <clblast_c.h>
#include <stdio.h>

#include "support.h"

static cl_mem upload(cl_context context, float matrix[4]) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * sizeof(float), matrix, &status);
  check_status(status, "clCreateBuffer");
  return buffer;
}

int main(void) {
  require_oxblast();
  cl_device_id device;
  cl_context context;
  cl_command_queue queue = open_first_device(&device, &context);

  float a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, c[] = {0, 0, 0, 0};
  cl_mem a_buffer = upload(context, a), b_buffer = upload(context, b);
  cl_mem c_buffer = upload(context, c);
  CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 2, 2, 2, 1.0f,
                     a_buffer, 0, 2, b_buffer, 0, 2, 0.0f, c_buffer, 0, 2, &queue, NULL));
  CHECK(clEnqueueReadBuffer(queue, c_buffer, CL_TRUE, 0, sizeof c, c, 0, NULL, NULL));
  if (c[0] != 19 || c[1] != 22 || c[2] != 43 || c[3] != 50) {
    fail("the product is %g %g %g %g", c[0], c[1], c[2], c[3]);
  }

  CHECK(clReleaseMemObject(a_buffer));
  CHECK(clReleaseMemObject(b_buffer));
  CHECK(clReleaseMemObject(c_buffer));
  CHECK(clReleaseCommandQueue(queue));
  CHECK(clReleaseContext(context));
  puts("PASSED");
  return 0;
}
