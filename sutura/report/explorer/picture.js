// Part of the page as a PNG file. Its pictures and its text are copied to where they lie.

const PICTURE = { margin: 20, headingHeight: 24, scale: 2 };

async function savePicture(part, headings) {
  const { margin, headingHeight, scale } = PICTURE;
  const whole = part.getBoundingClientRect();
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d");
  const headingFont = "600 16px system-ui, sans-serif";
  context.font = headingFont;
  const lines = headings.flatMap((heading) => wrapped(context, heading, whole.width));
  const top = margin + lines.length * headingHeight;
  canvas.width = scale * (whole.width + 2 * margin);
  canvas.height = scale * (whole.height + top + margin);

  context.scale(scale, scale);
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  Object.assign(context, { fillStyle: "#222", font: headingFont, textBaseline: "top" });
  lines.forEach((line, index) => context.fillText(line, margin, margin + index * headingHeight));

  // Every place is read first, since the page may scroll while a chart is being decoded.
  const shown = [...part.querySelectorAll("canvas, svg, summary, p, output, span")]
    .filter((element) => element.checkVisibility())
    .map((element) => [element, element.getBoundingClientRect()]);
  context.translate(margin - whole.left, top - whole.top);
  for (const [element, box] of shown) {
    if (element.matches("canvas, svg")) {
      context.drawImage(await asImage(element), box.left, box.top, box.width, box.height);
    } else {
      copyText(context, element, box);
    }
  }
  const link = document.createElement("a");
  Object.assign(link, { href: canvas.toDataURL(), download: "case.png" }).click();
}

async function asImage(element) {
  if (element.matches("canvas")) return element;
  const image = new Image();
  const text = new XMLSerializer().serializeToString(element);
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  return image;
}

function copyText(context, element, box) {
  const { color, fontWeight, fontSize, fontFamily, lineHeight } = getComputedStyle(element);
  context.fillStyle = color;
  context.font = `${fontWeight} ${fontSize} ${fontFamily}`;
  wrapped(context, element.textContent, box.width + 2).forEach((line, index) => {
    context.fillText(line, box.left, box.top + index * parseFloat(lineHeight));
  });
}

function wrapped(context, text, width) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && context.measureText(longer).width <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}
