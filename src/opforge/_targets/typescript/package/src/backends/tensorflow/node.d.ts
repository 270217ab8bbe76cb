// All that the backend needs of Node's types, so that the package compiles without @types/node.

declare module "node:module" {
  export function createRequire(url: string): <Module>(name: string) => Module;
}
