import { steadyNow } from './clock.ts';
import { asNearbyError, hasCode, NearbyError } from './errors.ts';
import { getConfig, type HttpOptions, type Query, withQuery } from './http.ts';
import { Store } from './observable.ts';
import { type Message, platform, Socket, type WebSocketClass } from './socket.ts';
import { jittered, Timer } from './timing.ts';

export interface ConnectionTiming {
  /** How long a socket may be quiet before a ping. */
  heartbeatSeconds: number;
  /** How long a handshake or an answer may take. */
  timeoutSeconds: number;
  /** The longest wait before the first retry. It doubles with each failure, up to `maxRetrySeconds`. */
  retrySeconds: number;
  maxRetrySeconds: number;
  /** The age at which a socket is replaced, give or take 5%. API Gateway cuts it at two hours. */
  replaceSeconds: number;
}

const DEFAULT_TIMING: ConnectionTiming = {
  heartbeatSeconds: 60,
  timeoutSeconds: 15,
  retrySeconds: 1,
  maxRetrySeconds: 20,
  replaceSeconds: 105 * 60,
};

export interface ConnectionOptions extends HttpOptions {
  /** By default, what `GET /v1/config` says. */
  websocketUrl?: string;
  WebSocket?: WebSocketClass;
  timing?: Partial<ConnectionTiming>;
}

export interface ConnectionState {
  /**
   * `closed` is final: the app closed it, the credential is refused, or the user was `erased`. A session that is
   * `reconnecting` because it was `evicted` makes no attempt until the app wants it again.
   */
  status: 'connecting' | 'open' | 'reconnecting' | 'closed';
  /** Why it is reconnecting, or why it closed by itself. */
  error?: NearbyError;
}

/** What differs between a user's socket and a viewer's. */
export interface Role {
  /** The query that lets the next socket in. */
  credentials(): Query | Promise<Query>;
  /** More for the query, at the moment of the handshake. Sockets are numbered from 1. */
  identity?(generation: number): Query;
  /** The first exchange on each socket. Only after it is the socket used, or an older one let go. */
  greet(socket: Socket): Promise<unknown>;
  /** Browsers hide the status of a refused handshake, so this asks over HTTP and throws the reason. */
  explainRefusal(): Promise<unknown>;
  /** Stretches the heartbeat while nobody is looking. */
  heartbeatFactor?(): number;
  onMessage(message: Message): void;
  onError(error: NearbyError): void;
}

const isFinal = (error: unknown): boolean =>
  hasCode(error, 'unauthorized', 'forbidden', 'not_found', 'share_ended', 'erased');

/** A chain of sockets that looks like one. Nothing is queued while it is down, so nothing old is sent later. */
export class Connection {
  readonly state = new Store<ConnectionState>({ status: 'connecting' });
  readonly timing: ConnectionTiming;
  private readonly WebSocket: WebSocketClass;
  private readonly sockets = new Set<Socket>();
  private readonly nextDial = new Timer();
  private websocketUrl?: string;
  private current?: Socket;
  private dialing?: Promise<void>;
  private openedAt = 0;
  private failures = 0;
  private generation = 0;
  private evictions = 0;
  private restsUntil = 0;

  constructor(
    private readonly options: ConnectionOptions,
    private readonly role: Role,
  ) {
    const WebSocket = options.WebSocket ?? platform.WebSocket;
    if (!WebSocket) throw new TypeError('This platform has no WebSocket. Pass one as the WebSocket option.');
    this.WebSocket = WebSocket;
    this.timing = { ...DEFAULT_TIMING, ...options.timing };
    this.websocketUrl = options.websocketUrl;
    this.dial();
  }

  /** Waits for the first attempt to connect, or to return from an eviction, and otherwise fails at once while the connection is down. */
  async socket(): Promise<Socket> {
    if (this.state.get().status === 'connecting') await this.dialing;
    if (this.current) return this.current;
    const { error } = this.state.get();
    throw isFinal(error)
      ? error
      : new NearbyError('disconnected', error?.message ?? 'The connection is closed.', error);
  }

  async request<Sent extends Message>(message: Sent): Promise<Message> {
    return (await this.socket()).request(message);
  }

  /** The open socket, unless another is about to take its place. */
  settledSocket(): Socket | undefined {
    return this.dialing ? undefined : this.current;
  }

  /** The socket that has taken this one's place, after any attempt that is under way. */
  async replacementOf(socket: Socket): Promise<Socket | undefined> {
    if (this.current === socket || !this.current) await this.dialing;
    return this.current === socket ? undefined : this.current;
  }

  /** A ping that meets silence closes the socket. */
  ping(): void {
    this.current?.request({ type: 'ping' }).catch(() => {});
  }

