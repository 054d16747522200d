/** The phones of the servers' benchmark. The first message says who they are, and each later one calls a method of `Load`. */
import { once } from 'node:events';
import { LeanLists } from '../../client/lean-lists.ts';
import { DEFAULTS } from '../../lambdas/platform/names.ts';
import { Load } from '../servers/load.ts';
import { crowdOf } from '../workload/people.ts';
import { phonesOf } from '../workload/phones.ts';

export interface Crowd {
  /** One for each phone. */
  urls: string[];
  isLean: boolean;
}

const [{ urls, isLean }] = (await once(process, 'message')) as [Crowd];
const phones = phonesOf(crowdOf(urls.length), isLean ? DEFAULTS.minMoveMeters : 0);
if (isLean) for (const phone of phones) phone.lean = new LeanLists();
const load = new Load(phones, urls);

process.on('message', async ([method, ...args]: [keyof Load, ...unknown[]]) => {
  process.send?.([await Reflect.apply(load[method], load, args)]);
});
process.on('disconnect', () => process.exit(0));
process.send?.([]);
