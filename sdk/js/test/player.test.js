import assert from "node:assert/strict";
import { test } from "node:test";

import { pauseGuard } from "../dist/browser.js";
import { concat, Writer } from "../dist/bytes.js";
import { dial } from "../dist/index.js";
import { frame, fromHex, Rig, toHex } from "./support.js";

const kinds = (events) => events.map((event) => event.kind);
const stream = (tick) => new Writer().u8(3).var(tick);
const states = (tick, state) => new Writer().u8(0x80).var(tick).var(5).bytes(state).finish();
const float = (value) => new Uint8Array(Float32Array.of(value).buffer);
const inView = "03,0a,08,05,64,02,00,07,00,09,05,07,0400000000"; // object 100, of type 2, in slot 5
const callNames = "03,0a,07,00,0161,07,01,022b62"; // a and +b

test("bad options are refused with their cause", () => {
  for (const [address, options, code, message] of [
    ["127.0.0.1:4004", {}, "invalid", /https:\/\/HOST:PORT/],
    ["ws://127.0.0.1:4004", {}, "invalid", /https:\/\/HOST:PORT/],
    ["http://127.0.0.1:4004/play", {}, "invalid", /https:\/\/HOST:PORT/],
    ["http://127.0.0.1:4004", { data: new Uint8Array(16385) }, "too_large", /data is 16385 bytes/],
    ["http://127.0.0.1:4004", { data: { name: "ann" } }, "invalid", /neither bytes nor a string/],
    ["http://127.0.0.1:4004", { token: "t".repeat(4097) }, "too_large", /token/],
    ["http://127.0.0.1:4004", { extrapolate: 251 }, "invalid", /0 to 250/],
    ["http://127.0.0.1:4004", { redial: true }, "invalid", /milliseconds/],
    ["http://127.0.0.1:4004", { transport: "udp" }, "invalid", /websocket/],
  ]) {
    assert.throws(() => dial(address, { ...options, dialer: assert.fail }), { name: "ThrongError", code, message });
  }
});

test("inputs have limits", () => {
  const rig = new Rig();
  rig.join();
  assert.throws(() => rig.player.input(""), { code: "invalid" });
  assert.throws(() => rig.player.input("é".repeat(65)), { code: "too_large" });
  for (let i = 0; i < 1024; i++) rig.player.input(`n${i}`);
  assert.throws(() => rig.player.input("more"), { code: "too_large" });
  for (let i = 0; i < 7; i++) rig.player.input("n0", new Uint8Array(1 << 20));
  assert.throws(() => rig.player.input("n0", new Uint8Array(1 << 20)), { code: "backlog" });
});

test("frames are those of the protocol's example, however the stream is cut", () => {
  const bytes = concat([fromHex(`01 02 03 07  03 01 01  02 02 80 07  63 01 ff`), frame(1, fromHex("03,0b,01,05"))]);
  for (let size = 1; size <= bytes.length; size++) {
    const rig = new Rig();
    const socket = rig.join();
    for (let at = 0; at < bytes.length; at += size) socket.receive(bytes.slice(at, at + size));
    rig.deliver();
    assert.deepEqual(socket.frames, [{ kind: 4, body: Uint8Array.of(1) }], "the Pong needs no poll and no timer");
    assert.deepEqual(rig.poll(), [{ kind: "queued", place: 5 }]);
  }
});

test("bad frames end the session", () => {
  for (const [hex, reason] of [["04 01 01", "protocol_error"], ["04 01 09", "protocol_error"], ["03 02 01 01", "protocol_error"], ["01 ffffffffff", "protocol_error"], ["01 81808001", "too_large"]]) {
    const rig = new Rig();
    rig.join().receive(fromHex(hex));
    assert.deepEqual(rig.poll().map((event) => event.reason), [reason], hex);
  }
});

test("reliable packets wait while 64 KiB are unconfirmed, and Close waits for them", () => {
  const rig = new Rig();
  const socket = rig.join();
  const count = (kind) => socket.frames.filter((each) => each.kind === kind && (kind !== 1 || each.body.length > 40_000)).length;
  for (let i = 0; i < 3; i++) rig.player.input("a", new Uint8Array(40_000));
  rig.player.leave();
  for (const want of [[2, 0], [3, 0], [3, 1]]) {
    rig.poll();
    assert.deepEqual([count(1), count(5)], want);
    socket.ack();
  }
});

test("over WebTransport, unreliable inputs that fit are datagrams", () => {
  const rig = new Rig();
  const socket = rig.join({}, "webtransport");
  rig.player.inputUnreliable("a", new Uint8Array(900));
  rig.player.inputUnreliable("a", new Uint8Array(1024));
  rig.poll();
  assert.deepEqual(kinds(socket.frames), [1, "datagram", 2]);
});

test("a session that fell back tries WebSocket first, and then both for 4.5 s", () => {
  const rig = new Rig();
  rig.join().lose();
  rig.poll();
  assert.equal(rig.player.reconnecting, true);
  rig.sockets[1].lose();
  for (const span of [0, 499, 1, 4499]) rig.poll(span);
  assert.deepEqual(rig.sockets.map((socket) => [socket.only, socket.closed]), [[undefined, true], ["websocket", true], [undefined, false]]);
});

