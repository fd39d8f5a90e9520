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

  // Under one uirevision, Plotly keeps the zoom and the hidden traces when the data changes.
  function draw(chart) {
    if (!chart.clientWidth) return;
    const { data, layout } = figureOf(chart);
    const own = { width: chart.clientWidth, height: chart.clientHeight, uirevision: layout.xaxis.title.text };
    Plotly.react(chart, data, { ...layout, ...own }, { displayModeBar: false, showTips: false });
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

  watch(document);
  addEventListener("resize", () => drawn(document).forEach(draw));
  addEventListener("beforeprint", () => { document.body.classList.add("printing"); all(document, ".chart").forEach(draw); });
  addEventListener("afterprint", () => { document.body.classList.remove("printing"); drawn(document).forEach(draw); });
  return { watch, update };
})();

// A served page asks for itself again; the service answers 204 until something has changed.
async function refresh() {
  const main = document.querySelector("main");
  try {
    const reply = await fetch(`${location.origin}${location.pathname}?unless=${main.dataset.version}`);
    if (!reply.ok) throw new Error(reply.statusText);
    if (reply.status === 200) {
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
      main.querySelectorAll(".js-plotly-plot").forEach(Plotly.purge);
      main.replaceWith(fresh);
      lifeleft.watch(fresh);
    }
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(refresh, 3000);
}
if (document.querySelector("main").dataset.version) setTimeout(refresh, 3000);
