/* The three-way comparison that sorting functions return. */
#pragma once

/* -1, 0 or 1, for numbers or pointers: smallest first. Swap them for largest first, and join keys
 * with `?:`. Each is evaluated twice. */
#define HT_COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
