#define _GNU_SOURCE /* dladdr, RTLD_DEFAULT */

#include "support.h"

#include <oxblast.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef _WIN32
#include <dlfcn.h>
#endif

void fail(const char *format, ...) {
  va_list arguments;
  fflush(stdout);
  fputs("FAILED: ", stderr);
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  fflush(stderr);
  /* Not exit(): other threads may be inside the driver while its destructors run. */
  _Exit(EXIT_FAILURE);
}

void check_status(int status, const char *what) {
  if (status != 0) fail("%s gave %d", what, status);
}

void *allocate(size_t count, size_t element_size) {
  void *memory = calloc(count, element_size);
  if (!memory) fail("no host memory for %zu elements of %zu bytes", count, element_size);
  return memory;
}

#ifndef _WIN32
/* The shared library that the loader takes `symbol` from. All zero in a static link. */
static Dl_info library_of(const char *symbol) {
  Dl_info library = {0};
  void *address = dlsym(RTLD_DEFAULT, symbol);
  if (address) dladdr(address, &library);
  return library;
}
#endif

void require_oxblast(void) {
  /* Windows binds each import to one DLL, so there the call below is proof enough. */
#ifndef _WIN32
  const Dl_info blas = library_of("CLBlastSgemm");
  if (blas.dli_fname && blas.dli_fbase != library_of("OxBlastVersion").dli_fbase) {
    fail("CLBlastSgemm comes from %s, which is not oxblast", blas.dli_fname);
  }
#endif
  printf("oxblast %s\n", OxBlastVersion());
}

cl_command_queue open_first_device(cl_device_id *device, cl_context *context) {
  enum { MAX_PLATFORMS = 16 };
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
  for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, device, NULL) != CL_SUCCESS) continue;
    cl_int status;
    *context = clCreateContext(NULL, 1, device, NULL, NULL, &status);
    check_status(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(*context, *device, 0, &status);
    check_status(status, "clCreateCommandQueue");
    return queue;
  }
  fail("there is no OpenCL device");
  return NULL;
}
