// Loaded before the everything server, which would listen on every interface, at a fixed port.
const { Server } = require("node:net");

const { listen } = Server.prototype;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${this.address().port}/mcp`);
  });
};
