// Joins a relay as docs/protocol.md says, counts States packets, and leaves.
async (base, transport, hello) => {
  const path = base + "/throng/v1", got = { stream: 0, datagrams: 0, pings: 0 };
  let send, closed, done, pending = [];
  const enough = new Promise((resolve) => (done = resolve));
  const packet = (bytes, way) => {
    if (bytes[0] >= 128) got[way]++;
    if (got.stream + got.datagrams >= 10 && got.pings >= 3) done();
  };
  const read = (bytes) => {
    pending.push(...bytes);
    for (;;) {
      let length = 0, at = 1;
      do {
        if (at >= pending.length) return;
        length |= (pending[at] & 127) << (7 * (at - 1));
      } while (pending[at++] & 128);
      if (pending.length < at + length) return;
      const kind = pending[0], body = pending.splice(0, at + length).slice(at);
      if (kind === 2) packet(body, "stream");
      if (kind === 3) {
        got.pings++;
        send(4, body);
      }
    }
  };
  const frame = (kind, body) => Uint8Array.of(kind, body.length, ...body);
  const drain = async (readable, take) => {
    for await (const chunk of readable) take(chunk);
  };
  if (transport === "webtransport") {
    const found = await (await fetch(path)).json();
    const serverCertificateHashes = found.certificate_hashes.map((hex) => ({
      algorithm: "sha-256", value: Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16)),
    }));
    const session = new WebTransport(path.replace("http:", "https:"), { serverCertificateHashes });
    await session.ready;
    const stream = await session.createBidirectionalStream(), writer = stream.writable.getWriter();
    send = (kind, body) => writer.write(frame(kind, body)).catch(() => {});
    closed = Promise.allSettled([drain(stream.readable, read), drain(session.datagrams.readable, (bytes) => packet(bytes, "datagrams"))]);
  } else {
    const socket = new WebSocket(path.replace("http:", "ws:"));
    socket.binaryType = "arraybuffer";
    socket.onmessage = (message) => read(new Uint8Array(message.data));
    await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
    send = (kind, body) => socket.send(frame(kind, body));
    closed = new Promise((resolve) => (socket.onclose = resolve));
  }
  send(1, hello);
  window.sendPacket = (bytes) => send(1, bytes);
  await enough;
  send(5, [0]);
  await closed;
  return got;
}
