import assert from "node:assert/strict";
import { it } from "node:test";
import { assertDuration, open, region, reopen, reportOf, shown } from "./browser.js";

const onScreen = (page) => page.getByRole("status").textContent();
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
    await page.locator("canvas").focus();
    await page.keyboard.press("w");
    assertDuration(await onScreen(page), widthNs / 1.5);
    let before = await onScreen(page);
    await page.locator("canvas").hover();
    await page.mouse.wheel(0, -500);
    await page.getByRole("status").filter({ hasNotText: before }).waitFor();
    before = await onScreen(page);
    await page.mouse.down();
    await page.mouse.move(400, 250);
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
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    const name = await page.locator(".selection b").textContent();
    assert(reportOf("lines").kernels.some((kernel) => kernel.name === name));
    const { width } = await page.locator("canvas").boundingBox();
    const middle = { x: Math.round((width + 160) / 2), y: 26 + 2.5 * 24 };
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

  it("says what was merged on a crowded timeline", async () => {
    const page = await open("crowded", "#timeline");
    assert.equal(await page.locator("script#timeline").getAttribute("type"), "application/gzip");
    assert.match(await page.locator(".note").first().textContent(), /spans shorter than 4\.10 µs are merged/);
    await page.locator("canvas").focus();
    for (const key of ["ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
    assert.match(await chosen(page), /^([23]) merged spans\1\.00 µs in all.*the longest is tick/);
  });

  it("says why an idle gap was idle, and has the ranges and calls of each thread", async () => {
    const page = await open("job", "#timeline");
    const gaps = region("Longest idle gaps");
    await gaps.getByRole("button", { name: /^Show/ }).click();
    await gaps
      .getByRole("button", { name: /host blocked: load_batch/ })
      .first()
      .click();
    assert.match(await chosen(page), /^host blockedGPU idle, .*mostly in load_batch \(job\.py/);
    const seen = [];
    for (let row = 0; row < 14; row++) {
      await page.keyboard.press("ArrowDown");
      seen.push(await chosen(page));
    }
    assert.match(seen.join("\n"), /^stepNVTX range.*^(data|forward)NVTX range.*^cu\w+(CUDA call|waiting)/ms);
  });
}
