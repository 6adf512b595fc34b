// The geometry of a convolution, as src/validate/convolution.rs describes it.

typedef struct {
  index pixels, taps, pad, stride, dilation, outputs;
  bool is_flipped;
} Axis;

#define AXIS(name) const long8 name##_view
#define AXIS_OF(name) axis_of(name##_view)

INLINE Axis axis_of(long8 view) {
  const Axis axis = {view.s0, view.s1, view.s2, view.s3, view.s4, view.s5, view.s6 != 0};
  return axis;
}

// The pixel under a tap at the first output. Taps are counted in the order that a patch lists them.
INLINE index first_pixel(Axis axis, index tap) {
  return (axis.is_flipped ? axis.taps - 1 - tap : tap) * axis.dilation - axis.pad;
}

// A place in a stack of planes: of pixels, taps or outputs.
typedef struct {
  index plane, y, x;
} Place;

INLINE Place place_at(index position, index height, index width) {
  const index line = position / width, plane = line / height;
  const Place place = {plane, line - plane * height, position - line * width};
  return place;
}

// The place at the next position, without a division.
INLINE Place next_place(Place place, index height, index width) {
  if (++place.x < width) return place;
  place.x = 0;
  if (++place.y < height) return place;
  place.y = 0;
  place.plane++;
  return place;
}
