// Starts `npm run dev` and asks the addresses that it prints. It runs beside the server, because
// nothing outside the sandbox can reach that. Its last line says what went wrong.
const { spawn } = require("node:child_process");
const { stripVTControlCharacters } = require("node:util");

const ADDRESS = /(https?):\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{1,5})(\/\S*)?\s/g;
const ANY_INTERFACE = { "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };
const MAX_PRINTED = 1_000_000;

let printed = "";
const server = spawn("npm", ["run", "dev"], { stdio: ["ignore", "pipe", "pipe"] });
for (const stream of [server.stdout, server.stderr]) {
  stream.on("data", (chunk) => {
    process.stdout.write(chunk);
    if (printed.length < MAX_PRINTED) printed += chunk;
  });
}

function finish(status, problem) {
  process.stdout.write(`\n${problem}\n`);
  process.exit(status);
}

function ask([, scheme, host, port, path]) {
  return new Promise((resolve) => {
    const url = `${scheme}://${ANY_INTERFACE[host] ?? host}:${port}${path ?? ""}`;
    // A dev server's certificate is self-signed, and nothing secret is sent to it.
    const options = { timeout: 2000, rejectUnauthorized: false, autoSelectFamily: true };
    const request = require(scheme).get(url, options, (answer) => resolve(answer.statusCode));
    request.on("timeout", () => request.destroy()).on("error", () => resolve(Infinity));
  }).catch(() => Infinity);
}

async function poll() {
  // Asked first, because a server that finds its port taken prints someone else's address.
  const ended = server.exitCode ?? server.signalCode;
  if (ended !== null) finish(server.exitCode || 1, `exited with status ${ended}`);
  const addresses = [...stripVTControlCharacters(printed).matchAll(ADDRESS)];
  const distinct = new Map(addresses.map((match) => [match[0], match]));
  const best = Math.min(...(await Promise.all([...distinct.values()].map(ask))));
  if (best < Infinity) finish(best < 500 ? 0 : 1, `answered with status ${best}`);
  setTimeout(poll, 100);
}
poll();
