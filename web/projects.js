// What each project costs against its budget; and one project's invoice, down to its pods and jobs.

import {Refusal, get, url} from "./api.js";
import {emptyLedger, monthOf, monthPicker} from "./controls.js";
import {
  badge, card, code, download, empty, h, heading, leftOut, link, meter, notice, table, tile,
} from "./dom.js";
import {duration, fixed, money, monthName, number, percent, seconds, time} from "./format.js";
import {href, podHref} from "./route.js";

/** @param {Project} row */
function isOver({remaining}) {
  return !!remaining && remaining.startsWith("-");
}

/** @param {Project} row */
function budgetMeter(row) {
  const [cost, budget] = [Number(row.cost), Number(row.budget)];
  return meter(cost, budget, {tone: isOver(row) ? "bad" : cost > 0.9 * budget ? "warn" : "good"});
}

/** @param {Project} row */
function againstBudget(row) {
  if (!row.budget || !row.remaining) return h("span", "quiet", "No budget");
  const used = Number(row.budget) ? `${percent(Number(row.cost) / Number(row.budget))} ` : "";
  return h("div", "share", h("div", {}, h("b", {}, used), `of ${money(row.budget)} `,
    isOver(row) && badge("bad", `${money(row.remaining.slice(1))} over`)), budgetMeter(row));
}

/** @param {Month} month @param {string} [live] */
function standing({closed}, live) {
  if (live) return "At today's rates; no invoice, as those are closed for whole projects";
  return closed ? `Closed on ${time(closed)} UTC` : "Not closed, so it may still change";
}

/** @param {Page} page */
function partialNotice({site}) {
  return !site.sees_all && notice("plain", "Only the namespaces that you may see are counted.");
}

/**
 * A month that was closed for whole projects cannot be cut to some namespaces, so those are priced
 * afresh. `live` is then the key that asks for the same elsewhere.
 * @param {Page} page @param {Keys} keys @returns {Promise<{data: Projects, live?: string}>}
 */
async function costs(page, keys) {
  try {
    return {data: await get(page, "projects", keys)};
  } catch (error) {
    if (page.site.sees_all || !(error instanceof Refusal && error.status === 400)) throw error;
    return {data: await get(page, "projects", {...keys, live: "true"}), live: "true"};
  }
}

/** @param {Page} page @param {string} month */
async function unpriced(page, month) {
  /** @type {Usage[]} */
  const rows = await get(page, "usage", {month, limit: "0"});
  return [
    notice("plain", "There are no prices, so this is use and not cost. Start ",
      code("reeve serve"), " with ", code("--rates FILE"), " for invoices and budgets."),
    rows.length ? card("", table("Use", rows, [
      {title: "Project", cell: (row) => row.project},
      {title: "Pods", kind: "number", cell: (row) => number(row.pods)},
      page.site.has_jobs && {title: "Jobs", kind: "number", cell: (row) => number(row.jobs || 0)},
      {title: "Core hours", kind: "number", cell: (row) => number(row.cpu_core_hours)},
      {title: "GiB hours", kind: "number", cell: (row) => number(row.memory_gib_hours)},
      {title: "GPU hours", kind: "number", cell: (row) => number(row.gpu_hours)},
    ]), h("div", "controls",
      download(url(page, "usage", {month, output: "csv"}), "Download CSV", `usage-${month}.csv`))) :
      unused(month),
  ];
}

/** @param {string} month */
function unused(month) {
  return empty(`Nothing was used in ${monthName(month)}`, "Choose another month.");
}

/** @param {Page} page @param {Month} invoice @param {string} [live] */
function priced(page, invoice, live) {
  const {period: month, currency} = invoice;
  const rows = [...invoice.projects].sort((a, b) => Number(b.cost) - Number(a.cost));
  const budgeted = rows.filter((row) => row.budget);
  return [
    h("div", "tiles",
      tile("Cost", money(invoice.cost, currency), standing(invoice, live)),
      tile("Projects", rows.length, `${budgeted.length} with a budget`),
      budgeted.length > 0 && tile("Over budget", rows.filter(isOver).length,
        `of ${budgeted.length}`)),
    card("", table("Projects", rows, [
      {
        title: "Project",
        cell: (row) => link(href("project", {project: row.project, month}), row.project),
      },
      {title: `Cost (${currency})`, kind: "number", cell: (row) => money(row.cost)},
      {
        title: "Share", kind: "minor",
        cell: (row) => h("div", "share", percent(Number(row.cost) / Number(invoice.cost) || 0),
          meter(Number(row.cost), Number(invoice.cost))),
      },
      budgeted.length > 0 && {title: "Budget", cell: againstBudget},
    ]), h("div", "controls",
      download(url(page, "bill", {month, live, output: "csv"}), "All invoices (CSV)",
        `${month}.csv`),
      download(url(page, "bill", {month, live, format: "focus", output: "csv"}), "FOCUS (CSV)",
        `focus-${month}.csv`))),
  ];
}

