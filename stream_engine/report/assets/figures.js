// Draws each figure as it nears the screen, and all of them before printing.
"use strict";

const AXIS = {
  gridcolor: "#edf0f3",
  linecolor: "#c3cbd4",
  zeroline: false,
  automargin: true,
  title: { font: { size: 12 }, standoff: 8 },
};
const THEME = {
  font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#586574" },
  margin: { l: 10, r: 12, t: 8, b: 10 },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
  hoverlabel: { namelength: -1 },
  dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls
  xaxis: { ...AXIS, showline: true, ticks: "outside", ticklen: 4, tickcolor: AXIS.linecolor },
  yaxis: AXIS,
  polar: {
    bargap: 0,
    barmode: "overlay",
    angularaxis: { direction: "clockwise", gridcolor: "#dfe4ea", linecolor: AXIS.linecolor, ticks: "" },
    radialaxis: { visible: false },
  },
};

const dataIn = (element) => JSON.parse(element.querySelector("script").textContent);

// As text, because plotly would shift a number by the reader's time zone.
const asDate = (seconds) => new Date(1000 * seconds).toISOString().slice(0, -1);

function onClock({ traces, layout }) {
  return {
    traces: traces.map((trace) => ({ ...trace, x: trace.x.map(asDate) })),
    layout: {
      ...layout,
      xaxis: { ...layout.xaxis, range: layout.xaxis.range.map(asDate) },
      shapes: layout.shapes?.map((shape) => ({ ...shape, x0: asDate(shape.x0), x1: asDate(shape.x1) })),
    },
  };
}

function draw(plot, figure) {
  const { traces, layout } = figure.layout.xaxis?.type === "date" ? onClock(figure) : figure;
  const size = { width: plot.clientWidth, height: plot.clientHeight };
  const config = { displayModeBar: false, showTips: false };
  return Plotly.react(plot, traces, { ...layout, ...size, template: { layout: THEME } }, config);
}

const figures = new Map(); // each plot's element, and the function that gives its figure
const nearScreen = new Set();

function refresh(plot) {
  if (plot.layout?.width !== plot.clientWidth) draw(plot, figures.get(plot)());
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) nearScreen[isIntersecting ? "add" : "delete"](target);
    nearScreen.forEach(refresh);
  },
  { rootMargin: "500px" },
);

function show(plot, figure) {
  figures.set(plot, figure);
  watcher.observe(plot);
}

for (const figure of document.querySelectorAll("figure")) {
  show(figure.querySelector(".plot"), () => dataIn(figure));
}
addEventListener("resize", () => nearScreen.forEach(refresh));
addEventListener("beforeprint", () => {
  document.querySelector("main").classList.add("paper");
  for (const plot of figures.keys()) refresh(plot);
});
addEventListener("afterprint", () => {
  document.querySelector("main").classList.remove("paper");
  nearScreen.forEach(refresh);
});
