import { AppError } from '../../../protocol/errors.ts';
import { logFault } from '../../platform/log.ts';
import type { Platform } from '../../platform/platform.ts';
import { knownRefusal, minuteOf, rememberRefusal, withdraw, withdrawForPoll } from './ledger.ts';
import { type Cost, WEIGHTS } from './weights.ts';

/** An account names whose budget pays. */
export const userAccount = (userKey: string) => `user#${userKey}`;

const OVERLOAD_WAIT_SECONDS = 2;

const refusedFixesOf = (account: string) => `${account} refused fixes`;

/** What one request or message has taken from its caller's budget. Handlers find it at `ctx.bill`. */
export class Bill {
  /** False until a guard or a handshake has said who is calling. */
  isOpen = false;
  /** The refusal that a request was spared, because it may hide its caller. */
  overBudget?: AppError;
  private account?: string;
  private hasStoredFixes = false;
  private readonly paid = new Map<string, number>();

  constructor(
    private readonly platform: Platform,
    private readonly cost: Cost,
  ) {}

  /** Takes the request's weight from an account, or throws `rate_limited`. Call it as soon as the caller is known. */
  async open(account: string): Promise<void> {
    if (this.isOpen) return;
    this.isOpen = true;
    this.account = account;
    const { weight, mayHide } = this.cost;
    if (!mayHide && this.platform.isOverloaded?.()) {
      throw new AppError('unavailable', 'The service is overloaded. Try again in a moment.', OVERLOAD_WAIT_SECONDS);
    }
    if (weight === 'fixes') return throwIfAny(knownRefusal(this.platform, refusedFixesOf(account), 0));
    const refusal =
      weight === 'poll' ? withdrawForPoll(this.platform, account) : withdraw(this.platform, account, WEIGHTS[weight]);
    if (mayHide) this.overBudget = await refusal.catch(logBudgetFault);
    else throwIfAny(await refusal);
  }

  /** For the app's own backend, which has no budget. */
  waive(): void {
    this.isOpen = true;
  }

  /**
   * Takes more, for work that the request has turned out to need, or throws `rate_limited`. Each `purpose` is paid for
   * once, so a write that is tried again doesn't pay again.
   */
  async add(purpose: string, units: number, account = this.account): Promise<void> {
    const owed = units - (this.paid.get(purpose) ?? 0);
    if (!account || owed <= 0) return;
    this.paid.set(purpose, units);
    const refusal = await withdraw(this.platform, account, owed);
    // What was refused is still owed, if the write is tried again.
    if (refusal) this.paid.set(purpose, units - owed);
    if (!this.cost.mayHide) throwIfAny(refusal);
  }

  noteStoredFixes(): void {
    this.hasStoredFixes = true;
  }

  /** For an answer that comes free with a fix, but is also given to a request that held none. */
  async addUnlessFixesStored(units: number, account: string): Promise<void> {
    if (!this.hasStoredFixes) await this.add('answer', units, account);
  }

  /** Runs a request. One for fixes that stored none was counted nowhere, so it pays afterwards. */
  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    let isCallersDoing = true;
    try {
      return await work();
    } catch (error) {
      isCallersDoing = error instanceof AppError && !['unauthorized', 'unavailable'].includes(error.code);
      throw error;
    } finally {
      if (this.cost.weight === 'fixes' && !this.hasStoredFixes && isCallersDoing) await this.payForRefusedFixes();
    }
  }

  /** If even that doesn't fit, this instance reads none of the caller's fixes for the rest of the minute. */
  private async payForRefusedFixes(): Promise<void> {
    const { platform, account } = this;
    if (!account) return;
    const { until } = minuteOf(account, platform.now());
    const refusal = await withdraw(platform, account, WEIGHTS.lookup).catch(logBudgetFault);
    if (refusal) rememberRefusal(platform, refusedFixesOf(account), { units: 0, until });
  }
}

function throwIfAny(refusal: AppError | undefined): void {
  if (refusal) throw refusal;
}

/** A budget that can't be reached must not stop anyone hiding, or change an answer that is ready. */
const logBudgetFault = (error: unknown) => logFault(error, 'budget');

/**
 * True in a request that was let in over budget because it may hide its caller. If what it asks for is already so, its
 * handler returns at once. The request that made it so has queued its own repair, so nothing is left half done.
 */
export const isOverBudget = ({ bill }: { bill?: Bill }) => bill?.overBudget !== undefined;

/** For a request that may hide its caller, once it turns out not to. */
export const refuseIfOverBudget = ({ bill }: { bill?: Bill }) => throwIfAny(bill?.overBudget);
