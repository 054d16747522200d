import { randomBytes } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Gateway, Outcome } from '../../lambdas/platform/aws/gateway.ts';
import { logProblem } from '../../lambdas/platform/log.ts';
import { LOG_EVENTS } from '../../lambdas/platform/names.ts';
import { gathered, type Valkey } from './connection.ts';
import { addressOf, Inbox, LEASE_TIMES, type LeaseTimes } from './inbox.ts';
import { expanded, shortened } from './shorthand.ts';

/** The sockets that this server holds. */
export interface OwnSockets {
  post(socketId: string, data: string): Outcome;
  probe(socketId: string): Outcome;
  close(socketId: string): Outcome;
  /** Messages for them may have been lost, so they must all be closed. Their clients then ask for everything again. */
  abandon(): void;
}

type Action = 'post' | 'probe' | 'close';

/** What one turn of the event loop has for one other server. A line is an action, a socket's number there and any data. */
interface Batch {
  lines: string[];
  needsAnswer: boolean;
  outcomes: Promise<Outcome[] | Outcome>;
}

/** The longest that a handler waits for another server. The batch is still sent again after that. */
const PATIENCE_BEATS = 4;
const MAX_ANSWERS_KEPT = 10_000;

/**
 * Reaches a socket on any server. A socket's ID begins with its server's, and each server has a channel. A batch is sent
 * again until it is answered, for as long as a lease lasts. By then its server has either had it or closed its sockets.
 */
export class ValkeyGateway implements Gateway {
  /** New with each run of a server. */
  readonly serverId = randomBytes(6).toString('base64url');
  readonly #inbox: Inbox;
  readonly #batches = new Map<string, Batch>();
  readonly #awaited = new Map<string, (outcomes: Outcome[]) => void>();
  /** By sender and batch, so that a batch which comes again is only answered again. */
  readonly #answers = new LRUCache<string, string>({ max: MAX_ANSWERS_KEPT });
  #socketCount = 0;
  #batchCount = 0;
  #isOpen = true;

  constructor(
    private readonly valkey: Valkey,
    private readonly prefix: string,
    private readonly own: OwnSockets,
    private readonly times: LeaseTimes = LEASE_TIMES,
    onLeaseLost = () => {},
  ) {
    this.#inbox = new Inbox(valkey, addressOf(prefix, this.serverId), times, {
      onMessage: (text) => this.#receive(text),
      onLeaseLost() {
        onLeaseLost();
        own.abandon();
      },
    });
  }

  start = () => this.#inbox.open();

  stop(): Promise<void> {
    this.#isOpen = false;
    return this.#inbox.close();
  }

  /** Without it, the server must take no socket. */
  get holdsLease(): boolean {
    return this.#inbox.holdsLease;
  }

  newSocketId = () => `${this.serverId}.${(++this.#socketCount).toString(36)}`;

  post = (socketId: string, data: string, { mayBeLost = false } = {}) => this.#act('post', socketId, data, !mayBeLost);
  probe = (socketId: string) => this.#act('probe', socketId);
  close = (socketId: string) => this.#act('close', socketId);

  async #act(action: Action, socketId: string, data = '', needsAnswer = true): Promise<Outcome> {
    const [, serverId, socketNumber] = /^([\w-]+)\.(\w+)$/.exec(socketId) ?? [];
    // Such an ID is API Gateway's, from before the stack switched to servers.
    if (!serverId) return 'gone';
    if (serverId === this.serverId) return this.own[action](socketId, data);

    const batch = this.#batches.get(serverId) ?? this.#beginBatch(serverId);
    batch.needsAnswer ||= needsAnswer;
    const index = batch.lines.push(`${action}\t${socketNumber}\t${shortened(data)}`) - 1;
    const outcomes = await batch.outcomes;
    const outcome = typeof outcomes === 'string' ? outcomes : (outcomes[index] ?? 'failed');
    if (outcome === 'failed') logProblem(LOG_EVENTS.pushFailed);
    return outcome;
  }

  #beginBatch(serverId: string): Batch {
    const send = () => {
      this.#batches.delete(serverId);
      const address = addressOf(this.prefix, serverId);
      const body = batch.lines.join('\n');
      return batch.needsAnswer ? this.#sendUntilAnswered(address, body) : this.#publish(address, `tell\n${body}`);
    };
    const batch: Batch = { lines: [], needsAnswer: false, outcomes: nextTurn().then(send) };
    this.#batches.set(serverId, batch);
    return batch;
  }

  /** Says `gone` only for a server whose lease has run out. */
  async #publish(address: string, text: string): Promise<Outcome> {
    try {
      if ((await gathered(this.valkey).spublish(address, text)) !== 0) return 'ok';
      return (await this.valkey.exists(address)) ? 'failed' : 'gone';
    } catch {
      return 'failed';
    }
  }

  #sendUntilAnswered(address: string, body: string): Batch['outcomes'] {
    const { beatMs, leaseMs } = this.times;
    const id = String(++this.#batchCount);
    const startedAt = performance.now();
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const finish = (outcomes: Outcome[] | Outcome) => {
        clearTimeout(timer);
        this.#awaited.delete(id);
        resolve(outcomes);
      };
      const attempt = async () => {
        const waitedMs = performance.now() - startedAt;
        if (waitedMs > leaseMs || !this.#isOpen) return finish('failed');
        if (waitedMs >= PATIENCE_BEATS * beatMs) resolve('failed');
        timer = setTimeout(attempt, beatMs);
        const outcome = await this.#publish(address, `ask ${id} ${this.serverId}\n${body}`);
        if (outcome === 'gone') finish(outcome);
        else if (outcome === 'failed') resolve(outcome);
      };
      this.#awaited.set(id, finish);
      void attempt();
    });
  }

  #receive(text: string): void {
    const [header = '', ...lines] = text.split('\n');
    const [kind, id = '', senderId = ''] = header.split(' ');
    if (kind === 'answer') this.#awaited.get(id)?.(lines as Outcome[]);
    else if (kind === 'tell') this.#perform(lines);
    else {
      const answer = this.#answers.get(header) ?? this.#perform(lines).join('\n');
      this.#answers.set(header, answer);
      void this.#publish(addressOf(this.prefix, senderId), `answer ${id}\n${answer}`);
    }
  }

  #perform(lines: string[]): Outcome[] {
    return lines.map((line) => {
      const [action, socketNumber, data = ''] = line.split('\t');
      return this.own[action as Action](`${this.serverId}.${socketNumber}`, expanded(data));
    });
  }
}
