// One Chromium for all tests. Every test fails on a console error and on any request but the page's own.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const PATIENCE_MS = 60_000;

export function launchChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const candidates = process.env.PATH.split(path.delimiter).flatMap((folder) =>
    names.map((name) => path.join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  assert(executablePath, "no Chromium on PATH: run tests/setup, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: 3 * PATIENCE_MS });
}

let page;
let faults = [];

export async function start() {
  const browser = await launchChromium();
  page = await browser.newPage({ viewport: { width: 1400, height: 900 }, colorScheme: "light" });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => {
    const isOwn = request.isNavigationRequest() && request.url().startsWith("file:");
    if (!isOwn) faults.push(`request: ${request.url()}`);
  });
  return browser;
}

export function takeFaults() {
  const taken = faults;
  faults = [];
  return taken;
}

/** The JSON report of the profile behind a page. */
export function reportOf(name) {
  return JSON.parse(readFileSync(path.join(process.env.PAGES, `${name}.json`), "utf8"));
}

/** Loads a page afresh, from disk. */
export async function open(name, hash = "") {
  return visit(pathToFileURL(path.join(process.env.PAGES, `${name}.html`)).href + hash);
}

/** Loads the present address afresh, as whoever is sent the link does. */
export function reopen() {
  return page.evaluate("location.href").then(visit);
}

async function visit(url) {
  await page.goto("about:blank");
  await page.goto(url);
  await page.locator("main[data-view]").waitFor();
  return page;
}

export async function shown(view) {
  await page.locator(`main[data-view=${view}]`).waitFor();
}

export function region(name) {
  return page.getByRole("region", { name, exact: true });
}

/** The text of one column of the table in a region. */
export function column(name, position = 1) {
  return region(name).locator(`tbody td:nth-child(${position})`).allTextContents();
}

/** Asserts that the first duration in a text is `ns`, to the three digits shown. */
export function assertDuration(text, ns) {
  const [, figure, unit] = text.match(/([\d.]+) (ns|µs|ms|s)\b/);
  const shownNs = Number(figure) * { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 }[unit];
  assert(Math.abs(shownNs - ns) <= 0.0051 * ns, `${text} is not ${ns} ns`);
}

export function total(rows, field) {
  return rows.reduce((sum, row) => sum + row[field], 0);
}
