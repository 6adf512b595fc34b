// The leak checker follows frame pointers, and libstdc++'s operator new has none. This one lets it
// see who called, so that the driver's leaks can be told from ours.

#include <cstdlib>
#include <new>

void *operator new(std::size_t bytes) {
  if (void *memory = std::malloc(bytes ? bytes : 1)) return memory;
  throw std::bad_alloc();
}
