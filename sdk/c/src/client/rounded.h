/* Rounded states: those in which each rounded float is a number of steps. A state here has at least its layout's size. */
#ifndef THRONG_CLIENT_ROUNDED_H
#define THRONG_CLIENT_ROUNDED_H

#include "wire/layout.h"

/* Reads one delta, and adds it to a copy of its baseline. The reader fails if the delta is cut short. */
void rounded_apply_delta(const layout *l, uint8_t *state, size_t size, wire_reader *delta);

/* Turns a rounded state into what the game reads. */
void rounded_restore(const layout *l, uint8_t *state);

/* What one step of the field is worth, or 0 if it arrives exact. */
double rounded_step(const layout_field *f);

#endif
