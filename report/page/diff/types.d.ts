// `gpuprof diff --format json`, as far as the page reads it, with a headline and the stalls' words.

interface Diff {
  headline: { lead: string; text: string };
  outcome: "no_regression" | "regression" | "cannot_compare";
  per_launch: boolean;
  warnings: Note[];
  gpu_time: Change;
  kernel_time: Change;
  kernels: KernelDiff[];
  stall_words: Record<string, string>;
}

interface Change {
  old_ns: number;
  new_ns: number;
  noise_ns: number;
  rise: number | null;
  trend: "faster" | "no_change" | "slower";
}

interface KernelDiff {
  name: string;
  symbol: string;
  status: "new" | "vanished" | "matched";
  regressed: boolean;
  old: KernelSide | null;
  new: KernelSide | null;
  mean: Change | null;
  stalls: (Part & { reason: string })[];
  lines_matched_by: "text" | "number" | "nothing";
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
  text: string | null;
}
