version: 2
graph: {nodes: []}
