// One cell for each minion, on a canvas, so that thousands cost little.

import { el, fill } from "./dom.js";
import { badge, toneOf } from "./states.js";

const HEIGHT = 250;
const [MIN_PITCH, MAX_PITCH] = [4, 22];
// Up to this many rows of cells have room for their ids.
const LABELLED_ROWS = 5;
const LABELLED = { width: 132, height: 32 };
const HINT = "Pick a cell with the mouse, or the arrow keys and Enter.";

function layOut(count, width) {
  const wide = Math.max(Math.floor(width / LABELLED.width), 1);
  if (count <= wide * LABELLED_ROWS) return { columns: wide, width: Math.floor(width / wide), height: LABELLED.height, labelled: true };
  const fitting = Math.sqrt((width * HEIGHT) / count);
  // Below 6 pixels the shapes blur, so the map grows a little taller first.
  const pitch = Math.min(Math.max(Math.floor(fitting), fitting < MIN_PITCH + 1 ? MIN_PITCH : 6), MAX_PITCH);
  return { columns: Math.max(Math.floor(width / pitch), 1), width: pitch, height: pitch };
}

// The shapes are those of the badges: full, crossed, a triangle, half full, and hollow.
function drawMark(pen, tone, x, y, size) {
  if (tone === "good") return pen.fillRect(x, y, size, size);
  if (tone === "idle" || tone === "busy") {
    pen.lineWidth = 1;
    pen.strokeRect(x + 0.5, y + 0.5, size - 1, size - 1);
    if (tone === "busy") pen.fillRect(x, y, size / 2, size);
    return;
  }
  pen.beginPath();
  if (tone === "warn") {
    pen.moveTo(x + size / 2, y);
    pen.lineTo(x + size, y + size);
    pen.lineTo(x, y + size);
    return pen.fill();
  }
  pen.lineWidth = Math.max(size / 4, 2.2);
  for (const [from, to] of [[0.5, size - 0.5], [size - 0.5, 0.5]]) {
    pen.moveTo(x + from, y + 0.5);
    pen.lineTo(x + to, y + size - 0.5);
  }
  pen.stroke();
}

// A long id keeps both ends, since hosts often differ in either.
function fitted(pen, id, width) {
  let text = id;
  for (let kept = 12; kept > 1 && pen.measureText(text).width > width; kept--) text = `${id.slice(0, kept)}…${id.slice(-kept)}`;
  return text;
}

// cellMap shows cells, each an id and a state, and calls onPick with an id.
export function cellMap(signal, onPick) {
  const canvas = el("canvas", { tabindex: 0, role: "application", "aria-label": "Map of the minions" });
  const cursor = el("div.cursor", { hidden: true });
  const frame = el("div.cells", canvas, cursor);
  const caption = el("p.caption", { "aria-live": "polite" }, HINT);
  let [cells, grid, current] = [[], layOut(0, 1), -1];
  const corner = (index) => [(index % grid.columns) * grid.width, Math.floor(index / grid.columns) * grid.height];

  function draw() {
    const width = frame.clientWidth;
    if (!width) return;
    grid = layOut(cells.length, width);
    const height = Math.ceil(cells.length / grid.columns) * grid.height;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    canvas.style.height = `${height}px`;
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const colours = new Map(["good", "bad", "warn", "busy", "idle", "text"].map((name) => [name, style.getPropertyValue(`--${name}`)]));
    const gap = grid.width < 10 ? 1 : Math.round(Math.min(grid.width, MAX_PITCH) / 6);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `12px ${style.getPropertyValue("--mono")}`, textBaseline: "middle" });
    let inked;
    cells.forEach(({ id, state }, index) => {
      const [x, y] = corner(index);
      const tone = toneOf(state);
      if (tone !== inked) pen.fillStyle = pen.strokeStyle = colours.get((inked = tone));
      if (!grid.labelled) {
        // What is well recedes, so that the rest stands out.
        pen.globalAlpha = tone === "good" ? 0.4 : 1;
        return drawMark(pen, tone, x, y, grid.width - gap);
      }
      pen.globalAlpha = 0.13;
      pen.beginPath();
      pen.roundRect(x, y, grid.width - gap, grid.height - gap, 4);
      pen.fill();
      pen.globalAlpha = 1;
      drawMark(pen, tone, x + 9, y + 9, 10);
      pen.fillStyle = colours.get((inked = "text"));
      pen.fillText(fitted(pen, id, grid.width - 36), x + 26, y + 15);
    });
    Object.assign(cursor.style, { width: `${grid.width - gap}px`, height: `${grid.height - gap}px` });
    point(current);
  }

  function point(index) {
    const cell = cells[index];
    current = cell ? index : -1;
    cursor.hidden = !cell;
    fill(caption, cell ? [el("span.id", cell.id), badge(cell.state)] : HINT);
    if (cell) cursor.style.translate = corner(index).map((at) => `${at}px`).join(" ");
  }

  function under({ offsetX, offsetY }) {
    const column = Math.floor(offsetX / grid.width);
    return column < grid.columns ? Math.floor(offsetY / grid.height) * grid.columns + column : -1;
  }

  const pick = (index) => cells[index] && onPick(cells[index].id);
  canvas.addEventListener("mousemove", (event) => point(under(event)));
  canvas.addEventListener("click", (event) => pick(under(event)));
  for (const leaving of ["mouseleave", "blur"]) canvas.addEventListener(leaving, () => point(-1));
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -grid.columns, ArrowDown: grid.columns }[event.key];
    if (event.key === "Enter") pick(current);
    if (!step) return;
    event.preventDefault();
    point(current < 0 ? 0 : Math.min(Math.max(current + step, 0), cells.length - 1));
  });

  // Drawing changes the frame's height, which an observer's own callback must not do.
  let drawnWidth = 0;
  const observer = new ResizeObserver(() => {
    if (drawnWidth !== frame.clientWidth) requestAnimationFrame(draw);
    drawnWidth = frame.clientWidth;
  });
  observer.observe(frame);
  signal.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });

  return {
    node: el("div.map", frame, caption),
    show(shown) {
      cells = shown;
      draw();
    },
  };
}
