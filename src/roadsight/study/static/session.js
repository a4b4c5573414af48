// Who the rater is, and their answers until the server has acknowledged them.

import { request } from "./network.js";

const query = new URLSearchParams(location.search);
// A link tried outside Prolific still holds its {{%PLACEHOLDERS%}}.
const parameter = (name) => (query.get(name) ?? "").replace(/^\{\{.*\}\}$/, "").trim();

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
const visitor = { token, name, prolific_study: parameter("STUDY_ID"), prolific_session: parameter("SESSION_ID") };

// Each vote has its own key, so that two tabs cannot overwrite each other's.
const voteKey = (vote) => `${prefix} vote ${vote.offer}`;
const answered = new Set();
let unsent = 0;

/** Resolves once every answer given so far has been saved. */
export let saved;
/** The server's latest word on what comes next. */
export let state;

async function deliver(vote) {
  try {
    state = await request("vote", { body: vote });
  } finally {
    // The request ends only once the vote is saved, or refused for good.
    stored((storage) => storage.removeItem(voteKey(vote)));
  }
}

export async function resume() {
  const entries = stored(Object.entries) ?? [];
  const votes = entries.filter(([key]) => key.startsWith(`${prefix} vote `)).map(([, vote]) => JSON.parse(vote));
  for (const vote of votes.sort((one, other) => one.offer - other.offer)) await deliver(vote);
  state = await request("resume", { body: visitor });
}

export async function join(licence) {
  state = await request("join", { body: { ...visitor, consent: true, licence } });
}

export function answer(offer, choice, seconds) {
  const vote = { token, offer: offer.id, choice, response_s: seconds };
  stored((storage) => storage.setItem(voteKey(vote), JSON.stringify(vote)));
  answered.add(offer.id);
  unsent += 1;
  saved = Promise.resolve(saved).then(() => deliver(vote)).then(() => (unsent -= 1));
}

export const openOffers = () => (state.offers ?? []).filter((offer) => !answered.has(offer.id));

export const forget = () => stored((storage) => storage.removeItem(`${prefix} token`));

addEventListener("beforeunload", (event) => unsent && event.preventDefault());
