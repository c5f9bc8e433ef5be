/* The drop-in's own functions, for a libenet server that links with -lthrong-enet -lenet. */
#ifndef THRONG_ENET_H
#define THRONG_ENET_H

#include <enet/enet.h>

#include "throng/cell.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The cell behind a server host, or NULL if the host is not behind a relay. It lasts as long as the host.
 *
 * Use it for objects, foci, rules and throng_cell_send. The host polls it, ends its ticks, accepts and
 * kicks its players, and closes it: do none of those yourself. */
THRONG_API throng_cell *throng_enet_cell(ENetHost *host);

/* The relay's id for a peer, or 0 if it has none: it is gone, or it is not behind a relay. */
THRONG_API throng_player_id throng_enet_player(const ENetPeer *peer);

#ifdef __cplusplus
}
#endif

#endif
