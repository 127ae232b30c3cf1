// A camera's beds, zones, doors and masks as one list of shapes. Corners are shares of the picture, from its top left.

const STARTS = { bed: [0.35, 0.45, 0.65, 0.75], zone: [0.25, 0.25, 0.75, 0.75], door: [0.05, 0.15, 0.2, 0.85], mask: [0.7, 0.1, 0.9, 0.3] };
export const KINDS = Object.keys(STARTS);

let lastKey = 0;
const shape = (kind, fields) => ({ ...fields, kind, key: ++lastKey });
const rounded = share => Math.round(share * 1e4) / 1e4;
const within = (value, least, most) => Math.min(Math.max(value, least), most);

export const hasName = ({ kind }) => kind === "bed" || kind === "zone";

/** Return a camera's form as a draft, which has `shapes` in place of its zones, doors and masks. */
export function draftOf({ zones, doors, masks, ...rest }) {
  const plain = (kind, polygons) => polygons.map(polygon => shape(kind, { polygon }));
  return { ...rest, shapes: [...zones.map(zone => shape(zone.bed ? "bed" : "zone", zone)), ...plain("door", doors), ...plain("mask", masks)] };
}

export function formOf({ shapes, ...rest }) {
  const polygons = kind => shapes.filter(each => each.kind === kind).map(each => each.polygon);
  const zones = shapes.filter(hasName).map(({ name, polygon, kind, bed_exit }) => ({ name, polygon, bed: kind === "bed", bed_exit: bed_exit || null }));
  return { ...rest, bed_exit: rest.bed_exit || null, zones, doors: polygons("door"), masks: polygons("mask") };
}

/** Return a new rectangle. Its name is none of `taken`, since cameras that use one name share that zone. */
export function newShape(kind, taken) {
  const [left, top, right, bottom] = STARTS[kind], word = kind === "bed" ? "Bed" : "Zone";
  let number = 1;
  while (taken.some(name => name.toLowerCase() === `${kind} ${number}`)) number++;
  return shape(kind, { name: `${word} ${number}`, polygon: [[left, top], [right, top], [right, bottom], [left, bottom]] });
}

/** A person counts to the first zone that holds them, so a new bed goes before any zone that may lie around it. */
export function withShape(shapes, added) {
  const firstZone = added.kind === "bed" ? shapes.findIndex(each => each.kind === "zone") : -1;
  return shapes.toSpliced(firstZone < 0 ? shapes.length : firstZone, 0, added);
}

export function labelOf(one, shapes) {
  if (hasName(one)) return one.name || "No name";
  return `${one.kind === "door" ? "Door" : "Mask"} ${shapes.filter(each => each.kind === one.kind).indexOf(one) + 1}`;
}

export const middle = corners => [0, 1].map(axis => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);

/** Move corners together, as far as the picture's edges allow. */
export function moved(corners, step) {
  const allowed = step.map((share, axis) => {
    const places = corners.map(corner => corner[axis]);
    return within(share, -Math.min(...places), 1 - Math.max(...places));
  });
  return corners.map(corner => corner.map((share, axis) => within(rounded(share + allowed[axis]), 0, 1)));
}

/** Return where corners lie once their picture is turned clockwise by so many degrees. */
export function turned(corners, degrees) {
  const left = (degrees + 360) % 360;
  return left ? turned(corners.map(([x, y]) => [rounded(1 - y), x]), left - 90) : corners;
}
