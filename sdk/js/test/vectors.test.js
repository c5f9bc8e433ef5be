// Checks the parts against the vectors in testdata, whose heads describe them.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Reader, viewOf } from "../dist/bytes.js";
import { Estimator } from "../dist/clock.js";
import { Pacer, Sender } from "../dist/commands.js";
import { Decoder, Receipts } from "../dist/deltas.js";
import { Fault } from "../dist/errors.js";
import { blend, parseLayout } from "../dist/layout.js";
import { paceOf, Track } from "../dist/track.js";
import * as wire from "../dist/wire.js";
import { fromHex, toHex, vectors } from "./support.js";

const messages = ["vectors.txt", "inputs.txt", "time.txt", "deltas.txt"].flatMap(vectors)
  .filter(([family]) => ["record", "request", "packet", "bad"].includes(family))
  .map(([family, name, hex, ...pairs]) => ({ family, name: name.split(".")[0], hex, fields: Object.fromEntries(pairs.map((pair) => pair.split("="))) }));

function each(wanted, check) {
  const list = messages.filter(wanted);
  assert.ok(list.length > 0);
  list.forEach(check);
}

const snake = (name) => name.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`);
const spell = (value) => (typeof value === "number" ? String(value) : toHex(value));

function assertFields(parsed, fields) {
  const spelt = Object.fromEntries(Object.entries(parsed).map(([key, value]) => [snake(key), spell(value)]));
  assert.deepEqual({ ...spelt, kind: "", version: "" }, { ...fields, kind: "", version: "" });
}

function parseStates(r) {
  const parsed = { tick: r.var() };
  for (let i = 0; r.left > 0; i++) ({ slot: parsed[`slot${i}`], state: parsed[`state${i}`] } = wire.parseSlotState(r));
  return parsed;
}

const packetParsers = { attached: wire.parseAttached, pong: wire.parsePong, applied: wire.parseApplied, states: parseStates };
const parsePacket = ({ name, hex }) => packetParsers[name](new Reader(fromHex(hex).subarray(1)));

test("records", () => each(({ family }) => family === "record", ({ name, hex, fields }) => {
  const r = new Reader(fromHex(hex));
  const record = wire.parseRecord(r);
  r.end();
  assert.equal(snake(record.kind), name);
  assertFields(record, fields);
}));

test("packets to a player", () => each(({ family, name }) => family === "packet" && name in packetParsers, (m) => assertFields(parsePacket(m), m.fields)));

test("requests", () => each(({ family }) => family === "request", ({ name, hex, fields }) => {
  const isBytes = (key) => key === "payload" || (name === "name" && key === "name");
  const values = Object.entries(fields).slice(1).map(([key, value]) => (isBytes(key) ? fromHex(value) : Number(value)));
  assert.equal(toHex(wire.Request[name](...values)), hex);
}));

test("hellos", () => each(({ family, name }) => family === "packet" && name === "hello", ({ hex, fields }) => {
  const isBytes = (key) => ["secret", "ticket", "token", "data"].includes(key);
  const hello = Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, isBytes(key) ? fromHex(value) : Number(value)]));
  assert.equal(toHex(wire.helloPacket(hello)), hex);
}));

test("bad messages", () => {
  each(({ fields }) => fields.family === "record", ({ hex }) => assert.throws(() => wire.parseRecord(new Reader(fromHex(hex))), Fault, hex));
  each(({ name, fields }) => fields.family === "packet" && name in packetParsers, (m) => assert.throws(() => parsePacket(m), Fault, m.hex));
});

test("layouts", () => {
  const kinds = "u8 i8 u16 i16 u32 i32 f32 stepped deg rad quat bytes".split(" ");
  const bits = (step) => new BigUint64Array(Float64Array.of(step).buffer)[0].toString(16);
  for (const [verdict, hex, ...want] of vectors("layouts.txt")) {
    const layout = parseLayout(Buffer.from(fromHex(hex)).toString());
    if (verdict === "bad") assert.equal(layout, want.join(" "));
    else assert.deepEqual(layout.map((f) => [f.name, kinds.indexOf(f.kind), f.offset, f.size, f.n, bits(f.step)].join()), want.map((f) => f.replace(/,0+$/, ",0")));
  }
});

test("deltas", () => {
  let decoder, receipts;
  const decode = (hex) => {
    const r = new Reader(fromHex(hex).subarray(1));
    const header = wire.parseDeltasHeader(r);
    const { states, complete } = decoder.decode(header, r);
    if (complete) receipts.add(header, 0);
    return [complete ? "complete" : "incomplete", ...states.map(({ slot, state }) => `${slot}=${toHex(state)}`)];
  };
  for (const [verb, first, ...rest] of vectors("deltas.txt")) {
    if (verb === "start") [decoder, receipts] = [new Decoder(), new Receipts()];
    else if (verb === "define") decoder.define(Number(first), rest.join(" "));
    else if (verb === "confirm") assert.deepEqual(receipts.take(), wire.Request.received(Number(first), Number(rest[0])));
    else if (verb === "deltas" && rest[0] === "malformed") assert.throws(() => decode(first), Fault, first);
    else if (verb === "deltas") assert.deepEqual(decode(first), rest);
  }
});

test("the clock, tracks and blending", () => {
  let clock, track, pace;
  const at = ({ tick, fraction }) => [tick, fraction];
  const shown = (s) => [toHex(s.from), toHex(s.to), s.fraction, ...at(s.at), Number(s.starved)];
  const calls = {
    clock: (pings) => void ((clock = new Estimator()).pings = pings === 1),
    restart: () => clock.restart(),
    interval: (now, interval) => clock.setInterval(interval / 1000, now / 1000),
    sendrate: (sendrate) => void (clock.sendrate = sendrate),
    rtt: (rtt) => clock.setRtt(rtt / 1000),
    hear: (now, tick) => clock.hear(tick, now / 1000),
    ping: (now, wanted) => [Number(clock.pingDue(wanted === 1, now / 1000))],
    pong: (now, elapsed, tick, heldUs, ageUs, tickUs, upstreamUs) => clock.pong({ tick, heldUs, ageUs, tickUs, upstreamUs }, elapsed / 1000, now / 1000),
    read: (now) => [...Object.values(clock.read(now / 1000)).flatMap(at), clock.rtt, clock.jitter],
    track(limit, interval, sendrate) {
      track = new Track(limit);
      return Object.values((pace = paceOf(interval / 1000, sendrate)));
    },
    add: (tick, _, words) => track.add(tick, fromHex(words[1]), pace),
    teleport: (tick) => track.teleport(tick),
    rest: (tick) => track.rest(tick),
    sample: (tick, fraction, reach) => shown(track.sample({ tick, fraction }, reach)),
    play: (tick, fraction, reach) => shown(track.play({ tick, fraction }, pace, reach)),
    blend(...values) {
      const [layout, from, to, fraction] = values.at(-1);
      const state = viewOf(blend(parseLayout(layout.replaceAll(",", " ")), fromHex(from), fromHex(to), Number(fraction)));
      return Array.from({ length: state.byteLength / 4 }, (_, i) => state.getFloat32(4 * i, true));
    },
  };
  for (const line of vectors("timeline.txt")) {
    const [[verb, ...words], want = []] = line.join(" ").split(" = ").map((half) => half.split(" "));
    const got = calls[verb](...words.map(Number), words) ?? [];
    const isNear = (value, i) => want[i]?.includes(".") && Math.abs(value - want[i]) <= 0.001;
    assert.deepEqual(got.map((value, i) => (isNear(value, i) ? want[i] : String(value))), want, line.join(" "));
  }
});

test("the pacer and the sender", () => {
  let pacer, sender, made;
  const calls = {
    new: () => ([pacer, sender, made] = [new Pacer(), new Sender(1), 0]),
    tick: () => undefined, // the buffer is the cell's
    pace(depth, ticks, due) {
      if (depth !== "-") pacer.observe(Number(depth));
      assert.equal(pacer.due(Number(ticks)), Number(due));
    },
    make(count, size, room) {
      for (let i = 0; i < count; i++) sender.add({ tick: ++made, fraction: 0 }, new Uint8Array(Number(size)).fill(made));
      assert.equal(sender.room, Number(room));
    },
    confirm: (received, applied, ok) => (ok === "1" ? assert.doesNotThrow : assert.throws)(() => sender.confirm(Number(received), Number(applied)), Fault),
    replay: (first, count) => assert.deepEqual(sender.unapplied().map((payload) => payload[0]), Array.from({ length: count }, (_, i) => Number(first) + i)),
    send: (...want) => assert.deepEqual(sender.packets().map((packet) => `${new Reader(packet.subarray(2)).var()}:${packet.length}`), want),
  };
  for (const [verb, ...words] of vectors("commands.txt")) calls[verb](...words);
});
