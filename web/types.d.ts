// What the routes answer (docs/openapi.yaml has more), and the little of dygraphs that is used.

type Child = Node | string | number | null | false | undefined | Child[];
type Keys = Record<string, string | null | undefined>;
type Tone = "good" | "warn" | "bad" | "plain";

interface Site {
  version: string;
  ledger: string | null;
  other_ledger: string | null;
  user: string | null;
  signed_in: boolean;
  sees_all: boolean;
  from: string | null;
  to: string | null;
  watched_from: string | null;
  live: boolean;
  has_jobs: boolean;
  clusters: {name: string; simulated: boolean}[];
}

/** What a view is drawn from. It adds to `notes` what the server says of its figures. */
interface Page {
  path: string;
  keys: Keys;
  site: Site;
  notes: Set<string>;
  signal: AbortSignal;
}

interface Column<Row> {
  title: string;
  cell: (row: Row) => Child;
  /** "number" is set flush right; "minor" is left out on a narrow screen. */
  kind?: string;
}

type Measure = "cpu_cores" | "memory_bytes" | "gpus";
type Amounts = Record<Measure, number>;

interface Part {
  name: string | null;
  values: number[];
}

interface Gap {
  from: string;
  to: string;
  cause: string;
  namespace: string | null;
}

interface Overview {
  from: string | null;
  to: string | null;
  step: number;
  count: number;
  requested: Record<Measure | "pods" | "waiting_pods", number[]>;
  by_namespace: Record<Measure | "pods" | "waiting_pods", Part[]>;
  capacity: Record<Measure | "nodes", number[]> | null;
  by_instance_type: {nodes: Part[]} | null;
  gaps: Gap[];
  gaps_left_out: number;
}

type Resources = Record<string, number>;

interface Load {
  running_pods: number;
  waiting_pods: number;
  used: Resources;
  pending: Resources;
}

interface PodName {
  uid: string | null;
  namespace: string;
  name: string;
}

interface Application extends Load {
  id: string;
  namespace: string;
  user: string | null;
  waiting_since: string | null;
  waits_for: string | null;
  why: string | null;
  scheduler_said: string | null;
  pods: PodName[];
}

interface Applications {
  applications: Application[];
  applications_left_out: number;
}

interface Queue extends Load, Applications {
  path: string;
  leaf: boolean;
  guaranteed: Resources;
  max: Resources;
  max_applications: number;
}

interface Queues {
  at: string;
  cluster: string | null;
  configured: boolean;
  config_error: string | null;
  queues: Queue[];
  outside: Applications;
}

interface Project {
  project: string;
  cost: string;
  budget: string | null;
  remaining: string | null;
}

interface Month {
  period: string;
  currency: string;
  closed: string | null;
  cost: string;
  projects: Project[];
}

interface Spender {
  kind: string;
  uid: string | null;
  namespace: string | null;
  name: string;
  from: string;
  to: string;
  cost: string;
}

interface Projects {
  priced: boolean;
  months: Month[];
  costliest?: Spender[];
  costliest_left_out?: number;
}

interface InvoiceLine {
  item: string;
  quantity: number | null;
  unit: string | null;
  rate: number | null;
  cost: number;
  cluster?: string;
}

interface Usage {
  project: string;
  pods: number;
  jobs?: number;
  cpu_core_hours: number;
  memory_gib_hours: number;
  gpu_hours: number;
}

interface Pod extends PodName, Amounts {
  node: string | null;
  created: string;
  scheduled: string | null;
  ended: string | null;
  outcome: string;
  reason: string | null;
}

interface Job extends Amounts {
  job_id: string | number;
  name: string | null;
  user: string | null;
  account: string | null;
  state: string;
  submitted: string;
  seconds: number | null;
}

interface Step {
  trace: number;
  namespace: string | null;
  kind: string;
  name: string;
  uid: string | null;
  relation: string;
  step: string;
  container: string | null;
  from: string | null;
  to: string | null;
  seconds: number | null;
  open: number;
  estimated: number;
  outcome: string | null;
  reason: string | null;
  exit_code: number | null;
  detail: string | null;
}

interface Check {
  node?: string | null;
  check: string;
  status: string;
  message: string | null;
  since: string;
}

interface ClusterNode {
  cluster: string;
  name: string;
  created: string | null;
  instance_type: string | null;
  gpu_model: string | null;
  cordoned: boolean;
  taints?: {key: string; value?: string; effect: string}[];
  conditions?: {type: string; status: string; reason?: string; lastTransitionTime?: string}[];
  allocatable: Amounts;
  requested: Amounts & {pods: number};
  checks: Check[];
  labels?: Record<string, string>;
  pods?: (PodName & Amounts)[];
}

interface Nodes {
  at: string;
  nodes: ClusterNode[];
  other_checks: Check[];
  history?: Check[];
}

interface Target {
  namespace: string;
  kind: string;
  name: string;
  state: string;
  repairs: number;
  pod_repairs: number;
  failures: number;
  backing_off: boolean | number;
}

interface Waits {
  median: number | null;
  p95: number | null;
  max: number | null;
}

interface Summary {
  seconds: number;
  cost: number;
  illustrative_prices?: boolean;
  node_hours: number;
  peak_nodes: number;
  started: number;
  unserved: number;
  rejected: number;
  preemptions: number;
  disruptions: number;
  idle_gpu_hours: number;
  wait?: Waits;
  utilisation?: Record<"cpu" | "memory" | "gpu", number | null>;
  queues?: Record<string, {wait?: Waits}>;
  instance_types?: Record<string, {cost: number}>;
  quirks?: {text: string; count: number}[];
}

interface Run {
  ledger: string;
  ledger_name: string;
  cluster: string;
  summary: Summary | null;
}

declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: {Legend: unknown};
  static defaultInteractionModel: Record<string, unknown>;
  constructor(element: HTMLElement, rows: unknown[][], options: object);
  destroy(): void;
  resize(): void;
  setSelection(row: number | false): void;
  toDomXCoord(x: number): number;
}

interface Window {
  trustedTypes?: {createPolicy(name: string, rules: {createHTML(text: string): string}): unknown};
}
