// Starts `tosca-potentials lsp` for YAML files. The server leaves alone those that are not TOSCA.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const SECTION = "tosca-potentials";
let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration(SECTION).get("command"), args: ["lsp"] };
  client = new LanguageClient(SECTION, "TOSCA potentials", server, {
    documentSelector: [{ language: "yaml" }],
    initializationOptions: () => workspace.getConfiguration().get(SECTION),
    synchronize: { configurationSection: SECTION },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
