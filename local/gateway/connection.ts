import type { WebSocket } from 'ws';

/** AWS doesn't say how much it buffers for a client before it answers 429. */
const MAX_BUFFERED_BYTES = 4 * 1024 * 1024;
/** How long a client has to answer a close before it is cut off. */
const CLOSE_GRACE_MS = 1000;

/** By default, API Gateway's own. */
export interface SocketLimits {
  idleMs?: number;
  lifetimeMs?: number;
}

/** An accepted socket and its two time limits. A message either way counts as activity; a ping frame doesn't. */
export class Connection {
  closedByGateway = false;
  readonly #idleTimer: NodeJS.Timeout;
  #lastArrival = 0;

  constructor(
    readonly id: string,
    private readonly socket: WebSocket,
    { idleMs = 10 * 60_000, lifetimeMs = 2 * 3_600_000 }: SocketLimits,
  ) {
    const goAway = () => this.close(1001, 'Going away');
    this.#idleTimer = setTimeout(goAway, idleMs);
    const lifetimeTimer = setTimeout(goAway, lifetimeMs);
    socket.on('message', () => this.#idleTimer.refresh());
    socket.on('close', () => {
      clearTimeout(this.#idleTimer);
      clearTimeout(lifetimeTimer);
    });
  }

  get open(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  get congested(): boolean {
    return this.socket.bufferedAmount > MAX_BUFFERED_BYTES;
  }

  /** The time of the message just received. On loopback several can come in one millisecond, which hides their order. */
  stampArrival(): number {
    this.#lastArrival = Math.max(Date.now(), this.#lastArrival + 1);
    return this.#lastArrival;
  }

  send(text: string): void {
    if (!this.open) return;
    this.socket.send(text);
    this.#idleTimer.refresh();
  }

  close(code: number, reason: string): void {
    if (this.open) {
      this.closedByGateway = true;
      this.socket.close(code, reason);
    }
    setTimeout(() => this.socket.terminate(), CLOSE_GRACE_MS).unref();
  }
}
