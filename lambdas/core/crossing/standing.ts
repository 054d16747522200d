/** What the rule for crossings remembers between fixes. Times are epoch milliseconds. */

/** Where someone stands towards one area. */
export interface Standing {
  /** When they came in. Missing while they are outside. */
  insideSince?: number;
  pending?: PendingCrossing;
  approach?: Approach;
}

/** A crossing that has been seen but not confirmed. */
export interface PendingCrossing {
  at: number;
  /** It is confirmed at this time, unless a fix from before then says otherwise. */
  dueAt: number;
}

/** What is known of someone who has reached the edge, but has not entered yet. */
export interface Approach {
  /** The time of their latest fix near the area, and the accuracy that their latest fix claimed. */
  at: number;
  accuracy: number;
  /** The running mean of their fixes, in metres east and north of the centre. */
  mean: Offset;
  /** Since when they have not driven, leapt or hovered. */
  since: number;
  /** That they are inside, and not on the edge: each fix's depth less a half, added up by the minute (a CUSUM test). */
  evidence: number;
  /** The time of the first fix inside, for as long as that may have been their entry. */
  enteredAt?: number;
  /** They were first seen at the edge, and no fix has told on which side. */
  isUndecided?: true;
}

export type Offset = [east: number, north: number];

export const OUTSIDE: Standing = {};

/** Longer than the minute in which a stray fix is contradicted, and short enough for a timer to act within 90 s. */
export const CONFIRM_MS = 75_000;

/** Whether they are outside with nothing under way. Only a fix within `reachMeters` of the area changes that. */
export const isPlainlyOutside = (standing: Standing | undefined) =>
  standing !== undefined && Object.values(standing).every((part) => part === undefined);
