/* Blends two states by their layout. */
#ifndef THRONG_TIMELINE_BLEND_H
#define THRONG_TIMELINE_BLEND_H

#include "wire/layout.h"

/* Returns what lies a fraction of the way from one to the other: floats in a line, and angles and rotations the short
 * way. A fraction below 0 leads away. The result is in `scratch`, or is `from` itself if there is nothing to blend. */
throng_bytes blend(const layout *l, throng_bytes from, throng_bytes to, double fraction, wire_writer *scratch);

#endif
