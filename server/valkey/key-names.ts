import type { Key } from '../../lambdas/platform/store/store.ts';

/** The names of the store's keys in Valkey. Each has its partition in braces, so a cluster keeps a partition on one node. */
export class KeyNames {
  constructor(private readonly prefix: string) {}

  item = ({ pk, sk }: Key) => `${this.#partition(pk)}/${sk}`;

  /** A sorted set of the partition's sort keys, in their order. */
  order = (pk: string) => `${this.#partition(pk)}:order`;

  /** The same sort keys, by when their items expire. */
  expiry = (pk: string) => `${this.#partition(pk)}:expiry`;

  /** This has the shortest name, since it is read the most. */
  summary = (pk: string) => this.#partition(pk);

  /** For `SCAN`. It matches all of these, and not the servers' leases. */
  get pattern(): string {
    return `${this.prefix.replace(/[\\*?[\]]/g, '\\$&')}{*`;
  }

  /** Nothing for the name of an index or a summary. */
  itemKeyIn(name: string): Key | undefined {
    const [, pk, sk] = /^\{([^}]*)\}\/(.*)$/s.exec(name.slice(this.prefix.length)) ?? [];
    return pk && sk ? { pk: decodeURIComponent(pk), sk } : undefined;
  }

  #partition = (pk: string) => `${this.prefix}{${pk.replace(/[%}]/g, encodeURIComponent)}}`;
}
