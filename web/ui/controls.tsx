import type { ComponentChildren, InputHTMLAttributes, SelectHTMLAttributes } from 'preact';
import { useId, useState } from 'preact/hooks';
import { Icon, type IconName } from './icons.tsx';
import { attempt } from './toasts.tsx';

/** Runs one action at a time. A busy control isn't `disabled`, as that would drop the keyboard's focus. */
function useAction() {
  const [busy, setBusy] = useState(false);
  async function run(action: () => unknown) {
    if (busy) return;
    setBusy(true);
    await attempt(action);
    setBusy(false);
  }
  return { busy, run };
}

export type Tone = 'primary' | 'danger';

export function Button(props: { tone?: Tone; label?: string; onClick(): unknown; children: ComponentChildren }) {
  const { busy, run } = useAction();
  return (
    <button
      type="button"
      class="button"
      data-tone={props.tone}
      aria-label={props.label}
      aria-disabled={busy}
      onClick={() => run(props.onClick)}
    >
      {props.children}
    </button>
  );
}

export const IconButton = ({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }) => (
  <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
    <Icon name={icon} />
  </button>
);

/** The trimmed text of the form's field with this name. */
export type ReadField = (name: string) => string;

/** Hands the named fields' text to `onSubmit`. An `inline` form has its button beside its one field. */
export function Form(props: {
  submit: string;
  inline?: boolean;
  onSubmit(field: ReadField, form: HTMLFormElement): unknown;
  children: ComponentChildren;
}) {
  const { busy, run } = useAction();
  return (
    <form
      class={props.inline ? 'form inline' : 'form'}
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        const data = new FormData(form);
        run(() => props.onSubmit((name) => String(data.get(name) ?? '').trim(), form));
      }}
    >
      {props.children}
      <button type="submit" class="button" data-tone={props.inline ? undefined : 'primary'} aria-disabled={busy}>
        {props.submit}
      </button>
    </form>
  );
}

type FieldProps = InputHTMLAttributes & { label: string };

/** An `<input>` under its label. */
export const Field = ({ label, ...input }: FieldProps) => (
  <label class="field">
    <small>{label}</small>
    <input {...input} />
  </label>
);

/** A field for a name or a label, which the server takes up to this length. */
export const NameField = (props: FieldProps) => <Field name="name" maxLength={100} autocomplete="off" {...props} />;

type SelectProps = SelectHTMLAttributes & { label: string; options: [value: string, text: string][]; initial?: string };

export const SelectField = ({ label, options, initial, ...select }: SelectProps) => (
  <label class="field">
    <small>{label}</small>
    <select {...select}>
      {options.map(([value, text]) => (
        <option key={value} value={value} selected={value === initial}>
          {text}
        </option>
      ))}
    </select>
  </label>
);

/** Shows a choice at once, and goes back to `saved` if it is refused. A privacy control must never show what isn't so. */
function useChoice<Value, Saved = Value>(saved: Saved, save: (value: Value) => unknown) {
  const [pending, setPending] = useState<{ value: Value }>();
  async function choose(value: Value) {
    const mine = { value };
    setPending(mine);
    await attempt(() => save(value));
    setPending((latest) => (latest === mine ? undefined : latest));
  }
  return [pending ? pending.value : saved, choose, pending !== undefined] as const;
}

export const OptionText = ({ label, hint }: { label: string; hint?: string }) => (
  <span class="text">
    <span>{label}</span>
    {hint && <small>{hint}</small>}
  </span>
);

export function Switch(props: { label: string; hint?: string; checked: boolean; onChange(on: boolean): unknown }) {
  const [checked, choose, isSaving] = useChoice(props.checked, props.onChange);
  return (
    <label class="option" aria-busy={isSaving}>
      <OptionText label={props.label} hint={props.hint} />
      <input
        type="checkbox"
        role="switch"
        checked={checked}
        aria-checked={checked}
        onChange={(event) => choose(event.currentTarget.checked)}
      />
    </label>
  );
}

export function Choices<Value extends string>(props: {
  legend: string;
  value: Value | undefined;
  options: { value: Value; label: string; hint: string }[];
  onChange(value: Value): unknown;
}) {
  const name = useId();
  const [chosen, choose, isSaving] = useChoice(props.value, props.onChange);
  return (
    <fieldset class="section">
      <legend>{props.legend}</legend>
      <div class="card">
        {props.options.map(({ value, label, hint }) => (
          <label key={value} class="option" aria-busy={isSaving && value === chosen}>
            <input type="radio" name={name} checked={value === chosen} onChange={() => choose(value)} />
            <OptionText label={label} hint={hint} />
          </label>
        ))}
      </div>
    </fieldset>
  );
}

export function NumberSelect(props: {
  label: string;
  value: number;
  options: number[];
  format(value: number): string;
  onChange(value: number): unknown;
}) {
  const [chosen, choose, isSaving] = useChoice(props.value, props.onChange);
  const options = [...new Set([...props.options, chosen])].sort((a, b) => a - b);
  return (
    <select
      aria-label={props.label}
      aria-busy={isSaving}
      value={chosen}
      onChange={(event) => choose(Number(event.currentTarget.value))}
    >
      {options.map((value) => (
        <option key={value} value={value}>
          {props.format(value)}
        </option>
      ))}
    </select>
  );
}
