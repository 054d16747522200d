import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import { Cluster } from 'iovalkey';
import { DynamoDbStore } from '../../lambdas/platform/aws/dynamodb.ts';
import { clientOptions } from '../../lambdas/platform/aws/pool.ts';
import type { Environment } from '../../lambdas/platform/config.ts';
import { ENGINE_KEY } from '../../lambdas/platform/engine.ts';
import { ENV, type Engine, SERVER_ENV } from '../../lambdas/platform/names.ts';
import { allFinished } from '../../lambdas/platform/parallel.ts';
import type { Item, Key, Store } from '../../lambdas/platform/store/store.ts';
import { PRESENCE_SUMMARIES } from '../friend-summary.ts';
import { connectValkey, type Valkey } from '../valkey/connection.ts';
import { KeyNames } from '../valkey/key-names.ts';
import { ValkeyStore } from '../valkey/store.ts';

/** One engine's live store, with what only a switch needs of it. */
export interface LiveStore {
  store: Store;
  /** Every item but the engine record, a page at a time. An item may come twice, and may have expired. */
  pages(): AsyncIterable<Item[]>;
  empty(): Promise<void>;
}

export type LiveStores = Record<Engine, LiveStore>;

const PAGE_SIZE = 1000;
/** A page of a scan is up to 1 MB, and takes longer than a handler's calls. */
const SCAN_TIMEOUT_MS = 10_000;
/** A copy writes faster than an idle table allows, and one call that gave up would end the whole switch. */
const MAX_ATTEMPTS = 10;

const isData = ({ pk, sk }: Key) => pk !== ENGINE_KEY.pk || sk !== ENGINE_KEY.sk;

export function inDynamoDb(TableName: string): LiveStore {
  const client = new DynamoDBClient({ ...clientOptions(SCAN_TIMEOUT_MS), maxAttempts: MAX_ATTEMPTS });
  const store = new DynamoDbStore(client, TableName);
  async function* pages() {
    for await (const { Items = [] } of paginateScan(
      { client, pageSize: PAGE_SIZE },
      { TableName, ConsistentRead: true },
    )) {
      yield Items.map((item) => unmarshall(item) as Item).filter(isData);
    }
  }
  return {
    store,
    pages,
    async empty() {
      for await (const items of pages()) await store.deleteMany(items);
    },
  };
}

function inValkey(valkey: Valkey, prefix: string): LiveStore {
  const store = new ValkeyStore(valkey, prefix, Date.now, PRESENCE_SUMMARIES);
  const names = new KeyNames(prefix);
  async function* keyPages(): AsyncIterable<string[]> {
    for (const node of valkey instanceof Cluster ? valkey.nodes('master') : [valkey]) {
      // A cluster's client connects to a node only when a command is routed to it.
      if (node.status === 'wait') await node.connect();
      yield* node.scanStream({ match: names.pattern, count: PAGE_SIZE });
    }
  }
  return {
    store,
    async *pages() {
      for await (const page of keyPages()) {
        yield store.getMany([...new Set(page)].flatMap((name) => names.itemKeyIn(name) ?? []).filter(isData));
      }
    },
    async empty() {
      for await (const page of keyPages()) await allFinished(page.map((name) => valkey.del(name)));
    },
  };
}

export async function openLiveStores(env: Environment): Promise<LiveStores & { leaveValkey(): void }> {
  const valkey = await connectValkey(env[SERVER_ENV.valkeyUrl] ?? '');
  return {
    functions: inDynamoDb(env[ENV.liveTable] ?? ''),
    servers: inValkey(valkey, env[SERVER_ENV.valkeyPrefix] ?? ''),
    leaveValkey: () => valkey.disconnect(),
  };
}
