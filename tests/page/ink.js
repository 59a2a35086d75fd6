// The timeline's pixels against its figures.

import assert from "node:assert/strict";
import { it } from "node:test";
import { open, region, reportOf, stepRows } from "./browser.js";

/** The part of a row that is covered, and the part that is covered by a colour rather than by grey. */
async function inkOf(page, place) {
  const row = place + (await stepRows());
  return page.evaluate(async (row) => {
    for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
    const canvas = document.querySelector("canvas");
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", { willReadFrequently: true });
    copy.drawImage(canvas, 0, 0);
    const { data, width, height } = copy.getImageData(160, 27 + 24 * row, canvas.width - 160, 20);
    // A grid line lies behind the ink, so the columns that have one are left out.
    const ticks = copy.getImageData(160, 22, width, 1).data;
    const columns = [...Array(width).keys()].filter((x) => ticks[4 * x] === 255);
    let [covered, coloured] = [0, 0];
    for (const x of columns) {
      for (let y = 0; y < height; y++) {
        const [red, green, blue, alpha] = data.subarray(4 * (y * width + x));
        covered += alpha / 255;
        if (Math.max(red, green, blue) - Math.min(red, green, blue) > 30) coloured += alpha / 255;
      }
    }
    return { covered: covered / (columns.length * height), coloured: coloured / (columns.length * height) };
  }, row);
}

function assertNear(value, wanted, what) {
  assert(Math.abs(value - wanted) <= 0.01, `${what} is ${value}, not ${wanted}`);
}

async function busyShare() {
  return (await region("On screen").locator("dd").first().textContent()).match(/([\d.]+)%/)[1] / 100;
}

export function inkTests() {
  it("inks a real run's rows in proportion to busy and idle time", async () => {
    const page = await open("train", "#timeline?from=0&to=1e15");
    assertNear((await inkOf(page, 2)).covered, reportOf("train").summary.busy_share, "the whole run's ink");
    // Its last steps are many small kernels.
    const { wall_ns, idle_causes } = reportOf("train");
    const endNs = wall_ns - idle_causes.find(({ cause }) => cause === "exit").idle_ns;
    await open("train", `#timeline?from=${endNs - 110e6}&to=${endNs}`);
    const busy = await busyShare();
    assertNear(busy, 0.087, "the busy share");
    assertNear((await inkOf(page, 2)).covered, busy, "the stream's ink");
    assertNear((await inkOf(page, 1)).covered, 1 - busy, "the idle row's ink");
  });

  it("keeps that proportion at every zoom, merged or not", async () => {
    for (const [name, busy, widths] of [
      ["capped", 0.25, [8e7, 2e7]],
      ["crowded", 1700 / 6000, [2e9, 2e7, 6e5]],
    ]) {
      const page = await open(name, "#timeline");
      for (const widthNs of widths) {
        await page.evaluate((hash) => (location.hash = hash), `#timeline?from=6000000&to=${6e6 + widthNs}`);
        await page
          .getByRole("status")
          .filter({ hasText: /from 6(\.0+)? ms/ })
          .waitFor();
        assertNear((await inkOf(page, 2)).covered, busy, `${name}'s ink over ${widthNs} ns`);
        assertNear((await inkOf(page, 1)).covered, 1 - busy, `${name}'s idle ink over ${widthNs} ns`);
        assertNear(await busyShare(), busy, `${name}'s busy share over ${widthNs} ns`);
      }
    }
  });

  it("lights up a search's matches inside merged blocks", async () => {
    const page = await open("crowded", "#timeline?from=0&to=2000000000&q=middling");
    const { covered, coloured } = await inkOf(page, 2);
    assertNear(covered, 1700 / 6000, "all ink");
    assert(coloured >= 500 / 6000 && coloured <= 0.1, `${coloured} is coloured`);
  });

  it("does not paint time that was not observed as idle", async () => {
    const page = await open("capped", "#timeline?from=110000000&to=190000000");
    const { covered, coloured } = await inkOf(page, 1);
    assert(covered > 0.05 && coloured < 0.01, `${covered} is hatched and ${coloured} coloured`);
  });
}
