// Who the rater is, and their answers until the server has acknowledged them.

import { Refusal, request } from "./network.js";

const query = new URLSearchParams([...new URLSearchParams(location.search)].map(([key, value]) => [key.toLowerCase(), value]));
// A link tried outside Prolific still holds its {{%PLACEHOLDERS%}}.
const parameter = (name) => (query.get(name.toLowerCase()) ?? "").replace(/^\{\{.*\}\}$/, "").trim();

export const fromProlific = Boolean(parameter("PROLIFIC_PID"));
export const name = parameter("PROLIFIC_PID") || parameter("rater");
const prefix = `roadsight ${location.pathname} ${JSON.stringify(name)}`;

/** A browser may refuse storage. The session then lasts until the page is closed. */
function stored(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

const randomToken = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
const token = stored((storage) => storage.getItem(`${prefix} token`)) ?? randomToken();
stored((storage) => storage.setItem(`${prefix} token`, token));
const visitor = {
  token,
  name,
  from_prolific: fromProlific,
  prolific_study: parameter("STUDY_ID"),
  prolific_session: parameter("SESSION_ID"),
};

const turn = (offer) => ({ token, offer: offer.id, taken_back: offer.taken_back });
// Each vote has its own key, so that two tabs cannot overwrite each other's.
const voteKey = (vote) => `${prefix} vote ${vote.offer} ${vote.taken_back}`;
/** Offers that have an answer which the server has yet to hear. */
const answered = new Set();
const replaced = new Map();
const MOST_REPLACEMENTS = 8;

/** Resolves once every answer given so far has been saved. */
export let saved;
/** The server's latest word on what comes next. */
export let state;

/** A refusal means that the offer is gone: another tab replaced it, or the rater was erased. */
async function sendTurn(path, body) {
  try {
    state = await request(path, { body });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const now = await request("resume", { body: visitor });
    state = now.label ? now : { stage: "withdrawn" };
  }
}

async function deliver(key, vote) {
  await sendTurn("vote", vote);
  answered.delete(key);
  stored((storage) => storage.removeItem(key));
}

export async function resume() {
  const withdrawn = stored((storage) => storage.getItem(`${prefix} withdrawn`));
  if (withdrawn) return void (state = JSON.parse(withdrawn));
  const entries = (stored(Object.entries) ?? []).filter(([key]) => key.startsWith(`${prefix} vote `));
  const votes = entries.map(([key, vote]) => [key, JSON.parse(vote)]);
  try {
    for (const [key, vote] of votes.sort(([, one], [, other]) => one.offer - other.offer)) await deliver(key, vote);
    state = await request("resume", { body: visitor });
  } catch (error) {
    // All that this request holds comes from the link.
    throw error.message === "used_id" ? error : new Error("bad_id");
  }
}

/** `shown` tells the server which wording of the consent was on this page. */
export async function join(licence, shown) {
  state = await request("join", { body: { ...visitor, consent: true, licence, shown } });
}

export function answer(offer, choice, seconds) {
  const vote = { ...turn(offer), choice, response_s: seconds };
  stored((storage) => storage.setItem(voteKey(vote), JSON.stringify(vote)));
  answered.add(voteKey(vote));
  saved = Promise.resolve(saved).then(() => deliver(voteKey(vote), vote));
}

export const openOffers = () => (state.offers ?? []).filter((offer) => !answered.has(voteKey(turn(offer))));

export const canTakeBack = () => answered.size > 0 || Boolean(state.last);

export async function takeBack() {
  await saved;
  if (state.last) await sendTurn("take-back", { token, ...state.last });
}

/** Ask for another pair in place of one with a missing clip. Resolves with false once that seems futile. */
export async function replace(offer) {
  await saved;
  const tries = (replaced.get(offer.position) ?? 0) + 1;
  replaced.set(offer.position, tries);
  await sendTurn("replace", turn(offer));
  return tries <= MOST_REPLACEMENTS;
}

/** The server forgets the rater, so only this browser can keep their code and their refusal. */
export async function withdraw() {
  await saved;
  const kept = { code: state.code, turnedAway: state.stage === "screened_out" };
  state = { ...(await request("withdraw", { body: { token }, timeoutMs: 60000 })), ...kept };
  stored((storage) => storage.setItem(`${prefix} withdrawn`, JSON.stringify(state)));
}

export const forget = () => stored((storage) => ["token", "withdrawn"].forEach((key) => storage.removeItem(`${prefix} ${key}`)));

addEventListener("beforeunload", (event) => answered.size && event.preventDefault());
