import assert from "node:assert/strict";
import { it } from "node:test";
import { assertDuration, column, open, region, reopen, reportOf, shown } from "./browser.js";

export function diffTests() {
  it("shows a regression, and the lines that it came from", async () => {
    const [page, [kernel]] = [await open("diff"), reportOf("diff").kernels];
    assert.match(await region("Verdict").textContent(), /^Regression\./);
    const cells = await region("Mean time of a launch").locator("tbody tr").first().locator("td").allTextContents();
    assert.deepEqual(
      [cells[0], cells[1], cells[5]],
      [kernel.name, "regression", `+${Math.round(kernel.mean.rise * 100)}%`],
    );
    assertDuration(cells[2], kernel.mean.old_ns);
    assertDuration(cells[3], kernel.mean.new_ns);
    await page.getByRole("link", { name: kernel.name }).click();
    await shown("kernel");
    await reopen();
    assert((await column("Lines"))[0].includes(kernel.lines[0].text.trim()));
    assertDuration((await column("Stalls", 4))[0], kernel.stalls[0].time.new_ns);
  });
}
