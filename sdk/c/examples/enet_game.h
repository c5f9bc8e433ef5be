/* The packets of a tiny game, in which each player walks about on a plane. */
#ifndef ENET_GAME_H
#define ENET_GAME_H

#include <stdint.h>

enum { STEP = 1, MOVED, GONE };

typedef struct message {
    uint32_t kind, id;
    float x, y; /* of a STEP, how far; of a MOVED, where to */
} message;

#endif
