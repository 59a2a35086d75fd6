// Syntax colours. Prism only finds the tokens; the elements are made here, from text.

import { h } from "../base/dom.js";

/** PTX and assembly. */
const GPU_CODE = {
  comment: /\/\/.*/,
  string: /"[^"\n]*"/,
  keyword: { pattern: /(^[ \t]*(?:@!?%?\w+[ \t]+)?)[a-z.][\w.:]*/im, lookbehind: true, greedy: true },
  function: /%[\w.]+|\bU?[RP](?:\d+|Z|T)\b/,
  number: /\b(?:0[xfd][\da-f]+|\d+(?:\.\d+)?(?:e[+-]?\d+)?)\b/i,
};

/** @param {string} path */
function grammarFor(path) {
  if (path === "PTX" || path.endsWith(".ptx")) return GPU_CODE;
  if (path.endsWith(".py")) return Prism.languages.python;
  if (path.endsWith(".rs")) return Prism.languages.rust;
  const { keyword } = /** @type {{ keyword: RegExp }} */ (Prism.languages.cpp);
  const cuda =
    /\b(?:__(?:global|device|host|shared|constant|restrict|forceinline|noinline)__|(?:thread|block)Idx|(?:block|grid)Dim)\b/;
  return { ...Prism.languages.cpp, keyword: [cuda, keyword] };
}

/** The pieces of each line. A comment or a string may span lines. @param {string[]} lines @param {string} path */
export function highlighted(lines, path) {
  /** @type {(Node | string)[][]} */
  const rows = [[]];
  const add = (/** @type {Token | Token[]} */ token, type = "") => {
    if (Array.isArray(token)) token.forEach((inner) => add(inner, type));
    else if (typeof token !== "string") add(token.content, token.type);
    else {
      token.split("\n").forEach((text, at) => {
        if (at > 0) rows.push([]);
        if (text) rows[rows.length - 1].push(type ? h("span", `token-${type}`, text) : text);
      });
    }
  };
  add(Prism.tokenize(lines.join("\n"), grammarFor(path)));
  return rows;
}
