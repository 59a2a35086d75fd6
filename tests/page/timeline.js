import assert from "node:assert/strict";
import { it } from "node:test";
import { column, open, region, reopen, reportOf, shown, stepRows } from "./browser.js";
import { assertDuration } from "./numbers.js";

const onScreen = (page) => page.getByRole("status").textContent();
const rowMiddle = (row) => 26 + (row + 0.5) * 24;
const chosen = (page) => page.locator(".selection").textContent();

async function linkedWidth(page) {
  await page.waitForURL(/to=/);
  const state = new URLSearchParams(page.url().split("?")[1]);
  return state.get("to") - state.get("from");
}

export function timelineTests() {
  it("zooms by wheel and key, pans by dragging, and a link restores it", async () => {
    const page = await open("train", "#timeline");
    const widthNs = await linkedWidth(page);
    await page.keyboard.press("W");
    assertDuration(await onScreen(page), widthNs / 1.5);
    let before = await onScreen(page);
    await page.locator("canvas").hover();
    await page.mouse.wheel(0, -500);
    await page.getByRole("status").filter({ hasNotText: before }).waitFor();
    before = await onScreen(page);
    await page.mouse.down();
    await page.mouse.move(400, 300);
    await page.mouse.up();
    const after = await onScreen(page);
    assert.notEqual(after, before);
    assert.equal(after.split(" from ")[0], before.split(" from ")[0]);
    // Timers fire in order, so the one that writes the link has by the end of this one.
    await page.evaluate(() => new Promise((done) => setTimeout(done, 200)));
    await reopen();
    assert.equal(await onScreen(page), after);
  });

  it("paints a kernel where it ran, and opens it", async () => {
    const page = await open("lines", "#timeline");
    await page.locator("canvas").focus();
    for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    const name = await page.locator(".selection b").textContent();
    assert(
      reportOf("lines").kernels.some((kernel) => kernel.name === name),
      name,
    );
    const { width } = await page.locator("canvas").boundingBox();
    const middle = { x: Math.round((width + 160) / 2), y: rowMiddle(3) };
    await page.waitForFunction(({ x, y }) => {
      const [red, green, blue, alpha] = document
        .querySelector("canvas")
        .getContext("2d", { willReadFrequently: true })
        .getImageData(x + 3, y - 7, 1, 1).data;
      return alpha === 255 && Math.max(red, green, blue) - Math.min(red, green, blue) > 30;
    }, middle);
    await page.locator("canvas").hover({ position: middle });
    assert.equal(await page.locator("#tooltip b").textContent(), name);
    await page.getByRole("link", { name: "Open the kernel" }).click();
    await shown("kernel");
    assert.equal(await page.locator(".kernel-head h2").textContent(), name);
  });

  it("says what was merged on a crowded timeline, and counts the matches inside blocks", async () => {
    const page = await open("crowded", "#timeline");
    assert.equal(await page.locator("script#timeline").getAttribute("type"), "application/gzip");
    assert.match(await page.locator(".note").first().textContent(), /merged: GPU work under 8\.19 µs/);
    await page.getByRole("searchbox").fill("br*f");
    assert.equal(await page.locator(".found").textContent(), "400,000 matches, 80.0 ms; 400,000 on screen");
    assert.match(await chosen(page), /^5 merged spans2\.90 µs in all.*2 × long, 2\.00 µs.*2 × brief, 400 ns/);
  });

  it("goes to a search's match, by name or by id", async () => {
    const [page, { kernels }] = [await open("lines", "#timeline?from=0&to=1000"), reportOf("lines")];
    const kernel = kernels.find(({ name }) => name === "lopsided");
    await page.keyboard.press("/");
    await page.keyboard.insertText(kernel.id);
    assert.match(await chosen(page), /^lopsidedkernel/);
    await page
      .locator(".found", { hasText: `${kernel.launches} matches` })
      .filter({ hasText: "; 1 on screen" })
      .waitFor();
    const first = await onScreen(page);
    await page.keyboard.press("Enter");
    assert.notEqual(await onScreen(page), first);
    await page.keyboard.press("Shift+Enter");
    assert.equal(await onScreen(page), first);
  });

  it("sums up the stretch on screen, over the time that was observed", async () => {
    const page = await open("capped", "#timeline?from=50000000&to=150000000");
    const figures = () => region("On screen").locator(".figure").allTextContents();
    assert.deepEqual(await figures(), ["GPU busy25%12.5 ms of 50.0 ms observed", "Launches50", "Not observed50.0 ms"]);
    assert.deepEqual(await column("Longest kernels on screen", 2), ["12.5 ms"]);
    assert.deepEqual(await column("Longest idle gaps on screen", 3), Array(5).fill("750 µs"));
    const { width } = await page.locator("canvas").boundingBox();
    await page.locator("canvas").hover({ position: { x: width - 100, y: rowMiddle(1 + (await stepRows())) } });
    assert.match(await page.locator("#tooltip").textContent(), /^Not observed for 100 mspast --max-size/);
    for (let times = 0; times < 4; times++) await page.keyboard.press("d");
    await region("On screen").getByText("not observed", { exact: true }).waitFor();
  });

  it("chooses a running sample that overlaps a blocked one", async () => {
    const page = await open("sampled", "#timeline?from=4000000&to=6000000");
    const { width } = await page.locator("canvas").boundingBox();
    await page.locator("canvas").click({ position: { x: width / 2, y: rowMiddle(5) } });
    assert.match(await chosen(page), /^prepare \(app\.py:3\)running/);
    await page.locator("canvas").click({ position: { x: width / 2, y: rowMiddle(6) } });
    assert.match(await chosen(page), /blocked/);
  });

  it("says why an idle gap was idle, and has the ranges and calls of each thread", async () => {
    const page = await open("job", "#timeline");
    const gaps = region("Longest idle gaps on screen");
    await gaps.getByRole("button", { name: /^Show/ }).click();
    await gaps
      .getByRole("row", { name: /host blocked.*load_batch/ })
      .first()
      .getByRole("button")
      .click();
    assert.match(await chosen(page), /^host blockedGPU idle, .*mostly in load_batch \(job\.py/);
    const seen = [];
    for (let row = 0; row < 20; row++) {
      await page.keyboard.press("ArrowDown");
      seen.push(await chosen(page));
    }
    assert.match(seen.join("\n"), /^stepNVTX range.*^(data|forward)NVTX range.*^cu\w+(CUDA call|waiting)/ms);
  });
}
