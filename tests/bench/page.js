// Prints a page's size and how long its views take to open, and fails if a goal is missed.

import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launch } from "../page/browser.js";

const [GOAL_MB, GOAL_S, ROUNDS] = [10, 2, 3];
const file = process.argv[2];

function judge(what, value, unit, goal) {
  console.log(
    `${what}: ${value.toFixed(2)} ${unit}, ${value < goal ? "within" : "MISSED"} the goal of ${goal} ${unit}`,
  );
  if (value >= goal) process.exitCode = 1;
}

/** From the start of loading to the frame after the view's first. */
async function secondsToOpen(page, view) {
  await page.goto("about:blank");
  await page.goto(`${pathToFileURL(file).href}#${view}`);
  await page.locator(`main[data-view=${view}]`).waitFor();
  return page.evaluate(async () => {
    for (let frames = 0; frames < 2; frames++) await new Promise(requestAnimationFrame);
    return performance.now() / 1000;
  });
}

judge("size", statSync(file).size / 1e6, "MB", GOAL_MB);
const browser = await launch();
const page = await browser.newPage();
for (const view of ["overview", "timeline"]) {
  const times = [];
  while (times.length < ROUNDS) times.push(await secondsToOpen(page, view));
  judge(`${view}, median of ${ROUNDS}`, times.sort((a, b) => a - b)[ROUNDS >> 1], "s", GOAL_S);
}
console.log((await page.locator(".note").allTextContents()).join("\n"));
await browser.close();
