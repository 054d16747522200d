/**
 * An item as Valkey holds it: a stamp that is new with each write, and then a JSON array without its closing bracket. The
 * array ends with the members of the item's last set, so a script can add one by appending it. A long array with no set
 * is stored compressed, since MemoryDB bills for each byte that is written.
 */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { namedError } from '../../lambdas/platform/log.ts';
import { newStamp } from '../../lambdas/platform/store/compare-and-swap.ts';
import type { Item, Key } from '../../lambdas/platform/store/store.ts';

export const STAMP_LENGTH = 8;
/** DynamoDB's limit, so that whatever one engine stores fits in the other. */
export const MAX_ITEM_BYTES = 400 * 1024;

/** JSON has neither sets nor bytes, so the attributes that are such are named. The key is in the name of Valkey's key. */
type Written = [attributes: Record<string, unknown>, bytes?: string[], sets?: string[], ...lastSet: string[]];

/** It follows the stamp, where a plain array has its bracket. */
const COMPRESSED = 'z';
const MIN_COMPRESSED_LENGTH = 400;
/** By default, zlib sets up 256 KB for each call. */
const SMALL_BUFFERS = { windowBits: 12, memLevel: 4, chunkSize: 1024 };

export const stampIn = (text: string) => text.slice(0, STAMP_LENGTH);

export function textOf({ pk: _pk, sk: _sk, ...attributes }: Item): string {
  const [sets, bytes]: [string[], string[]] = [[], []];
  for (const [name, value] of Object.entries(attributes)) {
    if (value instanceof Set) {
      // DynamoDB has no empty set, so such an item would stop a switch of engines.
      if (value.size === 0) throw refusal('A set must have a member.');
      sets.push(name);
      attributes[name] = [...value];
    } else if (value instanceof Uint8Array) {
      bytes.push(name);
      attributes[name] = Buffer.from(value).toString('base64');
    } else checkPlain(value);
  }
  const { [sets.at(-1) ?? '']: lastSet = [], ...others } = attributes;
  const written: Written =
    sets.length + bytes.length > 0 ? [others, bytes, sets, ...(lastSet as string[])] : [attributes];
  const text = newStamp() + JSON.stringify(written).slice(0, -1);
  if (Buffer.byteLength(text) > MAX_ITEM_BYTES) throw refusal('The item is over 400 KB.');
  return text;
}

export function itemIn({ pk, sk }: Key, text: string): Item {
  const [attributes, bytes = [], sets = [], ...lastSet]: Written = JSON.parse(`${text.slice(STAMP_LENGTH)}]`);
  for (const name of sets) attributes[name] = new Set(name === sets.at(-1) ? lastSet : (attributes[name] as string[]));
  for (const name of bytes) attributes[name] = new Uint8Array(Buffer.from(attributes[name] as string, 'base64'));
  return Object.assign(attributes, { pk, sk });
}

/** What is sent to Valkey for an item and its text. */
export function storedAs(item: Item, text: string): Buffer | string {
  if (text.length < MIN_COMPRESSED_LENGTH || Object.values(item).some((value) => value instanceof Set)) return text;
  const compressed = deflateRawSync(text.slice(STAMP_LENGTH), SMALL_BUFFERS);
  return Buffer.concat([Buffer.from(stampIn(text) + COMPRESSED), compressed]);
}

export function textIn(stored: Buffer): string {
  if (stored[STAMP_LENGTH] !== COMPRESSED.charCodeAt(0)) return stored.toString();
  return stored.toString('latin1', 0, STAMP_LENGTH) + inflateRawSync(stored.subarray(STAMP_LENGTH + 1), SMALL_BUFFERS);
}

/** JSON would silently turn these into something else. */
function checkPlain(value: unknown): void {
  if (value instanceof Set || value instanceof Uint8Array) throw refusal('A set or bytes must be an attribute.');
  if (typeof value === 'number' && !Number.isFinite(value)) throw refusal('A number must be finite.');
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(checkPlain);
}

const refusal = (message: string) => namedError('UnstorableItem', message);
