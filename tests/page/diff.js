import assert from "node:assert/strict";
import { it } from "node:test";
import { column, open, region, reopen, reportOf, shown } from "./browser.js";
import { assertDuration, assertFigure } from "./numbers.js";

export function diffTests() {
  it("shows a regression, and the lines that it came from", async () => {
    const [page, [kernel]] = [await open("diff"), reportOf("diff").kernels];
    assert.match(await region("Verdict").textContent(), /^Regression\./);
    const cells = await region("Mean time of a launch").locator("tbody tr").first().locator("td").allTextContents();
    assert.deepEqual(
      [cells[0], cells[1], cells[5]],
      [kernel.name, "regression", `+${Math.round(kernel.mean.rise * 100)}%`],
    );
    assertFigure(cells[6].replace("±", ""), kernel.mean.noise);
    assertDuration(cells[2], kernel.mean.old_ns);
    assertDuration(cells[3], kernel.mean.new_ns);
    await page.getByRole("link", { name: kernel.name }).click();
    await shown("kernel");
    await reopen();
    assert.match(await region("Notes").textContent(), /only the new profile has a debug build/);
    assert.match(await page.locator(".kernel-head").textContent(), /noise ±[\d<]/);
    assert.equal(await region("Lines").locator("th").nth(1).textContent(), "Caused");
    assert((await column("Lines"))[0].includes(kernel.lines[0].text.trim()));
    assertDuration((await column("Stalls", 4))[0], kernel.stalls[0].time.new_ns);
  });

  it("compares steps, and their categories", async () => {
    await open("diff-steps");
    const [phase] = reportOf("diff-steps").phases;
    assert.match(await region("Verdict").textContent(), /^No regression\.The step time/);
    assert.match(await region("Steps").textContent(), /6 → 21 steps.*Median step.*noise ±.*Mean step/);
    const cells = await region("Steps").locator("tbody tr").first().locator("td").allTextContents();
    assert.equal(cells[0], phase.categories[0].label);
    assertDuration(cells[1], phase.categories[0].time.old_ns);
    assertDuration(cells[2], phase.categories[0].time.new_ns);
  });
}
