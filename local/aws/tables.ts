import { mkdir } from 'node:fs/promises';
import nodeModule from 'node:module';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Stack } from '../stack.ts';
import type { Item } from './capacity.ts';
import { AwsError } from './service.ts';

type Callback<T> = (error?: Error | null, value?: T) => void;
type Refusal = { body?: { __type: string; message?: string; Message?: string } };

type Input = Record<string, unknown> & { Key?: Item };

interface ItemDb {
  get(key: string, callback: Callback<Item>): void;
  put(key: string, item: Item, callback: Callback<void>): void;
  createValueStream(options: object): Readable;
}

interface Store {
  db: { open(): Promise<void>; close(): Promise<void> };
  options: { maxItemSize: number };
  getItemDb(table: string): ItemDb;
  getTable(table: string, callback: Callback<object>): void;
}

/** The whole items that one request read or wrote, which is what DynamoDB bills for. */
export interface TouchedItems {
  keyed: { table: string; key: string; before: Item | undefined; after?: Item }[];
  /** What a Query or Scan read, in order. It may have read ahead of its page. */
  ranged: Item[];
}

// dynalite's actions are called directly, not through its server: that saves a hop on every call, and shows which items
// a request touched, which its own capacity figures get wrong.
const load = nodeModule.createRequire(import.meta.url);
const { checkTypes, checkValidations, toLowerFirst } = load('dynalite/validations');

async function runAction<Output>(store: Store, action: string, input: Input): Promise<Output> {
  const perform = load(`dynalite/actions/${toLowerFirst(action)}`);
  const { types, custom } = load(`dynalite/validations/${toLowerFirst(action)}`);
  try {
    // dynalite changes what it is given, and grows a new item from its key.
    const data = checkTypes({ ...input, Key: input.Key && { ...input.Key } }, types);
    checkValidations(data, types, custom, store);
    return await promisify(perform)(store, data);
  } catch (error) {
    const { body } = error as Refusal;
    throw body ? new AwsError(400, body.__type.replace(/.*#/, ''), body.message ?? body.Message ?? '') : error;
  }
}

function watching(items: ItemDb, table: string, { keyed, ranged }: TouchedItems): ItemDb {
  return {
    ...items,
    get: (key, callback) =>
      items.get(key, (error, before) => {
        keyed.push({ table, key, before });
        callback(error, before);
      }),
    put(key, after, callback) {
      const read = keyed.find((entry) => entry.key === key && entry.table === table);
      if (read) read.after = after;
      items.put(key, after, callback);
    },
    createValueStream: (options) => items.createValueStream(options).on('data', (item) => ranged.push(item)),
  };
}

export type Tables = Awaited<ReturnType<typeof openTables>>;

/** Opens the stack's tables in dynalite: on disk with a data folder, else in memory. */
export async function openTables(specs: Stack['tables'], dataDir: string | undefined) {
  // The folder holds positions and the token key, so it is the owner's alone.
  if (dataDir) await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const store: Store = load('dynalite/db').create({ path: dataDir && join(dataDir, 'tables'), createTableMs: 0 });
  try {
    await store.db.open();
  } catch (cause) {
    if ((cause as { cause?: { code?: string } }).cause?.code !== 'LEVEL_LOCKED') throw cause;
    throw new Error(
      `The data folder ${dataDir} is in use by another local runtime. Stop that one, or choose another folder with --data-dir.`,
      { cause },
    );
  }

  const { TableNames } = await runAction<{ TableNames: string[] }>(store, 'ListTables', {});
  const descriptions = specs.map(({ id, ...keys }) => ({ TableName: id, ...keys }));
  for (const description of descriptions.filter(({ TableName }) => !TableNames.includes(TableName))) {
    await runAction(store, 'CreateTable', { ...description, BillingMode: 'PAY_PER_REQUEST' });
    // dynalite marks a table active from a timer, which must not find the store closed.
    await sleep(1);
  }

  return {
    run<Output>(action: string, input: Input, touched: TouchedItems): Promise<Output> {
      const watched: Store = {
        ...store,
        // dynalite cuts a BatchGetItem short at 1 MB plus this size, and DynamoDB at 16 MB.
        options: action === 'BatchGetItem' ? { maxItemSize: 15 * 1024 * 1024 } : store.options,
        getItemDb: (table) => watching(store.getItemDb(table), table, touched),
        getTable(table, callback) {
          const description = descriptions.find(({ TableName }) => TableName === table);
          if (description) callback(null, description);
          else store.getTable(table, callback);
        },
      };
      return runAction(watched, action, input);
    },
    close: () => store.db.close(),
  };
}
