/* Several devices in one context, a queue and a thread for each, and CLBlastSgemm from all of
 * them at once. Every thread's first call finds the kernel cache empty. */

#include <stdio.h>
#include <stdlib.h>

#include "devices.h"
#include "options.h"
#include "split.h"
#include "support.h"
#include "system.h"
#include "worker.h"

static cl_context create_shared_context(const Devices *devices) {
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)devices->platform, 0};
  cl_int status;
  cl_context context =
      clCreateContext(properties, (cl_uint)devices->count, devices->ids, NULL, NULL, &status);
  check_status(status, "clCreateContext");
  return context;
}

static void run_nth_worker(size_t index, void *workers) { run_worker((Worker *)workers + index); }

/* The slowest first call and the mean later call among the threads of one device. */
static void report(const Devices *devices, size_t device, const Options *options,
                   const Worker *workers) {
  double first_call = 0, later_calls = 0;
  size_t later_count = 0;
  for (size_t i = device; i < options->threads; i += devices->count) {
    if (workers[i].first_call_seconds > first_call) first_call = workers[i].first_call_seconds;
    later_calls += workers[i].later_calls_seconds;
    later_count += options->calls - 1;
  }

  char name[1024];
  CHECK(clGetDeviceInfo(devices->ids[device], CL_DEVICE_NAME, sizeof name, name, NULL));
  printf("Device %zu (%s): first call %.1f ms", device, name, 1e3 * first_call);
  if (later_count) printf(", later calls %.1f us each", 1e6 * later_calls / (double)later_count);
  printf("\n");
}

static void run_threads(const Options *options, cl_context context, const Devices *devices) {
  printf("SGEMM %zu x %zu x %zu on %zu device(s): %zu thread(s) %s, %zu call(s) each\n", options->m,
         options->n, options->k, devices->count, options->threads,
         options->parallel ? "at once" : "in turn", options->calls);
  fflush(stdout);

  Worker *workers = allocate(options->threads, sizeof *workers);
  for (size_t i = 0; i < options->threads; i++) {
    workers[i] = create_worker(i, options, context, devices->ids[i % devices->count]);
  }

  if (options->parallel) {
    run_together(options->threads, run_nth_worker, workers);
  } else {
    for (size_t i = 0; i < options->threads; i++) run_together(1, run_nth_worker, &workers[i]);
  }

  for (size_t i = 0; i < devices->count; i++) report(devices, i, options, workers);
  for (size_t i = 0; i < options->threads; i++) destroy_worker(&workers[i]);
  free(workers);
  printf("PASSED: all %zu results are right\n", options->threads * options->calls);
}

int main(int argc, char **argv) {
  Options options = parse_options(argc, argv);
  require_oxblast();

  Devices devices = choose_devices(options.devices);
  if (!options.threads) options.threads = devices.count;
  if (devices.count > options.threads) devices.count = options.threads;
  if (options.split && give_own_cores(&devices)) puts("Each is a sub-device with its own cores.");

  cl_context context = create_shared_context(&devices);
  (options.split ? run_split : run_threads)(&options, context, &devices);
  CHECK(clReleaseContext(context));
  return EXIT_SUCCESS;
}
