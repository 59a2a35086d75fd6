import assert from "node:assert/strict";
import { it } from "node:test";
import { open, reopen, reportOf, shown, total } from "./browser.js";
import { assertDuration } from "./numbers.js";

const box = (page, name) => page.locator(".flame").getByRole("button", { name }).first();
const zoomed = (page) => page.locator(".selection b").textContent();
const zoomedTime = (page) => page.locator(".selection span").textContent();

export function flameTests() {
  it("goes from Python through a kernel to its line, with zoom and search", async () => {
    const [page, report] = [await open("job", "#flame"), reportOf("job")];
    assertDuration(await zoomedTime(page), total([...report.kernels, ...report.transfers], "gpu_time_ns"));
    await page.getByLabel("Python frames only").check();
    await box(page, "forward (job.py").click();
    const zoomedTo = await zoomed(page);
    await page.getByLabel("By NVTX range").check();
    assert.equal(await zoomed(page), zoomedTo);
    await page.getByRole("searchbox").fill("norm");
    assertDuration(await page.getByRole("status").textContent(), 40e6);
    await box(page, "norm").click();
    await reopen();
    assert.equal(await zoomed(page), "norm");
    assert.equal((await box(page, "norm").boundingBox()).width, (await page.locator(".flame").boundingBox()).width);
    const names = (await page.locator(".flame button").allTextContents()).map((name) => name.split(/:\d/)[0]);
    const host = ["<module>", "step", "forward", "launch"].map((name) => `${name} (job.py`);
    assert.deepEqual(names.slice(0, 9), ["all GPU work", "step", "forward", ...host, "norm", "kernels.cu"]);
    await box(page, "kernels.cu:1").click();
    await page.getByRole("link", { name: "Open the kernel" }).click();
    await shown("kernel");
    assert.equal(await page.locator(".source [aria-current]").getAttribute("data-line"), "1");
  });

  it("moves through the flame graph by keyboard", async () => {
    const [page, { kernels }] = [await open("lines", "#flame"), reportOf("lines")];
    await page.getByRole("searchbox").fill(kernels[1].id);
    assertDuration(await page.getByRole("status").textContent(), kernels[1].gpu_time_ns);
    await page.keyboard.press("Escape");
    await box(page, "all GPU work").focus();
    for (let steps = 0; steps < 50 && (await page.locator(":focus").textContent()) !== kernels[0].name; steps++) {
      await page.keyboard.press("ArrowDown");
    }
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("Enter");
    assert.equal(await zoomed(page), kernels[1].name);
    assertDuration(await zoomedTime(page), kernels[1].gpu_time_ns);
    await page.keyboard.press("Escape");
    assert.equal(await zoomed(page), "all GPU work");
  });

  it("switches to idle blame and to host samples", async () => {
    const [page, report] = [await open("job", "#flame"), reportOf("job")];
    await page.getByRole("button", { name: "Idle blame" }).click();
    await box(page, "host blocked").waitFor();
    assertDuration(await zoomedTime(page), total(report.idle, "idle_ns"));
    await page.getByRole("button", { name: "Host samples" }).click();
    await page.getByLabel("With blocked time").check();
    await box(page, "load_batch").waitFor();
  });
}
