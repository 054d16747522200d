import type { Meter } from '../meter.ts';
import { arnOf } from '../names.ts';
import { type Item, itemBytes, readUnits, writeUnits } from './capacity.ts';
import { AwsError, jsonService, type Service } from './service.ts';
import type { Tables, TouchedItems } from './tables.ts';

const READS = ['GetItem', 'BatchGetItem', 'Query', 'Scan'];
const WRITES = ['PutItem', 'UpdateItem', 'DeleteItem', 'BatchWriteItem'];
const EXPRESSIONS = ['Condition', 'Filter', 'KeyCondition', 'Projection', 'Update'].map((kind) => `${kind}Expression`);
const MAX_EXPRESSION_BYTES = 4096;
const MAX_ITEM_BYTES = 400 * 1024;
const MAX_BATCH_WRITES = 25;

type Reads = { Keys: Item[]; ConsistentRead?: boolean };
type Writes = { PutRequest?: { Item: Item } }[];
type Batch = Record<string, Reads | Writes>;

type Input = { TableName?: string; Item?: Item; RequestItems?: Batch; ConsistentRead?: boolean };
type Output = { ScannedCount?: number };

/** Refuses what DynamoDB refuses and dynalite accepts. dynalite measures text in characters, not bytes. */
function checkLimits(input: Input): void {
  const invalid = (message: string) => new AwsError(400, 'ValidationException', message);
  const parts = Object.values(input.RequestItems ?? {});
  for (const part of [input, ...parts] as Record<string, unknown>[]) {
    const name = EXPRESSIONS.find((name) => Buffer.byteLength(String(part[name])) > MAX_EXPRESSION_BYTES);
    if (name) throw invalid(`Invalid ${name}: Expression size has exceeded the maximum allowed size`);
  }
  const writes = parts.filter((part) => Array.isArray(part)).flat();
  if (writes.length > MAX_BATCH_WRITES) throw invalid('Too many items requested for the BatchWriteItem call');
  if ([input.Item, ...writes.map((write) => write.PutRequest?.Item)].some((item) => itemBytes(item) > MAX_ITEM_BYTES)) {
    throw invalid('Item size has exceeded the maximum allowed size');
  }
}

/** Splits each table's share of a batch. Something is always done: DynamoDB would otherwise throw. */
function halve(batch: Batch): { done: Batch; left: Batch } {
  const done: Batch = {};
  const left: Batch = {};
  for (const [table, part] of Object.entries(batch)) {
    const count = Array.isArray(part) ? part.length : part.Keys.length;
    const slice = (from: number, to: number) =>
      Array.isArray(part) ? part.slice(from, to) : { ...part, Keys: part.Keys.slice(from, to) };
    const half = Math.ceil(count / 2);
    done[table] = slice(0, half);
    if (half < count) left[table] = slice(half, count);
  }
  return { done, left };
}

function charge(meter: Meter, action: string, input: Input, { keyed, ranged }: TouchedItems, output?: Output): void {
  if (output?.ScannedCount !== undefined) {
    meter.read_units += readUnits(ranged.slice(0, output.ScannedCount), input.ConsistentRead === true);
  }
  for (const { table, before, after } of keyed) {
    const { ConsistentRead } = (input.RequestItems?.[table] ?? input) as Reads;
    if (READS.includes(action)) meter.read_units += readUnits([before], ConsistentRead === true);
    // A put whose condition fails is billed as if it had replaced the item that it found.
    else meter.write_units += writeUnits(before, after ?? (before && input.Item));
  }
}

export function dynamoDb(tables: Tables): Service {
  async function run(action: string, input: Input, meter: Meter): Promise<Output> {
    const touched: TouchedItems = { keyed: [], ranged: [] };
    let output: Output | undefined;
    try {
      output = await tables.run<Output>(action, input, touched);
      return output;
    } finally {
      charge(meter, action, input, touched, output);
    }
  }

  return jsonService<Input>('dynamodb', {
    actions: [...READS, ...WRITES],
    throttled: new AwsError(400, 'ThrottlingException', 'Throughput exceeds the current capacity of your table.'),
    resourcesOf: ({ RequestItems, TableName }) =>
      (RequestItems ? Object.keys(RequestItems) : [TableName]).map((name) => arnOf('dynamodb', `table/${name}`)),
    async run({ action, input, meter, partly }) {
      meter.dynamodb_requests++;
      checkLimits(input);
      if (!partly || !input.RequestItems) return run(action, input, meter);
      const { done, left } = halve(input.RequestItems);
      const output = await run(action, { ...input, RequestItems: done }, meter);
      return { ...output, [action === 'BatchGetItem' ? 'UnprocessedKeys' : 'UnprocessedItems']: left };
    },
  });
}
