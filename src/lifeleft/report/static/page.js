"use strict";
const charts = () => document.querySelectorAll(".chart");

function draw(chart) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  const size = { width: chart.clientWidth, height: chart.clientHeight };
  Plotly.react(chart, data, { ...layout, ...size }, { displayModeBar: false });
}

// A chart is drawn when it comes near the screen, so that a long report opens at once.
const nearby = new IntersectionObserver((seen) => seen.forEach((each) => {
  if (each.isIntersecting && !each.target.data) draw(each.target);
}), { rootMargin: "1500px" });
const observe = () => charts().forEach((chart) => nearby.observe(chart));
const redraw = () => charts().forEach((chart) => chart.data && draw(chart));
observe();
addEventListener("resize", redraw);
addEventListener("beforeprint", () => { document.body.classList.add("printing"); charts().forEach(draw); });
addEventListener("afterprint", () => { document.body.classList.remove("printing"); redraw(); });

// A served page asks for itself again; the service answers 204 until something has changed.
async function refresh() {
  const main = document.querySelector("main");
  try {
    const reply = await fetch(`${location.origin}${location.pathname}?unless=${main.dataset.version}`);
    if (!reply.ok) throw new Error(reply.statusText);
    if (reply.status === 200) {
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
      charts().forEach((chart) => { nearby.unobserve(chart); Plotly.purge(chart); });
      main.replaceWith(fresh);
      observe();
    }
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(refresh, 3000);
}
if (document.querySelector("main").dataset.version) setTimeout(refresh, 3000);
