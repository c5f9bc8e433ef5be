// Holds the page's movement rule to the vectors that the Go one made. .ci/lint.d/js-demo bundles and runs it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { move, parseField } from "./src/rules.ts";

test("moves are those of the vectors, to the bit", () => {
  const lines = readFileSync("examples/arena/rules/testdata/moves.txt", "utf8").trim().split("\n").filter((line) => !line.startsWith("#"));
  assert.ok(lines.length > 0);
  for (const line of lines) {
    const [field, state, command] = line.split(" ").map((hex) => Buffer.from(hex, "hex"));
    const fires = move(parseField(field), state, command);
    assert.equal(`${state.toString("hex")} ${fires}`, line.split(" ").slice(3).join(" "), line);
  }
});
