// The rater's way from consent to the completion code.

import { request, sleep } from "./network.js";
import * as player from "./player.js";
import * as session from "./session.js";

const $ = (id) => document.getElementById(id);
const KEYS = { ArrowLeft: "left", ArrowUp: "left", ArrowRight: "right", ArrowDown: "right" };
const PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc=";
let wording;

function show(screen) {
  for (const id of ["welcome", "judging", "message"]) $(id).hidden = id !== screen;
}

function tell(heading, text, { code = "", buttons = [] } = {}) {
  $("heading").textContent = heading;
  $("text").textContent = text;
  $("code").textContent = code;
  $("code").hidden = !code;
  for (const id of ["continue", "prolific", "next-rater"]) $(id).hidden = !buttons.includes(id);
  show("message");
}

function interlude(heading, text) {
  tell(heading, text, { buttons: ["continue"] });
  $("continue").focus();
  return new Promise((resolve) => ($("continue").onclick = resolve));
}

async function welcome() {
  $("licence").hidden = $("licence").disabled = !wording.licence_question;
  show("welcome");
  await new Promise((resolve) => {
    $("welcome").onsubmit = (event) => resolve(event.preventDefault());
  });
  const licence = new FormData($("welcome")).get("licence");
  await session.join(licence && licence === "yes");
}

function allowAnswer(allowed, prompt) {
  $("left").disabled = $("right").disabled = !allowed;
  $("prompt").textContent = prompt;
}

function showProgress(offer) {
  const { practice_pairs: practice, pairs } = session.state;
  const done = offer.position - practice;
  $("count").textContent =
    done < 0 ? `Practice ${offer.position + 1} of ${practice}` : `Pair ${done + 1} of ${pairs}`;
  Object.assign($("progress"), { max: pairs, value: Math.max(done, 0) });
}

/** Play a pair. Resolve with the answer, or with nothing if the rater pauses or looks away. */
async function ask(offer) {
  showProgress(offer);
  allowAnswer(false, "Loading…");
  $("pair").classList.add("loading");
  $("pause").disabled = true;
  show("judging");
  await player.prepare(offer);
  if (document.hidden) return undefined;
  const stop = new AbortController();
  const { signal } = stop;
  let startedAt;
  return new Promise((resolve, reject) => {
    const choose = (side) => {
      if (!$(side).disabled) resolve({ side, seconds: (performance.now() - startedAt) / 1000 });
    };
    for (const side of ["left", "right"]) $(side).addEventListener("click", () => choose(side), { signal });
    addEventListener("keydown", (event) => {
      if (!KEYS[event.key] || event.altKey || event.metaKey) return;
      event.preventDefault();
      if (!event.repeat) choose(KEYS[event.key]);
    }, { signal });
    $("pause").disabled = false;
    $("pause").addEventListener("click", () => resolve(), { signal });
    document.addEventListener("visibilitychange", () => resolve(), { signal });
    $("pair").classList.remove("loading");
    allowAnswer(false, "Watch both…");
    player.play(signal, {
      started: () => (startedAt = performance.now()),
      seen: () => $("left").disabled && allowAnswer(true, "Choose one."),
    }).catch(reject);
  }).finally(() => stop.abort());
}

async function restAfter(offer, { practice_pairs: practice, pairs }) {
  const done = offer.position + 1 - practice;
  if (done === 0) {
    await interlude("Practice is over", `From now on your answers count. There are ${pairs} pairs, and you can pause at any time.`);
  } else if (done > 0 && done < pairs && done % wording.break_every === 0) {
    await interlude("Time for a break", `You have done ${done} of ${pairs} pairs. Rest your eyes, and continue when you are ready.`);
  }
}

async function judge() {
  while (session.state.stage === "judging") {
    const [offer] = session.openOffers();
    if (!offer) {
      allowAnswer(false, "Saving your answers…");
      await session.saved;
      continue;
    }
    const counts = session.state;
    player.preload(session.openOffers());
    const answer = await ask(offer);
    if (!answer) {
      await interlude("Paused", wording.instructions);
      continue;
    }
    session.answer(offer, answer.side, answer.seconds);
    // The reply names the pair after next, which then loads while the rater watches.
    session.saved.then(() => player.preload(session.openOffers()), () => {});
    $(answer.side).classList.add("chosen");
    allowAnswer(false, "");
    await sleep(150);
    $(answer.side).classList.remove("chosen");
    await restAfter(offer, counts);
  }
}

function finish() {
  const { stage, code } = session.state;
  if (stage === "full") return tell("This study is full", "Thank you for your interest.");
  const buttons = session.fromProlific && code ? ["prolific"] : session.name ? [] : ["next-rater"];
  $("prolific").href = PROLIFIC_RETURN + encodeURIComponent(code);
  $("next-rater").onclick = () => {
    session.forget();
    location.reload();
  };
  const withCode = code ? " Your completion code is:" : "";
  if (stage === "finished") return tell("Thank you", `All your answers are saved.${withCode}`, { code, buttons });
  return tell("Thank you for your interest", `This study needs people who hold a driving licence.${withCode}`, { code, buttons });
}

try {
  [wording] = await Promise.all([request("wording"), session.resume()]);
  document.title = wording.title;
  for (const node of document.querySelectorAll("[data-wording]")) node.textContent = wording[node.dataset.wording];
  if (session.state.stage === "welcome") await welcome();
  await judge();
  finish();
} catch (error) {
  tell("The study cannot go on", error.message);
}