/** @param {Page} page */
export async function projects(page) {
  if (!page.site.to) return [heading("Projects", ""), emptyLedger()];
  const month = monthOf(page);
  const {data, live} = await costs(page, {month});
  const invoice = data.months.find((each) => each.projects.length);
  return [
    heading("Projects", monthName(month), monthPicker(page)), partialNotice(page),
    !data.priced ? await unpriced(page, month) :
      invoice ? priced(page, invoice, live) : unused(month),
  ];
}

/** @param {Spender} spender */
function spenderName({kind, uid, namespace, name}) {
  if (kind === "volume") return name;
  return link(kind === "job" ? href("trace", {what: name}) :
    podHref({uid, namespace: namespace || "", name}), name);
}

/** @param {Projects} data @param {string} currency */
function costliest({costliest: rows = [], costliest_left_out: more}, currency) {
  return rows.length > 0 && card("What cost the most", table("Pods and jobs", rows, [
    {title: "Name", cell: spenderName},
    {title: "Kind", kind: "minor", cell: (row) => row.kind},
    {title: "Namespace", kind: "minor", cell: (row) => row.namespace},
    {title: "From", kind: "minor", cell: (row) => time(row.from)},
    {title: "For", kind: "number", cell: (row) => duration(seconds(row.to) - seconds(row.from))},
    {title: `Cost (${currency})`, kind: "number", cell: (row) => money(row.cost)},
  ]), leftOut(more, "pods, jobs and volumes"),
  h("p", "quiet small", "These are before discounts and credits, and each is rounded by itself. " +
    "The invoice rounds once for each line."));
}

/** @param {Page} page */
export async function project(page) {
  const [name, month] = [page.keys.project || "", monthOf(page)];
  const head = heading(name || "Project",
    [link(href("projects", {month}), "Projects"), ` / ${monthName(month)}`], monthPicker(page));
  const {data, live} = await costs(page, {month, project: name});
  const keys = {month, project: name, live};
  const invoice = data.months.find((each) => each.projects.length);
  if (!invoice || !name) {
    return [head, empty(`There is no invoice for ${monthName(month)}`, "Choose another month.")];
  }
  /** @type {InvoiceLine[]} */
  const lines = await get(page, "bill", {...keys, limit: "0"});
  const {currency, projects: [row]} = invoice;
  const figure = (/** @type {number | null} */ value) => value === null ? null : fixed(value, 15);
  return [
    head, partialNotice(page),
    h("div", "tiles", tile("Cost", money(row.cost, currency), standing(invoice, live)),
      row.budget && row.remaining && [
        tile("Budget", money(row.budget, currency), budgetMeter(row)),
        tile(isOver(row) ? "Over budget by" : "Left", money(row.remaining.replace("-", ""),
          currency)),
      ]),
    card("Invoice", table("Invoice", lines, [
      {title: "Item", cell: (line) => line.item},
      lines.some((line) => line.cluster) && {title: "Cluster", cell: (line) => line.cluster},
      {title: "Quantity", kind: "number", cell: (line) => figure(line.quantity)},
      {title: "Unit", kind: "minor", cell: (line) => line.unit},
      {title: "Rate", kind: "number minor", cell: (line) => figure(line.rate)},
      {title: `Cost (${currency})`, kind: "number", cell: (line) => money(line.cost)},
    ]), h("div", "controls",
      h("a", {href: url(page, "bill", {...keys, format: "html"}), class: "button"},
        "Printable invoice"),
      download(url(page, "bill", {...keys, output: "csv"}), "Invoice (CSV)",
        `${name}-${month}.csv`),
      download(url(page, "bill", {month, live, explain: name, output: "csv"}),
        "Every pod and job (CSV)", `${name}-${month}-explained.csv`))),
    costliest(data, currency),
  ];
}
