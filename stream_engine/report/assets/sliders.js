// Redraws the dual-logistic curve as its sliders move.
"use strict";

function dualLogistic(tMin, [alpha, beta, c, lambda, phi, tau, delta]) {
  const drop = beta / (1 + Math.exp(lambda * (tMin - tau)));
  const recovery = (-c * beta) / (1 + Math.exp(phi * (tMin - tau - delta)));
  return alpha + drop + recovery;
}

for (const widget of document.querySelectorAll(".sliders")) {
  const { controls, span_s: [start, end], traces, layout, colours } = dataIn(widget);
  const [plot, form] = [widget.querySelector(".plot"), widget.querySelector("form")];
  const inputs = [...form.querySelectorAll("input")];
  const x = Array.from({ length: 241 }, (_, i) => start + ((end - start) * i) / 240);
  const curve = (name, params, line) => {
    return { name, line, x, y: x.map((s) => dualLogistic(s / 60, params)), mode: "lines" };
  };
  const fitted = curve("The fit", controls.map((each) => each.value), { color: colours.fitted, width: 1, dash: "dot" });

  function figure() {
    const moved = curve("The sliders", inputs.map((input) => input.valueAsNumber), { color: colours.moved, width: 2.5 });
    const [low, high] = layout.yaxis.range;
    const range = [Math.min(low, Math.min(...moved.y) - 10), Math.max(high, Math.max(...moved.y) + 10)];
    const axes = { yaxis: { ...layout.yaxis, range }, yaxis2: { ...layout.yaxis2, range } };
    return { traces: [...traces, moved, fitted], layout: { ...layout, ...axes } };
  }

  function label() {
    form.querySelectorAll("output").forEach((output, k) => {
      const value = inputs[k].valueAsNumber.toFixed(controls[k].digits).replace("-", "−");
      output.textContent = `${value} ${controls[k].unit}`;
    });
  }

  function update() {
    label();
    draw(plot, figure());
  }

  form.addEventListener("input", update);
  form.querySelector("button").addEventListener("click", () => {
    form.reset();
    update();
  });
  label();
  show(plot, figure);
}
