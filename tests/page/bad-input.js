import assert from "node:assert/strict";
import { it } from "node:test";
import { column, open, region, reportOf, shown } from "./browser.js";

export function badInputTests() {
  it("keeps hostile names, paths and source as text in every view", async () => {
    const [page, hostile] = [await open("hostile"), process.env.HOSTILE];
    const { kernels } = reportOf("hostile");
    const assertText = async (locator, text) => {
      assert((await locator.textContent()).includes(text), await locator.textContent());
      assert.equal(await page.locator("img, main script, b:text-matches('kernels;')").count(), 0);
    };
    await assertText(page.locator("h1"), "onerror");
    assert.deepEqual(await column("NVTX ranges"), Array(2).fill(hostile));
    assert.deepEqual(
      await column("Top kernels of a step"),
      kernels.map((kernel) => kernel.name),
    );
    assert.match(kernels[1].name, /<\/script>/);
    await region("Top kernels of a step").getByRole("link", { name: "<b>'kernels;.cu:1" }).first().click();
    await shown("kernel");
    await assertText(page.locator(".source [aria-current]"), hostile.split("\n")[0]);
    await assertText(region("Callers"), hostile);
    await region("Callers").locator("summary").first().click();
    await region("Callers").getByRole("link").first().click();
    await shown("site");
    await assertText(region("Its heaviest stack"), hostile);
    await page.keyboard.press("3");
    await shown("flame");
    await assertText(page.locator(".flame"), hostile);
    await page.getByRole("searchbox").fill(hostile.split("\n")[0]);
    assert.match(await page.getByRole("status").textContent(), /match, /);
    await page.getByRole("link", { name: "Timeline", exact: true }).click();
    await shown("timeline");
  });

  it("says why a profile is empty", async () => {
    const [page, { notes }] = [await open("empty"), reportOf("empty")];
    assert.match(await region("Verdict").textContent(), /No GPU work/);
    assert.equal(await page.locator(".note").first().textContent(), notes[0].message.replaceAll("`", ""));
    assert.match(notes[0].message, /CUDA/);
  });

  it("survives links that are wrong", async () => {
    const page = await open("lines", "#kernel?id=gone");
    await page.getByText("no such kernel").waitFor();
    const { id } = reportOf("lines").kernels[0];
    const views = {
      "#%zz": "overview",
      "#kernels?sort=constructor": "kernels",
      [`#kernel?id=${id}&file=/src/samples/truth.cu&line=1e30`]: "kernel",
      "#flame?mode=x&zoom=9.x.-1": "flame",
      "#site?at=gone": "site",
      "#timeline?from=-1e308&to=1e30": "timeline",
    };
    for (const [hash, view] of Object.entries(views)) {
      await page.evaluate((hash) => (location.hash = hash), hash);
      await shown(view);
    }
    assert.doesNotMatch(await page.getByRole("status").textContent(), /NaN|Infinity/);
  });
}
