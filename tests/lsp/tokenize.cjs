// Prints each token of standard input with its innermost scope, as VS Code would colour it.
const fs = require("node:fs");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

async function main(file) {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(file, "utf8"), file),
  });
  const grammar = await registry.loadGrammar("source.onnxtxt");
  const found = [];
  let state = textmate.INITIAL;
  for (const line of fs.readFileSync(0, "utf8").split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    found.push(...tokens.map((t) => [line.slice(t.startIndex, t.endIndex), t.scopes.at(-1)]));
    state = ruleStack;
  }
  console.log(JSON.stringify(found));
}

main(process.argv[2]);
