// Requests that wait out a dropped connection or a restarting server.

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The server understood the request and said no, so repeating it cannot help. */
export class Refusal extends Error {}

let failing = 0;

function countFailing(change) {
  failing += change;
  document.getElementById("notice").hidden = failing === 0;
}

async function attempt(path, body, read, timeoutMs, refusals) {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), timeoutMs);
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(path, { signal: stop.signal, ...(body && post) });
    if (response.ok) return await response[read]();
    // A proxy's error page is not JSON, so it fails here and is tried again.
    if (refusals.includes(response.status)) throw new Refusal((await response.json()).detail);
    throw new Error(`status ${response.status}`);
  } finally {
    clearTimeout(timer);
  }
}

export async function request(path, { body, read = "json", timeoutMs = 10000, refusals = [403, 422] } = {}) {
  let failures = 0;
  try {
    for (;;) {
      try {
        return await attempt(path, body, read, timeoutMs, refusals);
      } catch (error) {
        if (error instanceof Refusal) throw error;
        if (failures++ === 0) countFailing(1);
        await sleep(Math.min(200 * 2 ** failures, 4000) * (0.5 + Math.random() / 2));
      }
    }
  } finally {
    if (failures) countFailing(-1);
  }
}
