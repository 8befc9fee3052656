// Runs first in each Node process and worker under `profpipe record`.

const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { isMainThread, threadId } = require("node:worker_threads");

/** @type {{folder: string, microseconds: number}} */
const settings = require(join(__dirname, "preload.json"));

/** Does what `--cpu-prof` does. @returns {void} */
function sample() {
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.setSamplingInterval", { interval: settings.microseconds });
  session.post("Profiler.start");
  const name = `CPU.00000000.000000.${process.pid}.${threadId}.000.cpuprofile`;
  process.on("exit", () => {
    session.post("Profiler.stop", (error, result) => {
      if (!error) writeFileSync(join(settings.folder, name), JSON.stringify(result.profile));
    });
  });
}

if (!process.execArgv.includes("--cpu-prof")) sample();

// A process that a signal kills writes no profile. This listener is gone before the program's own run.
if (isMainThread) {
  process.prependOnceListener("SIGINT", () => {
    if (process.listenerCount("SIGINT") === 0) process.exit(130);
  });
}
