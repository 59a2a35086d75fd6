// What the page has beside the report. report/types/src/page describes each field.

interface Page extends TypedReport {
  filter: { kernels: number[]; note: string } | null;
  code: KernelCode[];
  files: { path: string; label: string; note: string | null; lines: Record<number, string | undefined> }[];
  stacks: {
    frames: { label: string; origin: string; python: boolean }[];
    node_parents: (number | null)[];
    node_frames: number[];
    stacks: [innermostNode: number | null, siteFrame: number | null, borrowed: number, truncated: boolean][];
  };
  places: {
    sites: Record<number, Site | undefined>;
    findings: Lead[];
    call_sites: (number | null)[];
    idle_causes: (number | null)[];
    waiting_lines: (number | null)[];
  };
  activity: { busy: Series; counters: Series[] }[];
  heat_map: HeatMap | null;
  steps: StepPictures | null;
  late_grid: LateGrid | null;
  no_line_note: string;
  stall_words: Record<string, string>;
}

type Place = [file: number, line: number];
/** With the share that sets its width in a bar, and the share that is shown. */
type Stalls = [reason: string, width: number, share: number][];

interface KernelCode {
  notes: string[];
  counters: { label: string; unit: string; value: number }[];
  spots: Spot[];
  hottest: number | null;
  listing: {
    title: string;
    hint: string | null;
    rows: [label: string, text: string, places: Place[], share: number, stall: string | null][];
  };
}

interface Spot {
  place: Place;
  label: string;
  ptx: string | null;
  samples: number;
  share: Share;
  is_call: boolean;
  caused: number | null;
  unexplained: number;
  stalls: Stalls;
  waits_for: Tie[];
  waits_elsewhere: Tie[];
  holds_up: Tie[];
  inlined_into: Tie[];
  inlines: Tie[];
}

interface Tie {
  spot: number;
  instruction: string;
  share: number;
}

interface Site {
  place: Place | null;
  idle: [cause: string, ns: number][];
  stack: number | null;
}

interface Lead {
  phase: number | null;
  frame: number | null;
  search: string | null;
  stretch_ns: [number, number] | null;
  gpu: number | null;
}

interface Series {
  label: string;
  unit: string;
  start_ns: number;
  step_ns: number;
  full: number;
  values: (number | null)[];
}

interface HeatMap {
  full_ns: number;
  longest_ns: number;
  note: string;
  rows: {
    kernel: number;
    median_ns: number;
    cells: { launches: number; gpu_time_ns: number | null; off_ns: number }[];
  }[];
}

interface Flames {
  labels: FlameLabel[];
  graphs: FlameGraph[];
}

interface FlameLabel {
  name: string;
  kind: "native" | "python" | "range" | "kernel" | "device_line" | "transfer" | "waiting";
  detail: string;
  kernel: number | null;
  place: Place | null;
  frame: number | null;
}

interface FlameGraph {
  mode: string;
  options: string[];
  event: string | null;
  note: string | null;
  child_counts: number[];
  labels: number[];
  weights: number[];
  estimated: number[];
}

interface Timeline {
  remarks: string[];
  end_ns: number;
  work_ns: [number, number] | null;
  labels: Label[];
  groups: Group[];
}

interface Group {
  name: string;
  about: string;
  users: string;
  is_gpu: boolean;
  unseen: [start_ns: number, end_ns: number, why: string][];
  counters: Series[];
  lanes: Lane[];
}

interface Lane {
  name: string;
  kind: "steps" | "idle" | "work" | "ranges" | "calls" | "samples";
  cell_ns: number | null;
  steps_ns: number[];
  durations_ns: number[];
  labels: number[];
  counts: number[];
  totals_ns: number[];
}

interface Label {
  kind: "step" | "kernel" | "transfer" | "gap" | "range" | "call" | "wait" | "running" | "blocked" | "traced";
  name: string;
  detail: string;
  kernel: number | null;
  category: Category | null;
  site: number | null;
  stack: number | null;
}

interface Stretch {
  fromNs: number;
  toNs: number;
}
