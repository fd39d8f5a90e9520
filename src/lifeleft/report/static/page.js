"use strict";
// Draws each <div class="chart"> from the JSON in the <script> that follows it.
const lifeleft = (() => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const drawn = (root) => all(root, ".chart").filter((chart) => chart.data);

  // The charts of a bearing share one list of times, which stands once in the page.
  function figureOf(chart) {
    const figure = JSON.parse(chart.nextElementSibling.textContent);
    for (const trace of figure.data) {
      if (trace.x?.shared) trace.x = JSON.parse(document.getElementById(trace.x.shared).textContent);
    }
    return figure;
  }

  // What the reader chose is kept on the chart. Plotly's uirevision would drop a zoom whenever the time axis grows.
  function draw(chart) {
    if (chart.closest("details:not([open])")) return;
    const first = !chart.data;
    const { zoom, hidden } = chart.chosen ??= { zoom: new Map(), hidden: new Set() };
    const { data, layout } = figureOf(chart);
    for (const [axis, range] of zoom) layout[axis] &&= { ...layout[axis], range: [...range], autorange: false };
    for (const each of [...data, ...(layout.shapes ?? [])]) each.visible = !hidden.has(each.name);
    for (const entry of all(chart.parentElement, ".key button")) entry.ariaPressed = !hidden.has(entry.value);
    const size = { width: chart.clientWidth, height: chart.clientHeight };
    Plotly.react(chart, data, { ...layout, ...size }, { displayModeBar: false, showTips: false, doubleClick: false });
    if (!first) return;
    chart.on("plotly_doubleclick", () => reset(chart));
    chart.on("plotly_relayout", (change) => {
      for (const axis of Object.keys(change).filter((key) => key.includes(".range")).map((key) => key.split(".")[0])) {
        zoom.set(axis, [...chart.layout[axis].range]);
        chart.classList.add("zooming");
      }
    });
  }

  function reset(chart) {
    chart.chosen.zoom.clear();
    chart.classList.remove("zooming");
    draw(chart);
  }

  // A chart is drawn when it comes near the screen, so that a long report opens at once.
  const nearby = new IntersectionObserver((seen) => seen.forEach((each) => {
    if (each.isIntersecting && !each.target.data) draw(each.target);
  }), { rootMargin: "600px" });

  /** Have the charts under an element drawn. */
  function watch(root) {
    all(root, ".chart").forEach((chart) => nearby.observe(chart));
  }

  /** Give a chart a new { data, layout }, keeping its zoom. */
  function update(chart, figure) {
    chart.nextElementSibling.textContent = JSON.stringify(figure);
    if (chart.data) draw(chart);
  }

  // A swipe scrolls the page. Plotly gets to see it only after a tap on Zoom.
  addEventListener("touchstart", (event) => {
    if (event.target.closest(".chart:not(.zooming)")) event.stopPropagation();
  }, { capture: true, passive: true });

  addEventListener("click", (event) => {
    const button = event.target.closest("figure :is(.tools, .key) button");
    if (!button) return;
    const chart = button.closest("figure").querySelector(".chart");
    if (button.matches(".zoom")) {
      chart.classList.add("zooming");
    } else if (button.matches(".reset")) {
      reset(chart);
    } else {
      if (!chart.chosen.hidden.delete(button.value)) chart.chosen.hidden.add(button.value);
      draw(chart);
    }
  });

  watch(document);
  addEventListener("toggle", (event) => drawn(event.target).forEach(draw), { capture: true });
  addEventListener("resize", () => drawn(document).forEach(draw));
  addEventListener("beforeprint", () => { document.body.classList.add("printing"); all(document, ".chart").forEach(draw); });
  addEventListener("afterprint", () => { document.body.classList.remove("printing"); drawn(document).forEach(draw); });
  return { watch, update };
})();
