import assert from "node:assert/strict";
import { test } from "node:test";

import { Reader, Writer } from "../dist/bytes.js";
import { Decoder } from "../dist/deltas.js";
import { Fault } from "../dist/errors.js";
import { parseLayout, restore, sizeOf } from "../dist/layout.js";
import { parseDeltasHeader } from "../dist/wire.js";
import { frame, fromHex, Rig, seeded, vectors } from "./support.js";

function mutate(original, random) {
  const bytes = [...original];
  for (let edits = 1 + random(3); edits > 0; edits--) {
    const byte = [0, 1, 0x7f, 0x80, 0xff, random(256), bytes[random(bytes.length)] ?? 0][random(7)];
    bytes.splice(random(bytes.length + 1), random(2), ...(random(4) > 0 ? [byte] : []));
  }
  return Uint8Array.from(bytes);
}

test("no bytes from a relay make the player throw", () => {
  const packets = vectors("player.txt").filter(([verb]) => verb === "give").map((words) => fromHex(words[2]));
  const endings = new Set();
  for (let seed = 0; seed < 3000; seed++) {
    const random = seeded(Math.imul(seed, 0x9e3779b1));
    const rig = new Rig();
    const socket = rig.join({ interpolate: true, extrapolate: 100 });
    socket.give("03,0a,06,00000000,00000000,d08603,08,05,64,02,00,07,00,09,05,07,0101,16,01,64,07,00,0161");
    for (let i = 0; i < 6; i++) {
      const packet = packets[random(packets.length)];
      if (random(8) === 0) socket.receive(mutate(frame(1 + random(5), packet), random));
      else socket.give(random(2) ? packet : mutate(packet, random));
      for (const event of rig.poll(random(3) * 1100)) if (event.kind === "closed") endings.add(event.reason);
      rig.player.sample(0);
      assert.ok(Number.isFinite(rig.player.clock().render.fraction), `seed ${seed}`);
    }
  }
  assert.ok(endings.has("protocol_error") && endings.has("too_large"));
});

test("changed Deltas packets are decoded or refused", () => {
  const lines = vectors("deltas.txt");
  const outcomes = new Set();
  const random = seeded(1);
  let decoder;
  for (let round = 0; round < 100; round++) {
    for (const [verb, first, ...rest] of lines) {
      if (verb === "start") decoder = new Decoder();
      if (verb === "define") decoder.define(Number(first), rest.join(" "));
      if (verb !== "deltas") continue;
      const packet = fromHex(first).subarray(1);
      const r = new Reader(random(3) ? packet : mutate(packet, random));
      try {
        const { states, complete } = decoder.decode(parseDeltasHeader(r), r);
        assert.ok(states.every(({ slot, state }, i) => state.length <= 1024 && slot < 1 << 21 && slot > (states[i - 1]?.slot ?? -1)));
        outcomes.add(complete);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        outcomes.add("refused");
      }
    }
  }
  assert.equal(outcomes.size, 3);
});

test("changed layouts are usable or refused in ASCII", () => {
  const texts = vectors("layouts.txt").map(([, hex]) => fromHex(hex)).filter((text) => text.length < 200);
  const random = seeded(2);
  for (let i = 0; i < 10_000; i++) {
    const layout = parseLayout(Buffer.from(mutate(texts[random(texts.length)], random)).toString());
    if (typeof layout === "string") assert.match(layout, /^[ -~]+$/);
    else assert.ok(restore(layout, Uint8Array.from({ length: sizeOf(layout) }, () => random(256))).length <= 1024);
  }
});

/** Follows events as a game does, and fails on one that makes no sense. */
function follow(objects, e) {
  if (e.kind === "reset") return objects.clear();
  const object = objects.get(e.index);
  assert.equal(object?.id, e.kind === "spawn" ? undefined : e.object);
  if (["enter", "state", "leave"].includes(e.kind)) assert.equal(object.state === undefined, e.kind === "enter");
  if (e.kind === "spawn") objects.set(e.index, { id: e.object, owner: e.owner, state: undefined });
  else if (e.kind === "remove") objects.delete(e.index);
  else if (e.kind === "owner" || e.kind === "ownerState") object[e.kind] = e.owner ?? e.state[0];
  else object.state = e.state?.[0];
}

test("a game that seldom polls ends with the world of one that always does", () => {
  for (let seed = 0; seed < 40; seed++) {
    const random = seeded(Math.imul(seed, 0x9e3779b1));
    const games = [new Rig(), new Rig()].map((rig) => ({ rig, socket: rig.join(), objects: new Map() }));
    let slots = [];
    for (let tick = 11; tick < 400; tick++) {
      const [slot, value] = [random(3), random(100)];
      const next = { undefined: [[8, slot, value, 2, 0, 0, 0]], out: [[9, slot, 0, 1, value], [11, slot, 0]] }[slots[slot]] ??
        [[10, slot], [11, slot, 1], [12, slot, 0, 1, value], [13, slot, value], [14, slot, 1, value]];
      const record = random(100) === 0 ? [16, 0, 0] : next[random(next.length)];
      slots[slot] = { 8: "out", 10: "out" }[record[0]] ?? (record[0] === 11 ? undefined : "in");
      if (record[0] === 16) slots = [];
      for (const [i, { rig, socket, objects }] of games.entries()) {
        socket.give(new Writer().u8(3).var(tick).raw(Uint8Array.from(record)).finish());
        rig.deliver(500);
        if (i === 1 && tick < 399 && random(20) > 0) continue;
        for (const event of rig.player.poll()) {
          follow(objects, event);
          if (i === 1 && tick < 399 && random(5) === 0) break;
        }
      }
    }
    assert.deepEqual(games[1].objects, games[0].objects, `seed ${seed}`);
  }
});
