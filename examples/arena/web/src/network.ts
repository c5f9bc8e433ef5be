// A worse network between the player and its socket: delay, loss and cuts.

import { type Dialer, browserDialer } from "throng-player";

/** Runs tasks in order, none before its time. */
class DelayLine {
  readonly #waiting: { at: number; task: () => void }[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;

  push(delay: number, task: () => void): void {
    this.#waiting.push({ at: performance.now() + delay, task });
    this.#run();
  }

  #run(): void {
    clearTimeout(this.#timer);
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      const wait = next.at - performance.now();
      if (wait > 0 && !document.hidden) { // a hidden tab's timers are too slow to stay connected by
        this.#timer = setTimeout(() => { this.#run(); }, wait);
        return;
      }
      this.#waiting.shift();
      next.task();
    }
  }
}

export class Network {
  /** The share that is lost each way. */
  loss = 0;
  #websocketOnly = false;
  #switched = false; // so the player must not keep to its last transport
  #delay = 0;
  #cutUntil = 0;
  readonly #breakers = new Set<() => void>();

  /**
   * Adds milliseconds to the round trip. The relay would take a sudden rise for a queue on the path, and send fewer
   * states for some seconds, so the session moves to a new connection, which it measures anew.
   */
  setDelay(delay: number): void {
    const rises = delay > this.#delay;
    this.#delay = delay;
    if (rises) this.cut(0);
  }

  setWebSocketOnly(on: boolean): void {
    this.#websocketOnly = on;
    this.#switched = true;
    this.cut(0);
  }

  /** Breaks the connection, and lets no other be made for so many milliseconds. */
  cut(span: number): void {
    this.#cutUntil = performance.now() + span;
    for (const breaker of [...this.#breakers]) breaker();
  }

  readonly dialer: Dialer = (url, events, only) => {
    let closed = false;
    const path = (): { stream: (task: () => void) => void; datagram: (task: () => void) => void } => {
      const [stream, datagrams] = [new DelayLine(), new DelayLine()];
      const whileOpen = (task: () => void) => () => { if (!closed) task(); };
      return {
        // A stream loses nothing, but all of it waits a round trip for what is sent again.
        stream: (task) => { stream.push(this.#delay / 2 + (this.#lost() ? this.#delay + 40 : 0), whileOpen(task)); },
        datagram: (task) => { if (!this.#lost()) datagrams.push(this.#delay / 2, whileOpen(task)); },
      };
    };
    const [up, down] = [path(), path()];
    const close = (): void => {
      closed = true;
      this.#breakers.delete(breaker);
      socket.close();
    };
    const fail = (cause: string): void => {
      close();
      events.close(cause);
    };
    const breaker = (): void => { fail("the connection was cut"); };
    const socket = browserDialer(url, {
      open: (transport) => {
        if (performance.now() < this.#cutUntil) breaker();
        else events.open(transport);
      },
      data: (bytes) => { down.stream(() => { events.data(bytes); }); },
      datagram: (bytes) => { down.datagram(() => { events.datagram(bytes); }); },
      close: (cause) => { down.stream(() => { fail(cause); }); },
    }, this.#websocketOnly ? "websocket" : this.#switched ? undefined : only);
    this.#switched = false;
    this.#breakers.add(breaker);
    return {
      write: (bytes) => {
        const copy = bytes.slice();
        up.stream(() => { socket.write(copy); });
      },
      writeDatagram: (bytes) => {
        const copy = bytes.slice();
        up.datagram(() => { socket.writeDatagram(copy); });
      },
      buffered: () => socket.buffered(),
      close,
    };
  };

  #lost(): boolean {
    return Math.random() < this.loss;
  }
}
