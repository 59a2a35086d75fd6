import assert from "node:assert/strict";
import { it } from "node:test";
import { column, open, region, reportOf, shown } from "./browser.js";
import { assertDuration } from "./numbers.js";

const onScreen = (page) => page.getByRole("status").textContent();
const chosenSpan = async (page) => (await page.locator(".selection > *").allTextContents()).join(" | ");
const bars = (kind) => region("Step times").locator(`.bar.${kind}`);

/** Clicks the middle of a shape, which the chart's box receives. */
async function clickOn(page, locator) {
  await locator.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await locator.boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2);
}

/** The share of a row of the typical step that has each of these colours. */
function excerptInk(page, row, names) {
  return page.evaluate(
    async ({ row, names }) => {
      for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
      const canvas = document.querySelector(".excerpt canvas");
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", { willReadFrequently: true });
      copy.drawImage(canvas, 0, 0);
      const { data, width } = copy.getImageData(112, 27 + 24 * row + 19, canvas.width - 112, 1);
      const colours = Array.from({ length: width }, (_, x) => [...data.subarray(4 * x, 4 * x + 3)]).map(
        (channels) => `#${channels.map((value) => value.toString(16).padStart(2, "0")).join("")}`,
      );
      const theme = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`).trim();
      return names.map((name) => Math.round((10 * colours.filter((own) => own === theme(name)).length) / width) / 10);
    },
    { row, names },
  );
}

export function stepTests() {
  it("opens on a typical step, coloured by category in both themes", async () => {
    const page = await open("phased");
    assert.match(await region("A typical step").locator(".which").textContent(), /^step \d+, 10\.0 ms$/);
    for (let themes = 0; themes < 2; themes++) {
      assert.deepEqual(await excerptInk(page, 1, ["idle-fill"]), [0.1]);
      assert.deepEqual(await excerptInk(page, 2, ["kernel-0", "kernel-2", "optimizer-fill"]), [0.5, 0.3, 0.1]);
      await page.getByRole("button", { name: "light and dark" }).click();
    }
    await page.locator(".excerpt canvas").hover({ position: { x: 150, y: 26 + 2.5 * 24 } });
    assert.match(await page.locator("#tooltip").textContent(), /^sgemmkernel, 5\.00 ms/);
    await page.locator(".excerpt canvas").click();
    await shown("timeline");
    assert.match(await onScreen(page), /^10\.0 ms from/);
  });

  it("opens the timeline of a real run on its typical step, and goes from step to step", async () => {
    const [page, main] = [await open("train", "#timeline"), reportOf("train").phases.find(({ main }) => main)];
    assert.match(await chosenSpan(page), new RegExp(`^step ${main.typical_step} \\| `));
    assert.match(await region("On screen").textContent(), new RegExp(`Launches${main.launches_per_step}$`));
    await page.keyboard.press("]");
    assert.match(await chosenSpan(page), new RegExp(`^step ${main.typical_step + 1} \\| `));
    for (let times = 0; times < 2; times++) await page.getByRole("button", { name: "Step before" }).click();
    assert.match(await chosenSpan(page), new RegExp(`^step ${main.typical_step - 1} \\| `));
    await page.getByRole("button", { name: "Typical step" }).click();
    assert.match(await chosenSpan(page), new RegExp(`^step ${main.typical_step} \\| `));
  });

  it("leads from a bar of the chart to its step, by pointer and by keys", async () => {
    const page = await open("phased");
    await clickOn(page, bars("slow"));
    await shown("timeline");
    assert.match(await chosenSpan(page), /^step \d+ \| 60\.0 ms/);
    assert.match((await column("Longest idle gaps on screen"))[0], /^host blockedsave \(app\.py:40\)/);

    await open("phased");
    await page.getByRole("link", { name: "Open it on the timeline" }).focus();
    for (const key of ["Tab", "End", "ArrowLeft"]) await page.keyboard.press(key);
    const [, step] = (await chosenSpan(page)).match(/^(step \d+): 4\.00 ms \| phase 2$/);
    await page.keyboard.press("Enter");
    await shown("timeline");
    assert.match(await chosenSpan(page), new RegExp(`^${step} \\| 4\\.00 ms`));
  });

  it("keeps one slow step of thousands in sight", async () => {
    const page = await open("long");
    assert((await bars("own").count()) < 200);
    assert.match(await region("Step times").textContent(), /A bar is the median of 20 steps/);
    await clickOn(page, bars("slow"));
    await shown("timeline");
    assert.match(await chosenSpan(page), /^step 2222 \| 3\.00 ms/);
  });

  it("leads from a slow step to its stack, its line and its time", async () => {
    const page = await open("phased");
    const slow = region("Slow steps");
    await slow.locator("summary").click({ position: { x: 4, y: 8 } });
    assert.deepEqual(await slow.locator(".stack li").allInnerTexts(), ["save (app.py:40)", "main (app.py:11)"]);
    await slow.getByRole("link", { name: "save" }).first().click();
    await shown("site");
    await page.evaluate("history.back()");
    await shown("overview");
    await slow.getByRole("link", { name: /^step/ }).click();
    await shown("timeline");
    assert.match(await onScreen(page), /^60\.0 ms from/);
  });

  it("shows each phase's own verdict, and leads from its findings to its own steps", async () => {
    const [page, { phases }] = [await open("phased"), reportOf("phased")];
    assert.match(await region("Verdict").textContent(), /^Bound by the GPU.*Warm-up: .*set_up/);
    await page.getByRole("link", { name: /^Phase 2/ }).press("Enter");
    await region("Verdict").getByText("Bound by the host").waitFor();
    assert.deepEqual((await column("Top kernels of a step")).sort(), ["embed", "layer_norm", "softmax"]);
    const starved = page.locator(".finding", { hasText: "Starved GPU" });
    const hash = await starved.getByRole("link", { name: "See it on the timeline" }).getAttribute("href");
    assert(new URLSearchParams(hash.split("?")[1]).get("from") >= phases[1].start_ns, hash);
    await starved.getByRole("link", { name: "tokenize" }).click();
    await shown("site");
    assert.match(await region("Findings").textContent(), /phase 2Starved GPU/i);
  });

  it("shows a run with no loop whole", async () => {
    const page = await open("uneven");
    assert.match(await region("Verdict").textContent(), /Recorded.*Steps: none found/);
    assert.equal(await page.locator(".step-row, .phases, .divider").count(), 0);
    await page.keyboard.press("4");
    await shown("timeline");
    assert.equal(await page.getByRole("button", { name: "Typical step" }).count(), 0);
  });

  it("leads from each of a range's slowest entries to its span", async () => {
    const page = await open("phased");
    const { slowest } = reportOf("phased").ranges[0];
    assert.equal(slowest.length, 3);
    await region("NVTX ranges").getByRole("link").nth(1).click();
    await shown("timeline");
    assert.match(await chosenSpan(page), /^tokenize \| NVTX range/);
    assertDuration(await chosenSpan(page), slowest[1].duration_ns);
  });

  it("shows an imported trace's steps and operators, and keeps their names as text", async () => {
    const page = await open("imported");
    assert.match(await region("Verdict").textContent(), /Steps: marked by ProfilerStep/);
    assert.deepEqual(await column("Slow steps"), ["step 4"]);
    const shapes = await column("Operators by shape");
    assert.deepEqual(shapes.slice(0, 2), ["aten::mm [4096, 4096] [4096, 4096]", "aten::mm [4096, 1024] [1024, 4096]"]);
    assert.match((await column("Operators by shape", 6))[0], /^344 TFLOP\/s/);
    assert(shapes.at(-1).startsWith(process.env.HOSTILE), shapes.at(-1));
    assert.equal(await page.locator("img, main script").count(), 0);
    assert.deepEqual(await column("NVTX ranges"), ["ProfilerStep"]);
  });
}
