export const $ = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((done) => setTimeout(done, ms));
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const colours = new Map();
export function colour(name) {
  if (!colours.has(name)) colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`));
  return colours.get(name);
}

export function clock(seconds) {
  const whole = Math.floor(seconds + 1e-3), two = (value) => String(value).padStart(2, "0");
  const minutes = Math.floor(whole / 60), hours = Math.floor(minutes / 60);
  return `${hours ? `${hours}:${two(minutes % 60)}` : minutes}:${two(whole % 60)}`;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Like fetch, but a failure is an error in words. */
export async function ask(path, options = {}) {
  const reply = await fetch(path, options).catch((error) => {
    throw options.signal?.aborted ? error : new Error("The viewer has stopped. Run roadsight view again.");
  });
  if (reply.ok) return reply;
  throw new Error((await reply.json().catch(() => ({}))).detail ?? "The viewer could not answer.");
}

export function say(words) {
  $("message").textContent = words;
  $("message").hidden = !words;
}

export function complain(error) {
  if (error.name !== "AbortError") say(error.message);
}

/** Each call cancels the work of the one before, so that an old answer never lands on a new one. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

export function showBlob(element, blob) {
  URL.revokeObjectURL(element.src);
  element.src = URL.createObjectURL(blob);
  element.hidden = false;
}

/** A cleared context that draws in CSS pixels, sharp on any screen. */
export function paper(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return pen;
}

/** Tell a click from a drag, and pass on the wheel as a zoom about the pointer. */
export function handle(canvas, { click, drag, zoom }) {
  let last, moved;
  canvas.addEventListener("pointerdown", (event) => {
    [last, moved] = [event, false];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!last) return;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (!(moved ||= Math.hypot(dx, dy) > 4)) return;
    drag(dx, dy);
    last = event;
  });
  canvas.addEventListener("pointerup", (event) => {
    if (last && !moved) click(event.offsetX, event.offsetY);
    last = null;
  });
  canvas.addEventListener("pointercancel", () => (last = null));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(1.003 ** -clamp(event.deltaY, -150, 150), event.offsetX, event.offsetY);
  }, { passive: false });
}
