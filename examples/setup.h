/* What the C examples need of OpenCL. */

#ifndef EXAMPLES_SETUP_H_
#define EXAMPLES_SETUP_H_

#define CL_TARGET_OPENCL_VERSION 120
#define CL_SILENCE_DEPRECATION /* macOS */

#include <clblast_c.h>
#include <oxblast.h>
#include <stdio.h>
#include <stdlib.h>

/* oxblast's status codes include OpenCL's. */
static void check(int status, const char *what) {
  if (status == 0) return;
  fprintf(stderr, "%s: %s (%d). %s\n", what, OxBlastStatusName(status), status, OxBlastLastError());
  exit(EXIT_FAILURE);
}

static cl_device_id first_device(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  cl_device_id device;
  clGetPlatformIDs(16, platforms, &count);
  for (cl_uint i = 0; i < count && i < 16; i++) {
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == 0) return device;
  }
  fputs("There is no OpenCL device.\n", stderr);
  exit(EXIT_FAILURE);
}

static cl_mem upload(cl_context context, void *values, size_t bytes) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &status);
  check(status, "clCreateBuffer");
  return buffer;
}

#endif
