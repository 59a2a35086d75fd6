import assert from "node:assert/strict";
import { it } from "node:test";
import { assertDuration, column, open, region, reopen, reportOf, shown, total } from "./browser.js";

export function overviewTests() {
  it("opens on the figures and notes of the JSON report", async () => {
    const [page, report] = [await open("train"), reportOf("train")];
    const verdict = await region("Verdict").textContent();
    assert.match(verdict, /^Bound by/);
    assert(verdict.includes(`Launches${total(report.kernels, "launches").toLocaleString("en-US")}`));
    assert.equal((await column("Top kernels"))[0], report.kernels[0].name);
    assertDuration((await column("Top kernels", 2))[0], report.kernels[0].gpu_time_ns);
    const notes = await region("Notes").locator(".note").allTextContents();
    assert.deepEqual(notes.sort(), report.notes.map((note) => note.message.replaceAll("`", "")).sort());
    await page.locator(".plot").first().click();
    await shown("timeline");
  });

  it("follows the system's theme until the button is pressed", async () => {
    const page = await open("lines");
    const brightness = () =>
      page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    assert((await brightness()) > 200);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.locator("html[data-theme=dark]").waitFor();
    assert((await brightness()) < 50);
    await page.getByRole("button", { name: "light and dark" }).click();
    assert((await brightness()) > 200);
    await page.emulateMedia({ colorScheme: "light" });
  });

  it("shows NVTX ranges, and the Python line that kept the GPU idle", async () => {
    await open("job");
    assert.deepEqual(await column("NVTX ranges"), ["step", "forward", "data"]);
    assert.match((await column("Why the GPU was idle")).join("\n"), /host blockedload_batch \(job\.py:\d+\)/);
  });

  it("shows GPU counters over time and for a kernel", async () => {
    const page = await open("counters");
    assert.match(await region("GPU busy time").textContent(), /DRAM read0 to [\d,]+ GB\/s/);
    await region("Top kernels").getByRole("link", { name: "attention" }).click();
    await shown("kernel");
    const { dram_read_bytes_per_s } = reportOf("counters").kernels[0].gpu_counters;
    const figure = (await page.locator(".kernel-head").textContent()).match(/DRAM read([\d,]+) GB/)[1];
    assert(Math.abs(figure.replace(",", "") - dram_read_bytes_per_s / 1e9) <= 5);
    await page.getByRole("link", { name: "Timeline" }).click();
    await shown("timeline");
  });

  it("picks out the slow rank in the heat map", async () => {
    const page = await open("job");
    await page.keyboard.press("5");
    await shown("ranks");
    const cells = region("Ranks by kernels").getByRole("row", { name: "attention" }).locator("td");
    assert.deepEqual(await cells.allTextContents(), ["40.0 ms", "40.0 ms", "80.0 ms", "40.0 ms"]);
    const tints = () =>
      cells.evaluateAll((all) => all.map((cell) => cell.style.getPropertyValue("--tint").match(/[\d.]+%/)[0]));
    assert.deepEqual(await tints(), ["0.0%", "0.0%", "75.0%", "0.0%"]);
    assert.equal((await column("Ranks"))[0], "rank 2 most compute");
    await page.getByRole("button", { name: "By GPU time" }).click();
    await reopen();
    assert.deepEqual(await tints(), ["37.5%", "37.5%", "75.0%", "37.5%"]);
  });
}
