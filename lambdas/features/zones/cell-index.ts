/**
 * The index of zones. A zone has an entry, with its box, in each grid cell that covers it. A cell's directory tells
 * which of its children hold entries and which have directories of their own, so a search never reads an empty cell.
 */

import type { Context } from '../../core/context.ts';
import { groupBy } from '../../platform/collections.ts';
import type { Box } from '../../platform/geo/box.ts';
import { depthOf, GRID_DEPTH, type GridCell, parentOf, placeOf } from '../../platform/geo/grid.ts';
import { compareAndSwap, type Decision, newStamp, type Stamped } from '../../platform/store/compare-and-swap.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { type Key, startingWith } from '../../platform/store/store.ts';
import { aFewAtATime } from './store.ts';

/** About 10 KB. It bounds what a query wastes on the cells that lie between those it wants. */
const ENTRIES_PER_PAGE = 100;

/** What a directory lists: a child cell's entries, or its directory. */
export interface Branch {
  kind: 'entries' | 'directory';
  cell: GridCell;
}

interface Entry {
  zoneId: string;
  box: Box;
}

interface Directory extends Stamped {
  branches: Set<string>;
}

const directories = new ItemKind<Directory>('durable');
export const entryItems = new ItemKind<{ box: Box }>('durable');

const PREFIX = 'zones#';
const partitionOf = (cell: GridCell) => `${PREFIX}${cell}`;
const directoryKey = (cell: GridCell): Key => ({ pk: partitionOf(cell), sk: '#' });

/** Entries share the partition of the directory that lists their cell, so one query can read several cells. */
export const entryKey = (cell: GridCell, revision: string, zoneId: string): Key => ({
  pk: partitionOf(parentOf(cell)),
  sk: `${placeOf(cell)}${revision}#${zoneId}`,
});

const labelOf = ({ kind, cell }: Branch) => `${kind.charAt(0)}${placeOf(cell)}`;

/** Each branch once, by the cell whose directory lists it. */
function byParent(branches: Branch[]): Map<GridCell, Branch[]> {
  const distinct = new Map(branches.map((branch) => [branch.kind + branch.cell, branch]));
  return groupBy(distinct.values(), ({ cell }) => parentOf(cell));
}

/** Visits the directories above `cells`, deepest first. `visit` says whether to go on to that directory's parent. */
async function visitAncestors(cells: GridCell[], visit: (cell: GridCell, branches: Branch[]) => Promise<boolean>) {
  const branches = cells.map((cell): Branch => ({ kind: 'entries', cell }));
  for (let depth = GRID_DEPTH; depth > 0; depth--) {
    const atDepth = byParent(branches.filter(({ cell }) => depthOf(cell) === depth));
    await aFewAtATime(atDepth, async ([cell, children]) => {
      if (await visit(cell, children)) branches.push({ kind: 'directory', cell });
    });
  }
}

/**
 * Adds cells to their directories, once their entries are written. A directory gets a new stamp even if it lists them
 * already, so that an `unlistEmptyCells` which found them empty a moment ago fails its write and looks again.
 */
export function listCells(ctx: Context, cells: GridCell[]): Promise<void> {
  return visitAncestors(cells, (cell, branches) =>
    directories.update(ctx, directoryKey(cell), {
      add: { branches: new Set(branches.map(labelOf)) },
      set: { stamp: newStamp() },
    }),
  );
}

async function isEmpty(ctx: Context, { kind, cell }: Branch): Promise<boolean> {
  if (kind === 'directory') return !(await directories.get(ctx, directoryKey(cell)));
  const firstEntry = { ...startingWith(placeOf(cell)), limit: 1 };
  return (await entryItems.page(ctx, partitionOf(parentOf(cell)), firstEntry)).items.length === 0;
}

/** Takes those of `cells` that are empty out of their directories, and removes directories that this leaves empty. */
export function unlistEmptyCells(ctx: Context, cells: GridCell[]): Promise<void> {
  return visitAncestors(cells, async (cell, branches) => {
    const decide = async (directory: Directory | undefined): Promise<Decision<Directory>> => {
      if (!directory) return {};
      const empty = await aFewAtATime(branches, async (branch) => (await isEmpty(ctx, branch)) && labelOf(branch));
      const kept = new Set([...directory.branches].filter((label) => !empty.includes(label)));
      if (kept.size === directory.branches.size) return {};
      return kept.size > 0 ? { put: { branches: kept } } : { delete: true };
    };
    const { item: left } = await compareAndSwap(ctx, directories, directoryKey(cell), decide, { guard: 'stamp' });
    return !left;
  });
}

/** The top directory exists only while it lists something. */
export const hasZones = async (ctx: Context) => (await directories.get(ctx, directoryKey(''))) !== undefined;

export async function readDirectories(ctx: Context, cells: GridCell[], consistent: boolean): Promise<Branch[]> {
  const found = await directories.getMany(ctx, cells.map(directoryKey), { consistent });
  return found.flatMap(({ pk, branches }) =>
    Array.from(branches, (label): Branch => {
      const cell = pk.slice(PREFIX.length) + label.slice(1);
      return { kind: label.startsWith('e') ? 'entries' : 'directory', cell };
    }),
  );
}

/** The entries of these cells, and perhaps some of their siblings'. */
export async function readEntries(ctx: Context, branches: Branch[], consistent: boolean): Promise<Entry[]> {
  const entries: Entry[] = [];
  await aFewAtATime(byParent(branches), async ([parent, siblings]) => {
    let places = siblings.map(({ cell }) => placeOf(cell)).sort();
    let after: string | undefined;
    while (places[0]) {
      const range = { from: places[0], to: startingWith(places.at(-1) ?? '').to, after, consistent };
      const limit = places.length > 1 ? ENTRIES_PER_PAGE : undefined;
      const { items, last } = await entryItems.page(ctx, partitionOf(parent), { ...range, limit });
      for (const { sk, box } of items) entries.push({ zoneId: sk.slice(sk.indexOf('#') + 1), box });
      places = last ? places.filter((place) => place >= last.slice(0, 2)) : [];
      after = last?.slice(0, 2) === places[0] ? last : undefined;
    }
  });
  return entries;
}
