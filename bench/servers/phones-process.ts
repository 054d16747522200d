import { fork } from 'node:child_process';
import { once } from 'node:events';
import { bundleOf } from '../bundles.ts';
import type { Crowd } from '../entries/phones.ts';
import type { Load } from './load.ts';

/**
 * Thousands of phones fill one heap, and collecting all of it takes a good part of a second. These put that off, and keep
 * the small collections short and on one thread.
 */
const FLAGS = [
  '--initial-old-space-size=3000',
  '--max-old-space-size=4000',
  '--no-memory-reducer',
  '--no-parallel-scavenge',
  '--max-semi-space-size=4',
];

/** Runs a `Load` in a process of its own, so that the emulated services don't delay the timing of a push. */
export async function startPhones(crowd: Crowd) {
  const child = fork(await bundleOf('phones'), { execArgv: FLAGS });
  const exit = new AbortController();
  child.on('exit', () => exit.abort('The phones failed. Is the machine busy?'));
  async function ask(message: object) {
    child.send(message);
    return (await once(child, 'message', { signal: exit.signal }))[0][0];
  }
  await ask(crowd);
  return {
    /** Make one call at a time. */
    call: <Method extends keyof Load>(method: Method, ...args: Parameters<Load[Method]>) =>
      ask([method, ...args]) as Promise<Awaited<ReturnType<Load[Method]>>>,
    stop: () => child.kill(),
  };
}
