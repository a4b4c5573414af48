import { clamp, clock, colour, handle, paper } from "./common.js";

const LEFT = 44, RIGHT = 12, TOP = 18, BOTTOM = 24, SHORTEST_S = 10;
const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const LAYERS = ["unscored", "standing", "low", "moderate", "high", "very-high"];

export const windowAt = (drive, time) =>
  drive.windows.findLast((one) => one.start_s <= time + 1e-3) ?? drive.windows[0];

export class Timeline {
  from = 0;
  span = 1;
  time = 0;
  #pointer = null;

  constructor(canvas, [low, high], onPick) {
    const range = high - low || 1;
    Object.assign(this, { canvas, low: low - 0.15 * range, high: high + 0.02 * range });
    handle(canvas, {
      click: (x) => onPick(this.#under(x)),
      drag: (dx) => this.#show(this.from - (dx / this.#width) * this.span, this.span),
      zoom: (factor, x) => this.zoom(factor, this.#timeAt(x)),
    });
    canvas.addEventListener("pointermove", (event) => this.#point(event.offsetX));
    canvas.addEventListener("pointerleave", () => this.#point(null));
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  open(drive) {
    this.drive = drive;
    this.#show(0, drive.duration_s);
  }

  zoom(factor, about = this.time) {
    const span = Math.min(Math.max(this.span / factor, SHORTEST_S), this.drive.duration_s);
    this.#show(about - ((about - this.from) * span) / this.span, span);
  }

  /** Follow the playhead, unless the user has panned away from it. */
  moveTo(time, jumped) {
    const shows = (at) => at >= this.from && at <= this.from + this.span;
    const follow = !shows(time) && (jumped || shows(this.time));
    this.time = time;
    this.#show(follow ? time - 0.1 * this.span : this.from, this.span);
  }

  get #width() { return this.canvas.clientWidth - LEFT - RIGHT; }
  #x(time) { return LEFT + ((time - this.from) / this.span) * this.#width; }
  #timeAt(x) { return this.from + clamp((x - LEFT) / this.#width, 0, 1) * this.span; }

  /** Where several windows share a pixel, the bar that shows is the highest. */
  #under(x) {
    const [first, last] = [x - 1, x + 1].map((edge) => windowAt(this.drive, this.#timeAt(edge)));
    if (last.row - first.row < 2) return windowAt(this.drive, this.#timeAt(x));
    const rank = (one) => [LAYERS.indexOf(one.kind), one.load];
    const higher = (a, b) => rank(a)[0] - rank(b)[0] || rank(a)[1] - rank(b)[1];
    return this.drive.windows.filter(({ row }) => row >= first.row && row <= last.row).sort(higher).at(-1);
  }

  #point(x) {
    this.#pointer = x;
    this.draw();
  }

  #show(from, span) {
    this.span = span;
    this.from = clamp(from, 0, this.drive.duration_s - span);
    this.draw();
  }

  draw() {
    if (!this.drive) return;
    const pen = paper(this.canvas), floor = this.canvas.clientHeight - BOTTOM;
    const y = (load) => floor - ((load - this.low) / (this.high - this.low)) * (floor - TOP);
    this.#drawAxes(pen, y, floor);
    pen.save();
    pen.rect(LEFT - 1, 0, this.#width + 2, floor + 4);
    pen.clip();
    this.#drawBars(pen, y, floor);
    pen.fillStyle = colour("ink");
    pen.fillRect(this.#x(this.time) - 1, 4, 2, floor);
    pen.restore();
    if (this.#pointer !== null) this.#drawTip(pen, this.#under(this.#pointer));
  }

  #drawAxes(pen, y, floor) {
    const power = 10 ** Math.floor(Math.log10((this.high - this.low) / 4));
    const step = [1, 2, 5, 10].map((n) => n * power).find((size) => (this.high - this.low) / size <= 5);
    pen.textAlign = "right";
    for (let load = Math.ceil(this.low / step) * step; load <= this.high; load += step) {
      pen.fillStyle = colour("line");
      pen.fillRect(LEFT, y(load), this.#width, 1);
      pen.fillStyle = colour("soft");
      pen.fillText(+load.toPrecision(4), LEFT - 6, y(load) + 4);
    }
    pen.textAlign = "center";
    const tick = TICKS_S.find((seconds) => (seconds / this.span) * this.#width > 64) ?? this.span;
    for (let time = Math.ceil(this.from / tick) * tick; this.#x(time) < LEFT + this.#width - 6; time += tick) {
      pen.fillText(clock(time), this.#x(time), floor + 16);
    }
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText("Load", -(floor + TOP) / 2, 14);
    pen.restore();
  }

  #drawBars(pen, y, floor) {
    const { windows, peaks } = this.drive, paths = new Map();
    windows.forEach((one, at) => {
      const left = this.#x(one.start_s), width = this.#x(Math.min(one.end_s, windows[at + 1]?.start_s ?? Infinity)) - left;
      if (left + width < LEFT || left > LEFT + this.#width) return;
      const top = one.load === null ? floor - 3 : y(one.load), key = `${one.kind} ${one.status === "unfamiliar"}`;
      if (!paths.has(key)) paths.set(key, new Path2D());
      paths.get(key).rect(left, top, width > 5 ? width - 1 : Math.max(width, 1), floor - top);
    });
    for (const kind of LAYERS) {
      for (const pale of [true, false]) {
        pen.fillStyle = colour(kind);
        pen.globalAlpha = pale ? 0.45 : 1;
        pen.fill(paths.get(`${kind} ${pale}`) ?? new Path2D());
      }
    }
    pen.fillStyle = colour("ink");
    for (const peak of peaks.map((row) => windows[row - windows[0].row])) {
      const next = windows[peak.row - windows[0].row + 1]?.start_s ?? Infinity;
      pen.beginPath();
      pen.arc(this.#x((peak.start_s + Math.min(peak.end_s, next)) / 2), y(peak.load) - 6, 2, 0, 7);
      pen.fill();
    }
  }

  #drawTip(pen, one) {
    const load = one.load === null ? `not scored: ${one.status.replaceAll("_", " ")}` : `load ${one.load.toFixed(1)}`;
    const words = [clock(one.start_s), load, one.reasons].filter(Boolean).join(" · ");
    const width = pen.measureText(words).width + 12;
    const left = clamp(this.#pointer - width / 2, 2, this.canvas.clientWidth - width - 2);
    pen.fillStyle = colour("ink");
    pen.fillRect(left, 2, width, 18);
    pen.fillStyle = colour("paper");
    pen.fillText(words, left + width / 2, 15);
  }
}
