import { createHistogram } from 'node:perf_hooks';
import { expect, it, onTestFinished, vi } from 'vitest';
import { minuteOf, withdrawForPoll } from '../../lambdas/core/budget/ledger.ts';
import { Work } from '../../server/work.ts';
import { MemoryStore } from '../support/memory-store.ts';

it("charges for a viewer's polls, though each comes under a deadline of its own", async () => {
  const live = new MemoryStore();
  const work = new Work({ live, durable: live, gateway: {}, config: { budgetPerMinute: 600 }, now: () => 1e12 } as any);
  let ms = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => ms);
  onTestFinished(() => {
    clock.mockRestore();
    return work.finish();
  });
  for (; ms < 20 * 3000; ms += 3000) await work.run((ctx) => withdrawForPoll(ctx, 'viewer'));
  expect(await live.get(minuteOf('viewer', 1e12).key)).toMatchObject({ spent: 20 });
});

it('takes two late seconds in a row for overload, and one for a pause', () => {
  vi.useFakeTimers();
  const meanDelay = vi.spyOn(Object.getPrototypeOf(Object.getPrototypeOf(createHistogram())), 'mean', 'get');
  const work = new Work({} as any);
  onTestFinished(async () => {
    await work.finish();
    meanDelay.mockRestore();
    vi.useRealTimers();
  });

  const overloads = [20, 2000, 20, 400, 400, 400, 20].map((ms) => {
    meanDelay.mockReturnValue(ms * 1e6);
    vi.advanceTimersByTime(1000);
    return work.isOverloaded();
  });
  expect(overloads).toEqual([false, false, false, false, true, true, false]);
});
