/* The player's transport on UDP. A connection races an attempt at each address of its host, and keeps the winner. */
#ifndef THRONG_TRANSPORT_UDP_H
#define THRONG_TRANSPORT_UDP_H

#include "client/transport.h"
#include "throng/client.h"

throng_result udp_new(transport **out);

/* Call these before the first connection. */
void udp_set_mtu(transport *t, size_t mtu);
void udp_set_socket(transport *t, const throng_socket *socket);

#endif
