// The browser's sockets and timers: "Browsers" in docs/protocol.md.
import { concat } from "./bytes.js";
import { unreliableFrame } from "./connection.js";
import type { Dialer, Platform, Socket, SocketEvents, Transport } from "./socket.js";

const path = "/throng/v1";
const headStart = 1500; // of WebTransport
const timerEvery = 50;
const maxQueuedDatagrams = 64;
const maxDatagramWait = 25;

/** Tries WebTransport, and WebSocket too once that has failed or taken 1.5 s. The first to open is the socket. */
export const browserDialer: Dialer = (url, events, only) => {
  const entrants = new Map<Transport, Socket>();
  const failures: string[] = [];
  let winner: Socket | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  const closeAllBut = (kept?: Transport) => {
    clearTimeout(timer);
    for (const [transport, socket] of entrants) if (transport !== kept) socket.close();
  };
  const start = (transport: Transport) => {
    if (entrants.has(transport)) return;
    const socket: Socket = (transport === "websocket" ? openWebSocket : openWebTransport)(url, {
      data: (bytes) => events.data(bytes),
      datagram: (bytes) => events.datagram(bytes),
      open() {
        winner = socket;
        closeAllBut(transport);
        events.open(transport);
      },
      close(cause) {
        failures.push(cause);
        if (winner) events.close(cause);
        else if (failures.length === (only ? 1 : 2)) events.close(failures.join("; "));
        else start("websocket");
      },
    });
    entrants.set(transport, socket);
  };

  start(only ?? "webtransport");
  if (!only) timer = setTimeout(() => start("websocket"), headStart);
  return {
    write: (bytes) => winner?.write(bytes),
    writeDatagram: (bytes) => winner?.writeDatagram(bytes),
    buffered: () => winner?.buffered() ?? 0,
    close: () => closeAllBut(),
  };
};

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

// Neither kind of socket tells anything once it has been closed.
function openWebSocket(base: URL, events: SocketEvents): Socket {
  let socket: WebSocket | undefined;
  let opened = false;
  const closed = new AbortController();
  const close = () => {
    closed.abort();
    socket?.close();
  };
  const fail = (cause: string) => {
    if (closed.signal.aborted) return;
    close();
    events.close(`WebSocket: ${cause}`);
  };
  try {
    socket = new WebSocket(base.origin.replace("http", "ws") + path);
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => {
      opened = true;
      events.open("websocket");
    }, { signal: closed.signal });
    socket.addEventListener("message", ({ data }) => {
      if (data instanceof ArrayBuffer) events.data(new Uint8Array(data));
      else fail("the relay sent text");
    }, { signal: closed.signal });
    // A page is never told why.
    socket.addEventListener("close", () => fail(opened ? "the connection was lost" : `${base.host} is down, or its web.origins lacks this page`));
  } catch (error) {
    queueMicrotask(() => fail(messageOf(error)));
  }
  return {
    write: (bytes) => socket?.readyState === WebSocket.OPEN && socket.send(bytes),
    writeDatagram: () => undefined,
    buffered: () => socket?.bufferedAmount ?? 0,
    close,
  };
}

async function discover(base: URL, signal: AbortSignal): Promise<WebTransportOptions> {
  if (typeof WebTransport === "undefined") throw new Error("this page has none");
  const response = await fetch(base.origin + path, { signal, cache: "no-store", credentials: "omit" });
  if (!response.ok) throw new Error(`the relay answered ${response.status}`);
  const offer = (await response.json()) as { webtransport?: boolean; certificate_hashes?: string[] | null };
  if (!offer.webtransport) throw new Error("the relay has it turned off");
  const hashes = (offer.certificate_hashes ?? []).map((hex) => ({
    algorithm: "sha-256",
    value: Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16)),
  }));
  return hashes.length > 0 ? { serverCertificateHashes: hashes } : {};
}

// Newer browsers have createWritable in place of writable.
type Datagrams = WebTransportDatagramDuplexStream & { createWritable?(): WritableStream };

