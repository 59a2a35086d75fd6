// The data that report/src/view/html gives the page. Null means not measured. A share is a fraction of
// the kernel's samples. Stacks, frames, files, ranges and kernels are named by their positions.

interface Profile {
  summary: { lead: string; text: string }[];
  verdict: Verdict | null;
  notes: Note[];
  findings: Finding[];
  wall_ns: number;
  /** What running threads were sampled on, if not time. Their samples then have no `time_ns`. */
  host_event: string | null;
  stall_words: Record<string, string>;
  gpus: Gpu[];
  kernels: Kernel[];
  files: SourceFile[];
  stacks: Stacks;
  work: Work[];
  host: { stack: number; blocked: boolean; samples: number; time_ns: number }[];
  /** `outside` is start-up and exit. */
  idle: { cause: string; outside: boolean; stack: number | null; time_ns: number }[];
  waits: { api: string; stack: number | null; calls: number; time_ns: number }[];
  operators: { name: string; count: number; time_ns: number | null }[];
  transfers: { kind: string; count: number; bytes: number; time_ns: number | null; bytes_per_s: number | null }[];
  ranges: { name: string; parent: number | null }[];
  range_totals: { range: number; depth: number; count: number; host_ns: number | null; time_ns: number }[];
  ranks: RankTotal[];
  slowest_rank: number | null;
}

interface Verdict {
  working_ns: number;
  kernels_ns: number;
  copies_ns: number;
  launches_ns: number;
  host_ns: number;
}

interface Note {
  code: string;
  message: string;
}

interface Finding {
  title: string;
  evidence: string;
  advice: string;
  /** Of the time from the first GPU work to the last. */
  share: number;
  time_ns: number;
  where: string;
  kernel: number | null;
  place: Place | null;
  rank: number | null;
}

interface Gpu {
  name: string;
  about: string;
  busy_ns: number;
  watched_ns: number;
  activity: { start_ns: number; bucket_ns: number; busy_ns: number[] };
  counters: Series[];
}

/** Means over equal steps of time. */
interface Series {
  label: string;
  unit: string;
  start_ns: number;
  step_ns: number;
  values: (number | null)[];
}

type Place = [file: number, line: number];
/** Heaviest first. */
type Stalls = [reason: string, share: number][];

interface Kernel {
  id: string;
  name: string;
  demangled: string;
  symbol: string;
  listed: boolean;
  debug_info: boolean;
  debug_forced: boolean;
  communication: boolean;
  launches: number;
  untimed: number;
  time_ns: number | null;
  mean_ns: number | null;
  min_ns: number | null;
  max_ns: number | null;
  samples: number | null;
  effective_samples: number;
  few_samples: boolean;
  unplaced: number;
  causes_known: boolean;
  stalls: Stalls;
  lines: Line[];
  findings: Finding[];
  listing: { title: string; hint: string | null; rows: ListingRow[] };
  counters: { label: string; unit: string; value: number }[] | null;
  config_count: number;
  configs: Config[];
  callers: { stack: number | null; captured_by: number | null; launches: number; time_ns: number | null }[];
  ranks: [rank: number, launches: number, time_ns: number | null][];
}

interface Line {
  /** Innermost first, then the calls that it is inlined into. */
  places: Place[];
  samples: number;
  share: number;
  stalls: Stalls;
  caused: number;
  cause_not_found: number;
  waits: [line: number, instruction: string, share: number][];
}

type ListingRow = [
  label: string,
  text: string,
  place: Place | null,
  line: number | null,
  share: number,
  stall: string | null,
];

interface Config {
  grid: string;
  block: string;
  registers: number;
  shared_bytes: number;
  local_bytes: number;
  in_graph: boolean;
  launches: number;
  time_ns: number | null;
}

interface SourceFile {
  path: string;
  stale: boolean;
  missing: string | null;
  lines: Record<number, string | undefined>;
}

interface Stacks {
  frames: Frame[];
  node_parents: (number | null)[];
  node_frames: number[];
  stacks: [innermostNode: number | null, siteFrame: number | null, borrowed: number, truncated: boolean][];
}

interface Frame {
  name: string;
  file: string | null;
  line: number | null;
  image: string;
  python: boolean;
}

interface Work {
  stack: number | null;
  range: number | null;
  /** A kernel, or a kind of transfer. */
  what: number | string;
  time_ns: number;
  /** Measured for these launches alone. */
  lines: [line: number, share: number][] | null;
}

interface RankTotal {
  rank: number;
  launches: number;
  compute_ns: number;
  collective_ns: number;
  mpi_ns: number | null;
}

interface Timeline {
  remarks: string[];
  labels: Label[];
  lanes: Lane[];
}

interface Lane {
  gpu: number | null;
  group: string | null;
  name: string;
  steps_ns: number[];
  durations_ns: number[];
  labels: number[];
  blocks: [position: number, count: number, total_ns: number][];
}

type Label = { stack: number | null } & (
  | { kind: "kernel"; kernel: number; grid: string; block: string }
  | { kind: "transfer"; name: string; bytes: number }
  | { kind: "call" | "wait" | "range" | "gap"; name: string }
  | { kind: "running" | "blocked" }
);

type Token = string | { type: string; content: Token | Token[] };
declare const Prism: {
  languages: Record<string, object>;
  tokenize(text: string, grammar: object): Token[];
};
