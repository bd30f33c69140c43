// Lays out one graph with the WASM build and prints the drawing and its warm median time as JSON.
// FILE holds {"nodes": [{"id"}], "edges": [[from, to]]}.
import { readFileSync } from "node:fs";
import process from "node:process";

/**
 * @typedef {{ nodes: { id: string }[], edges: [string, string][] }} Graph
 * @typedef {object} Exports See exports.rs.
 * @property {WebAssembly.Memory} memory
 * @property {() => void} clear_edges
 * @property {(source: number, target: number) => void} add_edge
 * @property {(kind: number, nodeCount: number) => void} lay_out
 * @property {() => number} read_drawing
 */

const KINDS = ["horizontal", "vertical", "force"];
const LEAST_RUNS = 6;
const LEAST_MS = 1000;

/**
 * Hands the graph over and lays it out. Turning ids into indexes is part of the time.
 * @param {Exports} wasm
 * @param {Graph} graph
 * @param {number} kind
 */
function layOut(wasm, { nodes, edges }, kind) {
  /** @type {Map<string, number>} */
  const indexes = new Map();
  nodes.forEach(({ id }, index) => indexes.set(id, index));
  wasm.clear_edges();
  for (const edge of edges) {
    const source = indexes.get(edge[0]);
    const target = indexes.get(edge[1]);
    if (source === undefined || target === undefined) throw new Error(`edge ${edge.join(" > ")} names an unknown node`);
    wasm.add_edge(source, target);
  }
  wasm.lay_out(kind, nodes.length);
}

/**
 * The median of the later half of many runs. A run costs the lesser of its wall and CPU time, so a
 * busy machine is not held against it.
 * @param {() => void} run
 */
function warmMedianMs(run) {
  const times = [];
  const start = performance.now();
  while (times.length < LEAST_RUNS || performance.now() - start < LEAST_MS) {
    const cpuBefore = process.cpuUsage();
    const before = performance.now();
    run();
    const wall = performance.now() - before;
    const { user, system } = process.cpuUsage(cpuBefore);
    times.push(Math.min(wall, (user + system) / 1000 || wall));
  }
  const warm = times.slice(times.length >> 1).sort((one, other) => one - other);
  return warm[warm.length >> 1];
}

/**
 * @param {Exports} wasm
 * @param {Graph} graph
 */
function readDrawing(wasm, graph) {
  let offset = wasm.read_drawing() - 8;
  const memory = new DataView(wasm.memory.buffer);
  const number = () => memory.getFloat64((offset += 8), true);
  const points = () => Array.from({ length: number() }, () => [number(), number()]);
  const centres = points();
  return {
    nodes: Object.fromEntries(graph.nodes.map(({ id }, index) => [id, centres[index]])),
    edges: graph.edges.map(([from, to]) => ({ from, to, points: points() })),
  };
}

const [wasmFile, graphFile, kindName = "horizontal"] = process.argv.slice(2);
const kind = KINDS.indexOf(kindName);
if (!wasmFile || !graphFile || kind < 0) {
  console.error(`usage: node score.mjs WASM FILE [${KINDS.join("|")}]`);
  process.exit(2);
}
const instance = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(wasmFile)));
const wasm = /** @type {Exports} */ (/** @type {unknown} */ (instance.exports));
/** @type {Graph} */
const graph = JSON.parse(readFileSync(graphFile, "utf8"));
const ms = warmMedianMs(() => layOut(wasm, graph, kind));
console.log(JSON.stringify({ ms, ...readDrawing(wasm, graph) }));
