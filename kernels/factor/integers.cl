// Pivots and `info`, which are 32-bit integers for each member of a batch.
//
// Needs: nothing.
// Supplies: the kernel parameters INTEGERS, INTEGERS_OF, and `member_of`.

#define INTEGERS(name) global int *name##_memory, const long2 name##_view
#define INTEGERS_OF(name, member) (name##_memory + name##_view.s0 + (member) * name##_view.s1)

INLINE Matrix member_of(Matrix first, index stride, index member) {
  first.data += member * stride;
  return first;
}
