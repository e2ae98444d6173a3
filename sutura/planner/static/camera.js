// Seeing skin from one side, without perspective, and painting its triangles. It needs no graphics
// card. A place on the page is two pixels' coordinates, and a height in mm towards the viewer.

import { SIZE } from "./stage.js";
import { cross, dot, minus, plus, times, unit } from "./vectors.js";

const LIGHT = unit([-0.35, 0.45, 1]); // From over the viewer's left shoulder
const AMBIENT = 0.35;
const HIDDEN_BY = 4; // mm. A point this far behind what is seen is hidden by it.

export class Camera {
  /** `reach` is half the width of the view, in mm. */
  constructor(middle, front, up, reach) {
    const right = unit(cross(up, front));
    this.axes = [right, cross(unit(front), right), unit(front)];
    Object.assign(this, { middle, reach, scale: SIZE / (2 * reach) });
  }

  /** Turned as if its subject were dragged by some pixels. */
  turned([dx, dy]) {
    const [right, up, front] = this.axes;
    const nudge = plus(times(right, (-3 * dx) / SIZE), times(up, (3 * dy) / SIZE));
    return new Camera(this.middle, plus(front, nudge), up, this.reach);
  }

  shifted([dx, dy]) {
    const middle = this.inSpace([SIZE / 2 - dx, SIZE / 2 - dy], 0);
    return new Camera(middle, this.axes[2], this.axes[1], this.reach);
  }

  zoomed(factor) {
    return new Camera(this.middle, this.axes[2], this.axes[1], Math.min(Math.max(factor * this.reach, 10), 1500));
  }

  rolled() {
    return new Camera(this.middle, this.axes[2], this.axes[0], this.reach);
  }

  onPage(point) {
    const [x, y, height] = this.axes.map((axis) => dot(minus(point, this.middle), axis));
    return [SIZE / 2 + this.scale * x, SIZE / 2 - this.scale * y, height];
  }

  inSpace([x, y], height) {
    const along = [(x - SIZE / 2) / this.scale, (SIZE / 2 - y) / this.scale, height];
    return this.axes.reduce((sum, axis, i) => plus(sum, times(axis, along[i])), this.middle);
  }

  /** A flat array of x, y and z, on the page. */
  project(points) {
    const page = new Float32Array(points.length);
    this.axes.forEach(([ax, ay, az], k) => {
      const factor = [this.scale, -this.scale, 1][k];
      const offset = (k < 2 ? SIZE / 2 : 0) - factor * dot(this.middle, this.axes[k]);
      for (let i = 0; i < points.length; i += 3) {
        page[i + k] = offset + factor * (ax * points[i] + ay * points[i + 1] + az * points[i + 2]);
      }
    });
    return page;
  }
}

/** A mesh as a camera sees it: its `canvas`, and the height of what each pixel shows. */
export class Painting {
  /**
   * `colours` has red, green, blue and opacity for each point, or for all of them. Whatever lies
   * well behind the painting `over` is left out.
   */
  constructor(camera, points, triangles, colours, over = null) {
    this.camera = camera;
    this.heights = new Float32Array(SIZE * SIZE).fill(-Infinity);
    if (over) this.heights.set(over.heights.map((height) => height - HIDDEN_BY));
    const page = camera.project(points);
    const brightness = brightnessAt(page, triangles, camera.scale);
    const shaded = new Float32Array(4 * brightness.length);
    for (let i = 0; i < shaded.length; i++) {
      shaded[i] = colours[i % colours.length] * (i % 4 < 3 ? brightness[i >> 2] : 1);
    }
    const image = new ImageData(SIZE, SIZE);
    for (let start = 0; start < triangles.length; start += 3) {
      paintTriangle(image.data, this.heights, page, shaded, triangles[start], triangles[start + 1], triangles[start + 2]);
    }
    this.canvas = new OffscreenCanvas(SIZE, SIZE);
    this.canvas.getContext("2d").putImageData(image, 0, 0);
  }

  #heightAt([x, y]) {
    const isInside = x >= 0 && x < SIZE && y >= 0 && y < SIZE;
    return isInside ? this.heights[Math.floor(y) * SIZE + Math.floor(x)] : -Infinity;
  }

  /** The point that a pixel shows, if any. */
  pick(pixel) {
    const height = this.#heightAt(pixel);
    return Number.isFinite(height) ? this.camera.inSpace(pixel, height) : null;
  }

  /** The pixel that shows a point, unless it is hidden. */
  pixelOf(point) {
    const [x, y, height] = this.camera.onPage(point);
    return height < this.#heightAt([x, y]) - HIDDEN_BY ? null : [x, y];
  }
}

/** For each point, from the mean normal of the triangles round it. Flat skin is fully bright. */
function brightnessAt(page, triangles, scale) {
  const normals = new Float32Array(page.length);
  for (let start = 0; start < triangles.length; start += 3) {
    const [a, b, c] = [3 * triangles[start], 3 * triangles[start + 1], 3 * triangles[start + 2]];
    const side = (to) => [page[to] - page[a], page[a + 1] - page[to + 1], scale * (page[to + 2] - page[a + 2])];
    const normal = cross(side(b), side(c));
    for (let k = 0; k < 3; k++) {
      normals[a + k] += normal[k];
      normals[b + k] += normal[k];
      normals[c + k] += normal[k];
    }
  }
  return Float32Array.from({ length: page.length / 3 }, (_, point) => {
    const [x, y, z] = [normals[3 * point], normals[3 * point + 1], normals[3 * point + 2]];
    const facing = Math.abs(x * LIGHT[0] + y * LIGHT[1] + z * LIGHT[2]) / Math.sqrt(x * x + y * y + z * z);
    return Math.min(AMBIENT + ((1 - AMBIENT) * facing) / LIGHT[2], 1.05);
  });
}

/** Sets the pixels in which the triangle with these corners is higher than what they showed. */
function paintTriangle(pixels, heights, page, colours, a, b, c) {
  const ax = page[3 * a];
  const ay = page[3 * a + 1];
  const abx = page[3 * b] - ax;
  const aby = page[3 * b + 1] - ay;
  const acx = page[3 * c] - ax;
  const acy = page[3 * c + 1] - ay;
  const twiceArea = abx * acy - acx * aby;
  const firstX = Math.max(Math.ceil(ax + Math.min(0, abx, acx)), 0);
  const firstY = Math.max(Math.ceil(ay + Math.min(0, aby, acy)), 0);
  const lastX = Math.min(ax + Math.max(0, abx, acx), SIZE - 1);
  const lastY = Math.min(ay + Math.max(0, aby, acy), SIZE - 1);
  for (let y = firstY; y <= lastY; y++) {
    for (let x = firstX; x <= lastX; x++) {
      const weightB = ((x - ax) * acy - acx * (y - ay)) / twiceArea;
      const weightC = (abx * (y - ay) - (x - ax) * aby) / twiceArea;
      const weightA = 1 - weightB - weightC;
      if (!(Math.min(weightA, weightB, weightC) > -1e-6)) continue;
      const pixel = y * SIZE + x;
      const height = weightA * page[3 * a + 2] + weightB * page[3 * b + 2] + weightC * page[3 * c + 2];
      if (height <= heights[pixel]) continue;
      heights[pixel] = height;
      for (let k = 0; k < 4; k++) {
        pixels[4 * pixel + k] = weightA * colours[4 * a + k] + weightB * colours[4 * b + k] + weightC * colours[4 * c + k];
      }
    }
  }
}
