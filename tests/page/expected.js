// What each table and figure of the page must hold, from the JSON report. A string is the exact text, an array has
// the text's figures, and WORDS is a cell that has none.

import { total } from "./browser.js";
import { collectives } from "./expected-ranks.js";

export const WORDS = [];
const dimensions = (size) => size.join("×").replace(/(×1)+$/, "");

function startsAndEnds(start, end) {
  const [head, tail] = [start, end].map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${head}[<>\\d.]*${tail}$`);
}

function kernelRows(report, full) {
  return report.kernels.map((kernel) => ({
    Kernel: kernel.name,
    "GPU time": [kernel.gpu_time_ns],
    Share: [kernel.share],
    Launches: [kernel.launches],
    Mean: [kernel.mean_ns],
    ...(full && { Longest: [kernel.max_ns], Samples: [kernel.samples] }),
    Stalls: kernel.few_samples && kernel.samples ? "few samples" : (kernel.stall_shares[0]?.label ?? ""),
    "Hottest line": hottestLine(kernel),
  }));
}

/** The user's line that is most to blame, through all of its calls. */
function hottestLine({ hot_lines }) {
  const shares = new Map();
  for (const { line, share } of hot_lines) shares.set(line, share.value + (shares.get(line) ?? 0));
  return shares.size > 0 ? new RegExp(`:${[...shares].sort((a, b) => b[1] - a[1])[0][0]}$`) : "";
}

/** `scope` stands where a phase's findings have no time of their own. */
function findings(rows, scope) {
  const sentences = (row) => [row.evidence.replaceAll("`", ""), ...(row.gain ? [row.gain] : [])];
  return rows.flatMap((row) => [[row.share], scope ?? [row.at_stake_ns], ...sentences(row)]);
}

function holders(used) {
  return used?.lines.map((row) => ({
    "Call site": row.label + [row.owner, row.kind].filter(Boolean).join(", "),
    "At peak": [row.at_peak_bytes],
    Live: [row.live_bytes],
    Blocks: [row.live_allocations],
    "Growth a step": [row.growth_bytes_per_step],
    "Left to context": [row.left_to_context_bytes],
  }));
}

function step(report, phase) {
  const { median, p99, max } = phase.step_ns;
  const ofRun = new Map(kernelRows(report, false).map((row, at) => [report.kernels[at].id, row]));
  const tab = (own) => [own.number, own.steps, own.step_ns.median, own.launches_per_step];
  return {
    figures: {
      "Median step": [median, 99, p99, max],
      "GPU floor": [phase.gpu_floor_ns],
      "Host floor": [phase.host_floor_ns],
      Steps: [phase.steps, phase.launches_per_step],
    },
    texts: {
      ".phases a": report.phases.length > 1 ? report.phases.map(tab) : [],
      ".which": [new RegExp(`^step ${phase.typical_step}\\b`)],
      ".categories .key": phase.category_shares.map((row) => [row.time_ns, row.share]),
      ".categories small": phase.overlap_ns > 0 ? [[phase.overlap_ns]] : [],
    },
    tables: {
      "Top kernels of a step": phase.kernels.map((row) => ({
        ...ofRun.get(row.id),
        Category: new RegExp(`^${report.kernels.find(({ id }) => id === row.id).category}$`, "i"),
        "GPU time": [row.time_per_step_ns],
        Share: [row.share],
        Launches: [row.launches_per_step],
        Mean: [row.mean_ns],
      })),
      "Slow steps": phase.slow_steps.map((row) => ({
        Step: [row.step, row.rank],
        Time: [row.step_ns],
        "What differed": row.evidence + row.place,
      })),
    },
  };
}

function operator(row) {
  return { Calls: [row.calls], "GPU time": [row.gpu_time_ns], Share: [row.share], Speed: row.speed?.text ?? "" };
}

