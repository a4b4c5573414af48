import { $, ask, clock, colour, complain, counted, latest, pause, showBlob } from "./common.js";

// Each picture is decoded on request, and playback must not wait behind a page of them.
const PICTURES_AT_ONCE = 2, HOVER_MS = 200;

/** The moments that match the filters, as cards that play under the pointer. */
export class Grid {
  moments = [];
  #restart = latest();
  #hover = latest();
  #waiting = [];
  #loading = 0;

  constructor(selection, onPick) {
    Object.assign(this, { selection, onPick });
    this.watcher = new IntersectionObserver((entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        this.watcher.unobserve(target);
        this.#waiting.push(target);
      }
      this.#loadPictures();
    });
    $("more").onclick = () => this.#extend(this.moments.length);
  }

  search(query) {
    this.query = query;
    return this.#extend(0);
  }

  mark(row = this.playing) {
    this.playing = row;
    for (const card of $("grid").children) {
      card.classList.toggle("playing", card.moment.row === row);
      card.querySelector("input").checked = this.selection.has(card.moment.row);
    }
  }

  async #extend(skip) {
    try {
      const found = await (await ask(`moments?${this.query}&skip=${skip}`, { signal: this.#restart() })).json();
      if (!skip) this.#clear();
      this.moments.push(...found.moments);
      $("grid").append(...found.moments.map((moment) => this.#card(moment)));
      $("more").hidden = !found.more;
      $("found").textContent = found.windows ? `${found.more ? "The first " : ""}${counted(this.moments.length, "moment")}` : "No moment matches.";
      this.mark();
    } catch (error) {
      complain(error);
    }
  }

  #clear() {
    for (const media of $("grid").querySelectorAll("[src]")) URL.revokeObjectURL(media.src);
    this.watcher.disconnect();
    [this.moments, this.#waiting] = [[], []];
    $("grid").replaceChildren();
    $("results").scrollTop = 0;
  }

  #card(moment) {
    const card = Object.assign($("card").content.firstElementChild.cloneNode(true), { moment });
    const [button, video, load, words, place, box] = card.querySelectorAll(".open, video, b, .words, .place, input");
    card.style.setProperty("--kind", colour(moment.kind));
    load.textContent = `${moment.load.toFixed(1)} ${moment.kind.replace("-", " ")}`;
    words.textContent = moment.reasons;
    place.textContent = [moment.video, clock(moment.start_s), moment.when.slice(0, 10)].filter(Boolean).join(" · ");
    button.onclick = () => this.onPick(moment);
    box.onchange = () => this.selection.toggle(moment.row);
    card.onpointerenter = (event) => event.pointerType === "mouse" && this.#preview(moment, video).catch(() => {});
    card.onpointerleave = () => {
      this.#hover();
      video.pause();
      video.hidden = true;
    };
    this.watcher.observe(card);
    return card;
  }

  async #preview({ row }, video) {
    const signal = this.#hover();
    await pause(HOVER_MS);
    signal.throwIfAborted();
    if (!video.src) showBlob(video, await (await ask(`windows/${row}/clip`, { signal })).blob());
    video.hidden = false;
    await video.play();
  }

  #loadPictures() {
    while (this.#waiting.length && this.#loading < PICTURES_AT_ONCE) {
      const card = this.#waiting.shift();
      this.#loading++;
      ask(`windows/${card.moment.row}/picture`)
        .then(async (reply) => showBlob(card.querySelector("img"), await reply.blob()))
        .catch(() => card.querySelector(".picture").classList.add("missing"))
        .finally(() => {
          this.#loading--;
          this.#loadPictures();
        });
    }
  }
}