function openWebTransport(base: URL, events: SocketEvents): Socket {
  let session: WebTransport | undefined;
  let stream: WritableStreamDefaultWriter | undefined;
  let datagrams: WritableStreamDefaultWriter | undefined;
  let buffered = 0;
  const unwritten: Uint8Array[] = [];
  const queuedAt: number[] = []; // of each datagram that the browser has yet to take
  const closed = new AbortController();
  const ignore = () => undefined; // the stream's reader reports the end

  const close = () => {
    if (closed.signal.aborted) return;
    closed.abort();
    if (!stream) return session?.close();
    // Closing the session drops what is unsent, which may be the last frame.
    if (unwritten.length > 0) void stream.write(concat(unwritten.splice(0))).catch(ignore);
    void stream.close().catch(ignore);
    setTimeout(() => session?.close(), 200);
  };
  const pump = async (source: ReadableStream, deliver: (bytes: Uint8Array) => void) => {
    const reader = (source as ReadableStream<Uint8Array>).getReader();
    for (let part; !(part = await reader.read()).done && !closed.signal.aborted; ) deliver(part.value);
  };
  const run = async () => {
    const options = await discover(base, closed.signal);
    closed.signal.throwIfAborted();
    // An http URL leaves its port out only if that is 80.
    session = new WebTransport(`https://${base.hostname}:${base.port || (base.protocol === "http:" ? 80 : 443)}${path}`, options);
    session.closed.catch(ignore);
    await session.ready;
    const { readable, writable } = await session.createBidirectionalStream();
    closed.signal.throwIfAborted();
    const duplex: Datagrams = session.datagrams;
    duplex.incomingHighWaterMark = 256; // a tick's states come in a burst
    duplex.outgoingHighWaterMark = maxQueuedDatagrams; // or each waits for the last, which on a busy page takes a frame
    stream = writable.getWriter();
    datagrams = (duplex.createWritable?.() ?? duplex.writable).getWriter();
    events.open("webtransport");
    pump(duplex.readable, (bytes) => events.datagram(bytes)).catch(ignore);
    await pump(readable, (bytes) => events.data(bytes));
    return "the connection was lost";
  };

  void run().catch(messageOf).then((cause) => {
    if (closed.signal.aborted) return;
    close();
    events.close(`WebTransport: ${cause}`);
  });
  // A browser takes one write in a turn of its event loop, so all that comes meanwhile goes as one.
  const drain = async (writer: WritableStreamDefaultWriter) => {
    while (unwritten.length > 0) {
      const bytes = concat(unwritten.splice(0));
      await writer.write(bytes);
      buffered -= bytes.length;
    }
  };
  const write = (bytes: Uint8Array) => {
    const isIdle = buffered === 0;
    unwritten.push(bytes);
    buffered += bytes.length;
    if (isIdle && stream) drain(stream).catch(ignore);
  };
  return {
    write,
    writeDatagram(bytes) {
      const now = performance.now();
      // On a busy page, Firefox takes datagrams more slowly than they are made. The stream keeps up.
      if (queuedAt.length >= maxQueuedDatagrams || now - (queuedAt[0] ?? now) > maxDatagramWait) return write(unreliableFrame(bytes));
      queuedAt.push(now);
      void datagrams?.write(bytes).catch(ignore).then(() => queuedAt.shift());
    },
    buffered: () => buffered,
    close,
  };
}

// A hidden tab runs a chain of timers once a minute, but one that a message has set once a second.
function repeat(callback: () => boolean): void {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => setTimeout(() => (callback() ? port2.postMessage(0) : port1.close()), timerEvery);
  port2.postMessage(0);
}

/**
 * After a pause of the page, messages may wait behind the timer that ends it, so they are given 50 ms. Timers that are
 * always late must still come to judge silence, so a pause that follows another is no excuse.
 */
export function pauseGuard(now: () => number): () => boolean {
  let askedAt = now();
  let readAt = -Infinity;
  return () => {
    const at = now();
    if (at - askedAt > 500 && askedAt >= readAt) readAt = at + 50;
    askedAt = at;
    return at >= readAt;
  };
}

export const browserPlatform = (dial: Dialer): Platform => ({
  dial,
  repeat,
  now: () => performance.now(),
  hasRead: pauseGuard(() => performance.now()),
  random: Math.random,
  secret: () => crypto.getRandomValues(new Uint8Array(16)),
});