export function overview(report, phase = report.phases.find(({ main }) => main)) {
  const [{ summary, steady, gpus }, { verdict }] = [report, phase ?? report];
  const ofStep = phase && step(report, phase);
  const scope = phase && (report.phases.length > 1 ? `phase ${phase.number}` : "of a step");
  const facts = [
    phase?.floors && `Floors: ${phase.floors} `,
    steady.found && `Steps: ${steady.found} `,
    steady.warm_up && `Warm-up: ${steady.warm_up.about} `,
    steady.between && `Outside steps: ${steady.between.about} `,
    `Captured: ${summary.captured} `,
    `Time: ${summary.time} `,
  ];
  const busy = [summary.busy_share, summary.busy_ns];
  return {
    figures: {
      ...ofStep?.figures,
      Recorded: [report.wall_ns],
      "GPU busy": busy,
      "Mean GPU busy": busy,
      Launches: [summary.launches, summary.kernels],
      "PC samples": [report.sampling.samples],
    },
    texts: {
      ...ofStep?.texts,
      ".lead": report.communication ? [report.communication.headline] : [],
      ".verdict > div > p": [verdict?.figures ?? WORDS],
      ".held": [report.memory, report.memory?.pinned_host]
        .filter((used) => used?.lines.length > 0)
        .map((used) => [used.peak_bytes, used.live_bytes]),
      ".verdict .key b":
        verdict?.parts.filter((part) => part.time_ns > 0).map((part) => [phase ? part.share : part.time_ns]) ?? [],
      ".facts > span": facts.filter(Boolean),
      ".stake > *, .finding p:not(.advice)": findings((phase ?? report).findings, scope),
      ".activity > div > .series b": gpus.map((gpu, at) => [/\d/.test(gpu.label) ? at : null, gpu.busy_share]),
    },
    tables: {
      ...ofStep?.tables,
      Communication: collectives(report),
      "Top kernels": kernelRows(report, false),
      "Why the GPU was idle": report.idle_causes.map((row) => ({
        Cause: row.label + row.place,
        Idle: [row.idle_ns],
        Share: [row.share],
      })),
      "Who launched the work": report.call_sites.map((row) => ({
        "Call site": row.label,
        "GPU time": [row.gpu_time_ns],
        Share: [row.share],
      })),
      "Where the host waited for the GPU": report.waiting_lines.map((row) => ({
        Call: row.api + row.place,
        "Host time": [row.host_ns],
        "Of the run": [row.share],
      })),
      "Where the host ran": report.host.map((row) => ({
        Function: startsAndEnds(row.label, row.callers[0]?.label ? `% from ${row.callers[0].label}` : ""),
        Samples: [row.samples],
        Time: [row.time_ns],
        Share: [row.share],
      })),
      "NVTX ranges": report.ranges
        .filter((row) => !row.operator)
        .map((row) => ({
          Range: row.name,
          Median: [row.host_p50_ns],
          p99: [row.host_p99_ns],
          "Slowest entries": row.slowest.map((entry) => entry.duration_ns),
          Count: [row.host_ns === null ? null : row.count],
          "Host time": [row.host_ns],
          "GPU time": [row.gpu_time_ns, row.other_threads_ns || null],
        })),
      "PyTorch operators": report.operators.map((row) => ({
        Operator: row.name,
        ...operator(row),
        Operations: [row.operations],
        "Host time": [row.host_ns],
        Forward: [row.forward_ns || null],
        Backward: [row.backward_ns || null],
      })),
      "Device memory": holders(report.memory),
      "Pinned host memory": holders(report.memory?.pinned_host),
      "Allocations that failed": report.memory?.failures.map((row) => ({
        "Call site": `${row.label}${row.error}, ${row.process}, ${row.place}`,
        "Asked for": [row.bytes],
        "Held then": [row.held_bytes],
        Times: [row.count],
      })),
      "Operators by shape": report.operators
        .flatMap(({ shapes }) => shapes.filter((row) => row.shapes))
        .sort((a, b) => b.gpu_time_ns - a.gpu_time_ns)
        .map((row) => ({ "Operator and shapes": `${row.name} ${row.shapes}`, Pass: row.pass, ...operator(row) })),
      Copies: report.transfers.map((row) => ({
        Kind: row.kind,
        Count: [row.count],
        Size: [row.bytes],
        "GPU time": [row.gpu_time_ns],
        Rate: [row.bytes_per_s],
      })),
    },
  };
}

