// The TextMate grammars and the problem matcher.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { test } from "node:test";
import * as oniguruma from "vscode-oniguruma";
import { type IRawGrammar, INITIAL, Registry, parseRawGrammar } from "vscode-textmate";
import { contributes } from "../package.json";

const registry = new Registry({
  onigLib: oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm").buffer).then(() => oniguruma),
  loadGrammar: async (scope: string): Promise<IRawGrammar> => {
    const path = contributes.grammars.find((grammar) => grammar.scopeName === scope)?.path ?? scope;
    return parseRawGrammar(await readFile(path, "utf8"), path);
  },
});

/** Checks the innermost scope of the last occurrence of each word. */
async function check(text: string, expected: Record<string, string>, scope = "source.bicep"): Promise<void> {
  const grammar = await registry.loadGrammar(scope);
  assert.ok(grammar);
  const found: Record<string, string | undefined> = {};
  let state = INITIAL;
  for (const line of text.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    for (const token of tokens) found[line.slice(token.startIndex, token.endIndex).trim()] = token.scopes.at(-1);
    state = ruleStack;
  }
  for (const [word, name] of Object.entries(expected)) assert.equal(found[word], `${name}.bicep`, word);
}

test("declarations, decorators and directives", () =>
  check("@recommended([1])\nparam size int\n#disable-next-line BCP088\ntype Os = {\n  output: bool\n}", {
    "@recommended": "entity.name.function.decorator",
    param: "keyword.control.declaration",
    int: "support.type",
    BCP088: "constant.other.code",
    Os: "entity.name.type",
    output: "variable.other.property",
  }));

test("strings nest inside interpolation", () =>
  check("var a = 'x${first({ k: 'inner' }.k)}rest' // note", {
    first: "entity.name.function",
    inner: "string.quoted.single",
    rest: "string.quoted.single",
    "// note": "comment.line.double-slash",
  }));

test("multi-line strings interpolate only with enough dollars", () =>
  check("var a = '''\n${raw}\n'''\nvar b = $'''${one}'''\nvar c = $$'''\n${kept}\n$${two}\n'''\noutput", {
    "${raw}": "string.quoted.triple",
    one: "variable.other.readwrite",
    "${kept}": "string.quoted.triple",
    two: "variable.other.readwrite",
    output: "variable.other.readwrite",
  }));

test("an unclosed string ends with its line", () => check("var a = 'open\nparam b bool", { param: "keyword.control.declaration" }));

test("parameter files and Markdown fences", async () => {
  await check("using none", { using: "keyword.control" }, "source.bicep.params");
  await check("```bicep\nparam a int\n```\nint", { param: "keyword.control.declaration" }, "markdown.bicep.fence");
});

test("the problem matcher reads the concise format", () => {
  const cwd = mkdtempSync(`${tmpdir()}/tricep-`);
  writeFileSync(`${cwd}/main.bicep`, "output a int = b\n");
  const args = ["check", "--diagnostics-format", "concise", "main.bicep"];
  const { stdout } = spawnSync(`${process.cwd()}/bin/tricep`, args, { cwd, encoding: "utf8" });
  const match = new RegExp(contributes.problemMatchers[0]?.pattern.regexp ?? "").exec(stdout.trim());
  assert.deepEqual(match?.slice(1, 6), ["main.bicep", "1", "16", "error", "BCP057"]);
});
