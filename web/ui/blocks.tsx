import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect } from 'preact/hooks';
import { Button } from './controls.tsx';
import type { Loaded } from './hooks.ts';
import { Icon, type IconName } from './icons.tsx';
import { type SteadyRow, settle, useSteadyRows } from './steady.ts';

const HUES = [12, 40, 65, 140, 172, 205, 285, 315, 345];

/** A colour of one's own, the same on every device. */
export function hueOf(id: string): number {
  const hash = [...id].reduce((sum, letter) => (sum * 33 + letter.charCodeAt(0)) % 1_000_003, 7);
  return HUES[hash % HUES.length] ?? 0;
}

export const Avatar = ({ id, name }: { id: string; name: string }) => (
  <span class="avatar" style={{ '--hue': hueOf(id) }} aria-hidden="true">
    {name.match(/[\p{L}\p{N}]/u)?.[0].toUpperCase() ?? '?'}
  </span>
);

export const Brand = ({ name = 'Nearby Friends' }) => (
  <h1>
    <span class="brand">
      <span class="logo" />
      {name}
    </span>
  </h1>
);

export function Section(props: { title: string; hint?: string; children: ComponentChildren }) {
  const id = useId();
  return (
    <section class="section" aria-labelledby={id}>
      <h2 id={id}>{props.title}</h2>
      {props.hint && <p class="hint">{props.hint}</p>}
      {props.children}
    </section>
  );
}

/** A name over its detail. `<bdi>` keeps a right-to-left name from reordering what is around it. */
export const Titled = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <span class="text">
    <bdi class="name">{title}</bdi>
    {children && <small>{children}</small>}
  </span>
);

type NoticeProps = { icon: IconName; title: string; text: string; children?: ComponentChildren };

export const Notice = (props: NoticeProps) => (
  <div class="notice" role="status">
    <span class="badge">
      <Icon name={props.icon} />
    </span>
    <h2>{props.title}</h2>
    <p>{props.text}</p>
    {props.children}
  </div>
);

export const Loading = () => <p class="hint loading">Loading…</p>;

export const Problem = ({ children }: { children: string }) => (
  <p class="problem" role="alert">
    {children}
  </p>
);

/** A whole screen with one thing to say or ask. */
export const Splash = ({ heading, children }: { heading?: string; children: ComponentChildren }) => (
  <main class="splash">
    <div class="sheet">
      {heading ? <h1>{heading}</h1> : <Brand />}
      {children}
    </div>
  </main>
);

export const SplashNotice = ({ heading, ...notice }: NoticeProps & { heading?: string }) => (
  <Splash heading={heading}>
    <Notice {...notice} />
  </Splash>
);

export const InvalidLink = () => (
  <SplashNotice
    icon="alert"
    title="This link isn't valid"
    text="Check that you have all of it, or ask for a new one."
  />
);

/** A card of rows from `useSteadyRows`. */
export function Rows<Item>({ rows, children }: { rows: SteadyRow<Item>[]; children(item: Item): ComponentChildren }) {
  return (
    <ul class="card">
      {rows.map(({ key, item, gone }) => (
        <li key={key} inert={gone}>
          {children(item)}
        </li>
      ))}
    </ul>
  );
}

export function LoadFailure({ of }: { of: Pick<Loaded<unknown>, 'error' | 'reload'> }) {
  // What has loaded at last takes the place of the button that was just tapped.
  useLayoutEffect(() => () => settle(), []);
  return (
    <Notice icon="alert" title="That didn't load" text={of.error ?? ''}>
      <Button onClick={of.reload}>Try again</Button>
    </Notice>
  );
}

export function WhenLoaded<Value>(props: { from: Loaded<Value>; children(value: Value): ComponentChildren }) {
  const { from, children } = props;
  if (from.error) return <LoadFailure of={from} />;
  return <>{from.value === undefined ? <Loading /> : children(from.value)}</>;
}

interface List<Item> {
  keyOf(item: Item): string;
  children(item: Item): ComponentChildren;
}

/** A list from the server as a card of steady rows, or the reason why there are none. */
export function LoadedRows<Item>(props: List<Item> & { from: Loaded<Item[]>; whenEmpty?: ComponentChildren }) {
  const rows = useSteadyRows(props.from.value, props.keyOf);
  const content = (rows.length === 0 && props.whenEmpty) || <Rows rows={rows}>{props.children}</Rows>;
  return <WhenLoaded from={props.from}>{() => content}</WhenLoaded>;
}

/** A section that is there only while its list has rows, or has failed to load. */
export function ListSection<Item>(props: List<Item> & { title: string; from: Loaded<Item[]> }) {
  const { title, from, keyOf, children } = props;
  const rows = useSteadyRows(from.value, keyOf);
  if (!rows.length && !from.error) return null;
  return (
    <Section title={title}>{from.error ? <LoadFailure of={from} /> : <Rows rows={rows}>{children}</Rows>}</Section>
  );
}
