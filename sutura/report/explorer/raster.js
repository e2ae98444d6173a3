// A field on triangles, as pixels. The canvas cannot blend colours across a triangle.

const EDGE_TOLERANCE = 1e-6; // So that round-off leaves no gap between two triangles

/**
 * For each pixel: `covering` has where its triangle starts in `triangles`, or −1 for none, and
 * `weights` has the barycentric coordinates of that triangle's second and third corners.
 * A later triangle hides an earlier one.
 */
function rasterise(points, triangles, [left, right, bottom, top], { width, height }) {
  const covering = new Int32Array(width * height).fill(-1);
  const weights = new Float32Array(2 * covering.length);
  // In pixels, whose centres lie at whole numbers
  const corner = (node) => ({
    x: ((points[2 * node] - left) / (right - left)) * width - 0.5,
    y: ((top - points[2 * node + 1]) / (top - bottom)) * height - 0.5,
  });

  for (let start = 0; start < triangles.length; start += 3) {
    const a = corner(triangles[start]);
    const b = corner(triangles[start + 1]);
    const c = corner(triangles[start + 2]);
    const twiceArea = (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
    const firstX = Math.max(Math.ceil(Math.min(a.x, b.x, c.x)), 0);
    const firstY = Math.max(Math.ceil(Math.min(a.y, b.y, c.y)), 0);
    const lastX = Math.min(Math.max(a.x, b.x, c.x), width - 1);
    const lastY = Math.min(Math.max(a.y, b.y, c.y), height - 1);
    for (let y = firstY; y <= lastY; y++) {
      for (let x = firstX; x <= lastX; x++) {
        const weightB = ((x - a.x) * (c.y - a.y) - (c.x - a.x) * (y - a.y)) / twiceArea;
        const weightC = ((b.x - a.x) * (y - a.y) - (x - a.x) * (b.y - a.y)) / twiceArea;
        const inside =
          weightB > -EDGE_TOLERANCE &&
          weightC > -EDGE_TOLERANCE &&
          weightB + weightC < 1 + EDGE_TOLERANCE;
        if (!inside) continue;
        const pixel = y * width + x;
        covering[pixel] = start;
        weights[2 * pixel] = weightB;
        weights[2 * pixel + 1] = weightC;
      }
    }
  }
  return { covering, weights };
}

function paint(canvas, raster, triangles, values, [low, high], colours, shades) {
  const image = new ImageData(canvas.width, canvas.height);
  // A colour's four bytes are copied as one number.
  const pixels = new Uint32Array(image.data.buffer);
  const palette = new Uint32Array(Uint8Array.from(colours.flat()).buffer);
  for (let pixel = 0; pixel < pixels.length; pixel++) {
    if (raster.covering[pixel] < 0) continue;
    const share = (valueAt(pixel, raster, triangles, values) - low) / (high - low);
    pixels[pixel] = palette[Math.round((palette.length - 1) * clamp(share, 0, 1))];
  }
  if (shades) shade(image, shades, raster.covering);
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** The nodal values, interpolated linearly in the triangle that covers a pixel. */
function valueAt(pixel, { covering, weights }, triangles, values) {
  const start = covering[pixel];
  const weightB = weights[2 * pixel];
  const weightC = weights[2 * pixel + 1];
  return (
    (1 - weightB - weightC) * values[triangles[start]] +
    weightB * values[triangles[start + 1]] +
    weightC * values[triangles[start + 2]]
  );
}

/** Where points lie on the backdrop, from its square grid. NaN if hidden, which draws nothing. */
function onBackdrop(points, { map, mapBox: [low, high] }) {
  const size = Math.sqrt(map.length / 2);
  return points.map((_, index) => {
    const component = index % 2;
    const x = ((points[index - component] - low) / (high - low)) * (size - 1);
    const y = ((points[index - component + 1] - low) / (high - low)) * (size - 1);
    if (Math.min(x, y) < 0 || Math.max(x, y) >= size - 1) return NaN;
    const at = (i, j) => map[2 * ((Math.floor(x) + i) * size + Math.floor(y) + j) + component];
    const alongY = (i) => at(i, 0) + (y % 1) * (at(i, 1) - at(i, 0));
    return alongY(0) + (x % 1) * (alongY(1) - alongY(0));
  });
}

/** The square backdrop's shade at each pixel, from 0 to 255. */
function shadesOf({ shades, box }, [left, right, bottom, top], { width, height }) {
  const size = Math.sqrt(shades.length);
  const scale = size / (box[1] - box[0]);
  return Uint8Array.from({ length: width * height }, (_, pixel) => {
    const x = left + ((right - left) * ((pixel % width) + 0.5)) / width;
    const y = top - ((top - bottom) * (Math.floor(pixel / width) + 0.5)) / height;
    return shades[Math.floor(scale * (box[3] - y)) * size + Math.floor(scale * (x - box[0]))];
  });
}

/** Darken the field by the backdrop, which shows in grey where there is no field. */
function shade(image, shades, covering) {
  shades.forEach((brightness, pixel) => {
    if (!brightness) return;
    if (covering[pixel] < 0) image.data.fill(255, 4 * pixel, 4 * pixel + 4);
    for (let byte = 4 * pixel; byte < 4 * pixel + 3; byte++) image.data[byte] *= brightness / 255;
  });
}
