// `gpuprof diff --format json`, as far as the page reads it.

interface Diff {
  headline: string;
  reason: string;
  outcome: "no_regression" | "regression" | "cannot_compare";
  per_launch: boolean;
  warnings: Note[];
  gpu_time: Change;
  kernel_time: Change;
  gpu_time_regressed: boolean;
  kernel_time_regressed: boolean;
  busy_time: Change | null;
  busy_time_regressed: boolean;
  exposed_communication: Change | null;
  exposed_communication_regressed: boolean;
  phases: PhaseDiff[];
  kernels: KernelDiff[];
}

interface PhaseDiff {
  title: string;
  about: string;
  step_time: Change;
  step_time_regressed: boolean;
  mean_step_time: Change;
  mean_step_time_regressed: boolean;
  categories: { label: string; time: Change }[];
  overlap: Change | null;
}

interface Change {
  old_ns: number;
  new_ns: number;
  noise_ns: number;
  rise_ns: number;
  rise: number | null;
  noise: number | null;
  label: string;
  trend: "faster" | "no_change" | "slower";
}

interface KernelDiff {
  name: string;
  symbol: string;
  status: "new" | "vanished" | "matched";
  regressed: boolean;
  builds: KernelDiff[];
  old: KernelSide | null;
  new: KernelSide | null;
  mean: Change | null;
  stalls: (Part & { reason: string; label: string })[];
  lines_matched_by: "text" | "number" | "nothing";
  lines_by_cause: boolean;
  lines: LineDiff[];
}

interface KernelSide {
  id: string;
  launches: number;
  gpu_time_ns: number | null;
  share: number;
  registers: number | null;
}

interface Part {
  old_share: { value: number };
  new_share: { value: number };
  time: Change;
}

interface LineDiff extends Part {
  old: { file: string; line: number } | null;
  new: { file: string; line: number } | null;
  label: string;
  text: string | null;
}
