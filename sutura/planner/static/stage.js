// A square picture that the user can draw on, with handles to drag.

import { add } from "./elements.js";

export const SIZE = 560; // Pixels
const KEY_STEP = 4; // Pixels that an arrow key moves a handle
const KEY_MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CLICK_TRAVEL = 5; // Pixels. A pointer that goes further is dragging.

export class Stage {
  constructor(parent, title) {
    this.figure = add(parent, "figure");
    this.caption = add(this.figure, "figcaption", { textContent: title });
    this.frame = add(this.figure, "div", { className: "stage" });
    this.canvas = add(this.frame, "canvas", { width: SIZE, height: SIZE, role: "img", ariaLabel: title });
    this.context = this.canvas.getContext("2d");
    this.context.lineJoin = this.context.lineCap = "round";
    this.handles = new Map();
  }

  pixelOf({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return [(SIZE * (clientX - box.left)) / box.width, (SIZE * (clientY - box.top)) / box.height];
  }

  /** `onClick` is given a pixel, and `onDrag` each move in pixels with its event. */
  listen({ onClick, onDrag, onZoom }) {
    const { canvas } = this;
    canvas.onpointerdown = (down) => {
      const start = this.pixelOf(down);
      let last = start;
      let isDragging = false;
      canvas.setPointerCapture(down.pointerId);
      canvas.onpointermove = (event) => {
        const [x, y] = this.pixelOf(event);
        isDragging ||= Math.hypot(x - start[0], y - start[1]) > CLICK_TRAVEL;
        if (!isDragging) return;
        onDrag?.([x - last[0], y - last[1]], event);
        last = [x, y];
      };
      canvas.onpointerup = () => {
        canvas.onpointermove = canvas.onpointerup = null;
        if (!isDragging) onClick?.(start);
      };
    };
    canvas.onwheel = (event) => {
      if (!onZoom) return;
      event.preventDefault();
      onZoom(Math.exp(Math.sign(event.deltaY) * 0.1));
    };
  }

  /**
   * Show these handles and no others. Each has a `label`, a `pixel`, a `look`, and `onMove`, which
   * is given its new pixel and whether it is still being dragged.
   */
  showHandles(wanted) {
    const shown = wanted.filter(({ pixel }) => pixel);
    for (const [label, button] of this.handles) {
      if (button.isHeld || shown.some((each) => each.label === label)) continue;
      button.remove();
      this.handles.delete(label);
    }
    for (const handle of shown) {
      if (!this.handles.has(handle.label)) this.handles.set(handle.label, this.#addHandle(handle));
      const button = this.handles.get(handle.label);
      if (button.isHeld) continue;
      button.handle = handle;
      place(button, handle.pixel);
    }
  }

  #addHandle({ label, look = "" }) {
    const button = add(this.frame, "button", { className: `handle ${look}`, ariaLabel: label, title: label });
    button.onpointerdown = (down) => {
      let hasMoved = false;
      button.setPointerCapture(down.pointerId);
      button.isHeld = true;
      button.onpointermove = (event) => {
        hasMoved = true;
        place(button, this.pixelOf(event));
        button.handle.onMove(this.pixelOf(event), true);
      };
      button.onpointerup = (event) => {
        button.isHeld = false;
        button.onpointermove = button.onpointerup = null;
        if (hasMoved) button.handle.onMove(this.pixelOf(event), false);
      };
    };
    button.onkeydown = (event) => {
      const move = KEY_MOVES[event.key];
      if (!move) return;
      event.preventDefault();
      button.handle.onMove(button.handle.pixel.map((x, i) => x + KEY_STEP * move[i]), false);
    };
    return button;
  }

  clear(colour) {
    this.context.fillStyle = colour;
    this.context.fillRect(0, 0, SIZE, SIZE);
  }

  /** Lines through pixels. A missing pixel, as of a hidden point, breaks its line. */
  lines(lines, { stroke, fill, width = 2, dashes = [] }) {
    const { context } = this;
    context.beginPath();
    for (const line of lines) {
      line.forEach((pixel, index) => {
        if (!pixel) return;
        const continues = fill ? line.slice(0, index).some(Boolean) : line[index - 1];
        if (continues) context.lineTo(...pixel);
        else context.moveTo(...pixel);
      });
    }
    if (fill) Object.assign(context, { fillStyle: fill }).fill("evenodd");
    context.setLineDash(dashes);
    if (stroke) Object.assign(context, { strokeStyle: stroke, lineWidth: width }).stroke();
    context.setLineDash([]);
  }

  ring(pixel, radius, colour, width = 2) {
    if (!pixel) return;
    this.context.beginPath();
    this.context.arc(...pixel, radius, 0, 2 * Math.PI);
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width }).stroke();
  }

  text(pixel, text, colour = "#222") {
    if (!pixel) return;
    const font = "600 16px system-ui, sans-serif";
    Object.assign(this.context, { font, fillStyle: colour, strokeStyle: "white", lineWidth: 3 });
    const x = Math.min(pixel[0] + 9, SIZE - 4 - this.context.measureText(text).width);
    this.context.strokeText(text, x, pixel[1] - 7);
    this.context.fillText(text, x, pixel[1] - 7);
  }

  /** A rule of 10 mm, in the bottom left corner. */
  rule(pixelsPerMillimetre) {
    const [x, y] = [14, SIZE - 14];
    this.lines([[[x, y], [x + 10 * pixelsPerMillimetre, y]]], { stroke: "#222", width: 3 });
    this.text([x - 9, y], "10 mm");
  }

  thumbnail() {
    const small = Object.assign(document.createElement("canvas"), { width: 200, height: 200 });
    small.getContext("2d").drawImage(this.canvas, 0, 0, 200, 200);
    return small.toDataURL();
  }
}

function place(button, [x, y]) {
  button.style.left = `${(100 * x) / SIZE}%`;
  button.style.top = `${(100 * y) / SIZE}%`;
}
