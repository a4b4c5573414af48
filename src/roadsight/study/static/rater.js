// The rater's way from consent to the completion code.

import { request, sleep } from "./network.js";
import * as player from "./player.js";
import { $, busy, hasWord, interrupt, nextAction, show, tell, useWords, word } from "./screen.js";
import * as session from "./session.js";

const PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc=";
const NEVER = new Promise(() => {});
/** A pause or a break to show before the next pair: its heading and its text. */
let interlude = null;

function label() {
  const { label = "" } = session.state ?? {};
  return label && session.name && !session.fromProlific ? `${label} (${session.name})` : label;
}

/** The buttons that a rater has on every page. */
function ownButtons() {
  $("take-back").disabled = !session.canTakeBack();
  const { label, stage } = session.state;
  return [label && "withdraw", ["judging", "finished"].includes(stage) && "take-back"];
}

async function welcome() {
  const form = $("welcome");
  show("welcome");
  await new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      $("unanswered").hidden = form.checkValidity();
      if (form.checkValidity()) resolve();
    };
  });
  const licence = new FormData(form).get("licence");
  await session.join(licence && licence === "yes", form.dataset.digest);
}

function allowAnswer(allowed, prompt) {
  $("left").disabled = $("right").disabled = !allowed;
  $("prompt").textContent = prompt && word(prompt);
}

function showProgress(offer) {
  const { practice_pairs: practice, pairs } = session.state;
  const done = offer.position - practice;
  $("count").textContent =
    done < 0
      ? word("practice_count", { number: offer.position + 1, total: practice })
      : word("pair_count", { number: done + 1, total: pairs });
  Object.assign($("progress"), { max: pairs, value: Math.max(done, 0) });
}

/** Play a pair until the rater acts. Resolve with the action, and the time since playing began. */
async function ask(offer) {
  showProgress(offer);
  allowAnswer(false, "loading");
  $("pair").classList.add("loading");
  show("judging", ownButtons(), label());
  const stop = new AbortController();
  let startedAt;
  const playing = player.prepare(offer, stop.signal).then(async () => {
    if (stop.signal.aborted || document.hidden) return "pause";
    $("pair").classList.remove("loading");
    allowAnswer(false, "watch");
    await player.play(stop.signal, {
      started: () => (startedAt = performance.now()),
      seen: () => $("left").disabled && allowAnswer(true, "choose"),
    });
    return NEVER;
  });
  try {
    return [await Promise.race([nextAction(), playing]), (performance.now() - startedAt) / 1000];
  } finally {
    stop.abort();
    allowAnswer(false, "");
  }
}

function restAfter(offer, { practice_pairs: practice, pairs: total }) {
  const number = offer.position + 1 - practice;
  if (number === 0) return ["practice_over", word("practice_over_text", { total })];
  const isDue = number > 0 && number < total && number % wording.break_every === 0;
  return isDue ? ["break", word("break_text", { number, total })] : null;
}

async function judge() {
  if (interlude) {
    const [heading, text] = interlude;
    const action = await tell(heading, [text], { buttons: ["continue", ...ownButtons()], label: label() });
    if (action !== "withdraw") interlude = null;
    return action;
  }
  const [offer] = session.openOffers();
  if (!offer) {
    $("pair").classList.add("loading");
    allowAnswer(false, "saving");
    show("judging", ownButtons(), label());
    return Promise.race([nextAction(), session.saved]);
  }
  const counts = session.state;
  player.preload(session.openOffers());
  let action, seconds;
  try {
    [action, seconds] = await ask(offer);
  } catch (error) {
    if (error.message === "missing_clip" && (await session.replace(offer))) return undefined;
    throw error;
  }
  if (action !== "left" && action !== "right") return action;
  session.answer(offer, action, seconds);
  // The reply names the pair after next, which then loads while the rater watches.
  session.saved.then(() => (session.state.label ? player.preload(session.openOffers()) : interrupt()));
  interlude = restAfter(offer, counts);
  $("take-back").disabled = false;
  $(action).classList.add("chosen");
  const next = await Promise.race([nextAction(), sleep(150)]);
  $(action).classList.remove("chosen");
  return next;
}

/** The last page, for those who finished, were turned away, found no place or withdrew. */
function finish() {
  const { stage, code = "", turnedAway } = session.state;
  // Never after being turned away, or it would let the same person straight back in.
  const mayHandOver = stage === "withdrawn" ? !turnedAway && !session.fromProlific : stage === "finished" && !session.name;
  const buttons = [...ownButtons(), mayHandOver && "next-rater"];
  const paragraphs = [word(`${stage}_text`)];
  if (session.fromProlific && code) {
    buttons.push("prolific");
    $("prolific").href = PROLIFIC_RETURN + encodeURIComponent(code);
  }
  if (session.fromProlific && stage !== "finished") paragraphs.push(word(code ? "prolific_with_code" : "prolific_without_code"));
  if (code) paragraphs.push(word(stage === "finished" ? "completion_code_is" : "other_code_is"));
  return tell(stage, paragraphs, { code, buttons, label: label() });
}

async function confirmed(what, options = {}) {
  const yes = `${what.replace("_", "-")}-yes`;
  const asked = tell(`${what}_question`, [word(`${what}_text`)], { buttons: ["cancel", yes], label: label(), ...options });
  return (await asked) === yes;
}

const ACTIONS = {
  pause: () => (interlude = ["paused", wording.instructions]),
  "take-back": () => {
    interlude = null;
    return busy(session.takeBack());
  },
  withdraw: async () => {
    try {
      if (await confirmed("withdraw")) await busy(session.withdraw());
    } catch (error) {
      if (error.message !== "withdraw_elsewhere") throw error;
      await tell("withdraw_question", [word("withdraw_elsewhere")], { buttons: ["cancel"], label: label() });
    }
  },
  "next-rater": async () => {
    if (!(await confirmed("next_rater", { code: session.state.code }))) return;
    session.forget();
    location.reload();
    await NEVER;
  },
};

async function fail(error) {
  const why = word(hasWord(error.message) ? error.message : "failed_text");
  const buttons = ["try-again", session.state?.label && "withdraw"];
  if ((await tell("failed", [why], { buttons, label: label() })) === "withdraw") await ACTIONS.withdraw();
  location.reload();
}

const wording = await request("wording");
useWords(wording.words);
try {
  await session.resume();
  for (;;) {
    const screen = { welcome, judging: judge }[session.state.stage] ?? finish;
    await ACTIONS[await screen()]?.();
  }
} catch (error) {
  await fail(error);
}
