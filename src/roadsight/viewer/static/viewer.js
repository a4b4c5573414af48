import { $, ask, clock, colour, complain, counted, latest, pause, say, showBlob } from "./common.js";
import { filterQuery, isAreaFiltered, setUpFilters } from "./filters.js";
import { Grid } from "./grid.js";
import { RouteMap } from "./map.js";
import { Player } from "./player.js";
import { Selection } from "./selection.js";
import { Timeline, windowAt } from "./timeline.js";

const POSTER_AFTER_MS = 120;

const overview = await (await ask("overview")).json();
const [opening, mapping, explaining] = [latest(), latest(), latest()];
const video = $("video");
let drive, current, mapTimer, wantsToPlay = false;

const player = new Player(video, (error) => {
  $("poster").hidden = true;
  complain(error);
});
const timeline = new Timeline($("timeline"), overview.loads, play);
const map = new RouteMap($("map"), overview.tiles, { onPick: play, onMove: mapMoved });
const selection = new Selection(overview.most_selected, () => describe(current));
const grid = new Grid(selection, (moment) => {
  play(moment);
  $("watch").scrollIntoView({ behavior: "smooth" });
});
const pressed = (id) => $(id).ariaPressed === "true";
const windowOf = (row) => drive.windows[row - drive.windows[0].row];

/** Go to a window, or with no `row` to its drive's peak. */
async function goTo({ drive: number, row }) {
  const signal = opening(), isNew = number !== drive?.drive;
  hideWhy();
  if (isNew) openDrive(await (await ask(`drives/${number}`, { signal })).json());
  const target = windowOf(row ?? drive.peaks[0]) ?? drive.windows[0];
  player.seek(drive, target.start_s);
  showPoster(target, signal).catch(() => {}); // the player says what is wrong
  setPlaying(wantsToPlay);
  if (overview.extent && !isAreaFiltered() && (isNew || (target.x != null && !map.shows(target)))) map.fitDrive();
  follow(true);
  history.replaceState(null, "", `#${number}/${target.row}`);
}

/** A long file takes a while to open, and a picture of the moment stands in until it plays. */
async function showPoster({ row }, signal) {
  $("poster").hidden = true;
  await pause(POSTER_AFTER_MS);
  if (!player.isSeeking) return;
  const picture = await (await ask(`windows/${row}/picture`, { signal })).blob();
  if (player.isSeeking) showBlob($("poster"), picture);
}

