import assert from "node:assert/strict";
import { it } from "node:test";
import { column, open, region, reopen, reportOf, shown } from "./browser.js";

const cellsOf = (kernel) => region("Ranks by kernels").getByRole("row", { name: kernel }).locator("td");
const tintsOf = (kernel) =>
  cellsOf(kernel).evaluateAll((all) => all.map((cell) => cell.style.getPropertyValue("--tint").match(/[\d.]+%/)[0]));

const chosenCell = () => region("Ranks by steps").locator(".selection").textContent();

export function rankTests() {
  it("colours ranks against steps by the time at stake, and leads to the cause", async () => {
    const page = await open("late", "#ranks");
    const cells = await page
      .locator(".late-grid .late")
      .evaluateAll((all) => all.map((cell) => ["y", "x", "fill-opacity"].map((name) => +cell.getAttribute(name))));
    const ofRank2 = Array.from({ length: 30 }, (_, step) => [2, step, 0.667]);
    assert.deepEqual(cells, [[1, 35, 1], ...ofRank2]);
    assert.match(await chosenCell(), /^rank 2, step 0last by 6\.00 ms/);
    const { x, y, width, height } = await page.locator(".late-grid .late").first().boundingBox();
    await page.mouse.click(x + width / 2, y + height / 2);
    assert.match(await chosenCell(), /^rank 1, step 35last by 9\.00 ms.*, in solveSee it/);
    await region("Ranks by steps").getByRole("link", { name: "solve" }).click();
    await shown("kernel");

    await open("late", "#ranks?rank=0&step=0");
    await region("Ranks by steps").getByRole("application").focus();
    for (const key of ["ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
    assert.equal(await chosenCell(), "rank 1, step 1not late");
    await page.keyboard.press("ArrowDown");
    await reopen();
    assert.match(await chosenCell(), /^rank 2, step 1last by 6\.00 mshost work, in pack_halo \(job\.py:20\)/);
    await region("Ranks by steps").getByRole("link", { name: "pack_halo" }).click();
    await shown("site");
  });

  it("bundles a large job's ranks and steps, names the late rank, and finds it on the timeline", async () => {
    const page = await open("wide");
    await region("Findings").getByRole("link", { name: "See who waits" }).click();
    await shown("ranks");
    const names = await page.locator(".late-grid .names span").allTextContents();
    assert.deepEqual(names.slice(17, 21), ["ranks 34–35", "rank 36", "rank 37", "ranks 38–39"]);
    assert.match(await chosenCell(), /^rank 37, steps 205–2096\.00 ms at stake in a stepworst: rank 37 in step 205/);
    await region("Ranks by steps").getByRole("application").press("Enter");
    await shown("timeline");
    assert.match(await page.locator(".selection").textContent(), /^step 20517\.0 ms/);
    await page.waitForFunction(() => document.querySelector(".timeline").scrollTop > 0);
    await page.locator("canvas").hover({ position: { x: 1100, y: 26 + 2.5 * 24 } });
    assert.match(await page.locator("#tooltip").textContent(), /GPU idle, 6\.00 ms.*pack_halo/);
  });

  it("says why ranks were not compared", async () => {
    const page = await open("pipeline", "#ranks");
    assert.match(await page.locator(".note").textContent(), /^Sends and receives name no straggler/);
    assert.equal(await page.locator(".late-grid .late").count(), 0);
  });

  it("picks out the slow rank in the heat map", async () => {
    const page = await open("job");
    await page.keyboard.press("5");
    await shown("ranks");
    assert.deepEqual(await cellsOf("attention").allTextContents(), ["40.0 ms", "40.0 ms", "80.0 ms", "40.0 ms"]);
    assert.deepEqual(await tintsOf("attention"), ["0.0%", "0.0%", "75.0%", "0.0%"]);
    assert.equal((await column("Ranks"))[0], "rank 2 slowest");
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
