import { once } from 'node:events';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { WebSocket } from 'ws';
import { collectGarbage } from '../garbage.ts';
import { median, percentile } from '../statistics.ts';
import type { Phone } from '../workload/phones.ts';

const JOINING_AT_ONCE = 12;
const UPDATING_AT_ONCE = 40;
const LEAVE_EVERY_MS = 20;
const TICK_MS = 2;

/** Phones that are on screen, on real sockets. Each reports in its turn, whether or not earlier updates have been answered. */
export class Load {
  private readonly counts = { updates: 0, answers: 0, messagesOut: 0, bytesOut: 0, bytesIn: 0 };
  /** These are kept only during a `check`. */
  private checks?: { lists: number; wrongLists: number; latenciesMs: number[] };
  private readonly sockets = new Map<Phone, WebSocket>();
  private readonly sentAtMs = new Map<string, number>();
  private readonly reporting = new Set<Phone>();
  private turn = 0;
  private ticker?: NodeJS.Timeout;

  constructor(
    private readonly phones: Phone[],
    private readonly urls: string[],
  ) {}

  totals = () => this.counts;

  collectGarbage = () => collectGarbage();

  /** Each phone in this range connects and sends its first fix, and then keeps reporting while the others follow. */
  async join(from: number, to: number): Promise<void> {
    const join = async (phone: Phone, index: number) => {
      const socket = new WebSocket(this.urls[from + index] ?? '', { perMessageDeflate: false });
      socket.on('message', (data: Buffer) => this.receive(phone, socket, data));
      await once(socket, 'open');
      this.sockets.set(phone, socket);
      await this.update(phone);
      this.reporting.add(phone);
    };
    await pMap(this.phones.slice(from, to), join, { concurrency: JOINING_AT_ONCE });
  }

  /** Stops the pace, and sends this many updates as fast as they are answered. */
  async flatOut(updates: number): Promise<void> {
    this.pace(0);
    const phones = [...this.reporting];
    const turns = Array.from({ length: updates }, (_, turn) => phones[turn % phones.length] as Phone);
    await pMap(turns, (phone) => this.update(phone), { concurrency: UPDATING_AT_ONCE });
  }

  /** From now on, gives this many phones a second their turn. Those that have not joined yet skip theirs. */
  pace(turnsPerSecond: number): void {
    clearInterval(this.ticker);
    const [startMs, firstTurn] = [performance.now(), this.turn];
    this.ticker = setInterval(() => {
      for (; this.turn < firstTurn + ((performance.now() - startMs) / 1000) * turnsPerSecond; this.turn++) {
        const phone = this.phones[this.turn % this.phones.length] as Phone;
        if (this.reporting.has(phone)) this.report(phone);
      }
    }, TICK_MS);
  }

  /** For this long, checks each list and times each move. A pause of this process counts as latency, so it is timed too. */
  async check(seconds: number) {
    const ownPauses = monitorEventLoopDelay();
    ownPauses.enable();
    this.checks = { lists: 0, wrongLists: 0, latenciesMs: [] };
    const { lists, wrongLists, latenciesMs } = await sleep(seconds * 1000, this.checks);
    this.checks = undefined;
    ownPauses.disable();
    const [p50Ms, p99Ms] = [median(latenciesMs), percentile(latenciesMs, 0.99)];
    return { lists, wrongLists, moves: latenciesMs.length, p50Ms, p99Ms, longestOwnPauseMs: ownPauses.max / 1e6 };
  }

  /** Stops the pace, and closes the sockets of the phones in this range one after another. */
  async leave(from: number, to: number): Promise<void> {
    this.pace(0);
    for (const phone of this.phones.slice(from, to)) await sleep(LEAVE_EVERY_MS, this.sockets.get(phone)?.close());
  }

  openSockets = () => [...this.sockets.values()].filter(({ readyState }) => readyState === WebSocket.OPEN).length;

  private update(phone: Phone): Promise<unknown> {
    this.report(phone);
    return once(this.sockets.get(phone) as WebSocket, 'answer');
  }

  private report(phone: Phone): void {
    const text = JSON.stringify({ ...phone.report(Date.now()), request_id: ++this.counts.updates % 100 });
    this.counts.bytesIn += text.length;
    this.sentAtMs.set(phone.person.id, performance.now());
    this.sockets.get(phone)?.send(text);
  }

  private receive(phone: Phone, socket: WebSocket, data: Buffer): void {
    const receivedAtMs = performance.now();
    this.counts.messagesOut++;
    this.counts.bytesOut += data.length;
    const message = phone.receive(String(data));
    const news = message.type === 'lean_location' ? message.row[0] : message.type === 'friend_location' && message;
    if (news) this.checks?.latenciesMs.push(receivedAtMs - (this.sentAtMs.get(news.friend_id) ?? 0));
    if (message.request_id === undefined) return;

    this.counts.answers++;
    socket.emit('answer');
    if (!this.checks) return;
    this.checks.lists++;
    if (message.type === 'error' || !phone.hasRightList({ overlap: true })) this.checks.wrongLists++;
  }
}
