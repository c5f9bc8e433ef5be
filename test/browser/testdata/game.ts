import { dial, type PlayerEvent, ThrongError } from "throng-player";

const player = dial("https://relay.example:4004", { data: "ann", redial: 30_000 });
const events: PlayerEvent[] = [...player.poll()];
for (const event of events) {
  if (event.kind === "state") new DataView(event.state.buffer).getFloat32(0, true);
  // @ts-expect-error A reset has no object.
  if (event.kind === "reset") console.log(event.object, ThrongError);
}
