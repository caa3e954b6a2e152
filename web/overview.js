// What was requested, against what there was, over time.

import {get, url} from "./api.js";
import {chartCard} from "./chart.js";
import {emptyLedger, namespaceChip, periodKeys, periodPicker, segments} from "./controls.js";
import {download, empty, h, heading, leftOut, link, meter, table, tile} from "./dom.js";
import {MEASURES, count, duration, mean, number, percent, seconds, stamp, time} from "./format.js";
import {amended, go, href} from "./route.js";

const COLOURS = 9;

/** Gives a name the same colour in each chart, unless another has it there. */
function palette() {
  /** @type {Map<string | null, number>} */
  const known = new Map();
  return (/** @type {Part[]} */ parts) => {
    const taken = new Set();
    return parts.map(({name}) => {
      if (name === null) return "others";
      if (!known.has(name)) known.set(name, known.size % COLOURS);
      let colour = known.get(name) || 0;
      while (taken.has(colour)) colour = (colour + 1) % COLOURS;
      taken.add(colour);
      return `series-${colour}`;
    });
  };
}

/** @param {Overview} data */
function tiles({requested, capacity}) {
  return h("div", "tiles",
    MEASURES.map(({key, title, text}) => {
      const [asked, offered] = [mean(requested[key]), capacity ? mean(capacity[key]) : 0];
      if (!asked && !offered) return null;
      return offered ?
        tile(`${title} requested`, percent(asked / offered), meter(asked, offered),
          `${text(asked)} of ${text(offered)}`) :
        tile(`${title} requested`, text(asked), "on average");
    }),
    capacity && capacity.nodes.some(Boolean) &&
      tile("Nodes", number(mean(capacity.nodes)), "on average"),
    tile("Pods waiting", number(mean(requested.waiting_pods)), "on average"));
}

/** Drawn to scale, such a capacity would leave the requests too flat to tell apart.
 * @param {Overview} data @param {Measure} key */
function isFarAbove({requested, capacity}, key) {
  return !!capacity && requested[key].some(Boolean) &&
    Math.min(...capacity[key]) > 4 * Math.max(...requested[key]);
}

/** @param {Page} page @param {Overview} data */
function charts({keys}, data) {
  const {capacity, by_instance_type: types} = data;
  const colours = palette();
  const byNamespace = (/** @type {Part[]} */ parts) => {
    const chosen = colours(parts);
    return parts.map(({name, values}, i) => ({
      name: name === null ? "All others" : name, values, colour: chosen[i],
      href: name ? amended({namespace: name}) : undefined,
    }));
  };
  /** @type {(title: string, series: import("./chart.js").Series[], more?: object) => Child} */
  const chart = (title, series, more) => series.length > 0 && chartCard({
    title, series, from: seconds(data.from), step: data.step, gaps: data.gaps,
    onZoom: (from, to) => go(amended({last: null, from: stamp(from), to: stamp(to + 1)})),
    ...more,
  });
  const opens = (/** @type {string} */ path) => ({
    least: 1,
    onPick: (/** @type {number} */ at) =>
      go(href(path, {at: stamp(at), namespace: path === "queues" ? keys.namespace : null})),
  });
  const offered = (/** @type {Measure} */ key) => {
    const above = keys.scale !== "capacity" && isFarAbove(data, key);
    const name = above ? "Capacity ↑" : "Capacity";
    return capacity && capacity[key].some(Boolean) ?
      [{name, values: capacity[key], colour: "text", line: true, above}] : [];
  };
  const waiting = data.by_namespace.waiting_pods;
  return h("div", "charts",
    MEASURES.map(({key, title}) => chart(`${title} requested`,
      [...byNamespace(data.by_namespace[key]), ...offered(key)],
      {isBytes: key === "memory_bytes"})),
    types && chart("Nodes by instance type", types.nodes.map(({name, values}, i) => ({
      name: name === null ? "All others" : name || "No type",
      values, colour: name === null ? "others" : `series-${i}`,
    })), opens("nodes")),
    chart("Pods on a node", byNamespace(data.by_namespace.pods), opens("queues")),
    chart("Pods waiting for a node", waiting.length ? byNamespace(waiting) :
      [{name: "None waited", values: data.requested.waiting_pods, colour: "others", line: true}],
    opens("queues")));
}

/** @param {Overview} data */
function gapList({gaps, gaps_left_out: more}) {
  return gaps.length > 0 && h("details", {class: "notice warn", id: "gaps"},
    h("summary", {}, `${count(gaps.length + more, "gap")} in the recording, shaded in the ` +
      "charts. Pods may be missing there."),
    table("Gaps", gaps, [
      {title: "From", cell: (gap) => time(gap.from, true)},
      {title: "For", cell: (gap) => duration(seconds(gap.to) - seconds(gap.from))},
      {title: "Namespace", cell: (gap) => gap.namespace || "all"},
      {title: "Cause", cell: (gap) => gap.cause},
    ]), leftOut(more, "gaps"));
}

/** @param {Page} page */
export async function overview(page) {
  if (!page.site.to) return [heading("Overview", ""), emptyLedger()];
  const keys = {...periodKeys(page), namespace: page.keys.namespace};
  /** @type {Overview} */
  const data = await get(page, "overview", keys);
  const {pods, waiting_pods: waiting} = data.requested;
  const used = [pods, waiting, data.capacity ? data.capacity.nodes : []].flat().some(Boolean);
  const head = heading("Overview", data.count > 0 && `${time(data.from)} to ${time(data.to)} UTC`,
    namespaceChip(page), periodPicker(page));
  if (!used) {
    return [head, gapList(data), empty("No pod ran in this time",
      `The ledger reaches from ${time(page.site.from)} to ${time(page.site.to)} UTC.`,
      page.site.has_jobs && ["Slurm's jobs are under ", link(href("jobs"), "Jobs"), " and ",
        link(href("projects"), "Projects"), "."])];
  }
  const whole = page.keys.scale === "capacity";
  return [
    head, gapList(data), tiles(data), charts(page, data),
    h("div", "row",
      h("p", "quiet", `Each point is an average over ${duration(data.step)}. Drag to zoom in. ` +
        "Click in a chart of pods or nodes to see that moment. Waiting pods are those that are " +
        "unschedulable, gated or new."),
      h("div", "controls",
        MEASURES.some(({key}) => isFarAbove(data, key)) && segments("Scale", [
          {href: amended({scale: null}), text: "Fit requests", chosen: !whole},
          {href: amended({scale: "capacity"}), text: "Fit capacity", chosen: whole},
        ]),
        download(url(page, "overview", keys), "Download JSON", "overview.json"))),
  ];
}
