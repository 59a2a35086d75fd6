// `gpuprof report --format json`, as far as the page reads it, with stacks as positions. Null means not measured.

interface TypedReport {
  wall_ns: number;
  summary: {
    captured: string;
    time: string;
    kernels: number;
    launches: number;
    busy_ns: number;
    busy_share: number | null;
    host_samples: number;
  };
  verdict: Verdict | null;
  failures: Failure[];
  status: JobStatus | null;
  steady: Steady;
  phases: Phase[];
  notes: Note[];
  findings: Finding[];
  not_judged: string | null;
  gpus: { label: string; about: string; busy_share: number | null }[];
  sampling: { samples: number | null };
  kernels: Kernel[];
  transfers: { kind: string; count: number; bytes: number; gpu_time_ns: number | null; bytes_per_s: number | null }[];
  communication: { headline: string; caveat: string | null; collectives: Collective[] } | null;
  call_sites: CallSite[];
  operators: Operator[];
  operator_coverage: { text: string } | null;
  ranges: NvtxRange[];
  memory: (MemoryUse & { pinned_host: MemoryUse; failures: FailedAllocation[]; remarks: string[] }) | null;
  host: {
    label: string;
    samples: number;
    time_ns: number | null;
    share: number;
    callers: { label: string; share: number }[];
  }[];
  idle_causes: { label: string; place: string; idle_ns: number; share: number }[];
  waiting_lines: { api: string; place: string; calls: number; host_ns: number; share: number }[];
  ranks: RankTotal[];
  slowest_rank: number | null;
  rank_comparison: RankComparison | null;
}

interface MemoryUse {
  peak_bytes: number;
  live_bytes: number;
  lines: MemoryLine[];
}

interface MemoryLine {
  label: string;
  kind: string;
  owner: string | null;
  live_bytes: number;
  live_allocations: number;
  at_peak_bytes: number;
  left_to_context_bytes: number;
  growth_bytes_per_step: number | null;
}

interface FailedAllocation {
  label: string;
  error: string;
  process: string;
  place: string;
  bytes: number;
  held_bytes: number;
  count: number;
}

interface Verdict {
  kernels_ns: number;
  headline: string;
  figures: string;
  parts: { bound: "gpu" | "host" | "launches" | "copies"; label: string; time_ns: number; share: number }[];
}

interface Note {
  code: string;
  message: string;
}

interface Finding {
  rule: string;
  title: string;
  share: number;
  at_stake_ns: number;
  gain: string | null;
  place: string;
  kernel: string | null;
  function: string | null;
  file: string | null;
  line: number | null;
  rank: number | null;
  other_kernels: string[];
  evidence: string;
  advice: string;
}

interface Share {
  value: number;
  low: number;
  high: number;
}

interface Kernel {
  id: string;
  name: string;
  demangled: string;
  symbol: string;
  category: Category;
  launches: number;
  gpu_time_ns: number | null;
  share: number | null;
  mean_ns: number | null;
  min_ns: number | null;
  max_ns: number | null;
  samples: number | null;
  few_samples: boolean | null;
  causes_known: boolean;
  line_kind: "source" | "ptx" | "none";
  stall_shares: { reason: string; label: string; share: Share }[];
  character: { facts: { label: string; text: string }[] } | null;
  hot_lines: BlamedLine[];
  findings: Finding[];
  configs: Config[];
  callers: Caller[];
}

interface BlamedLine {
  file: string;
  line: number;
  label: string;
  share: Share;
  estimated: boolean;
  header: { place: string } | null;
  explanation: string | null;
  indistinct_from: string[];
}

interface Config {
  grid: number[];
  block: number[];
  registers: number;
  shared_bytes: number;
  local_bytes_per_thread: number;
  in_graph: boolean;
  launches: number;
  gpu_time_ns: number | null;
}

interface Caller {
  label: string;
  stack: number | null;
  captured_by: number | null;
  launches: number;
  gpu_time_ns: number | null;
  share: number | null;
}

interface CallSite {
  label: string;
  gpu_time_ns: number | null;
  share: number | null;
  launches: number;
  transfers: number;
  kernels: { id: string; name: string; launches: number; gpu_time_ns: number | null }[];
}

interface NvtxRange {
  name: string;
  depth: number;
  count: number;
  host_ns: number | null;
  host_p50_ns: number | null;
  host_p99_ns: number | null;
  slowest: RangeEntry[];
  partial: boolean;
  gpu_time_ns: number;
  other_threads: string | null;
}

interface RangeEntry {
  name: string;
  process: string;
  start_ns: number;
  duration_ns: number;
}

interface OperatorFigures {
  name: string;
  calls: number | null;
  operations: number;
  gpu_time_ns: number | null;
  share: number | null;
  speed: { text: string } | null;
}

interface Operator extends OperatorFigures {
  forward_ns: number | null;
  backward_ns: number | null;
  host_ns: number | null;
  shapes: OperatorShape[];
}

interface OperatorShape extends OperatorFigures {
  shapes: string;
  pass: string;
}
