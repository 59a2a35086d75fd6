// As expected.js, for ranks and communication.

import { total } from "./browser.js";

export function collectives({ communication }) {
  return communication?.collectives.map((row) => ({
    Operation: row.operation + (row.name ?? ""),
    Ranks: [row.ranks],
    Size: [row.bytes],
    Launches: [row.launches],
    "GPU time": [row.time_ns],
    Exposed: [row.exposed_ns],
    Waiting: [row.waiting_ns],
    "Bus rate": [row.bytes_per_s],
  }));
}

function lateCauses({ late_steps }) {
  const alike = new Map();
  for (const late of late_steps) {
    const key = JSON.stringify([late.rank, late.cause, late.place]);
    alike.set(key, [...(alike.get(key) ?? []), late]);
  }
  const rows = [...alike.values()].map((steps) => {
    const [worst] = steps.toSorted((a, b) => b.late_ns - a.late_ns);
    return {
      Rank: `rank ${worst.rank}`,
      Cause: new RegExp(worst.place?.replace(/\W/g, ".") ?? "work$"),
      "Steps late": [steps.length],
      "At stake": [total(steps, "late_ns")],
      "Worst step": [worst.step, worst.late_ns],
    };
  });
  return rows.sort((a, b) => b["At stake"][0] - a["At stake"][0] || a.Rank.localeCompare(b.Rank));
}

export function ranks(report) {
  const { rank_comparison: comparison, slowest_rank } = report;
  const badge = comparison.straggler ? "slowest" : "most compute";
  const name = ({ rank }) => `rank ${rank} ${rank === slowest_rank ? badge : ""}`;
  return {
    texts: { ".verdict h2": [comparison.headline] },
    tables: {
      "Why ranks were late": lateCauses(comparison),
      "Each rank's step": report.ranks
        .filter(({ step }) => step)
        .map((row) => ({
          Rank: name(row),
          Split: "",
          "Mean step": [row.step.step_ns],
          Computing: [row.step.computing_ns],
          Host: [row.step.host_ns],
          Waiting: [row.waiting_ns === null ? null : row.step.waiting_ns],
          Communicating: [row.step.communicating_ns],
          "Steps last": [row.steps_last],
        })),
      Communication: collectives(report),
      Ranks: report.ranks.map((row) => ({
        Rank: name(row),
        Launches: [row.launches],
        Compute: [row.compute_ns],
        Collectives: [row.collective_ns],
        "Host time in MPI": [row.mpi_ns],
        Waiting: [row.waiting_ns],
      })),
    },
  };
}
