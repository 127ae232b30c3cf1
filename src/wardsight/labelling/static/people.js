// The table holds a box for whoever acted, since person numbers change with the tracker. These go between the two.

import { people } from "./state.js";

const FPS = 10, BRIDGED = 4, SAME_PERSON = 0.3;

/** The people at a second, each as [number, box, stick figure]. A slow source has no frame at some ticks. */
export function peopleAt(second) {
  const tick = Math.floor(second * FPS + 0.01);
  for (let back = 0; back <= BRIDGED; back++) {
    const found = people.value?.people[tick - back];
    if (found) return found;
  }
  return [];
}

const median = values => values.sort((a, b) => a - b)[values.length >> 1];

/** Each person's usual box during a span, by their number. */
export function boxesIn([start, end]) {
  const seen = new Map(), last = Math.min(end, people.value?.seconds ?? 0) * FPS;
  for (let tick = Math.round(start * FPS); tick <= last; tick++) {
    for (const [number, box] of people.value.people[tick] ?? []) seen.get(number)?.push(box) ?? seen.set(number, [box]);
  }
  const usual = boxes => [0, 1, 2, 3].map(side => median(boxes.map(box => box[side])));
  return new Map([...seen].sort(([a], [b]) => a - b).map(([number, boxes]) => [number, usual(boxes)]));
}

function iou(a, b) {
  const area = ([x1, y1, x2, y2]) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);
  const shared = area([Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
  return shared / (area(a) + area(b) - shared);
}

/** The number of the person in an item's box, if anyone is. */
export function personOf({ span, box }) {
  if (!span || !box) return undefined;
  const fits = [...boxesIn(span)].map(([number, own]) => [iou(own, box), number]).filter(([fit]) => fit >= SAME_PERSON);
  return fits.sort(([a], [b]) => b - a)[0]?.[1];
}
