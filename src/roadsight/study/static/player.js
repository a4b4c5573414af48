// Two clips, loaded whole, started together and looped together.

import { request, sleep } from "./network.js";

const STILL_MS = 1000;
const SIDES = ["left", "right"];
const element = (side, tag) => document.querySelector(`#${side} ${tag}`);
const playButton = document.getElementById("play");
const loaded = new Map();

function load(alias) {
  if (!loaded.has(alias)) {
    const blob = request(`clips/${alias}`, { read: "blob", timeoutMs: 120000, refusals: [404] });
    loaded.set(alias, blob.then(URL.createObjectURL));
    // A failure matters only once the clip is due, and by then it may be back.
    loaded.get(alias).catch(() => loaded.delete(alias));
  }
  return loaded.get(alias);
}

/** Fetch these offers' clips, and free all others. */
export function preload(offers) {
  const wanted = offers.flatMap((offer) => [offer.left, offer.right]);
  wanted.forEach(load);
  for (const [alias, url] of loaded) {
    if (!wanted.includes(alias)) {
      url.then(URL.revokeObjectURL, () => {});
      loaded.delete(alias);
    }
  }
}

const cannotPlay = () => new Error("cannot_play");

function next(target, event) {
  return new Promise((resolve, reject) => {
    target[`on${event}`] = resolve;
    target.onerror = () => reject(cannotPlay());
  });
}

const videos = () => SIDES.map((side) => element(side, "video")).filter((video) => !video.hidden);

export async function prepare(offer, signal) {
  await Promise.all(SIDES.map(async (side) => {
    const [video, picture] = [element(side, "video"), element(side, "img")];
    const url = await load(offer[side]);
    if (signal.aborted) return;
    video.hidden = offer[side].endsWith(".jpg");
    picture.hidden = !video.hidden;
    if (video.hidden) {
      picture.src = url;
      await picture.decode().catch(() => Promise.reject(cannotPlay()));
    } else {
      // iOS loads no further than this until a video is played.
      const ready = next(video, "loadedmetadata");
      video.src = url;
      video.load();
      await ready;
    }
  }));
}

async function start(signal) {
  for (const video of videos()) if (video.currentTime) video.currentTime = 0;
  try {
    await Promise.all(videos().map((video) => video.play()));
  } catch (error) {
    if (signal.aborted) return;
    if (error.name === "NotSupportedError") throw cannotPlay();
    // A phone that is saving power plays only after a tap.
    playButton.hidden = false;
    await new Promise((resolve) => (playButton.onclick = resolve));
    playButton.hidden = true;
    if (!signal.aborted) await start(signal);
  }
}

/** Loop until `signal` aborts. Call `started` as the pair starts, and `seen` after each pass. */
export async function play(signal, { started, seen }) {
  signal.onabort = () => {
    videos().forEach((video) => video.pause());
    playButton.hidden = true;
  };
  for (let pass = 0; !signal.aborted; pass++) {
    const ended = Promise.all(videos().map((video) => next(video, "ended")));
    await start(signal);
    if (pass === 0) started();
    await (videos().length ? ended : sleep(STILL_MS));
    if (!signal.aborted) seen();
  }
}
