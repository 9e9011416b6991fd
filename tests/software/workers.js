// Buffers, which live in malloc's heap, are made in short-lived workers, handed to the main
// thread, compressed in libuv's pool and freed by the collector. Prints a digest of each round.
"use strict";
const { createHash } = require("node:crypto");
const { once } = require("node:events");
const { promisify } = require("node:util");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");
const zlib = require("node:zlib");

function makeBuffers(seed) {
  const buffers = Array.from({ length: 600 }, (_, i) => {
    const bytes = new Uint8Array(1 + ((i * 7919 + seed) % (i % 50 ? 5000 : 2000000)));
    return bytes.fill(i + seed, bytes.length >> 1).buffer;
  });
  parentPort.postMessage(buffers, buffers);
}

async function roundTrip(buffer) {
  return promisify(zlib.gunzip)(await promisify(zlib.gzip)(buffer, { level: 1 }));
}

async function digestOfWorker(seed) {
  const [buffers] = await once(new Worker(__filename, { workerData: seed }), "message");
  const hash = createHash("sha256");
  for (const buffer of await Promise.all(buffers.map(roundTrip))) hash.update(buffer);
  return hash.digest("hex");
}

async function main() {
  for (let round = 0; round < 5; round++) {
    const seeds = [0, 1, 2, 3].map((i) => round * 4 + i);
    console.log((await Promise.all(seeds.map(digestOfWorker))).join("\n"));
  }
}

if (isMainThread) main();
else makeBuffers(workerData);
