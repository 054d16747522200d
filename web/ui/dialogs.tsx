import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Problem } from './blocks.tsx';
import { Button, IconButton, type Tone } from './controls.tsx';
import { messageOf } from './errors.ts';
import { settle } from './steady.ts';

export function Dialog(props: { title: string; onClose(): void; children: ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  // The second half of a double tap must neither answer the dialog nor reach what was behind it.
  useLayoutEffect(() => {
    element.current?.showModal();
    settle(element.current);
    return () => settle();
  }, []);
  return (
    <dialog ref={element} class="sheet" aria-labelledby={titleId} onClose={props.onClose}>
      <header>
        <h2 id={titleId}>{props.title}</h2>
        <IconButton icon="close" label="Close" onClick={() => element.current?.close()} />
      </header>
      {props.children}
    </dialog>
  );
}

interface Question {
  title: string;
  action: string;
  tone?: Tone;
  onConfirm(): unknown;
  children: ComponentChildren;
}

export function Confirm(props: Question & { onClose(): void }) {
  const { title, action, tone = 'danger', onConfirm, onClose, children } = props;
  const buttons = useRef<HTMLDivElement>(null);
  const [error, setError] = useState<string>();
  // Closing it, where removing it would not, gives the focus back to what opened it.
  const close = () => buttons.current?.closest('dialog')?.close();

  async function confirm() {
    try {
      await onConfirm();
      close();
    } catch (failure) {
      // A toast would lie behind the dialog.
      setError(messageOf(failure));
    }
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <p>{children}</p>
      {error && <Problem>{error}</Problem>}
      <div ref={buttons} class="buttons end">
        <Button onClick={close}>Cancel</Button>
        <Button tone={tone} onClick={confirm}>
          {action}
        </Button>
      </div>
    </Dialog>
  );
}

/** A button for what can't be undone, which asks first. A `quiet` one isn't red. */
export function ConfirmButton({ quiet, ...question }: Question & { quiet?: boolean }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button tone={quiet ? undefined : 'danger'} onClick={() => setAsking(true)}>
        {question.action}
      </Button>
      {asking && <Confirm {...question} onClose={() => setAsking(false)} />}
    </>
  );
}
