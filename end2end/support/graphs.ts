export interface Graph {
  nodes: { id: string }[];
  edges: [string, string][];
}

/** Tasks in layers about as wide as they are many, each needing up to two close by in the layer before. */
export function layered(size: number): Graph {
  const width = size < 50 ? 4 : Math.max(20, Math.round(Math.sqrt(size * 2)));
  const nodes = Array.from({ length: size }, (_, at) => ({ id: `t${at}` }));
  const edges = nodes.slice(width).flatMap(({ id }, above) => {
    const column = above % width;
    const aside = Math.min(width - 1, Math.max(0, column + ((above * 7 + (above >> 3)) % 5) - 2));
    const needs = new Set(above % 2 ? [above] : [above, above - column + aside]);
    return [...needs].map((need): [string, string] => [`t${need}`, id]);
  });
  return { nodes, edges };
}

/** The graph as a plan's tasks, each of which runs `command(id)`. */
export function tasksOf(graph: Graph, command: (id: string) => string = () => "true") {
  const needs = new Map(graph.nodes.map(({ id }) => [id, [] as string[]]));
  for (const [from, to] of graph.edges) needs.get(to)?.push(from);
  return [...needs].map(([id, needs]) => ({ id, title: `Build the part called ${id}`, needs, run: command(id) }));
}
