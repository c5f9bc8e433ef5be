"""A chat on python3-enet. Usage: chat.py server|client PORT"""

import sys
import zlib
from collections.abc import Iterator

import enet  # type: ignore[import]

MESSAGES = [b"hello", bytes(range(250)) * 80, b"bye"]
PATIENCE_MS = 60000


def events(host: enet.Host) -> Iterator[enet.Event]:
    """Prints and yields each event, up to the first disconnect."""
    while True:
        event = host.service(PATIENCE_MS)
        if event.type == enet.EVENT_TYPE_NONE:
            sys.exit("nothing happened")
        if event.type == enet.EVENT_TYPE_RECEIVE:
            data = event.packet.data
            print("game: receive", event.channelID, len(data), zlib.crc32(data))
        elif event.type == enet.EVENT_TYPE_CONNECT:
            print("game: connect", event.peer.address.host, event.peer.state)
        else:
            print("game: disconnect", event.data)
            return
        yield event


def packet(data: bytes) -> enet.Packet:
    return enet.Packet(data, enet.PACKET_FLAG_RELIABLE)


def serve(address: enet.Address) -> None:
    host = enet.Host(address, 8, 2, 0, 0)
    print("game: listening", flush=True)
    for event in events(host):
        if event.type == enet.EVENT_TYPE_CONNECT:
            print("game: connect data", event.data)
            continue
        host.broadcast(event.channelID, packet(event.packet.data))
        if event.packet.data == MESSAGES[-1]:
            event.peer.disconnect_later(7)


def talk(address: enet.Address) -> None:
    host = enet.Host(None, 1, 2, 0, 0)
    peer = host.connect(address, 2, 1234)
    unsent = list(MESSAGES)
    for _ in events(host):
        if unsent:
            peer.send(len(unsent) % 2, packet(unsent.pop(0)))
    host.flush()


if __name__ == "__main__":
    role = serve if sys.argv[1] == "server" else talk
    role(enet.Address(b"127.0.0.1", int(sys.argv[2])))
