"use strict";
// The plot of q's principal components.
const COLOURS = ["#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc", "#56b4e9", "#ca9161", "#222222"];
const SYMBOLS = ["circle", "square", "diamond", "cross"];
// Named one by one, since Plotly's default set has a button that uploads the data.
const PLOT_BUTTONS = { flat: ["zoom2d", "pan2d", "resetScale2d"], solid: ["resetCameraDefault3d"] };
const DRAG_PIXELS = 4;

// The commonest groups get a colour each, and the rest are grey.
function dotTraces(dots, groupOf, describe, solid) {
  const ranked = [...Map.groupBy(dots, groupOf)].sort((a, b) => b[1].length - a[1].length);
  const rest = ranked.splice(COLOURS.length).flatMap(([, members]) => members);
  const named = ranked.sort(([a], [b]) => a.localeCompare(b)).map((group, i) => [...group, COLOURS[i], SYMBOLS[i % SYMBOLS.length]]);
  return [["other", rest, "#c4c4c4", "circle"], ...named].map(([name, members, color, symbol]) => ({
    type: solid ? "scatter3d" : "scatter",
    mode: "markers",
    name: literal(name),
    x: members.map((dot) => dot.pc1),
    y: members.map((dot) => dot.pc2),
    z: members.map((dot) => dot.pc3),
    customdata: members.map((dot) => dot.swap.key),
    text: members.map((dot) => `${literal(describe(dot))}<br>${dot.residual} q`),
    hoverinfo: "text",
    marker: { color, symbol, size: solid ? 3 : 7, opacity: 0.8 },
  }));
}

function pointers(selected, solid) {
  return selected.map((dot, order) => ({
    x: dot.pc1,
    y: dot.pc2,
    ...(solid && { z: dot.pc3 }),
    text: `${dot.residual} q`,
    ax: order ? 45 : -45,
    ay: -40,
    arrowhead: 2,
    bgcolor: "#ffe066",
    bordercolor: "#222",
  }));
}

// In three dimensions Plotly reports a click as soon as a button goes down on a dot, which is also
// how a drag begins. So a click counts once the button is up, and only if the pointer stayed put.
function onDotClick(element, onSelect) {
  let press = {};
  const settle = () => {
    if (press.key === undefined || press.isDown || press.isSpent) return;
    press.isSpent = true;
    onSelect(press.key);
  };
  element.addEventListener("pointerdown", ({ x, y }) => (press = { x, y, isDown: true }), true);
  addEventListener("pointermove", ({ x, y }) => {
    if (press.isDown && Math.hypot(x - press.x, y - press.y) > DRAG_PIXELS) press.isSpent = true;
  }, true);
  addEventListener("pointerup", () => {
    press.isDown = false;
    settle();
  }, true);
  element.on("plotly_click", (event) => {
    press.key = event.points[0].customdata;
    settle();
  });
}

// Returns a function that draws a view. Views with one `key` share their dots and their zoom.
function swapPlot(element, onSelect) {
  let drawn = {};
  return async ({ key, dots, selected, groupOf, describe, solid }) => {
    const isFirst = drawn.key === undefined;
    if (drawn.key !== key) drawn = { key, traces: dotTraces(dots, groupOf, describe, solid) };
    const axes = Object.fromEntries([..."xyz"].map((axis, i) => [`${axis}axis`, { title: { text: `Component ${i + 1}` } }]));
    const space = { ...axes, annotations: pointers(selected, solid) };
    const layout = {
      ...(solid ? { scene: space } : space),
      margin: { t: 30, r: 10, b: 50, l: 60 },
      legend: { itemsizing: "constant", orientation: "h", y: -0.2 },
      uirevision: key,
    };
    const modeBarButtons = [PLOT_BUTTONS[solid ? "solid" : "flat"]];
    await Plotly.react(element, drawn.traces, layout, { modeBarButtons, displaylogo: false, responsive: true });
    if (isFirst) onDotClick(element, onSelect);
  };
}
