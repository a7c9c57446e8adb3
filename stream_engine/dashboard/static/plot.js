// Drawing on a canvas, in CSS pixels. Lengths that should grow with the screen are in rem.

const style = getComputedStyle(document.documentElement);
const colours = {};
const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));

/** A straight-line map from one range to another. */
export const scale = ([a, b], [from, to]) => (value) => from + ((value - a) / (b - a)) * (to - from);

/** The range of the known values, made at least `least` wide, with a little air. */
export function extent(values, least) {
  const known = values.filter((value) => value != null);
  if (!known.length) return null;
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const air = Math.max((least - (high - low)) / 2, 0.06 * (high - low));
  return [low - air, high + air];
}

/** The multiples, within a range, of the first of `steps` that gives no more than `most`. */
export function ticks([low, high], most, steps) {
  const step = steps.find((step) => (high - low) / step <= most) ?? high - low;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

export class Plot {
  /** Clears the canvas, and fits it to its place on the page. */
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.rem = parseFloat(style.fontSize);
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = (this.pen = canvas.getContext("2d"));
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    pen.font = `${0.8 * this.rem}px ${style.fontFamily}`;
    pen.lineJoin = "round";
    pen.textBaseline = "middle";
  }

  begin(name, alpha = 1) {
    this.pen.fillStyle = this.pen.strokeStyle = colour(name);
    this.pen.globalAlpha = alpha;
    this.pen.beginPath();
    return this.pen;
  }

  line(points, name, { width = 0.08, dash = [], alpha } = {}) {
    const pen = this.begin(name, alpha);
    pen.lineWidth = width * this.rem;
    pen.setLineDash(dash.map((length) => length * this.rem));
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.stroke();
  }

  shape(points, name, alpha) {
    const pen = this.begin(name, alpha);
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.fill();
  }

  dot([x, y], radius, name, alpha) {
    const pen = this.begin(name, alpha);
    pen.arc(x, y, radius * this.rem, 0, 2 * Math.PI);
    pen.fill();
  }

  /** Far quicker than a dot each. */
  specks(points, side, name, alpha) {
    const pen = this.begin(name, alpha);
    const size = side * this.rem;
    for (const [x, y] of points) pen.fillRect(x - size / 2, y - size / 2, size, size);
  }

  text(words, [x, y], align = "center", name = "dim") {
    Object.assign(this.begin(name), { textAlign: align }).fillText(words, x, y);
  }

  /** Level lines across the plot, each with its value at the left. */
  levels(range, y, left, name) {
    const most = Math.max(2, Math.abs(y(range[1]) - y(range[0])) / (1.5 * this.rem));
    for (const value of ticks(range, most, [5, 10, 20, 25, 50, 100, 200, 500, 1000])) {
      this.line([[left, y(value)], [this.width, y(value)]], "line", { width: 0.05 });
      this.text(value, [left - 0.4 * this.rem, y(value)], "right", name);
    }
  }

  /** Labels along the foot, for a range of seconds. */
  times(range, x, label) {
    const steps = [30, 60, 120, 300, 600, 1800, 3600, 7200, 21600];
    for (const t of ticks(range, this.width / (4.5 * this.rem), steps)) {
      if (x(t) < this.width - 1.4 * this.rem) this.text(label(t), [x(t), this.height - 0.5 * this.rem]);
    }
  }
}
