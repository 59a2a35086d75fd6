// Run by tests/e2e/page.rs, which makes the pages and names their folder in PAGES.

import assert from "node:assert/strict";
import { after, afterEach, before, describe } from "node:test";
import { badInputTests } from "./bad-input.js";
import { start, takeFaults } from "./browser.js";
import { diffTests } from "./diff.js";
import { flameTests } from "./flame.js";
import { kernelTests } from "./kernels.js";
import { overviewTests } from "./overview.js";
import { timelineTests } from "./timeline.js";

describe("the HTML report", () => {
  let browser;
  before(async () => (browser = await start()));
  after(() => browser?.close());
  afterEach(() => assert.deepEqual(takeFaults(), []));

  overviewTests();
  kernelTests();
  flameTests();
  timelineTests();
  diffTests();
  badInputTests();
});
