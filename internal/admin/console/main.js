// The console polls, and only while it can be seen: a closed or hidden page costs the relay nothing.
import * as api from "./api.js";
import { linkedPlayer, refreshZones } from "./cluster.js";
import { byId, find, messageOf, write } from "./dom.js";
import * as format from "./format.js";
import { WorldMap } from "./map.js";
import { ObjectCard } from "./object.js";
import { Overview } from "./overview.js";
import { PlayerCard } from "./player.js";
import { Players } from "./players.js";
import { Timeline } from "./timeline.js";

const login = find("login", HTMLDialogElement);
const overview = new Overview();
const playerCard = new PlayerCard((player) => map.reveal(player));
const timeline = new Timeline();
const objectCard = new ObjectCard();
const players = new Players({
  onChoose: (player) => playerCard.choose(player),
  isChosen: (player) => playerCard.isChosen(player),
});
const map = new WorldMap({
  onPlayer: (id) => playerCard.choose(id ? { id } : null),
  onObject: (id) => objectCard.choose(id),
});

/** @type {Map<() => Promise<void>, unknown>} */
const failures = new Map(); // of the tasks whose last run failed

async function refreshMap() {
  const { room } = map;
  const [snapshot, player] = await Promise.all([api.map(room), playerCard.follow(objectCard.chosen, overview.status?.zone ?? ""), objectCard.follow()]);
  if (room === map.room) map.show(snapshot, player);
}

/** Runs task again and again, never two at once, so that a slow relay is asked less often.
 *  @param {number} pauseMs @param {() => Promise<void>} task */
async function poll(pauseMs, task) {
  for (;;) {
    if (!document.hidden && !login.open) {
      await task().then(() => failures.delete(task), (error) => (api.isRefusal(error, 401) ? askForToken() : failures.set(task, error)));
      showState();
    }
    await new Promise((resolve) => setTimeout(resolve, failures.has(task) ? 1000 : pauseMs));
  }
}

function showState() {
  const [[failure], { status }] = [failures.values(), overview];
  document.body.classList.toggle("stale", failures.size > 0);
  if (!failure && !status) return;
  const [tone, text] = failure || !status ? ["error", messageOf(failure)] : [status.ready ? "good" : "warn", format.state(status)];
  byId("state").className = `pill ${tone}`;
  write(byId("state"), text);
}

function askForToken() {
  byId("login-error").hidden = !api.hasToken();
  if (!login.open) login.showModal();
}

byId("login-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = find("token", HTMLInputElement);
  api.setToken(input.value);
  input.value = "";
  login.close();
});

addEventListener("hashchange", () => playerCard.choose(linkedPlayer()));
playerCard.choose(linkedPlayer());

poll(1000, () => overview.refresh());
poll(1000, () => players.refresh());
poll(250, refreshMap);
poll(250, () => timeline.refresh());
poll(2000, () => refreshZones(overview.status));
