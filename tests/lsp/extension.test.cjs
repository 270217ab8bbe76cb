// The extension, with stand-ins for VS Code and its client library, on real folders.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { test } = require("node:test");
const { setImmediate } = require("node:timers/promises");

const [source, scratch] = process.argv.slice(2);
const at = (name) => path.join(scratch, name);
for (const folder of ["open", "open/bin", "second", "tools", "open-tools"]) {
  fs.mkdirSync(at(folder));
  fs.writeFileSync(at(`${folder}/opforge`), "", { mode: 0o755 });
}
fs.mkdirSync(at("links"));
fs.symlinkSync(at("open/opforge"), at("links/opforge"));
fs.symlinkSync(at("open/bin"), at("linked-bin"));
process.chdir(at("open"));

/** The client that the extension starts, and the errors that it shows. */
async function activated({ search = [], user = {}, workspace = {}, isTrusted = true, ...rest }) {
  const { languageId = "onnxtxt", text = "", fileName = "file" } = rest;
  const seen = { errors: [] };
  const defaults = { path: "opforge", allowProjectCode: false };
  const settings = {
    get: (key) => workspace[key] ?? user[key] ?? defaults[key],
    inspect: (key) => ({ defaultValue: defaults[key], globalValue: user[key] }),
  };
  const members = {
    isTrusted,
    getConfiguration: () => settings,
    workspaceFolders: ["open", "second"].map((name) => ({ uri: { fsPath: at(name) } })),
    textDocuments: [{ languageId, fileName, getText: () => text }],
  };
  class LanguageClient {
    constructor(id, name, server, options) {
      Object.assign(seen, server, options);
    }
    async start() {}
  }
  const modules = {
    vscode: {
      commands: { registerCommand() {} },
      window: { showErrorMessage: (message) => seen.errors.push(message) },
      workspace: new Proxy(members, { get: (own, key) => own[key] ?? (() => {}) }),
    },
    "vscode-languageclient/node": { LanguageClient },
  };
  process.env.PATH = search.join(":");
  const load = Module._load;
  Module._load = (name, ...others) => modules[name] ?? load(name, ...others);
  for (const name of ["extension.js", "locate.js"]) delete require.cache[path.join(source, name)];
  require(path.join(source, "extension.js")).activate({ subscriptions: [] });
  Module._load = load;
  await setImmediate();
  return seen;
}

const INSIDE = ["", ".", "bin", "../open", ...["open/bin", "second", "links", "linked-bin"].map(at)];

test("no entry of PATH leads into the open folders, and the server starts outside them", async () => {
  for (const isTrusted of [false, true]) {
    const found = await activated({ search: [...INSIDE, at("open-tools")], isTrusted });
    assert.deepEqual([found.command, found.options.cwd], ["open-tools/opforge", "open-tools"].map(at));
    const { command, errors } = await activated({ search: INSIDE, isTrusted });
    assert.equal(command, undefined);
    assert.match(errors[0], /outside the open folders.*opforge\.path/);
  }
});

test("a workspace's own settings start nothing", async () => {
  for (const named of ["bin/opforge", at("open/opforge"), at("open-tools/opforge")]) {
    const workspace = { path: named, allowProjectCode: true };
    const found = await activated({ search: [at("tools")], workspace });
    assert.equal(found.command, at("tools/opforge"));
    assert.equal(found.initializationOptions.allowProjectCode, false);
  }
});

test("the user may name or allow a program in a folder that they trust", async () => {
  const allowed = { allowProjectCode: true };
  for (const given of [
    { user: { path: at("open/bin/opforge") } },
    { user: allowed, workspace: { path: "bin/opforge" } },
    { user: allowed, search: [".", at("open/bin")] },
  ]) {
    assert.equal((await activated(given)).command, at("open/bin/opforge"));
    assert.equal((await activated({ ...given, isTrusted: false })).command, undefined);
  }
  assert.equal((await activated({ user: { path: "bin/opforge" } })).command, undefined);
  assert.equal((await activated({ user: allowed, search: [at("tools")] })).options.cwd, at("open"));
});

test("by Windows's rules for paths", () => {
  const { locate } = require(path.join(source, "locate.js"));
  const entries = ["", ".", "\\work", "C:work", "c:\\WORK\\.venv", '"D:\\My tools"'];
  const machine = { isWindows: true, real() {}, isProgram: (name) => /\.exe$/i.test(name) };
  const found = (command, searchPath) =>
    locate(command, ["C:\\work"], false, { ...machine, searchPath });
  assert.equal(found("opforge", entries.join(";")), "D:\\My tools\\opforge.exe");
  assert.equal(found("opforge.EXE", "\\\\host\\share"), "\\\\host\\share\\opforge.EXE");
  for (const command of ["C:opforge", ".\\opforge", "\\work\\opforge", "c:/Work/opforge"]) {
    assert.equal(found(command, "D:\\tools"), undefined, command);
  }
});

test("runtime files start the server and are sent to it, and other files do not start it", async () => {
  for (const [languageId, text, starts, fileName] of [
    ["yaml", "runtime: npu\nopsets: 13\n", true],
    ["yaml", "extends: onnxruntime\n", true],
    ["yaml", '{"domain": "a", "operators": []}', true],
    ["yaml", "", true, "/work/npu.runtime.yaml"],
    ["plaintext", "Add, Conv, Relu", true],
    ["yaml", "runtime: python311\nextends: default\n", false],
    ["plaintext", "Add milk", false],
  ]) {
    const found = await activated({ search: [at("tools")], languageId, text, fileName });
    const sent = found.documentSelector?.some(({ language }) => language === languageId);
    assert.equal(sent ?? false, starts, text);
  }
});
