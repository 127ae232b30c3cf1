// A bar chart of rates over time, drawn by uPlot. Time that was not watched is shaded, so that it never reads as zero.

import { day, formatTime } from "../format.js";
import { html, useLayoutEffect, useRef } from "../ui.js";
import uPlot from "../vendor/uplot.js";

const HEIGHT_REM = 10;
const DARK = matchMedia("screen and (prefers-color-scheme: dark)"); // which paper never is

function draw(element, { edges, ticks, rates, watched, baseline }) {
  const style = getComputedStyle(element), colour = name => style.getPropertyValue(`--${name}`);
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const top = 1.1 * Math.max(0.1, 1.4 * baseline, ...rates);
  const axis = { stroke: colour("faint"), font: `${0.8 * rem}px system-ui`, ticks: { show: false }, gap: 0.3 * rem };
  const bars = (fill, width) => ({ fill, width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [width, Infinity] }) });
  const middles = rates.map((_, bin) => (edges[bin] + edges[bin + 1]) / 2);
  const date = seconds => (element.clientWidth > 44 * rem ? day(1000 * seconds) : formatTime(1000 * seconds, { day: "numeric", month: "short" }));
  return new uPlot({
    width: element.clientWidth,
    height: HEIGHT_REM * rem,
    padding: [0.5 * rem, 1.4 * rem, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false, range: [edges[0], edges.at(-1)] }, y: { range: [0, top] } },
    axes: [
      { ...axis, size: 1.6 * rem, grid: { show: false }, splits: () => ticks, values: () => ticks.map(date) },
      { ...axis, size: 2.6 * rem, space: 2 * rem, grid: { stroke: colour("chart-grid"), width: 1 } },
    ],
    series: [
      {},
      bars(colour("chart-grid"), 1),
      bars(colour("chart-bar"), 0.7),
      { stroke: colour("ink"), width: 1.5, dash: [6, 5], points: { show: false } },
    ],
  }, [middles, watched.map(is => (is === false ? top : null)), rates.map(rate => rate === null ? null : Math.max(rate, top / 100)), rates.map(() => baseline)], element);
}

/**
 * `edges` bound the bins and `ticks` get a date, both in seconds since 1970. A rate is null where there is none, and
 * `watched` is false for a bin to shade. `label` says the same in words.
 */
export function RateChart({ label, ...data }) {
  const element = useRef();
  useLayoutEffect(() => {
    let chart, width;
    function redraw() {
      chart?.destroy();
      [chart, width] = [draw(element.current, data), element.current.clientWidth];
    }
    const observer = new ResizeObserver(() => width !== element.current.clientWidth && redraw());
    observer.observe(element.current);
    DARK.addEventListener("change", redraw);
    return () => {
      DARK.removeEventListener("change", redraw);
      observer.disconnect();
      chart?.destroy();
    };
  }, [JSON.stringify(data)]);
  return html`
    <div class="chart" ref=${element} role="img" aria-label=${label} style="height: ${HEIGHT_REM}rem" />
    <p class="key">
      <span><i class="rate" /> Coughs and sneezes a person-hour</span>
      ${data.baseline !== null && html`<span><i class="baseline" /> Baseline</span>`}
      <span><i class="shaded" /> Not watched</span>
    </p>`;
}
