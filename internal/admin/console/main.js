// The console polls, and only while it can be seen: a closed or hidden page costs the relay nothing.
import * as api from "./api.js";
import { byId, find, messageOf, write } from "./dom.js";
import { WorldMap } from "./map.js";
import { ObjectCard } from "./object.js";
import { Overview, refreshZones } from "./overview.js";
import { Players } from "./players.js";

const login = find("login", HTMLDialogElement);
const overview = new Overview();
const players = new Players((player) => map.reveal(player));
const card = new ObjectCard();
const map = new WorldMap({
  onPlayer: (id) => players.choose(id),
  onObject: (id) => {
    card.choose(id);
    players.explain(id);
  },
});

async function refreshMap() {
  const { room } = map;
  const [snapshot, player] = await Promise.all([api.map(room), players.follow(), card.follow()]);
  if (room === map.room) map.show(snapshot, player);
}

/** Runs task again and again, never two at once, so that a slow relay is asked less often.
 *  @param {number} pauseMs @param {() => Promise<void>} task */
async function poll(pauseMs, task) {
  for (;;) {
    if (!document.hidden && !login.open) await task().catch(showFailure);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

/** @param {unknown} error */
function showFailure(error) {
  if (error instanceof api.Refusal && error.status === 401) {
    byId("login-error").hidden = !api.hasToken();
    if (!login.open) login.showModal();
    return;
  }
  document.body.classList.add("stale");
  byId("state").className = "pill error";
  write(byId("state"), error instanceof api.Refusal ? error.message : "No answer");
  byId("state").title = messageOf(error);
}

byId("login-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = find("token", HTMLInputElement);
  api.setToken(input.value);
  input.value = "";
  login.close();
});

poll(1000, () => overview.refresh());
poll(1000, () => players.refresh());
poll(250, refreshMap);
poll(3000, refreshZones);
