// Headless Chromium from the PATH, which can reach no host.

const { execFileSync } = require("node:child_process");
const { chromium } = require("playwright-core");

exports.launch = () =>
  chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });

/** Waits until the page has drawn the view that its URL names. */
exports.drawn = (page) =>
  page.locator("body").evaluate(async (body) => {
    while (body.dataset.view !== location.hash.slice(1)) {
      if (/cannot be shown/.test(document.getElementById("status")?.textContent))
        throw new Error("the page failed");
      await new Promise(requestAnimationFrame);
    }
  });
