// Starts `opforge lsp`, and starts it again when its settings change.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;
let lastStart = Promise.resolve();

async function start() {
  await deactivate();
  const settings = vscode.workspace.getConfiguration("opforge");
  const server = { command: settings.get("path"), args: ["lsp"] };
  client = new LanguageClient("opforge", "opforge", server, {
    documentSelector: [{ language: "onnxtxt" }, { language: "yaml", scheme: "file" }],
    initializationOptions: {
      allowProjectCode: vscode.workspace.isTrusted && settings.get("allowProjectCode"),
    },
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
  const isOperatorFile = document.languageId === "yaml" && /^operators\s*:/m.test(document.getText());
  return document.languageId === "onnxtxt" || isOperatorFile;
}

function activate(context) {
  const { commands, workspace } = vscode;
  let isWanted = false;
  // Most YAML is of another kind, and needs no server.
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
