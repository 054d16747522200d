/** Two users' relationship, as one of them sees it. */
export interface Relationship {
  /** This user has asked to be friends, or has accepted. */
  wants: boolean;
  /** The other user has asked or accepted, and this user doesn't block them. */
  wanted: boolean;
  /** This user has marked the other as close. */
  close: boolean;
  closeToThem: boolean;
  /** This user has unsubscribed from the other's position. */
  muted: boolean;
  mutedByThem: boolean;
  blocks: boolean;
}

export type Status = 'friends' | 'outgoing' | 'incoming' | 'blocked' | 'none';

export function statusOf({ wants, wanted, blocks }: Relationship): Status {
  if (blocks) return 'blocked';
  if (wants) return wanted ? 'friends' : 'outgoing';
  return wanted ? 'incoming' : 'none';
}

export const isFriend = (relationship: Relationship) => statusOf(relationship) === 'friends';

/** A friendship as the friend sees it. */
export const mirrored = (relationship: Relationship): Relationship => ({
  ...relationship,
  close: relationship.closeToThem,
  closeToThem: relationship.close,
  muted: relationship.mutedByThem,
  mutedByThem: relationship.muted,
});

/** The stored order of the flags, lowest bit first. */
const FLAGS = ['wants', 'wanted', 'close', 'closeToThem', 'muted', 'mutedByThem', 'blocks'] as const;
type Flag = (typeof FLAGS)[number];
const FLAG_VALUES = 2 ** FLAGS.length;

/** A relationship and its pair's version in one number, so that comparing entries compares versions. */
export const toEntry = (relationship: Relationship, version: number) =>
  FLAGS.reduce((entry, flag, bit) => entry + (relationship[flag] ? 2 ** bit : 0), version * FLAG_VALUES);

const flagsIn = (bits: number) => Object.fromEntries(FLAGS.map((flag, bit) => [flag, Boolean(bits & (2 ** bit))]));
const RELATIONSHIPS = Array.from({ length: FLAG_VALUES }, (_, bits) => flagsIn(bits) as Record<Flag, boolean>);

export const relationshipIn = (entry = 0) => RELATIONSHIPS[entry % FLAG_VALUES] as Relationship;
export const versionIn = (entry: number) => Math.floor(entry / FLAG_VALUES);
