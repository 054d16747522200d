import type { Page } from 'playwright-core';

/**
 * Keeps each timeout of over `longerThanMs` that the page sets from now on, or from the next `from` event, from firing
 * until it is released. So to the page, the steps in between take no longer than that, however slow the machine is.
 */
export async function holdTimeouts(page: Page, longerThanMs: number, { from = '' } = {}) {
  const hold = await page.evaluateHandle(
    ({ longerThanMs, from }) => {
      const { setTimeout: set, clearTimeout: clear } = window;
      const due = new Map<number, () => void>();
      let isHolding = !from;
      if (from) document.addEventListener(from, () => (isHolding = true), { capture: true, once: true });
      Object.assign(window, {
        setTimeout(action: () => void, ms = 0) {
          if (!isHolding || ms <= longerThanMs) return set(action, ms);
          const id: number = set(() => (isHolding ? due.set(id, action) : action()), ms);
          return id;
        },
        clearTimeout(id: number) {
          due.delete(id);
          clear(id);
        },
      });
      return {
        release() {
          isHolding = false;
          for (const action of due.values()) action();
          Object.assign(window, { setTimeout: set, clearTimeout: clear });
        },
      };
    },
    { longerThanMs, from },
  );
  return () => hold.evaluate((it) => it.release());
}

/** Rests a finger where the mouse is, for less time than the page allows a press. Returns a function that lifts it. */
export async function press(page: Page) {
  const release = await holdTimeouts(page, 1000);
  await page.mouse.down();
  return async () => {
    await page.mouse.up();
    await release();
  };
}

/** Signing out waits only so long for the issuer. After this it waits for the answer, until the next page loads. */
export const waitOutSlowIssuer = (page: Page) => holdTimeouts(page, 1000);

/** A time zone in which it is now about noon, so that no test meets its midnight. */
export function zoneAtNoon() {
  const offset = new Date().getUTCHours() - 12;
  return `Etc/GMT${offset < 0 ? '' : '+'}${offset}`;
}
