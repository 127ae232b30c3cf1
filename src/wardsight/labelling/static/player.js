// The playhead. It follows the clip's video, or a clock of its own for tracks, which have no pictures.

import { signal } from "../static/ui.js";

export const time = signal(0), length = signal(0), playing = signal(false), speed = signal(1);

let video = null, stopAt = Infinity, lastFrame = 0, request = 0;

/** The playhead's second at this moment. `time` has it only once a frame. */
export const now = () => (video?.readyState ? video.currentTime : time.value);

function advance(moment) {
  const elapsed = Math.max(moment - lastFrame, 0) / 1000;
  lastFrame = moment;
  time.value = video ? video.currentTime : Math.min(time.value + elapsed * speed.value, length.value);
  if (time.value >= Math.min(stopAt, length.value) || video?.ended) pause();
  else request = requestAnimationFrame(advance);
}

/** Play from the playhead, until this second or the end. */
export function play(until = Infinity) {
  if (!length.value) return;
  if (now() >= length.value - 0.05) seek(0);
  cancelAnimationFrame(request);
  stopAt = until;
  playing.value = true;
  lastFrame = performance.now();
  request = requestAnimationFrame(advance);
  // A browser plays no sound before the first key or click.
  video?.play().catch(error => error.name === "AbortError" || pause());
}

export function pause() {
  cancelAnimationFrame(request);
  playing.value = false;
  video?.pause();
}

export function seek(second) {
  time.value = Math.min(Math.max(second, 0), length.value);
  stopAt = Infinity;
  if (video) video.currentTime = time.value;
}

export function setSpeed(factor) {
  speed.value = factor;
  if (video) video.playbackRate = factor;
}

/** Start again with a video element whose length is known, or with the seconds of a clip that has none. */
export function load(element, seconds = element?.duration ?? 0) {
  pause();
  video = element;
  time.value = 0;
  length.value = seconds;
  setSpeed(speed.value);
}

export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${(tenths % 600 / 10).toFixed(1).padStart(4, "0")}`;
}