function goToAddress() {
  const [number, row] = (location.hash.match(/^#(\d+)\/(\d+)$/) ?? []).slice(1).map(Number);
  return goTo({ drive: number ?? overview.drives[0].drive, row }).catch(complain);
}

function play(target) {
  wantsToPlay = true;
  goTo(target).catch(complain);
}

function openDrive(opened) {
  drive = opened;
  if (!overview.drives.some((listed) => listed.drive === drive.drive)) {
    overview.drives.push(drive);
    $("drive").add(new Option(drive.name, drive.drive));
  }
  $("drive").value = drive.drive;
  timeline.open(drive);
  map.open(drive);
}

function setPlaying(playing) {
  wantsToPlay = playing;
  $("play").textContent = playing ? "Pause" : "Play";
  if (playing) video.play().catch(() => {}); // a later seek interrupts it
  else video.pause();
}

/** Bring the timeline, the map and the words to where the video is. */
function follow(jumped) {
  const { time } = player, under = windowAt(drive, time);
  timeline.moveTo(time, jumped);
  if (overview.extent) map.moveTo(time, !isAreaFiltered());
  $("clock").textContent = `${clock(time)} / ${clock(drive.duration_s)}`;
  if (under !== current) describe(under);
}

function describe(one) {
  current = one;
  const scored = one.load !== null;
  $("gauge").style.setProperty("--kind", colour(one.kind));
  $("load").textContent = scored ? one.load.toFixed(1) : "–";
  $("band").textContent = scored ? one.band : "not scored";
  $("reasons").textContent = scored ? one.reasons || `${one.band} load` : `Not scored: ${one.status.replaceAll("_", " ")}`;
  $("facts").textContent = [
    scored && `Percentile ${one.percentile}`,
    one.motion,
    one.speed_kmh != null && `${Math.round(one.speed_kmh)} km/h`,
    one.latitude != null && `${one.latitude.toFixed(5)}, ${one.longitude.toFixed(5)}`,
    one.when,
    one.file && `${one.file} at ${clock(one.file_start_s)}`,
  ].filter(Boolean).join(" · ");
  $("why").disabled = $("keep").disabled = !scored;
  $("keep").ariaPressed = selection.has(one.row);
  grid.mark(one.row);
}

function hideWhy() {
  explaining();
  $("why").ariaPressed = false;
  $("overlay").hidden = true;
  $("overlay").pause();
  say("");
}

async function toggleWhy() {
  if (pressed("why")) return hideWhy();
  setPlaying(false);
  $("why").ariaPressed = true;
  say("Hiding each part of the picture in turn…");
  const reply = await ask(`windows/${current.row}/why`, { signal: explaining() });
  showBlob($("overlay"), await reply.blob());
  const doubt = reply.headers.get("X-Same-Model") === "true" ? "" : " This model may not be the one that gave the load.";
  say(`Hiding the orange regions lowers the load, and hiding blue ones raises it.${doubt}`);
}

function toPeak(direction) {
  const rows = drive.peaks.toSorted((a, b) => a - b);
  // Just after a peak has played, "previous" means the one before it.
  const before = rows.findLast((row) => windowOf(row).end_s + 1 < player.time);
  const row = direction > 0 ? (rows.find((one) => one > current.row) ?? rows[0]) : (before ?? rows.at(-1));
  if (row !== undefined) play(windowOf(row));
}

function search() {
  drawDots();
  return grid.search(filterQuery(map.view));
}

function mapMoved() {
  clearTimeout(mapTimer);
  mapTimer = setTimeout(isAreaFiltered() ? search : drawDots, 120);
}

async function drawDots() {
  if (!overview.extent) return;
  const query = filterQuery(map.view), [across, down] = map.cells;
  for (const edge of map.view) query.append("view", edge);
  try {
    const [x, y, kind, drives, rows] = await (await ask(`map?${query}&across=${across}&down=${down}`, { signal: mapping() })).json();
    map.dots = rows.map((row, at) => ({ x: x[at], y: y[at], kind: kind[at], drive: drives[at], row }));
    map.redraw();
  } catch (error) {
    complain(error);
  }
}

function togglePlay() {
  if (video.ended) return play(drive.windows[0]);
  if (pressed("why")) hideWhy();
  setPlaying(!wantsToPlay);
}

const step = (by) => goTo(windowOf(current.row + by) ?? current).catch(complain);
const actions = {
  play: togglePlay,
  screen: togglePlay,
  previous: () => toPeak(-1),
  next: () => toPeak(1),
  why: () => toggleWhy().catch(complain),
  keep: () => selection.toggle(current.row),
  "zoom-in": () => timeline.zoom(2),
  "zoom-out": () => timeline.zoom(0.5),
  "fit-drive": () => map.fitDrive(),
  "fit-all": () => map.fit(overview.extent),
  "map-in": () => map.zoom(2),
  "map-out": () => map.zoom(0.5),
  "keep-all": () => selection.add(grid.moments.map(({ row }) => row)),
};
const keys = { " ": "play", n: "next", p: "previous", w: "why", s: "keep", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out" };

for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
// A clicked control would keep the focus, and with it the space bar.
addEventListener("click", ({ target, detail }) => detail && target.closest("button, [type=checkbox]")?.blur());
addEventListener("keydown", (event) => {
  const isTaken = event.target.matches(event.key === " " ? "button, input, select" : "select, input:not([type=checkbox])");
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !drive) return;
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key], id = keys[event.key.toLowerCase()];
  if (by) step(by);
  if (id) $(id).click();
  if (by || id) event.preventDefault();
});
$("drive").onchange = () => {
  play({ drive: Number($("drive").value) });
  $("drive").blur();
};
video.onseeked = () => ($("poster").hidden = true);
video.onended = () => setPlaying(false);
video.requestVideoFrameCallback(function frame() {
  follow(false);
  video.requestVideoFrameCallback(frame);
});
video.ontimeupdate = () => follow(false);

const hours = overview.duration_s / 3600;
const length = hours >= 10 ? counted(Math.round(hours), "hour") : clock(overview.duration_s);
document.title = `${overview.title} · roadsight`;
$("title").textContent = `${overview.title} · ${counted(overview.drive_count, "drive")} · ${length}`;
$("accuracy").textContent = overview.accuracy;
$("drive").append(...overview.drives.map(({ name, drive: number }) => new Option(name, number)));
$("atlas").hidden = !overview.extent;
if (overview.extent) map.fit(overview.extent);
setUpFilters(overview, search);
onhashchange = goToAddress;
await goToAddress();
grid.search(filterQuery(map.view));
