import { clamp, colour, handle, paper } from "./common.js";

const EQUATOR_M = 40_075_017, TILE = 256, DEEPEST = 19, CELL = 4, REACH = 14, MARGIN = 30;

/** Routes on the web map's unit square: the open drive as a line, and matching windows as dots. */
export class RouteMap {
  x = 0.5;
  y = 0.5;
  scale = TILE;
  dots = [];
  #images = new Map();
  #ground = document.createElement("canvas");

  constructor(canvas, tiles, { onPick, onMove }) {
    Object.assign(this, { canvas, tiles, onMove });
    handle(canvas, {
      click: (x, y) => this.#pick(x, y, onPick),
      drag: (dx, dy) => this.#look(this.x - dx / this.scale, this.y - dy / this.scale, this.scale),
      zoom: (factor, x, y) => this.zoom(factor, x, y),
    });
    new ResizeObserver(() => this.#look(this.x, this.y, this.scale)).observe(canvas);
  }

  get #size() { return [this.canvas.clientWidth, this.canvas.clientHeight]; }

  get view() {
    const [across, down] = this.#size.map((side) => side / 2 / this.scale);
    return [this.x - across, this.y - down, this.x + across, this.y + down];
  }

  get cells() { return this.#size.map((side) => clamp(Math.round(side / CELL), 1, 1000)); }

  open(drive) {
    this.drive = drive;
    this.redraw();
  }

  fitDrive() {
    const located = this.drive.windows.filter((one) => one.x != null);
    const edge = (pick, axis) => located.reduce((best, one) => pick(best, one[axis]), located[0][axis]);
    if (located.length) this.fit([edge(Math.min, "x"), edge(Math.min, "y"), edge(Math.max, "x"), edge(Math.max, "y")]);
  }

  fit([left, top, right, bottom]) {
    const [width, height] = this.#size.map((side) => side - 2 * MARGIN);
    const scale = Math.min(width / (right - left), height / (bottom - top), TILE * 2 ** 17);
    this.#look((left + right) / 2, (top + bottom) / 2, scale);
  }

  zoom(factor, x = this.#size[0] / 2, y = this.#size[1] / 2) {
    const scale = clamp(this.scale * factor, TILE, TILE * 2 ** DEEPEST), shift = 1 / this.scale - 1 / scale;
    this.#look(this.x + (x - this.#size[0] / 2) * shift, this.y + (y - this.#size[1] / 2) * shift, scale);
  }

  shows({ x, y }) {
    const [left, top, right, bottom] = this.view;
    return x > left && x < right && y > top && y < bottom;
  }

  /** The car, between the middles of the two windows around `time`. With `follow` it stays in view. */
  moveTo(time, follow) {
    const { windows } = this.drive, middle = (one) => (one.start_s + one.end_s) / 2;
    const at = Math.max(0, windows.findLastIndex((one) => middle(one) <= time));
    const [a, b] = [windows[at], windows[at + 1] ?? windows[at]];
    const share = clamp((time - middle(a)) / (middle(b) - middle(a) || 1), 0, 1), nearer = share < 0.5 ? a : b;
    const wasShown = this.car && this.shows(this.car);
    this.car = nearer.x == null ? null : a.x == null || b.x == null ? nearer : { x: a.x + share * (b.x - a.x), y: a.y + share * (b.y - a.y) };
    if (follow && wasShown && this.car && !this.shows(this.car)) this.#look(this.car.x, this.car.y, this.scale);
    this.#drawCar();
  }

  #look(x, y, scale) {
    Object.assign(this, { x: clamp(x, 0, 1), y: clamp(y, 0, 1), scale });
    this.redraw();
    this.onMove();
  }

  #at({ x, y }) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  }

  #pick(x, y, onPick) {
    const distance = (one) => Math.hypot(this.#at(one)[0] - x, this.#at(one)[1] - y);
    const nearest = (all) => all.reduce((best, one) => (distance(one) < (best ? distance(best) : REACH) ? one : best), null);
    // The open drive is drawn on top, so it is the one that a click on it means.
    const found = nearest(this.drive.windows.filter((one) => one.x != null)) ?? nearest(this.dots);
    if (found) onPick(found);
  }

  redraw() {
    [this.width, this.height] = this.#size;
    if (!this.width) return;
    const pen = paper(this.canvas);
    if (this.tiles) this.#drawTiles(pen);
    pen.globalAlpha = 0.7;
    for (const dot of this.dots) {
      pen.fillStyle = colour(dot.kind);
      pen.beginPath();
      pen.arc(...this.#at(dot), 2.2, 0, 7);
      pen.fill();
    }
    pen.globalAlpha = 1;
    if (this.drive) this.#drawDrive(pen);
    this.#drawRuler(pen);
    Object.assign(this.#ground, { width: this.canvas.width, height: this.canvas.height });
    this.#ground.getContext("2d").drawImage(this.canvas, 0, 0);
    this.#drawCar();
  }

  #drawCar() {
    if (!this.width) return;
    const pen = paper(this.canvas);
    pen.drawImage(this.#ground, 0, 0, this.width, this.height);
    if (!this.car) return;
    Object.assign(pen, { fillStyle: colour("ink"), strokeStyle: colour("paper"), lineWidth: 3 });
    pen.arc(...this.#at(this.car), 7, 0, 7);
    pen.fill();
    pen.stroke();
  }

  #drawDrive(pen) {
    const { windows } = this.drive;
    Object.assign(pen, { lineWidth: 5, lineCap: "round", lineJoin: "round" });
    const rank = (one) => (one.kind === "standing" ? -1e9 : (one.load ?? -2e9));
    for (const one of windows.filter(({ x }) => x != null).sort((a, b) => rank(a) - rank(b))) {
      const halfway = (step) => {
        const other = windows[one.row - windows[0].row + step];
        const joined = other?.x != null && Math.abs(other.x - one.x) < 0.5;
        return this.#at(joined ? { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2 } : one);
      };
      pen.strokeStyle = colour(one.kind);
      pen.beginPath();
      for (const point of [halfway(-1), this.#at(one), halfway(1)]) pen.lineTo(...point);
      pen.stroke();
    }
  }

  #drawRuler(pen) {
    const metres = EQUATOR_M / Math.cosh(2 * Math.PI * (0.5 - this.y)) / this.scale;
    const length = 10 ** Math.floor(Math.log10(150 * metres));
    pen.fillStyle = colour("soft");
    pen.fillRect(12, this.height - 10, length / metres, 2);
    pen.fillText(length >= 1000 ? `${length / 1000} km` : `${length} m`, 12, this.height - 15);
    pen.textAlign = "right";
    pen.fillText(this.tiles ? `Map: ${new URL(this.tiles).hostname}` : "↑ north", this.width - 10, this.height - 10);
  }

  #drawTiles(pen) {
    const z = clamp(Math.round(Math.log2(this.scale / TILE)), 0, DEEPEST), count = 2 ** z;
    const [left, top, right, bottom] = this.view.map((edge) => clamp(Math.floor(edge * count), 0, count - 1));
    pen.globalAlpha = 0.5;
    for (let x = left; x <= right; x++) {
      for (let y = top; y <= bottom; y++) {
        const image = this.#tile(this.tiles.replace("{z}", z).replace("{x}", x).replace("{y}", y));
        const side = this.scale / count;
        if (image.naturalWidth) pen.drawImage(image, ...this.#at({ x: x / count, y: y / count }), side, side);
      }
    }
  }

  #tile(address) {
    if (!this.#images.has(address)) {
      // Tile servers ask for a referrer. The origin alone does not hold the secret.
      const image = Object.assign(new Image(), { referrerPolicy: "origin", onload: () => this.redraw() });
      image.src = address;
      if (this.#images.size > 500) this.#images.delete(this.#images.keys().next().value);
      this.#images.set(address, image);
    }
    return this.#images.get(address);
  }
}
