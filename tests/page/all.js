// Run by tests/e2e/page/mod.rs, which makes the pages and names their folder in PAGES and the browser in BROWSER.

import assert from "node:assert/strict";
import { after, afterEach, before, describe } from "node:test";
import { badInputTests } from "./bad-input.js";
import { launch, start, takeFaults } from "./browser.js";
import { diffTests } from "./diff.js";
import { endingTests } from "./endings.js";
import { figureTests } from "./figures.js";
import { flameTests } from "./flame.js";
import { inkTests } from "./ink.js";
import { kernelTests } from "./kernels.js";
import { legibilityTests } from "./legibility.js";
import { navigationTests } from "./navigation.js";
import { overviewTests } from "./overview.js";
import { rankTests } from "./ranks.js";
import { stepTests } from "./steps.js";
import { timelineTests } from "./timeline.js";

describe("the HTML report", () => {
  let browser;
  before(async () => start((browser = await launch())));
  after(() => browser?.close());
  afterEach(() => assert.deepEqual(takeFaults(), []));

  figureTests();
  overviewTests();
  stepTests();
  navigationTests();
  endingTests();
  kernelTests();
  flameTests();
  timelineTests();
  inkTests();
  rankTests();
  legibilityTests();
  diffTests();
  badInputTests();
});
