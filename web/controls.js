// Choosing a stretch of time, a moment or a month. A choice changes the address, and so the view.

import {code, empty, h, link} from "./dom.js";
import {DAY, HOUR, monthName, seconds, stamp} from "./format.js";
import {amended, go} from "./route.js";

/** @type {[string, string, number][]} */
const PERIODS = [
  ["hour", "Hour", HOUR], ["day", "Day", DAY], ["week", "Week", 7 * DAY],
  ["month", "30 days", 30 * DAY], ["year", "Year", 365 * DAY], ["all", "All", Infinity],
];

/** @param {Page} page */
function periodName({keys, site}) {
  return keys.from || keys.to ? "" : keys.last || (site.live ? "day" : "all");
}

/** The keys `from` and `to` of the chosen time.
 * @param {Page} page @returns {Keys} */
export function periodKeys(page) {
  const {keys, site} = page;
  const period = PERIODS.find(([name]) => name === periodName(page));
  if (!period) return {from: keys.from, to: keys.to};
  const from = Math.max(seconds(site.to) - period[2], keys.last ? 0 : seconds(site.watched_from));
  return {from: from > seconds(site.from) ? stamp(from) : null};
}

/**
 * @param {string} label
 * @param {{href: string, text: string, chosen: boolean}[]} choices
 */
export function segments(label, choices) {
  return h("div", {class: "segments", role: "group", "aria-label": label}, choices.map((choice) =>
    h("a", {href: choice.href, "aria-current": choice.chosen ? "true" : null}, choice.text)));
}

/** @param {string} id @param {string} label @param {string | null | undefined} value */
function timeInput(id, label, value) {
  const text = seconds(value) ? stamp(seconds(value)).slice(0, 19) : "";
  const input = h("input", {id, type: "datetime-local", step: "1", value: text});
  return {
    field: h("label", {}, label, input),
    read: () => input.value && stamp(seconds(`${input.value}Z`)),
  };
}

/** @param {() => string} address @param {...Child} fields */
export function form(address, ...fields) {
  const element = h("form", {}, fields, h("button", {type: "submit"}, "Show"));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    go(address());
  });
  return element;
}

/** @param {Page} page */
export function periodPicker(page) {
  const shown = periodKeys(page);
  const from = timeInput("from", "From (UTC)", shown.from || page.site.from);
  const to = timeInput("to", "To (UTC)", shown.to);
  const reset = {from: null, to: null, last: null, after: null};
  return [
    segments("The last", PERIODS.map(([name, text]) =>
      ({href: amended({...reset, last: name}), text, chosen: name === periodName(page)}))),
    h("details", "menu", h("summary", "button", "Dates"),
      form(() => amended({...reset, from: from.read(), to: to.read()}), from.field, to.field)),
  ];
}

/** @param {Page} page @param {string} at */
export function momentPicker({keys, site}, at) {
  const [first, last] = [seconds(site.from), seconds(site.to)];
  const typed = timeInput("at", "Moment (UTC)", at);
  const slider = h("input", {
    id: "slider", type: "range", min: "0", max: "200", "aria-label": "Moment",
    value: String(Math.round((seconds(at) - first) / (last - first || 1) * 200)),
  });
  slider.addEventListener("change", () =>
    go(amended({at: stamp(first + (last - first) * slider.valueAsNumber / 200)})));
  return h("div", "moment", slider, form(() => amended({at: typed.read()}), typed.field),
    keys.at && h("a", {href: amended({at: null}), class: "button"}, "Latest"));
}

/**
 * @param {string} id
 * @param {string} label
 * @param {string[][]} options Values, each with its text.
 * @param {string} chosen
 * @param {(value: string) => string} address
 */
export function select(id, label, options, chosen, address) {
  const input = h("select", {id}, options.map(([value, text]) =>
    h("option", {value, selected: value === chosen ? "" : null}, text)));
  input.addEventListener("change", () => go(address(input.value)));
  return h("label", {}, label, input);
}

/**
 * The month that is asked for, else the ledger's last. A history that is not being added to may
 * only have run over into that one, and then it is the month before.
 * @param {Page} page
 */
export function monthOf({keys, site}) {
  const last = seconds(site.to) - (site.live ? 0 : 3 * DAY);
  return keys.month || stamp(Math.max(last, seconds(site.from))).slice(0, 7);
}

/** @param {Page} page */
export function monthPicker(page) {
  const months = new Set([monthOf(page)]);
  for (let at = seconds(page.site.to); at >= seconds(page.site.from) && at > 0;) {
    const month = stamp(at).slice(0, 7);
    months.add(month);
    at = seconds(`${month}-01`) - 1;
  }
  const options = [...months].sort().reverse().map((month) => [month, monthName(month)]);
  return select("month", "Month", options, monthOf(page), (month) => amended({month}));
}

/** @param {Page} page */
export function namespaceChip({keys}) {
  return keys.namespace && h("span", "chip", `Namespace ${keys.namespace} `,
    link(amended({namespace: null, after: null}), "Show all"));
}

export function emptyLedger() {
  return empty("Nothing has been recorded yet",
    ["To record a cluster, run ", code("reeve record"), " on this ledger, or turn on the " +
      "recorder in the config of ", code("reeve serve"), ". This page fills by itself."],
    [code("reeve import"), " loads a history, and ", code("reeve demo --ledger FILE"),
      " makes a month to look at."]);
}
