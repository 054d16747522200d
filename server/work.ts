import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../lambdas/core/context.ts';
import { namedError } from '../lambdas/platform/log.ts';
import { checked, type Store } from '../lambdas/platform/store/store.ts';

export interface LoadLimits {
  /** Handlers that are running at once. */
  maxRunning: number;
  /** How late the event loop ran, on average, in each of the last two seconds. A single pause is no overload. */
  maxLagMs: number;
}

export const LOAD_LIMITS: LoadLimits = { maxRunning: 2000, maxLagMs: 250 };

/** Lambda's time-out. The repairs count on no handler writing later than this after it began. */
const TIME_LIMIT_MS = 29_000;
/** Handlers that begin within this time share one context, and so one deadline. */
const SHARED_MS = 2000;
const LAG_RESOLUTION_MS = 20;

/** A process can't stop a handler as Lambda does, so it refuses the handler's later calls to the tables instead. */
const until = (deadline: number, store: Store) =>
  checked(store, () => {
    if (performance.now() > deadline) throw namedError('TimedOut', 'The handler ran out of time.');
  });

/** Runs handlers, each with a time limit, and knows when there are too many. */
export class Work {
  running = 0;
  lagMs = 0;
  #earlierLagMs = 0;
  #shared: { ctx: Context; since: number } | undefined;
  readonly #delays = monitorEventLoopDelay({ resolution: LAG_RESOLUTION_MS });
  readonly #sampler = setInterval(() => {
    this.#earlierLagMs = this.lagMs;
    this.lagMs = Math.max(0, (this.#delays.mean || 0) / 1e6 - LAG_RESOLUTION_MS);
    this.#delays.reset();
  }, 1000);

  constructor(
    private readonly ctx: Context,
    private readonly limits: LoadLimits = LOAD_LIMITS,
  ) {
    this.#delays.enable();
  }

  isOverloaded = () =>
    this.running > this.limits.maxRunning || Math.min(this.lagMs, this.#earlierLagMs) > this.limits.maxLagMs;

  async run<Result>(handler: (ctx: Context) => Result | Promise<Result>): Promise<Result> {
    this.running++;
    try {
      return await handler(this.#context());
    } finally {
      this.running--;
    }
  }

  /** Waits for the handlers that are running, but for no longer than they may run. */
  async finish(): Promise<void> {
    const deadline = performance.now() + TIME_LIMIT_MS;
    while (this.running > 0 && performance.now() < deadline) await sleep(10);
    clearInterval(this.#sampler);
    this.#delays.disable();
  }

  #context(): Context {
    const since = performance.now();
    if (this.#shared && since < this.#shared.since + SHARED_MS) return this.#shared.ctx;
    const { durable, live, history } = this.ctx;
    const limited = (store: Store) => until(since + TIME_LIMIT_MS, store);
    const stores = { durable: limited(durable), live: limited(live), history: history && limited(history) };
    this.#shared = { ctx: { ...this.ctx, ...stores, isOverloaded: this.isOverloaded }, since };
    return this.#shared.ctx;
  }
}
