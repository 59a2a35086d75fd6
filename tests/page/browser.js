// One browser for all tests: the one that BROWSER names. Every test fails on a console error and on any request but
// the page's own.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
export const inFirefox = process.env.BROWSER === "firefox";
const LIGHT = { "layout.css.prefers-color-scheme.content-override": 1 };
const WINDOW = { width: 1400, height: 900 };

function installed(variable, names) {
  const candidates = process.env.PATH.split(path.delimiter).flatMap((folder) =>
    names.map((name) => path.join(folder, name)),
  );
  const found = process.env[variable] ?? candidates.find(existsSync);
  assert(found, `no ${names[0]} on PATH: run tests/setup, or set ${variable}`);
  return found;
}

export function launch() {
  const timeout = 180_000;
  if (inFirefox) {
    // This channel drives an ordinary Firefox over WebDriver BiDi, where the default needs Playwright's own build.
    // package.json holds Playwright at 1.64: 1.66 sends a command that Firefox ESR 153 does not know.
    const executablePath = installed("FIREFOX", ["firefox-esr", "firefox"]);
    return firefox.launch({ channel: "moz-firefox", executablePath, timeout, firefoxUserPrefs: LIGHT });
  }
  const executablePath = installed("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout });
}

let page;
let faults = [];

export async function start(browser) {
  page = await browser.newPage({ viewport: WINDOW, colorScheme: inFirefox ? null : "light" });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => {
    const isOwn = request.isNavigationRequest() && request.url().startsWith("file:");
    if (!isOwn) faults.push(`request: ${request.url()}`);
  });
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
export async function open(name, hash = "", width = WINDOW.width) {
  if (page.viewportSize().width !== width) await page.setViewportSize({ ...WINDOW, width });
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

/** How many rows a GPU's steps take on the timeline, above its others. */
export function stepRows() {
  return page.getByRole("button", { name: "Typical step" }).count();
}

export function total(rows, field) {
  return rows.reduce((sum, row) => sum + row[field], 0);
}
