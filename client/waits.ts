import { steadyNow } from './clock.ts';
import { NearbyError } from './errors.ts';

/** A timer can fire a little before the clock says that its time is up. Whoever waited as told must not be refused. */
const TIMER_ERROR_SECONDS = 0.1;

/** Remembers which requests the server has asked to wait, so that they fail here and cost nothing until then. */
export class Waits {
  private readonly held = new Map<string, { error: NearbyError; until: number }>();

  note(kind: string, error: NearbyError): void {
    if (error.retryAfterSeconds) this.held.set(kind, { error, until: steadyNow() + error.retryAfterSeconds * 1000 });
  }

  /** Throws the server's refusal again, with the wait that is left. */
  check(kind: string): void {
    const { error, until = 0 } = this.held.get(kind) ?? {};
    const seconds = (until - steadyNow()) / 1000;
    if (error && seconds > TIMER_ERROR_SECONDS)
      throw new NearbyError(error.code, error.message, error.cause, Math.ceil(seconds));
    this.held.delete(kind);
  }
}
