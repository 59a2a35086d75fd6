import assert from "node:assert/strict";
import { it } from "node:test";
import { column, open, region, reopen, reportOf, shown } from "./browser.js";

const cellsOf = (kernel) => region("Ranks by kernels").getByRole("row", { name: kernel }).locator("td");
const tintsOf = (kernel) =>
  cellsOf(kernel).evaluateAll((all) => all.map((cell) => cell.style.getPropertyValue("--tint").match(/[\d.]+%/)[0]));

export function rankTests() {
  it("picks out the slow rank in the heat map", async () => {
    const page = await open("job");
    await page.keyboard.press("5");
    await shown("ranks");
    assert.deepEqual(await cellsOf("attention").allTextContents(), ["40.0 ms", "40.0 ms", "80.0 ms", "40.0 ms"]);
    assert.deepEqual(await tintsOf("attention"), ["0.0%", "0.0%", "75.0%", "0.0%"]);
    assert.equal((await column("Ranks"))[0], "rank 2 most compute");
    await page.getByRole("button", { name: "By GPU time" }).click();
    await reopen();
    assert.deepEqual(await tintsOf("attention"), ["37.5%", "37.5%", "75.0%", "37.5%"]);
  });

  it("colours by the time at stake, also for a kernel that one rank alone runs", async () => {
    const page = await open("uneven");
    await region("Findings").getByRole("link", { name: "rank 3" }).click();
    await shown("ranks");
    assert.equal(await page.locator(".heat-map [aria-current]").textContent(), "3");
    assert.equal(await page.locator(".heat-map tbody th").first().textContent(), "extra");
    assert.deepEqual(await tintsOf("extra"), ["0.0%", "0.0%", "0.0%", "75.0%"]);
    assert.deepEqual(await tintsOf("small"), Array(4).fill("0.0%"));
    assert.deepEqual((await cellsOf("small").allTextContents()).slice(0, 2), ["40.0 µs", "20.0 µs"]);
  });

  it("has one name for each GPU, and an idle gap names its rank", async () => {
    const [page, { gpus }] = [await open("uneven"), reportOf("uneven")];
    const charted = await page.locator(".activity .series b").allTextContents();
    assert.deepEqual(
      charted.filter(Boolean).map((name) => name.split(",")[0]),
      gpus.map((gpu) => gpu.label),
    );
    await page.keyboard.press("4");
    await shown("timeline");
    const names = await column("Longest idle gaps on screen", 2);
    assert(names.length > 0 && names.every((name) => /^GPU (\d)rank \1$/.test(name)), names.join());
  });
}
