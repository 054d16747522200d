import { AppError } from '../../protocol/errors.ts';
import { ENV, type Engine } from './names.ts';
import type { Platform } from './platform.ts';
import { checked, type Key, type Store } from './store/store.ts';

/** Says which engine may serve. It is always in DynamoDB's live table, and a stack that has never switched has none. */
export interface EngineRecord {
  /** The engine whose store holds all the live items. */
  holder: Engine;
  /** While this is set, neither engine serves. */
  isSwitching?: boolean;
  /** New with each run of a switch. */
  runId: string;
  startedAt: number;
  /** Whether the servers began this switch themselves, on a stack with no live items. */
  isClaim?: boolean;
  /** While the servers are the holder, Valkey has this too. A Valkey that lacks it is not the one with the items. */
  storeId?: string;
}

export const ENGINE_KEY: Key = { pk: 'STACK', sk: 'engine' };

export const readEngineRecord = (liveTable: Store) =>
  liveTable.get(ENGINE_KEY) as Promise<(EngineRecord & Key) | undefined>;

export const mayServe = (engine: Engine, record: Pick<EngineRecord, 'holder' | 'isSwitching'> | undefined) =>
  (record?.holder ?? 'functions') === engine && !record?.isSwitching;

/** What either engine answers while it may not serve. */
export const notServing = () =>
  new AppError('unavailable', 'The service is switching between its functions and its servers. Try again soon.', 5);

/**
 * Keeps a function from the live and durable tables unless the functions may serve. Only a stack with servers can begin
 * a switch, and removing the servers restarts the functions. So without them, an instance needs to be told yes only once.
 */
export function guardEngine<Ctx extends Platform>(ctx: Ctx) {
  const trustedMs = Number(process.env[ENV.engineCheckMs] ?? Number.POSITIVE_INFINITY);
  let trustedUntil = 0;
  let checking: Promise<boolean> | undefined;

  async function check(): Promise<boolean> {
    const askedAt = ctx.now();
    try {
      const isServing = mayServe('functions', await readEngineRecord(ctx.live));
      if (isServing) trustedUntil = askedAt + trustedMs;
      return isServing;
    } finally {
      checking = undefined;
    }
  }

  async function isServing(): Promise<boolean> {
    if (ctx.now() < trustedUntil) return true;
    checking ??= check();
    return checking;
  }

  async function refuseUnlessServing(): Promise<void> {
    if (!(await isServing())) throw notServing();
  }

  const [live, durable] = [checked(ctx.live, refuseUnlessServing), checked(ctx.durable, refuseUnlessServing)];
  return { ctx: { ...ctx, live, durable }, isServing };
}
