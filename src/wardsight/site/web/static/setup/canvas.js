// The room's line drawing with its shapes. The chosen shape has handles, for a mouse, a finger or the arrow keys.

import { percent } from "../format.js";
import { html, useLayoutEffect, useRef } from "../ui.js";
import { labelOf, middle, moved } from "./shapes.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.01, LARGE_STEP = 0.05, FEWEST_CORNERS = 3, MOST_CORNERS = 100;
const NO_DRAWING = { width: 480, height: 300, path: "" };

const at = ([x, y]) => ({ left: `${100 * x}%`, top: `${100 * y}%` });
const spoken = ([x, y]) => `${percent(x)} across, ${percent(y)} down`;

/** `turn` is the clockwise degrees by which the picture has been turned since it was drawn. */
export function Canvas({ drawing = NO_DRAWING, turn, shapes, chosen, onChoose, onChange }) {
  const canvas = useRef(), drag = useRef(null), toFocus = useRef(null);
  const [width, height] = turn % 180 ? [drawing.height, drawing.width] : [drawing.width, drawing.height];
  useLayoutEffect(() => {
    if (toFocus.current !== null) canvas.current.querySelectorAll(".corner")[toFocus.current]?.focus();
    toFocus.current = null;
  });

  /** The handlers that move one corner of a shape, or with no `corner` the whole of it. */
  function mover(shape, corner) {
    const shift = (polygon, step) =>
      onChange(shape, corner === undefined ? moved(polygon, step) : polygon.with(corner, moved([polygon[corner]], step)[0]));
    return {
      onPointerDown(event) {
        event.currentTarget.setPointerCapture(event.pointerId);
        drag.current = { x: event.clientX, y: event.clientY, polygon: shape.polygon };
      },
      onPointerMove({ clientX, clientY }) {
        const box = canvas.current.getBoundingClientRect(), from = drag.current;
        if (from) shift(from.polygon, [(clientX - from.x) / box.width, (clientY - from.y) / box.height]);
      },
      onLostPointerCapture: () => (drag.current = null),
      onKeyDown(event) {
        if (corner !== undefined && ["Delete", "Backspace"].includes(event.key)) removeCorner(corner);
        if (!ARROWS[event.key]) return;
        event.preventDefault();
        shift(shape.polygon, ARROWS[event.key].map(sign => sign * (event.shiftKey ? LARGE_STEP : STEP)));
      },
    };
  }
  function removeCorner(corner) {
    if (chosen.polygon.length <= FEWEST_CORNERS) return;
    toFocus.current = Math.max(corner - 1, 0);
    onChange(chosen, chosen.polygon.toSpliced(corner, 1));
  }
  function addCorner(place, corner) {
    toFocus.current = place;
    onChange(chosen, chosen.polygon.toSpliced(place, 0, moved([corner], [0, 0])[0]));
  }
  function handles(corner, place) {
    const { polygon } = chosen, side = middle([corner, polygon[(place + 1) % polygon.length]]);
    return html`
      <button type="button" class="handle corner" style=${at(corner)} aria-label="Corner ${place + 1}, ${spoken(corner)}"
        onDblClick=${() => removeCorner(place)} ...${mover(chosen, place)} />
      ${polygon.length < MOST_CORNERS && html`
        <button type="button" class="handle side" style=${at(side)} aria-label="Add a corner after corner ${place + 1}"
          onClick=${() => addCorner(place + 1, side)} />`}`;
  }
  const outline = shape => html`
    <polygon key=${shape.key} class="${shape.kind} ${shape === chosen ? "chosen" : ""}" points=${shape.polygon.map(([x, y]) => [x * width, y * height]).join(" ")}
      ...${shape === chosen ? mover(shape) : { onClick: () => onChoose(shape) }} />`;
  const placed = `translate(${width / 2} ${height / 2}) rotate(${turn}) translate(${-drawing.width / 2} ${-drawing.height / 2})`;
  return html`
    <div class="canvas" ref=${canvas} style=${{ "--ratio": width / height }}>
      <svg viewBox="0 0 ${width} ${height}" role="img" aria-label="A line drawing of the room, with what is marked in it">
        <path class="lines" d=${drawing.path} transform=${placed} />
        ${shapes.map(outline)}
      </svg>
      ${shapes.map(shape => shape !== chosen && html`<span class="tag" style=${at(middle(shape.polygon))}>${labelOf(shape, shapes)}</span>`)}
      ${chosen && html`
        <button type="button" class="handle tag" style=${at(middle(chosen.polygon))}
          aria-label="Move ${labelOf(chosen, shapes)}, ${spoken(middle(chosen.polygon))}" ...${mover(chosen)}>${labelOf(chosen, shapes)}</button>
        ${chosen.polygon.map(handles)}`}
    </div>`;
}
