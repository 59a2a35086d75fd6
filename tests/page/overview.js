import assert from "node:assert/strict";
import { it } from "node:test";
import { column, inFirefox, open, region, reopen, reportOf, shown, total } from "./browser.js";
import { assertDuration } from "./numbers.js";

const brightness = (page) =>
  page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));

export function overviewTests() {
  it("opens on the figures and notes of the JSON report", async () => {
    const [page, report] = [await open("train"), reportOf("train")];
    const verdict = await region("Verdict").textContent();
    assert.match(verdict, /^Bound by/);
    assert(verdict.includes(`Captured: ${total(report.kernels, "launches").toLocaleString("en-US")} launches`));
    const [top] = report.phases.find(({ main }) => main).kernels;
    assert.equal((await column("Top kernels of a step"))[0], top.name);
    assertDuration((await column("Top kernels of a step", 3))[0], top.time_per_step_ns);
    const notes = await region("Notes").locator(".note").allTextContents();
    assert.deepEqual(notes.sort(), report.notes.map((note) => note.message.replaceAll("`", "")).sort());
    await page.locator(".plot").first().click();
    await shown("timeline");
  });

  it("follows the system's theme", { skip: inFirefox && "its driver cannot change the system's theme" }, async () => {
    const page = await open("lines");
    await page.emulateMedia({ colorScheme: "dark" });
    await page.locator("html[data-theme=dark]").waitFor();
    assert((await brightness(page)) < 50);
    await page.emulateMedia({ colorScheme: "light" });
    await page.locator("html[data-theme=light]").waitFor();
  });

  it("keeps the chosen theme over a reload", async () => {
    const page = await open("lines");
    await page.getByRole("button", { name: "light and dark" }).click();
    await reopen();
    assert((await brightness(page)) < 50);
    await page.getByRole("button", { name: "light and dark" }).click();
    await reopen();
    assert((await brightness(page)) > 200);
  });

  it("shows NVTX ranges, and the Python line that kept the GPU idle", async () => {
    await open("job");
    assert.deepEqual(await column("NVTX ranges"), ["step", "forward", "data"]);
    assert.match((await column("Why the GPU was idle")).join("\n"), /host blockedload_batch \(job\.py:\d+\)/);
  });

  it("shows GPU counters over time and for a kernel", async () => {
    const page = await open("counters");
    assert.match(await region("GPU busy time").textContent(), /DRAM read0 to [\d,]+ GB\/s/);
    assert.match(await region("GPU busy time").textContent(), /memory held0 to 4\.19 MB/);
    await region("Top kernels of a step").getByRole("link", { name: "attention" }).click();
    await shown("kernel");
    const { dram_read_bytes_per_s } = reportOf("counters").kernels[0].gpu_counters;
    const figure = (await page.locator(".kernel-head").textContent()).match(/DRAM read([\d,]+) GB/)[1];
    assert(Math.abs(figure.replace(",", "") - dram_read_bytes_per_s / 1e9) <= 5);
    await page.getByRole("link", { name: "Timeline", exact: true }).click();
    await shown("timeline");
  });

  it("says that --kernel filtered it, and still leads to the other kernels", async () => {
    const page = await open("filtered");
    assert.match(await page.locator("main > .note").textContent(), /^Filtered by --kernel gather: .* 1 of 6 kernels/);
    assert.deepEqual(await column("Kernels of a step that match --kernel"), ["gather"]);
    assert.deepEqual(await column("Kernels that match --kernel"), ["gather"]);
    await region("Findings").getByRole("link", { name: "bank_conflict" }).first().click();
    await shown("kernel");
    assert.equal(await page.locator(".kernel-head h2").textContent(), "bank_conflict");
  });

  it("has two labels for the copies' own time and for that with their calls", async () => {
    await open("job");
    assert.match(await region("Verdict").locator(".legend").textContent(), /copies and their calls/);
    assert.match(await region("Verdict").locator(".facts").textContent(), /20 copies/);
  });

  it("names the function beside start-up time", async () => {
    await open("sampled");
    assert((await column("Why the GPU was idle")).includes("start-upprepare (app.py:3)"));
  });
}
