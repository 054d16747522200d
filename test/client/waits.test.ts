import { expect, it, onTestFinished, vi } from 'vitest';
import { NearbyError } from '../../client/errors.ts';
import { Waits } from '../../client/waits.ts';

it('lets a request through whose timer fired a moment early, and holds one that is earlier still', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const waits = new Waits();
  waits.note('fixes', new NearbyError('rate_limited', 'Wait.', undefined, 2));

  vi.advanceTimersByTime(1500);
  expect(() => waits.check('fixes')).toThrow(expect.objectContaining({ code: 'rate_limited', retryAfterSeconds: 1 }));
  vi.advanceTimersByTime(498);
  expect(() => waits.check('fixes')).not.toThrow();
});
