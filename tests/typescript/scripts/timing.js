// Measures calls for benchmarks/bench_typescript.py.

import { setImmediate } from "node:timers/promises";

async function microseconds(call, count) {
  const start = process.cpuUsage();
  for (let done = 0; done < count; done++) await call();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / count;
}

/** The median CPU time of each of two calls, over rounds that take turns. */
export async function compare(direct, generated, count = 3000, turns = 21) {
  const rounds = [];
  while (rounds.length < turns) {
    rounds.push([await microseconds(direct, count), await microseconds(generated, count)]);
  }
  const median = (side) => rounds.map((round) => round[side]).sort((a, b) => a - b)[turns >> 1];
  return [median(0), median(1)];
}

/** Resident megabytes after a warm-up, and after 100,000 more calls that never yield. */
export async function memory(call) {
  const after = async (count) => {
    await microseconds(call, count);
    const resident = process.memoryUsage().rss / 2 ** 20;
    await setImmediate();
    return resident;
  };
  return [await after(30_000), await after(100_000)];
}