export function kernels(report) {
  return { tables: { Kernels: kernelRows(report, true) } };
}

export function kernel(own) {
  const range = own.min_ns === own.max_ns ? [] : [own.min_ns, own.max_ns];
  return {
    figures: {
      "GPU time": [own.gpu_time_ns, own.share || null],
      Launches: [own.launches],
      Mean: [own.mean_ns, ...range],
      Samples: [own.samples],
    },
    texts: {
      ".kernel-head .key b": own.stall_shares.map(({ share }) => [share.value]).filter(([share]) => share >= 0.005),
      ".stake > *, .finding p:not(.advice)": findings(own.findings),
      ".character:not(.blamed) span": own.character.facts.map(({ text }) => text),
    },
    tables: {
      Callers: own.callers.map((row) => ({
        "Call site": row.label,
        Launches: [row.launches],
        "GPU time": [row.gpu_time_ns],
        Share: [row.share],
      })),
      "Launch configurations": own.configs.map((row) => ({
        Grid: dimensions(row.grid) + (row.in_graph ? "in a graph" : ""),
        Block: dimensions(row.block),
        Registers: [row.registers],
        Shared: [row.shared_bytes],
        Local: [row.local_bytes_per_thread],
        Launches: [row.launches],
        "GPU time": [row.gpu_time_ns],
      })),
    },
  };
}

/** The kernel's view at one of its lines. Each line of the file has the samples of all that is inlined into it. */
export function source(own, file, chosen) {
  const through = (number) =>
    own.lines.filter((row) => [row, ...row.inlined_at].some((at) => at.file === file && at.line === number));
  const places = own.lines.flatMap((row) => [row, ...row.inlined_at]).filter((at) => at.file === file);
  const numbers = [...new Set(places.map(({ line }) => line))].sort((a, b) => a - b);
  const sum = (number, field) => through(number).reduce((all, row) => all + (row[field]?.value ?? 0), 0) || null;
  const texts = {
    "[data-sampled] .heat": numbers.flatMap((number) => [[sum(number, "share")], [sum(number, "caused_share")]]),
  };
  const [only, other] = through(chosen);
  if (!other && only.samples > 0) {
    texts[".inspector > p:first-of-type"] = [[only.share.value, only.samples, 0.95, only.share.low, only.share.high]];
  }
  return { texts, isPart: true };
}

export function flame(report, mode) {
  const ns = mode === "idle" ? report.summary.idle_ns : total([...report.kernels, ...report.transfers], "gpu_time_ns");
  return { texts: { ".selection span": ns > 0 ? [[ns, 1]] : [] } };
}

/** With the whole run on screen, the timeline's own sums are the report's. */
export function timeline({ summary, gpus, kernels }) {
  const busy = [summary.busy_share, summary.busy_ns / gpus.length, total(gpus, "observed_ns") / gpus.length];
  const timed = kernels.filter((row) => row.gpu_time_ns !== null);
  const launches = (row) => row.launches - row.untimed_launches;
  return {
    isPart: true,
    figures: {
      "GPU busy": busy,
      "Mean GPU busy": busy,
      Launches: [timed.reduce((all, row) => all + launches(row), 0)],
    },
    tables: {
      "Longest kernels on screen": timed.map((row) => ({
        Kernel: row.name,
        "GPU time": [row.gpu_time_ns],
        Launches: [launches(row)],
        "": WORDS,
      })),
      "GPUs on screen": gpus.map((row) => ({
        GPU: row.label,
        Observed: [row.observed_ns],
        Busy: [row.busy_ns],
        Share: [row.busy_share],
      })),
    },
  };
}
