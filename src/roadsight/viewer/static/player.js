import { ask, latest } from "./common.js";

const AHEAD_S = 6, BEHIND_S = 60;
const once = (target, name) => new Promise((done) => target.addEventListener(name, done, { once: true }));

/** Plays a drive on the drive's own clock, from fragments that the server makes as they are needed. */
export class Player {
  #restart = latest();
  #drive;
  #target = null;

  constructor(video, onError) {
    this.video = video;
    this.onError = onError;
    video.addEventListener("seeked", () => (this.#target = null));
  }

  /** Where playback is, or where it is about to be. */
  get time() {
    return this.#target ?? this.video.currentTime;
  }

  get isSeeking() {
    return this.#target !== null && this.#drive !== null;
  }

  seek(drive, time) {
    const { buffered } = this.video;
    this.#target = time;
    const held = buffered.length && buffered.start(0) <= time && time < buffered.end(0) - 0.05;
    if (drive === this.#drive && held) {
      this.video.currentTime = time + 1e-3;
      return;
    }
    this.#drive = drive;
    const signal = this.#restart();
    this.#stream(drive, time, signal).catch((error) => {
      if (signal.aborted) return;
      this.#drive = null;
      this.onError(error);
    });
  }

  async #stream(drive, start, signal) {
    const { video } = this, source = new MediaSource();
    URL.revokeObjectURL(video.src);
    video.src = URL.createObjectURL(source);
    await once(source, "sourceopen");
    source.duration = drive.duration_s + 1;
    const buffer = source.addSourceBuffer('video/mp4; codecs="avc1.42C01F"');
    let at = start;
    do {
      const reply = await ask(`drives/${drive.drive}/video?at=${at}`, { signal });
      const data = await reply.arrayBuffer();
      buffer.timestampOffset = at;
      buffer.appendBuffer(data);
      await once(buffer, "updateend");
      signal.throwIfAborted();
      if (at === start) video.currentTime = start + 1e-3;
      at = Number(reply.headers.get("X-Until"));
      if (buffer.buffered.start(0) < this.time - 2 * BEHIND_S) {
        buffer.remove(0, this.time - BEHIND_S);
        await once(buffer, "updateend");
      }
      while (at - this.time > AHEAD_S && !signal.aborted) await once(video, "timeupdate");
    } while (at < drive.duration_s - 1e-3);
    source.endOfStream();
  }
}
