// So that an editor accepts `node:test` without @types/node. If that is installed, its types win.
declare module "node:*";
