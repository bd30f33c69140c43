#!/usr/bin/env node
// The npm package's command: it runs the binary from this system's package, and ends as that does.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

/** What describes this call of `npx`, and would mislead an `npm` or `npx` in a task. */
const OF_THIS_CALL =
  /^(npm_(command|execpath|lifecycle_.*|package_.*|config_(package|call|yes|local_prefix))|INIT_CWD)$/;

/** @returns {string} */
function findBinary() {
  const name = `orca-dag-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/orca-dag`);
  } catch {
    console.error(
      `error: the package ${name} is not installed. There are binaries for Linux with glibc and for macOS, ` +
        "on x64 and arm64; on those, install again without --omit=optional.",
    );
    return process.exit(1);
  }
}

const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OF_THIS_CALL.test(name)));
const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit", env });

// A terminal sends these to the binary too, and a second Ctrl-C means "leave without cleaning up".
for (const signal of /** @type {const} */ (["SIGINT", "SIGHUP"])) {
  process.on(signal, () => process.stderr.isTTY || child.kill(signal));
}
process.on("SIGTERM", () => child.kill("SIGTERM"));

child.on("error", (error) => {
  console.error(`error: orca-dag did not start: ${error.message}`);
  process.exit(1);
});
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
