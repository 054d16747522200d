import { useCallback, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Observable } from '../../client/index.ts';
import { Store } from '../../client/observable.ts';
import { messageOf } from './errors.ts';

/** A function that stays the same, and calls the `callback` of the latest render. */
export function useLatest<Args extends unknown[], Result>(callback: (...args: Args) => Result) {
  const latest = useRef(callback);
  latest.current = callback;
  return useCallback((...args: Args) => latest.current(...args), []);
}

/** Listens for as long as the component is there. */
export function useListener<Heard extends Event>(
  target: EventTarget,
  type: string,
  listener: (event: Heard) => void,
): void {
  const listen = useLatest(listener) as EventListener;
  // A plain effect would wait for the next frame, and miss an event that comes before it.
  useLayoutEffect(() => {
    target.addEventListener(type, listen);
    return () => target.removeEventListener(type, listen);
  }, [target, type]);
}

/** Calls the latest `tick` at an interval while the page is on screen, and when it comes back there. */
export function useInterval(tick: () => void, seconds: number): void {
  const tickOnScreen = useLatest(() => document.hidden || tick());
  useListener(document, 'visibilitychange', tickOnScreen);
  useEffect(() => {
    const timer = setInterval(tickOnScreen, seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds]);
}

/** A value that depends on the time. It is looked at each second, and renders again only when it has changed. */
export function useWatched<Value>(read: () => Value): Value {
  const [, setChanges] = useState(0);
  const value = read();
  useInterval(() => read() !== value && setChanges((count) => count + 1), 1);
  return value;
}

/** Renders again each second, for what shows the time. */
export const useEverySecond = () => void useWatched(Date.now);

export interface Loaded<Value> {
  value?: Value;
  error?: string;
  reload(): Promise<void>;
  /** `reload`, after news that the loads under way are too old to know of. What they bring is dropped. */
  invalidate(): Promise<void>;
}

/** One thing that is read from the server. Its last value stays while it is read again, and if that fails. */
export class Loader<Value> extends Store<Loaded<Value>> {
  private started = 0;
  private oldestWanted = 0;

  constructor(
    private readonly load: () => Promise<Value>,
    value?: Value,
  ) {
    super({ value, reload: () => this.reload(), invalidate: () => this.invalidate() });
  }

  private invalidate(): Promise<void> {
    this.oldestWanted = this.started + 1;
    return this.reload();
  }

  /** Never fails. Loads may overlap, so that one which hangs holds up no other, and the one that started last stands. */
  async reload(): Promise<void> {
    const round = ++this.started;
    const outcome = await this.load().then(
      (value) => ({ value, error: undefined }),
      (error) => ({ error: messageOf(error) }),
    );
    if (round < this.oldestWanted) return;
    this.oldestWanted = round;
    this.set({ ...this.get(), ...outcome });
  }
}

/** Loads at first and when `inputs` change. */
export function useLoaded<Value>(load: () => Promise<Value>, inputs: unknown[] = []): Loaded<Value> {
  const loadLatest = useLatest(load);
  const [loader] = useState(() => new Loader(loadLatest));
  useEffect(() => void loader.reload(), inputs);
  return useObserved(loader);
}

export function useObserved<Value>(observable: Observable<Value>): Value {
  const [, setSeen] = useState<Value>();
  useEffect(() => observable.subscribe(setSeen), [observable]);
  return observable.get();
}

/** State that outlives a reload, and follows other tabs. A name that ends in `:` and a user's ID is removed when that user signs out. */
export function useStored<Value>(storage: Storage, name: string, initial: Value) {
  const key = `nearby-friends:${name}`;
  const read = (): Value => JSON.parse(storage.getItem(key) ?? 'null') ?? initial;
  const [value, setValue] = useState(read);
  useListener<StorageEvent>(window, 'storage', (event) => event.key === key && setValue(read));
  function store(next: Value) {
    storage.setItem(key, JSON.stringify(next));
    setValue(next);
  }
  return [value, store] as const;
}
