import assert from "node:assert/strict";
import { it } from "node:test";
import { open, region, reportOf } from "./browser.js";

export function endingTests() {
  it("leads with a CUDA error and its suspects, and says what a signal found", async () => {
    const [page, { failures, status }] = [await open("ended"), reportOf("ended")];
    assert.equal(await page.locator("main section").first().getAttribute("aria-label"), "CUDA error");
    const text = await region("CUDA error").textContent();
    for (const words of [failures[0].headline, "check_result", "scatter ×2", "scatter_rows", "suspects, not proof"]) {
      assert(text.includes(words), text);
    }
    assert((await region(status.moment).textContent()).includes("pid 1 waited for scatter"));
  });
}
