// Runs one large layout off the main thread. With no answer, the page does it itself.
onmessage = ({ data: [script, wasm, job] }) =>
  import(script)
    .then(async (page) => (await page.default({ module_or_path: wasm }), page.lay_out(job)))
    .then(postMessage, () => postMessage(null));
