#!/usr/bin/env node
// The npm package's command: it becomes the binary from this system's package.

import { createRequire } from "node:module";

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

const binary = findBinary();
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OF_THIS_CALL.test(name)));
process.execve?.(binary, [binary, ...process.argv.slice(2)], env);
// npm installs a package whatever its `engines` say.
console.error(`error: orca-dag needs Node 26 or later, and this is ${process.version}`);
process.exit(1);
