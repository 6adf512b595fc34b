/* Unloads the only user of the library, a plug-in made of work.c, while its work is in flight.
 * This program links to neither the library nor OpenCL, so it cannot use support.c. */

#define _GNU_SOURCE /* RTLD_NOLOAD */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

enum { ROUNDS = 3 };

static void require(int holds, const char *what) {
  if (holds) return;
  const char *reason = dlerror();
  fprintf(stderr, "FAILED: %s (%s)\n", what, reason ? reason : "no error from the loader");
  _Exit(EXIT_FAILURE);
}

static int is_loaded(const char *name) {
  void *library = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
  return library && dlclose(library) == 0;
}

/* POSIX's way to get a function pointer from dlsym is to write it through a `void **`. */
static void *load(const char *path, const char *name, void *function) {
  void *plugin = dlopen(path, RTLD_NOW);
  require(plugin != NULL, "the plug-in loads");
  require((*(void **)function = dlsym(plugin, name)) != NULL, "the plug-in has its function");
  return plugin;
}

static void unload(void *plugin, const char *path) {
  require(dlclose(plugin) == 0 && !is_loaded(path), "the plug-in is unloaded");
  require(is_loaded("libclblast.so.1"), "the library stays, with its cache");
}

int main(int argument_count, char **arguments) {
  require(argument_count == 2, "the one argument is the plug-in's path");
  const char *path = arguments[1];
  require(!is_loaded("libclblast.so.1"), "only the plug-in uses the library");
  for (int round = 0; round < ROUNDS; round++) {
    struct work *(*start)(void);
    void *plugin = load(path, "start_work", &start);
    struct work *work = start();
    unload(plugin, path);

    void (*finish)(struct work *);
    plugin = load(path, "finish_work", &finish);
    finish(work);
    unload(plugin, path);
  }
  return EXIT_SUCCESS;
}
