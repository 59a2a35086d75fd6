import assert from "node:assert/strict";
import { it } from "node:test";
import { column, open, region, reportOf, shown } from "./browser.js";

export function navigationTests() {
  it("leads from every finding to a view of its place", async () => {
    for (const name of ["train", "lines", "job", "idle", "jit-ptx"]) {
      const [page, { findings }] = [await open(name), reportOf(name)];
      const links = await page
        .locator(".finding")
        .evaluateAll((all) => all.map((finding) => [...finding.querySelectorAll("a[href]")].map((own) => own.hash)));
      assert.equal(links.length, findings.length);
      for (const [at, { title, kernel, line, other_kernels, function: host }] of findings.entries()) {
        assert(links[at].length > other_kernels.length, `${name}: ${title} has ${links[at].length} links`);
        if (kernel === null || host !== null) continue;
        const ids = links[at].filter((hash) => hash.startsWith("#kernel")).map((hash) => hash.match(/id=(\w+)/)[1]);
        assert.deepEqual(ids, [kernel, ...other_kernels]);
        await open(name, links[at][0]);
        if (line) assert.equal(await page.locator(".source [aria-current]").getAttribute("data-line"), String(line));
      }
    }
  });

  it("shows a finding's Python line, and leads on to its gap", async () => {
    const page = await open("job");
    const starved = page.locator(".finding", { hasText: "Starved GPU" });
    assert.equal(await starved.locator(".places code").textContent(), "time.sleep(0.15)");
    await starved.getByRole("link", { name: "load_batch" }).click();
    await shown("site");
    assert.match(await page.locator(".source [aria-current]").textContent(), /^\d+ +time\.sleep\(0\.15\)$/);
    assert.equal((await column("Waiting here"))[0], "GPU idle: host blocked");
    await page.getByRole("link", { name: "See it on the timeline" }).click();
    await shown("timeline");
    assert.match((await column("Longest idle gaps on screen")).join(), /host blockedload_batch/);
  });

  it("keeps a table's order, its rows and the scroll position for Back", async () => {
    const page = await open("train");
    await region("Top kernels of a step").getByRole("button", { name: "Mean" }).click();
    await region("Top kernels of a step").getByRole("button", { name: /^Show/ }).click();
    const [names, last] = [
      await column("Top kernels of a step"),
      region("Top kernels of a step").locator(".name a").last(),
    ];
    await last.scrollIntoViewIfNeeded();
    const scrolled = await page.evaluate("scrollY");
    await last.click();
    await shown("kernel");
    await page.evaluate("history.back()");
    await shown("overview");
    assert.deepEqual(
      [await column("Top kernels of a step"), names.length],
      [names, reportOf("train").phases[0].kernels.length],
    );
    assert.equal(await page.evaluate("scrollY"), scrolled);
  });

  it("obeys its keys with no click first", async () => {
    const page = await open("job");
    await page.keyboard.press("/");
    await shown("kernels");
    await page.keyboard.type("nor");
    assert.deepEqual(await column("Kernels"), ["norm"]);
    await page.keyboard.press("Escape");
    assert.equal((await column("Kernels")).length, 2);

    await open("job", "#flame?zoom=0.0");
    await page.getByLabel("Python frames only").check();
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(".selection b").textContent(), "all GPU work");
    await page.keyboard.press("/");
    assert.equal(await page.locator(":focus").getAttribute("type"), "search");

    await open("job", "#timeline?from=1000&to=2000");
    await page.keyboard.press("Escape");
    assert.match(await page.getByRole("status").textContent(), /s from 0$/);
  });
}