test("a loop that breaks loses nothing", () => {
  const rig = new Rig();
  rig.join().give("03,0b,01,03,01,02,01,01");
  rig.deliver();
  const [first] = rig.player.poll();
  assert.deepEqual([first, ...rig.poll()].map((event) => event.place), [3, 2, 1]);
});

test("samples are blended two ticks in the past", () => {
  const rig = new Rig();
  const socket = rig.join({ interpolate: true });
  socket.give("03,0a,06,00000000,00000000,d08603,13,01,02,05783a663332"); // ticks of 50 ms, and the layout x:f32
  socket.give(inView);
  rig.poll();
  for (let tick = 11; tick <= 60; tick++) {
    socket.give(states(tick, float(10 * tick)));
    rig.poll(50);
  }
  rig.poll(25);
  assert.deepEqual(rig.player.sample(0).state, float(585));
  assert.deepEqual(rig.player.seen(), { tick: 58, fraction: 0.5 });
  assert.equal(rig.player.clock().arrival, 61);
  rig.player.setLayout(2, "x:u32");
  assert.deepEqual(rig.player.sample(0).state, float(580));
  socket.give("03,3c,0a,05");
  rig.poll();
  assert.equal(rig.player.sample(0), undefined);
});

test("commands are paced, repeated and replayed", () => {
  const rig = new Rig();
  const socket = rig.join();
  socket.give(inView);
  socket.give("03,0a,06,00000000,00000000,d08603,16,01,64");
  rig.poll();
  assert.equal(rig.player.commandsDue(), 3);
  for (const step of [1, 2, 4]) rig.player.command(Uint8Array.of(step));
  rig.poll();
  socket.give("09,0b,01,02,01,01,64,05,11"); // the relay has two, and the cell has applied one
  rig.poll(99);
  rig.poll(1);
  assert.deepEqual(socket.frames.map(({ body }) => toHex(body)), ["0901010a0001010a0001020a000104", "0901030a000104"]);
  assert.deepEqual(rig.player.predict((state, command) => (state[0] += command[0])), Uint8Array.of(0x17));
});

test("inSight stays inside the radius, and does not flicker", () => {
  const rig = new Rig();
  rig.join().give("03,0a,06,0000c842,00000000,00");
  rig.poll();
  const sees = (x, was) => rig.player.inSight({ x: 0, y: 0 }, { x, y: 0 }, 0, was);
  assert.deepEqual([sees(86, false), sees(87, false), sees(94, true), sees(96, true)], [true, false, true, false]);
});

test("an hour in a hidden tab, with no timer, leaves a few events", () => {
  const rig = new Rig();
  const socket = rig.join();
  socket.give(inView);
  socket.give(callNames);
  rig.poll();
  rig.now += 2000;
  for (let tick = 11; tick <= 9010; tick++) {
    socket.give(states(tick, float(tick)));
    socket.give(stream(tick).raw(fromHex("08,06,65,02,01,00,00,09,06,00,00,0b,06,00,0f,01,64,00")).finish()); // a passer-by, and +b
    socket.give("04,0b,0f,00,00,00");
    if (tick === 500) socket.give(stream(tick).raw(fromHex("0f,00,00,0107")).finish());
    rig.deliver(400);
  }
  assert.deepEqual(rig.poll(), [
    { kind: "call", name: "a", object: 0, tick: 500, payload: Uint8Array.of(7) },
    { kind: "state", object: 100, index: 0, tick: 9010, state: float(9010) },
  ]);
  assert.equal(rig.sockets.length, 1);
});

test("a hidden tab answers a change of cell, and resumes", () => {
  const rig = new Rig();
  const socket = rig.join();
  socket.give(inView);
  socket.give("03,0a,10,01,01,02,07,8827,04,00");
  rig.deliver(2000);
  assert.deepEqual(socket.frames.filter(({ kind }) => kind === 1).map(({ body }) => toHex(body)), ["03040101"]);
  socket.lose();
  rig.deliver();
  assert.equal(rig.sockets.length, 2);
  assert.deepEqual(kinds(rig.poll()), ["reset", "cellLost", "joined"]);
});

test("reliable calls that nobody polls end the session at 64 MiB", () => {
  const rig = new Rig();
  const socket = rig.join();
  socket.give(callNames);
  const call = stream(11).raw(fromHex("0f,00,00")).bytes(new Uint8Array(1 << 20)).finish();
  for (let i = 0; i < 70; i++) {
    socket.give(call);
    rig.deliver(2000);
  }
  const events = rig.poll();
  assert.deepEqual([events.length, events.at(-1).reason, socket.closed, rig.fireTimer()], [65, "too_slow", true, false]);
});

test("after close no event follows, and the timer stops", () => {
  const rig = new Rig();
  const socket = rig.join();
  rig.player.close();
  assert.deepEqual([kinds(socket.frames), rig.fireTimer()], [[5], true]);
  socket.lose();
  assert.deepEqual([rig.poll(), rig.fireTimer()], [[], false]);
});

test("a late timer reads before it judges silence, but not for ever", () => {
  let now = 0;
  const hasRead = pauseGuard(() => now);
  const after = (span) => ((now += span), hasRead());
  assert.deepEqual([50, 5000, 0, 50, 60_000, 60_000].map(after), [true, false, false, true, false, true]);
});
