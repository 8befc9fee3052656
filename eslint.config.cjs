const { recommended } = require("@eslint/js").configs;
const globals = require("globals");

module.exports = [
  { ignores: ["target/", "fuzz/target/", "tests/fixtures/"] },
  recommended,
  { files: ["plugins/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["examples/**/*.js"], languageOptions: { globals: globals.node } },
  // These hand functions to the browser.
  { files: ["**/*.cjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
