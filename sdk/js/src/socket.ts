export type Transport = "webtransport" | "websocket";

/** What a socket tells. None of these may be called from within the dialer, or from within a method of the socket. */
export interface SocketEvents {
  open(transport: Transport): void;
  /** The next part of the ordered stream, which the player keeps. */
  data(bytes: Uint8Array): void;
  datagram(bytes: Uint8Array): void;
  /** It has ended, or could not be opened. */
  close(cause: string): void;
}

export interface Socket {
  write(bytes: Uint8Array<ArrayBuffer>): void;
  /** Is called only over WebTransport. It may drop the datagram. */
  writeDatagram(bytes: Uint8Array<ArrayBuffer>): void;
  /** Returns how many written bytes have yet to leave. */
  buffered(): number;
  close(): void;
}

/** Opens a socket to a relay's base URL, with one transport or else the best that works. */
export type Dialer = (url: URL, events: SocketEvents, only?: Transport) => Socket;

/** All that the player has of the world outside, so that tests can run it in virtual time. */
export interface Platform {
  dial: Dialer;
  /** Returns milliseconds, which never run backwards. */
  now(): number;
  /** Says that all which has arrived has been told, so that silence is the relay's. */
  hasRead(): boolean;
  /** Returns from 0 to below 1. */
  random(): number;
  /** Returns 16 bytes from a secure source. */
  secret(): Uint8Array;
  /** Calls back many times a second, as far as it can, until that returns false. */
  repeat(callback: () => boolean): void;
}
