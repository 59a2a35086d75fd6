// Each figure on the page is the JSON's. A table, column or figure that expected.js does not know fails too.

import assert from "node:assert/strict";
import { it } from "node:test";
import { open, reportOf } from "./browser.js";
import { ranks } from "./expected-ranks.js";
import * as expected from "./expected.js";
import { assertFigure } from "./numbers.js";

const MADE_UP = ["job", "uneven", "sampled", "crowded", "phased", "late", "pipeline", "imported"];

/** Runs in the page: goes to an address, unfolds every table and reads the view. */
async function readView({ hash, selectors }) {
  const main = document.querySelector("main");
  const drawn = new Promise((done) => new MutationObserver(done).observe(main, { childList: true }));
  location.hash = hash;
  await drawn;
  await new Promise((done) => setTimeout(done));
  for (let more; (more = main.querySelector(".more button"));) more.click();
  const all = (selector, within = main) => [...within.querySelectorAll(selector)];
  const spaced = (element) => [...element.childNodes].map((node) => node.textContent).join(" ");
  const tables = all(".table").map((table) => {
    const titles = all("th", table).map((head) => head.textContent);
    const cell = (own, at) => [titles[at], (own.querySelector("summary") ?? own).textContent];
    return [table.closest("section").ariaLabel, all("tbody tr", table).map((row) => all("td", row).map(cell))];
  });
  return {
    tables,
    figures: all("dl .figure").map((figure) => [figure.firstChild.textContent, spaced(figure.lastChild)]),
    texts: selectors.map((selector) => all(selector).map((element) => element.textContent)),
  };
}

function assertText(text, wanted, where) {
  assert(wanted !== undefined, `${where} is not compared with the JSON`);
  try {
    if (Array.isArray(wanted)) assertFigure(text, ...wanted);
    else if (wanted instanceof RegExp) assert.match(text, wanted);
    else assert.equal(text, wanted);
  } catch (error) {
    assert.fail(`${where}: ${error.message}`);
  }
}

/** `isPart` leaves out the tables and figures that are not named. */
async function assertView(page, hash, { figures = {}, texts = {}, tables = {}, isPart = false }) {
  const seen = await page.evaluate(readView, { hash, selectors: Object.keys(texts) });
  for (const [name, text] of seen.figures.filter(([name]) => !isPart || figures[name])) {
    assertText(text, figures[name], `${hash} ${name}`);
  }
  Object.entries(texts).forEach(([selector, wanted], at) => {
    assert.equal(seen.texts[at].length, wanted.length, `${hash} ${selector}`);
    seen.texts[at].forEach((text, row) => assertText(text, wanted[row], `${hash} ${selector}`));
  });
  for (const [title, rows] of seen.tables.filter(([title]) => !isPart || tables[title])) {
    assert.equal(rows.length, tables[title]?.length, `${hash} ${title}`);
    for (const cells of rows) {
      // Rows with equal times may stand in either order.
      const [[first, name], at] = [cells[0], rows.indexOf(cells)];
      const wanted = [tables[title][at], ...tables[title]].find((row) => row[first] === name) ?? tables[title][at];
      for (const [column, text] of cells) assertText(text, wanted[column], `${hash} ${title}, ${column} of ${name}`);
    }
  }
  return seen.tables.length;
}

export function figureTests() {
  for (const name of [...process.env.RECORDINGS.split(" "), ...MADE_UP]) {
    it(`has the JSON's figures for ${name}`, async () => {
      const [page, report] = [await open(name), reportOf(name)];
      assert((await assertView(page, "#overview", expected.overview(report))) > 0);
      for (const phase of report.phases.filter(({ main }) => !main)) {
        await assertView(page, `#overview?phase=${phase.number}`, expected.overview(report, phase));
      }
      if (report.rank_comparison) await assertView(page, "#ranks", ranks(report));
      assert.equal(await assertView(page, "#kernels", expected.kernels(report)), 1);
      for (const kernel of report.kernels) {
        await assertView(page, `#kernel?id=${kernel.id}`, expected.kernel(kernel));
        for (const [file, line] of new Map(kernel.lines.toReversed().map(({ file, line }) => [file, line]))) {
          const hash = `#kernel?${new URLSearchParams({ id: kernel.id, file, line })}`;
          await assertView(page, hash, expected.source(kernel, file, line));
        }
      }
      for (const mode of ["gpu", "idle"]) await assertView(page, `#flame?mode=${mode}`, expected.flame(report, mode));
      assert((await assertView(page, "#timeline?from=0&to=1e15", expected.timeline(report))) > 0);
    });
  }
}
