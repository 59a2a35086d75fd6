import assert from "node:assert/strict";
import { it } from "node:test";
import { open, reportOf } from "./browser.js";

/** The texts that do not fit their boxes. */
function overflowing(locator) {
  return locator.evaluateAll((all) =>
    all.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent),
  );
}

/** Runs in the page: WCAG's ratio for each pair of colours that text is set in. */
function contrasts() {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const linear = (value) => (value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const theme = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
  const boxes = [...document.querySelectorAll(".flame button")].map((box) => getComputedStyle(box));
  const pairs = [
    ...boxes.map(({ color, backgroundColor, opacity }) => [color, opacity === "1" ? backgroundColor : color]),
    ...Array.from({ length: 10 }, (_, at) => [theme("on-fill"), theme(`kernel-${at}`)]),
    ...["idle-fill", "running", "optimizer-fill", "other-fill"].map((name) => [theme("on-fill"), theme(name)]),
  ];
  return pairs.map((pair) => ({ pair, ratio: Math.max(...pair.map(luminance)) / Math.min(...pair.map(luminance)) }));
}

export function legibilityTests() {
  it("shows whole names and figures in narrow windows", async () => {
    for (const width of [1280, 1024, 720]) {
      const page = await open("train", "#kernels", width);
      assert.deepEqual(await overflowing(page.locator("td")), []);
      assert((await page.locator("td.name").first().boundingBox()).width >= 240);
      if (width >= 1024) assert.deepEqual(await overflowing(page.locator(".table")), []);
    }
    const page = await open("uneven", "#ranks", 720);
    assert.deepEqual(await overflowing(page.locator(".heat-map :is(td, th)")), []);
    await open("diff", `#kernel?id=${reportOf("diff").kernels[0].new.id}`, 1024);
    assert.deepEqual(await overflowing(page.locator("td, .table")), []);
  });

  it("fits steps and ranks in a phone's width", async () => {
    for (const [name, hash] of Object.entries({ phased: "#overview", imported: "#overview", wide: "#ranks" })) {
      const page = await open(name, hash, 500);
      assert.deepEqual(await overflowing(page.locator("html, .card, .phases")), []);
    }
  });

  it("sets frames' names at a contrast of 4.5 or more in both themes", async () => {
    for (const hash of ["#flame?ranges=1", "#flame?ranges=1&q=norm"]) {
      const page = await open("job", hash);
      for (const theme of ["light", "dark"]) {
        await page.evaluate((theme) => (document.documentElement.dataset.theme = theme), theme);
        const all = await page.evaluate(contrasts);
        assert.deepEqual(
          all.filter(({ ratio }) => !(ratio >= 4.5)),
          [],
        );
        assert(all.length > 20);
      }
    }
  });

  it("has every kernel's colour in the timeline's legend", async () => {
    const page = await open("lines", "#timeline");
    const colours = (selector) =>
      page.locator(selector).evaluateAll((all) => all.map((own) => getComputedStyle(own).backgroundColor).sort());
    await page
      .getByRole("button", { name: /^Show 1 more/ })
      .first()
      .click();
    assert.deepEqual(await colours(".legend .swatches i"), await colours(".table .swatch"));
  });
}
