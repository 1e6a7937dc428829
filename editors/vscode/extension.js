// Starts `tosca-potentials lsp` for YAML files. The server leaves alone those that are not TOSCA.
const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const SECTION = "tosca-potentials";
let client;

async function stop() {
  if (client?.isRunning()) await client.stop();
}

async function start() {
  await stop();
  const command = workspace.getConfiguration(SECTION).get("command");
  client = new LanguageClient(SECTION, "TOSCA potentials", { command, args: ["lsp"] }, {
    // An old revision in a diff has no folder, so its imports would all fail.
    documentSelector: ["file", "untitled"].map((scheme) => ({ language: "yaml", scheme })),
    initializationOptions: () => workspace.getConfiguration().get(SECTION),
    synchronize: { configurationSection: SECTION },
  });
  try {
    await client.start();
  } catch {
    window.showErrorMessage(`'${command} lsp' did not start. Install it with the extra 'lsp', and set ${SECTION}.command.`);
  }
}

exports.activate = (context) => {
  let started = start();
  context.subscriptions.push(
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(`${SECTION}.command`)) started = started.finally(start);
    }),
  );
};

exports.deactivate = stop;
