/* What the C and C++ tests share. */

#ifndef OXBLAST_TEST_SUPPORT_H_
#define OXBLAST_TEST_SUPPORT_H_

#include <clblast_c.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints a printf-style message and ends the process with a failure. */
void fail(const char *format, ...);

/* Fails unless an OpenCL or CLBlast call gave 0. */
#define CHECK(call) check_status((int)(call), #call)
void check_status(int status, const char *what);

/* Zeroed memory for `count` elements, or a failure. */
void *allocate(size_t count, size_t element_size);

/* Fails unless this process's CLBlast functions are oxblast's. The two libraries share a file
 * name, so without this a test can pass on the system's CLBlast. */
void require_oxblast(void);

/* A queue on the first device of the first platform that has one, in a context of its own. */
cl_command_queue open_first_device(cl_device_id *device, cl_context *context);

#ifdef __cplusplus
}
#endif

#endif
