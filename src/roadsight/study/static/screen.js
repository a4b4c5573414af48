// What is on the rater's screen, in the study's own words, and what they press.

export const $ = (id) => document.getElementById(id);
const STACKED = matchMedia("(orientation: portrait)");
let words = {};
let act = () => {};

export const useWords = (given) => (words = given);
export const hasWord = (name) => Object.hasOwn(words, name);
export const word = (name, values = {}) => words[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);

/** Resolves with the id of the next button that is pressed. */
export const nextAction = () => new Promise((resolve) => (act = resolve));

/** Make `nextAction` resolve with nothing. */
export const interrupt = () => act();

/** Show one screen with these of the optional buttons, and the rater's label if they have one. */
export function show(screen, buttons = [], label = "") {
  for (const id of ["welcome", "judging", "message"]) $(id).hidden = id !== screen;
  for (const node of document.querySelectorAll("#choices > *, #footer > button")) node.hidden = !buttons.includes(node.id);
  $("label").textContent = label && word("your_label", { label });
  $("footer").hidden = screen === "welcome";
}

export function tell(heading, paragraphs, { code = "", buttons = [], label = "" }) {
  $("heading").textContent = word(heading);
  $("text").textContent = paragraphs.filter(Boolean).join("\n\n");
  $("code").textContent = code;
  $("code").hidden = !code;
  show("message", buttons, label);
  $(["continue", "cancel"].find((id) => buttons.includes(id)) ?? "heading").focus();
  return nextAction();
}

/** Take no input until the server has answered. */
export async function busy(work) {
  $("main").inert = true;
  try {
    return await work;
  } finally {
    $("main").inert = false;
  }
}

function buttonFor(key) {
  const always = { ArrowLeft: "left", ArrowRight: "right", Backspace: "take-back" };
  const stacked = STACKED.matches ? { ArrowUp: "left", ArrowDown: "right" } : {};
  return $({ ...always, ...stacked }[key]);
}

for (const button of document.querySelectorAll("[data-action]")) button.onclick = () => act(button.id);

addEventListener("keydown", (event) => {
  const button = buttonFor(event.key);
  if (!button?.offsetParent || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});

document.addEventListener("visibilitychange", () => document.hidden && !$("judging").hidden && act("pause"));
