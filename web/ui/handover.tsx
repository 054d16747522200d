// Ways to get a link or a secret onto another device.
import { useRef, useState } from 'preact/hooks';
import { HOME_URL, isLoopback } from '../address.ts';
import { Button, Field } from './controls.tsx';
import { failWith } from './errors.ts';
import { useLoaded } from './hooks.ts';

const QUIET_MODULES = 4;

export function QrCode({ text }: { text: string }) {
  const { value: modules, error } = useLoaded(
    async () => (await import('qrcode')).default.create(text, { errorCorrectionLevel: 'L' }).modules,
    [text],
  );
  if (error) return <p class="problem">The QR code didn't load. Copy the text below instead.</p>;
  if (!modules) return <div class="qr" />;
  const { size, data } = modules;
  const squares = [...data].map((dark, index) => (dark ? `M${index % size} ${Math.floor(index / size)}h1v1h-1z` : ''));
  const side = size + 2 * QUIET_MODULES;
  return (
    <>
      <svg class="qr" role="img" aria-label="QR code" viewBox={`${-QUIET_MODULES} ${-QUIET_MODULES} ${side} ${side}`}>
        <path d={squares.join('')} shape-rendering="crispEdges" />
      </svg>
      {isLoopback(HOME_URL) && <p class="hint lead">A phone can't reach this local demo.</p>}
    </>
  );
}

export function CopyField({ label, text }: { label: string; text: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);

  async function copy() {
    // If the browser refuses its clipboard, the text is at least ready to be copied by hand.
    input.current?.select();
    await navigator.clipboard.writeText(text).catch(failWith("The browser didn't allow copying. Copy it by hand."));
    setCopied(true);
    setTimeout(() => setCopied(false), 2000);
  }

  return (
    <div class="form inline">
      <Field label={label} ref={input} readOnly value={text} onFocus={(event) => event.currentTarget.select()} />
      <Button onClick={copy}>{copied ? 'Copied' : 'Copy'}</Button>
    </div>
  );
}

export const LinkHandover = ({ url }: { url: string }) => (
  <>
    <QrCode text={url} />
    <CopyField label="Link" text={url} />
    {'share' in navigator && (
      // Dismissing the share sheet rejects too, and is no failure.
      <Button tone="primary" onClick={() => navigator.share({ url }).catch(() => {})}>
        Send…
      </Button>
    )}
  </>
);
