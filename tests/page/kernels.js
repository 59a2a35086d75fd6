import assert from "node:assert/strict";
import { it } from "node:test";
import { column, open, region, reopen, reportOf, shown } from "./browser.js";

const chosenLine = (page) => page.locator(".source [aria-current]").getAttribute("data-line");

function openKernel(name, kernel) {
  return open(name, `#kernel?id=${reportOf(name).kernels.find((row) => row.name === kernel).id}`);
}

export function kernelTests() {
  it("searches and sorts kernels, and a link restores both", async () => {
    const [page, { kernels }] = [await open("train", "#kernels"), reportOf("train")];
    assert.deepEqual(
      await column("Kernels"),
      kernels.map((kernel) => kernel.name),
    );
    await page.keyboard.press("/");
    await page.keyboard.type("ELEMENTWISE");
    const matching = kernels.filter((kernel) => kernel.demangled.includes("elementwise"));
    assert.equal(await page.getByRole("status").textContent(), `${matching.length} of ${kernels.length} kernels`);
    const launches = async () => (await column("Kernels", 4)).map((text) => Number(text.replace(",", "")));
    const falling = matching.map((kernel) => kernel.launches).sort((a, b) => b - a);
    await page.getByRole("button", { name: "Launches" }).click();
    assert.deepEqual(await launches(), falling);
    await page.keyboard.press("Enter");
    await reopen();
    assert.deepEqual(await launches(), falling.toReversed());
    await page.getByRole("searchbox").fill(kernels[7].id);
    assert.deepEqual(await column("Kernels"), [kernels[7].name]);
    await page.getByRole("searchbox").fill(`${kernels[0].name.slice(0, 4)}*${kernels[0].name.slice(-4)}`);
    assert((await column("Kernels")).includes(kernels[0].name));
    await page.getByRole("searchbox").fill("no such kernel");
    await page.getByText("No kernel matches.").waitFor();
  });

  it("leads from a finding to its line", async () => {
    const page = await open("lines");
    await region("Findings").getByRole("link", { name: "gather (truth.cu:29)" }).click();
    await shown("kernel");
    assert.equal(await chosenLine(page), "29");
    assert.match(await page.locator(".source [aria-current]").textContent(), /float loaded = in\[j\]/);
    await page.goBack();
    await shown("overview");
  });

  it("leads from a stalled line to its cause and back", async () => {
    const page = await open("lines");
    await region("Top kernels of a step").getByRole("link", { name: "gather", exact: true }).click();
    await shown("kernel");
    assert.equal(await chosenLine(page), "29");
    assert.match(await region("Lines").textContent(), /93%truth\.cu:29line 31 waits for the global load/);
    await page.getByRole("group", { name: "Holds up" }).getByRole("button", { name: "truth.cu:31" }).click();
    const { lines } = reportOf("lines").kernels.find((kernel) => kernel.name === "gather");
    const heat = await page.locator('[data-line="31"] .heat').first().textContent();
    assert.equal(heat, `${Math.round(lines[0].share.value * 100)}%`);
    assert((await page.locator(".source .token-keyword").allTextContents()).includes("__global__"));

    await page.locator(".code-aside").getByRole("button", { name: "line 29" }).click();
    assert.equal(await chosenLine(page), "29");
    assert.match((await page.locator(".listing .marked").allTextContents()).join(), /LDG/);
    await reopen();
    assert.equal(await chosenLine(page), "29");
    await page.getByRole("group", { name: "Holds up" }).getByRole("button", { name: "truth.cu:31" }).click();
    assert.equal(await chosenLine(page), "31");
    await page.keyboard.press("ArrowUp");
    assert(Number(await chosenLine(page)) < 31);
  });

  it("follows inlined code to its caller", async () => {
    const page = await openKernel("lines", "math_bound");
    assert.equal(await chosenLine(page), "19");
    await page.getByRole("group", { name: "Inlined into" }).getByRole("button", { name: "truth.cu:24" }).click();
    assert.match(await page.locator(".source [aria-current]").textContent(), /in inlined code$/);
    assert.match(await page.getByRole("group", { name: "Inlines" }).textContent(), /truth\.cu:19/);
  });

  it("unfolds the rest of the file", async () => {
    const page = await openKernel("lines", "gather");
    assert.equal(await page.locator('[data-line="1"]').count(), 0);
    await page.locator("button.fold").first().click();
    assert.equal(await page.locator('[data-line="1"]').count(), 1);
  });

  it("shows PTX and the cure where nvdisasm does not work", async () => {
    await open("no-nvdisasm", `#kernel?id=${reportOf("no-nvdisasm").kernels[0].id}`);
    assert.match(await region("PTX").textContent(), /No assembly: .*pip install.*nvidia-cuda-nvdisasm.*ld\.global/s);
  });

  it("lists a kernel's callers with their Python frames", async () => {
    await openKernel("job", "attention");
    await region("Callers").locator("summary").first().click();
    const frames = await region("Callers").locator("details[open] .python").allTextContents();
    assert.deepEqual(
      frames.map((frame) => frame.split(" (job.py:")[0]),
      ["launch", "forward", "step", "<module>"],
    );
  });

  it("tells apart two callers through one helper", async () => {
    await openKernel("sampled", "kernel_0");
    const callers = await region("Callers").locator("summary").allTextContents();
    assert.deepEqual(callers.map((caller) => caller.match(/helper.*(forward|backward)/)?.[1]).sort(), [
      "backward",
      "forward",
    ]);
  });

  it("shows the offsets of any kernel whose cubin is not in the profile", async () => {
    await openKernel("sampled", "kernel_24");
    const text = await region("Sampled instructions").textContent();
    assert.match(text, /machine code is not in the profile.*75%0040.*25%0080/);
    assert.doesNotMatch(text, /--all/);
  });

  it("shows PTX for a line whose source is missing", async () => {
    const [page, [kernel]] = [await open("no-source", "#kernels"), reportOf("no-source").kernels];
    await page
      .getByRole("link", { name: kernel.hot_lines[0].label.split(" ")[0] })
      .first()
      .click();
    await shown("kernel");
    assert((await page.locator(".source [aria-current]").textContent()).includes(`PTX: ${kernel.hot_lines[0].ptx}`));
  });
}
