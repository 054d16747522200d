import { Timer } from './timing.ts';

/** A smaller difference between the two clocks is rounding or drift. */
const JUMP_MS = 1000;

let lastLead: number | undefined;
let jumpedMs = 0;

/**
 * How far the wall clock has run ahead of the monotonic one, in all. Many devices stop the monotonic clock while they
 * sleep, and that can't be told from a wall clock that was set forward.
 */
function jumped(): number {
  const lead = Date.now() - performance.now();
  if (lastLead !== undefined && lead - lastLead > JUMP_MS) jumpedMs += lead - lastLead;
  lastLead = lead;
  return jumpedMs;
}

/** Milliseconds for measuring intervals. It never goes back, and it counts the time for which the device slept. */
export const steadyNow = () => performance.now() + jumped();

/** A timer for what must not outlast its time. It looks at the clock each second, as timeouts stop during sleep. */
export class Deadline extends Timer {
  override set(seconds: number, action: () => void): void {
    const dueAt = steadyNow() + seconds * 1000;
    const left = () => (dueAt - steadyNow()) / 1000;
    const wait = () => super.set(Math.max(0, Math.min(1, left())), () => (left() > 0 ? wait() : action()));
    wait();
  }
}

/** The server's time, from its messages and the time that has passed since. Until the first, it is the device's. */
export class ServerClock {
  private aheadMs?: number;
  private jumpedAtAnswer = 0;

  /** Whether the server's time is at least `now()`. After a sleep or a step of the clock, it takes an answer to know. */
  get isCertain(): boolean {
    return this.aheadMs !== undefined && jumped() === this.jumpedAtAnswer;
  }

  /** Epoch milliseconds. */
  now(): number {
    return this.aheadMs === undefined ? Date.now() : steadyNow() - this.jumpedAtAnswer + this.aheadMs;
  }

  /** Any message is late by some time, so the least late one counts. A push may even have waited through a sleep. */
  note(serverMs: number, isAnswer: boolean): void {
    const isCurrent = isAnswer || this.aheadMs === undefined;
    if (isCurrent) this.jumpedAtAnswer = jumped();
    if (isCurrent || this.isCertain) this.aheadMs = Math.max(this.aheadMs ?? -Infinity, serverMs - performance.now());
  }
}
