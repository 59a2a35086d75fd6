// Steps and phases: the report's, and the page's pictures of them.

type Category =
  | "gemm"
  | "attention"
  | "convolution"
  | "normalization"
  | "elementwise"
  | "reduction"
  | "optimizer"
  | "communication"
  | "copies"
  | "other"
  | "idle";

interface Phase {
  number: number;
  main: boolean;
  steps: number;
  launches_per_step: number;
  step_ns: { median: number; p99: number; max: number };
  verdict: Verdict;
  gpu_floor_ns: number | null;
  host_floor_ns: number | null;
  floors: string | null;
  category_shares: { category: Category; label: string; time_ns: number; share: number }[];
  overlap_ns: number;
  kernels: { id: string; time_per_step_ns: number; share: number; launches_per_step: number; mean_ns: number }[];
  findings: Finding[];
  slow_step_count: number;
  slow_steps: {
    step: number;
    step_ns: number;
    rank: number | null;
    evidence: string;
    place: string;
    stack: number | null;
  }[];
}

interface Steady {
  found: string;
  warm_up: { about: string } | null;
  between: { about: string } | null;
}

interface StepPlace {
  number: number;
  gpu: number;
  start_ns: number;
  duration_ns: number;
}

interface StepPictures {
  chart: StepChart;
  phases: PhasePictures[];
  has_much_work_apart: boolean;
}

interface StepChart {
  columns: number[];
  bars: StepBar[];
  note: string | null;
}

interface StepBar {
  column: number;
  phase: number | null;
  first_step: number;
  last_step: number;
  is_whole: boolean;
  median_ns: number;
  longest: StepPlace;
}

interface PhasePictures {
  typical: StepPlace;
  excerpt: Timeline;
  findings: Lead[];
  slow_steps: { step: StepPlace; frame: number | null }[];
}
