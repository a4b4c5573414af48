import { $, ask, counted } from "./common.js";

/** The windows that the user has ticked, which outlast any filter, and saving them as clips. */
export class Selection {
  #rows = new Set();

  constructor(most, onChange) {
    Object.assign(this, { most, onChange });
    $("clear").onclick = () => this.#set([]);
    $("save").onclick = () => this.#save();
  }

  has(row) { return this.#rows.has(row); }
  add(rows) { this.#set([...this.#rows, ...rows]); }

  toggle(row) {
    this.#set(this.has(row) ? [...this.#rows].filter((other) => other !== row) : [...this.#rows, row]);
  }

  #set(rows) {
    const distinct = [...new Set(rows)];
    this.#rows = new Set(distinct.slice(0, this.most));
    this.#tell(distinct.length > this.most ? `One selection holds ${this.most} moments. Save these, and clear it.` : "");
    $("save").textContent = `Save ${counted(this.#rows.size, "clip")}`;
    $("save").hidden = $("clear").hidden = !this.#rows.size;
    this.onChange();
  }

  #tell(words) {
    $("saved").textContent = words;
    $("saved").hidden = !words;
  }

  async #save() {
    $("save").disabled = true;
    this.#tell("Cutting the clips…");
    try {
      const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify([...this.#rows]) };
      const { folder, clips } = await (await ask("clips", request)).json();
      this.#tell(`Saved ${counted(clips, "clip")} and clips.csv in ${folder}`);
    } catch (error) {
      this.#tell(error.message);
    }
    $("save").disabled = false;
  }
}
