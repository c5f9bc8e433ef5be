// Runs testdata/player.txt, whose head describes it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Reader } from "../dist/bytes.js";
import { Connection } from "../dist/connection.js";
import { reasonOf, ThrongError } from "../dist/errors.js";
import { Capability, Packet } from "../dist/wire.js";
import { fromHex, Rig, toHex, vectors } from "./support.js";

function readCases() {
  const cases = new Map();
  let current;
  for (const line of vectors("player.txt")) {
    const [verb, ...words] = line.join(" ").replace(/#.*|,/g, "").trim().split(/ +/);
    if (verb === "version") assert.deepEqual(words, ["1"]);
    else if (verb === "case") cases.set(words[0], (current = { steps: [], isRedirected: words[1] === "redirect" }));
    else if (verb === "from") current.steps = [...cases.get(words[0]).steps];
    else if (verb === ">") current.steps.at(-1).want.push(words.join(" "));
    else if (verb) current.steps.push({ verb, words, want: [] });
  }
  return cases;
}

const word = (bytes) => toHex(bytes) || "-";
const reasonNumber = (reason) => Array.from({ length: 256 }, (_, n) => reasonOf(n)).indexOf(reason);

const eventWords = {
  queued: (e) => [e.place],
  joined: (e) => [e.player, word(e.data)],
  settings: (e) => [e.radius, e.sendrate, e.tickInterval * 1000],
  spawn: (e) => [e.object, e.index, e.type, ["known", "local", "global"].indexOf(e.scope), e.owner, word(e.data)],
  enter: (e) => [e.object, e.tick, e.owner, word(e.state)],
  state: (e) => [e.object, e.tick, word(e.state)],
  leave: (e) => [e.object],
  remove: (e) => [e.object, Number(e.destroyed)],
  owner: (e) => [e.object, e.owner],
  ownerState: (e) => [e.object, word(e.state)],
  call: (e) => [e.name, e.object, e.tick, word(e.payload)],
  control: (e) => [e.object],
  applied: (e) => [e.object, e.tick, e.command, word(e.state)],
  redial: (e) => [reasonNumber(e.reason)],
  closed: (e) => [reasonNumber(e.reason), ...(["kicked", "refused"].includes(e.reason) ? [e.text] : [])],
};

const describeEvent = (e) => [e.kind.replace(/[A-Z]/, (c) => `_${c.toLowerCase()}`), ...(eventWords[e.kind]?.(e) ?? [])].join(" ");

const logOf = (socket) => (socket.done ??= [`open ${socket.url.hostname} ${socket.url.port}`]);

// The cases list a leave when it is asked for, and its Close frame goes later.
const { leave } = Connection.prototype;
Connection.prototype.leave = function () {
  this.write();
  if (!this.leaving) logOf(this.socket).push("leave");
  leave.call(this);
};

class Run extends Rig {
  seen = [];
  secrets = new Set();

  take(verb, [first, second], words) {
    const { player } = this;
    const socket = this.sockets[first - 1];
    const steps = {
      dial: () => this.dialWith(words),
      accept: () => socket.accept(),
      give: () => socket.give(second),
      ack: () => {
        socket.ack();
        this.deliver(); // a Pong that came with the next poll would count as hearing the relay then
      },
      refuse: () => this.end(socket).refuse(Number(second)),
      lose: () => this.end(socket).lose(),
      part: () => this.end(socket).lose(),
      input: () => player.input(first, fromHex(second)),
      loose: () => player.inputUnreliable(first, fromHex(second)),
      command: () => player.command(fromHex(first)),
      ready: () => player.ready(),
      resync: () => player.resync(),
      away: () => player.away(),
      back: () => player.back(),
      leave: () => player.leave(),
      redial: () => player.redial(first),
    };
    try {
      steps[verb]();
    } catch (error) {
      if (!(error instanceof ThrongError)) throw error;
      this.seen.push("fails");
    }
  }

  end(socket) {
    socket.endedByRelay = true;
    return socket;
  }

  dialWith(words) {
    const options = { transport: "websocket" }; // with a choice of two, an attempt has 1.5 s more
    for (const [key, value] of words.map((each) => each.split("="))) {
      ({
        token: () => (options.token = value),
        data: () => (options.data = fromHex(value)),
        hold_ready: () => (options.holdReady = true),
        no_redirect: () => (this.noRedirect = true),
        redial: () => (options.redial = Number(value)),
      })[key]();
    }
    this.dial(options);
  }

  onFrame(socket, kind, body) {
    if (kind === 1) logOf(socket).push(body[0] === Packet.hello ? this.describeHello(body) : `reliable ${word(body)}`);
    if (kind === 2) logOf(socket).push(`${body[0] === Packet.loose ? "unreliable" : "unsequenced"} ${word(body)}`);
  }

  onClose(socket) {
    if (!socket.endedByRelay) logOf(socket).push(socket.frames.at(-1)?.kind === 5 ? "hangup" : "forget");
  }

  describeHello(packet) {
    const r = new Reader(packet.subarray(6));
    const [capabilities, purpose, attempt, secret] = [r.var(), r.u8(), r.var(), toHex(r.take(16))];
    const rest = [16, 4096, 16384].map((most) => word(r.bytes(most, "a field")));
    if (this.noRedirect && capabilities & Capability.noRedirect) rest.push("no_redirect");
    return ["hello", purpose, attempt, [...this.secrets.add(secret)].indexOf(secret) + 1, ...rest].join(" ");
  }

  report(after) {
    const events = [after, 0, 0].flatMap((span) => this.poll(span)).map(describeEvent);
    return [...this.seen.splice(0), ...events, ...this.sockets.flatMap((socket, i) => logOf(socket).splice(0).map((line) => `${i + 1} ${line}`))];
  }
}

const cases = [...readCases()].filter(([, { isRedirected }]) => !isRedirected);
assert.ok(cases.length > 0);
for (const [name, { steps }] of cases) {
  test(name, () => {
    const run = new Run();
    for (const { verb, words, want } of steps) {
      if (verb === "poll") assert.deepEqual(run.report(Number(words[0])), want);
      else run.take(verb, words, words);
    }
  });
}
