// Ranks and communication: the report's, and the page's picture of ranks against steps.

interface RankTotal {
  rank: number;
  launches: number;
  compute_ns: number;
  collective_ns: number;
  mpi_ns: number | null;
  waiting_ns: number | null;
  steps_last: number | null;
  group: number | null;
  step: Record<"step_ns" | "computing_ns" | "waiting_ns" | "communicating_ns" | "host_ns", number> | null;
}

interface RankComparison {
  headline: string;
  figures: string;
  communication: string | null;
  straggler: object | null;
  not_compared: string | null;
}

interface Collective {
  operation: string;
  kernel: string | null;
  name: string | null;
  ranks: number | null;
  bytes: number | null;
  launches: number;
  time_ns: number;
  exposed_ns: number;
  waiting_ns: number | null;
  bytes_per_s: number | null;
}

interface LateGrid {
  rows: [first: number, last: number][];
  columns: [first: number, last: number][];
  cells: { row: number; column: number; at_stake_ns: number; worst: Lateness }[];
  full_ns: number;
  note: string;
  causes: { steps: number; at_stake_ns: number; worst: Lateness }[];
  cause_count: number;
}

interface Lateness {
  rank: number;
  step: StepPlace;
  late_ns: number;
  last: boolean;
  cause: "host" | "more_work" | "slower_gpu";
  frame: number | null;
  kernel: number | null;
}
