// The owner's live view of the study.

import { Refusal, request, sleep } from "./network.js";

const $ = (id) => document.getElementById(id);
const PAGE = 12;
const whole = (value) => value.toLocaleString("en");
const fixed = (value, digits, unit = "") => (value === null ? "–" : value.toFixed(digits) + unit);
const percent = (value) => fixed(value === null ? null : 100 * value, 0, "%");
let clips = [];
let start = 0;
let shownRaters;

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function fill(texts) {
  for (const [id, text] of Object.entries(texts)) if ($(id).textContent !== text) $(id).textContent = text;
}

async function showProgress() {
  const study = await request("progress");
  fill({
    title: study.title,
    reminders: study.reminders.join("\n"),
    erased: study.erased ? `; ${whole(study.erased)} more withdrawn, erased or reset` : "",
    link: new URL(`../../study/${study.key}/`, location.href).href,
    judgements: whole(study.judgements),
    goal: whole(study.goal),
    "per-clip": fixed((2 * study.judgements) / study.clips, 1),
    "clip-count": whole(study.clips),
    "rater-count": whole(study.raters),
    "at-work": whole(study.raters_at_work),
  });
  Object.assign($("progress"), { max: study.goal, value: study.judgements });
}

function actionButton(text, path, body, question) {
  const button = make("button", { className: question ? "danger" : "" }, text);
  button.onclick = async () => {
    if (question && !confirm(question)) return;
    button.disabled = true;
    try {
      await request(path, { body, read: "text", timeoutMs: 60000, refusals: [404] });
    } catch (error) {
      // The rater has gone meanwhile, which the new figures will show.
      if (!(error instanceof Refusal)) throw error;
    }
    await Promise.all([showProgress(), showAnalysis()]);
  };
  return button;
}

function raterRow(rater) {
  const who = { rater: rater.rater };
  const question = `Erase ${rater.rater} (${rater.label}) with all their votes? This cannot be undone. Earlier exports and backups will still hold them.`;
  const buttons = [
    rater.state === "screened out"
      ? actionButton("Reset", "reset", who)
      : actionButton(rater.excluded ? "Include" : "Exclude", "exclusion", { ...who, excluded: !rater.excluded }),
    actionButton("Erase", "erasure", who, question),
  ];
  const cells = [
    rater.rater,
    rater.label,
    rater.flag,
    rater.excluded ? "excluded" : rater.state,
    `${rater.answered} of ${rater.pairs}`,
    percent(rater.agreement_left_out),
    rater.checked ? `${fixed(rater.attention, 2)} ± ${fixed(rater.attention_error, 2)}` : rater.answered ? "too few" : "–",
    rater.checks ? `${Math.round(rater.checks * rater.checks_consistent)} of ${rater.checks}` : "–",
    percent(rater.left_share),
    fixed(rater.median_response_s, 1, " s"),
  ].map((text) => make("td", {}, text));
  const headings = document.querySelectorAll("th");
  cells.forEach((cell, index) => index > 3 && (cell.dataset.name = headings[index].textContent));
  return make("tr", { className: rater.excluded ? "excluded" : "" }, ...cells, make("td", {}, ...buttons));
}

function clipFigure(clip) {
  const src = `clips/${clip.alias}`;
  const picture = clip.alias.endsWith(".jpg")
    ? make("img", { src, alt: "" })
    : make("video", { src, muted: true, loop: true, playsInline: true, autoplay: true, controls: true });
  return make("figure", { alias: clip.alias }, picture, make("figcaption"));
}

function showClips(from = start) {
  const last = Math.max(0, Math.ceil(clips.length / PAGE) - 1) * PAGE;
  start = Math.max(0, Math.min(from, last));
  const page = clips.slice(start, start + PAGE);
  // Keeping the figures that stay lets a video go on playing.
  const old = [...$("clips").children];
  const figures = page.map((clip, index) => {
    const figure = old.find(({ alias }) => alias === clip.alias) ?? clipFigure(clip);
    const rating = clip.mu === null ? "Not judged yet" : `${fixed(clip.mu, 1)} ± ${fixed(clip.sigma, 1)}, judged ${clip.comparisons === 1 ? "once" : `${clip.comparisons} times`}`;
    figure.lastChild.textContent = `${start + index + 1}. ${clip.item}\n${rating}`;
    return figure;
  });
  if (old.length !== figures.length || old.some((figure, index) => figure !== figures[index])) {
    $("clips").replaceChildren(...figures);
  }
  fill({ page: `${start + 1} to ${start + page.length} of ${whole(clips.length)}` });
  $("first").disabled = $("previous").disabled = start === 0;
  $("next").disabled = $("last").disabled = start === last;
}

async function showAnalysis() {
  const analysis = await request("analysis", { timeoutMs: 300000 });
  const unchecked = analysis.raters.filter((rater) => rater.answered && !rater.checked).length;
  fill({
    unchecked: unchecked ? `Raters with too few judgements to check against the others: ${whole(unchecked)}.` : "",
    reliability: fixed(analysis.reliability, 2),
    "left-share": percent(analysis.left_share),
    advice: analysis.advice
      ? `${analysis.advice} (Measured at ${whole(analysis.judgements)} judgements.)`
      : "There are too few judgements to measure reliability.",
    groups: `The clips still form ${analysis.groups} separate groups, whose ratings cannot be compared yet.`,
  });
  $("groups").hidden = analysis.groups === 1;
  if (JSON.stringify(analysis.raters) !== shownRaters) {
    shownRaters = JSON.stringify(analysis.raters);
    const flaggedFirst = analysis.raters.sort((one, other) => Boolean(other.flag) - Boolean(one.flag));
    $("raters").replaceChildren(...flaggedFirst.map(raterRow));
  }
  clips = analysis.clips;
  showClips();
}

async function repeat(update, everyMs) {
  for (;;) {
    if (!document.hidden) await update();
    await sleep(everyMs);
  }
}

$("first").onclick = () => showClips(0);
$("previous").onclick = () => showClips(start - PAGE);
$("next").onclick = () => showClips(start + PAGE);
$("last").onclick = () => showClips(Infinity);
repeat(showProgress, 3000);
repeat(showAnalysis, 5000);