  /** Tests an open socket, or connects now, also after an eviction. */
  check(): void {
    this.evictions = this.restsUntil = 0;
    this.resume();
    if (this.current) this.ping();
    else this.dial();
  }

  /**
   * Connects again after an eviction. Apps make calls from timers too, and six that did so would evict each other in
   * turn for ever. So each further eviction brings a longer rest, which only `check` cuts short.
   */
  resume(): void {
    if (!hasCode(this.state.get().error, 'evicted') || steadyNow() < this.restsUntil) return;
    this.dial();
    this.state.set({ status: 'connecting' });
  }

  /** Gives up every socket so far, and returns the number of the last. The connection goes on with a new one. */
  abandonSockets(): number {
    for (const socket of this.sockets) socket.abandon();
    return this.generation;
  }

  close(error?: NearbyError): void {
    if (this.closed) return;
    this.current = undefined;
    this.nextDial.clear();
    this.state.set({ status: 'closed', error });
    for (const socket of this.sockets) socket.close(error);
  }

  private get closed(): boolean {
    return this.state.get().status === 'closed';
  }

  private dial(): void {
    if (this.closed || this.dialing) return;
    this.nextDial.clear();
    // Starting a tick later lets the role's owner finish its constructor.
    this.dialing = Promise.resolve()
      .then(() => this.openSocket())
      .then((socket) => {
        this.dialing = undefined;
        this.adopt(socket);
      })
      .catch((error) => {
        this.dialing = undefined;
        this.retry(asNearbyError(error, 'network'));
      });
  }

  private async openSocket(): Promise<Socket> {
    this.websocketUrl ??= (await getConfig(this.options)).websocket_url;
    const credentials = await this.role.credentials();
    if (this.closed) throw new NearbyError('disconnected', 'The connection is closed.');
    const url = withQuery(this.websocketUrl, { ...credentials, ...this.role.identity?.(++this.generation) });
    const socket: Socket = new Socket(url, {
      WebSocket: this.WebSocket,
      timeoutSeconds: this.timing.timeoutSeconds,
      heartbeatSeconds: () => this.timing.heartbeatSeconds * (this.role.heartbeatFactor?.() ?? 1),
      onMessage: (message) => this.role.onMessage(message),
      onError: (error) => this.role.onError(error),
      onClose: (reason) => this.forget(socket, reason),
    });
    this.sockets.add(socket);
    try {
      await socket.opened;
    } catch (error) {
      if (!this.closed) await this.role.explainRefusal();
      throw error;
    }
    try {
      await this.role.greet(socket);
    } catch (error) {
      socket.close();
      throw error;
    }
    return socket;
  }

  private adopt(socket: Socket): void {
    if (socket.closeReason) throw socket.closeReason;
    const previous = this.current;
    this.current = socket;
    this.openedAt = steadyNow();
    this.nextDial.set(jittered(this.timing.replaceSeconds, 0.05), () => {
      this.failures = 0;
      this.dial();
    });
    if (previous) previous.retire();
    else this.state.set({ status: 'open' });
  }

  private forget(socket: Socket, reason: NearbyError): void {
    this.sockets.delete(socket);
    if (hasCode(reason.cause, 'erased')) this.close(reason.cause);
    if (socket !== this.current) return;
    this.current = undefined;
    // A socket that is dropped soon after it opens still counts as a failure.
    if (steadyNow() - this.openedAt > this.timing.maxRetrySeconds * 1000) this.failures = 0;
    this.retry(reason);
  }

  private retry(error: NearbyError): void {
    if (this.closed) return;
    if (isFinal(error)) {
      this.close(error);
      return;
    }
    if (this.current && error.code === 'limit_reached') {
      // There is no room for a replacement until the old socket gives up its seat.
      this.current.close();
      return;
    }
    const { retrySeconds, maxRetrySeconds } = this.timing;
    // A socket that was evicted by its own replacement is no loss.
    if (hasCode(error.cause, 'evicted') && !this.current && !this.dialing) {
      this.nextDial.clear();
      this.restsUntil = steadyNow() + (2 ** this.evictions++ - 1) * maxRetrySeconds * 1000;
      this.state.set({ status: 'reconnecting', error: error.cause });
      return;
    }
    // Full jitter spreads out the crowd that a gateway restart drops at once.
    const backOffSeconds = Math.random() * Math.min(maxRetrySeconds, retrySeconds * 2 ** this.failures++);
    this.nextDial.set((error.retryAfterSeconds ?? 0) + backOffSeconds, () => this.dial());
    if (!this.current) this.state.set({ status: 'reconnecting', error });
  }
}
