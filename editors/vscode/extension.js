// Starts `opforge lsp`, and starts it again when its settings change.
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { locate } = require("./locate.js");

// Rough signs of our files. The server decides.
const SIGNS = {
  yaml: /^(?:\{.*)?["']?(?:operators|opsets|without|ir_version|dtypes|max_rank|local_functions|untested|extends(?=\W+(?:onnx|openvino|opencv|tract)))["']?\s*:/m,
  plaintext: /\b(?:Conv|Gemm|MatMul|Relu|Reshape|Softmax)\b/,
};

let client;
let lastStart = Promise.resolve();

async function start() {
  await deactivate();
  const { isTrusted, workspaceFolders = [] } = vscode.workspace;
  const folders = workspaceFolders.map((folder) => folder.uri.fsPath);
  const settings = vscode.workspace.getConfiguration("opforge");
  // A folder has settings of its own, and opening it must run none of its code.
  const usersOwn = (key) => settings.inspect(key).globalValue;
  const allowProjectCode = isTrusted && usersOwn("allowProjectCode") === true;
  const named = String((allowProjectCode ? settings.get("path") : usersOwn("path")) || "opforge");
  const mayBeInside = allowProjectCode || (isTrusted && path.isAbsolute(named));
  const command = locate(named, folders, mayBeInside);
  if (!command) {
    vscode.window.showErrorMessage(
      `"${named}" was not found${mayBeInside ? "" : " outside the open folders"}. ` +
        "Set opforge.path to its absolute path, in your user settings.",
    );
    return;
  }
  // Launchers and Python read from the folder that they start in.
  const cwd = (allowProjectCode && folders[0]) || path.dirname(command);
  const server = { command, args: ["lsp"], options: { cwd } };
  client = new LanguageClient("opforge", "opforge", server, {
    documentSelector: [
      { language: "onnxtxt" },
      ...Object.keys(SIGNS).map((language) => ({ language, scheme: "file" })),
    ],
    initializationOptions: { allowProjectCode },
  });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `"${server.command} lsp" did not start. Install opforge's lsp extra, or set opforge.path.`,
    );
  }
}

// One at a time, or two quick changes would leave two servers running.
function restart() {
  lastStart = lastStart.then(start, start);
}

function isOurs(document) {
  const { languageId, fileName } = document;
  if (languageId === "onnxtxt" || /[./\\]runtime\.(ya?ml|txt)$/i.test(fileName)) return true;
  return SIGNS[languageId]?.test(document.getText());
}

function activate(context) {
  const { commands, workspace } = vscode;
  let isWanted = false;
  // Most YAML and plain text is of another kind, and needs no server.
  const startFor = (document) => {
    if (!isWanted && isOurs(document)) {
      isWanted = true;
      restart();
    }
  };
  context.subscriptions.push(
    commands.registerCommand("opforge.restart", restart),
    workspace.onDidOpenTextDocument(startFor),
    workspace.onDidSaveTextDocument(startFor),
    workspace.onDidGrantWorkspaceTrust(() => isWanted && restart()),
    workspace.onDidChangeWorkspaceFolders(() => isWanted && restart()),
    workspace.onDidChangeConfiguration(
      (change) => isWanted && change.affectsConfiguration("opforge") && restart(),
    ),
  );
  workspace.textDocuments.forEach(startFor);
}

async function deactivate() {
  if (client?.isRunning()) await client.dispose();
}

module.exports = { activate, deactivate };
