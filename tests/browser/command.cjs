// Runs the command that PROFPIPE names, in the current folder.

const { execFileSync } = require("node:child_process");
const path = require("node:path");

const repository = path.join(__dirname, "../..");
const fixture = (name) => path.join(repository, "tests/fixtures", name);
const profpipe = (...args) =>
  execFileSync(process.env.PROFPIPE, args, { encoding: "utf8", maxBuffer: 1 << 30, stdio: "pipe" });
const report = (...args) => JSON.parse(profpipe(...args, "--json"));

module.exports = { repository, fixture, profpipe, report };
