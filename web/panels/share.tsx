import { useState } from 'preact/hooks';
import type { Share } from '../../client/index.ts';
import { describeLink, linkName } from '../state/audiences.ts';
import { useMe } from '../state/me.ts';
import { LoadedRows, Section, Titled } from '../ui/blocks.tsx';
import { Button, Field, Form, NameField, type ReadField, SelectField } from '../ui/controls.tsx';
import { ConfirmButton, Dialog } from '../ui/dialogs.tsx';
import { formatTime } from '../ui/format.ts';
import { LinkHandover } from '../ui/handover.tsx';
import { useInterval } from '../ui/hooks.ts';
import { Devices } from './devices.tsx';
import { SourceButtons } from './no-position.tsx';

/** By their length in seconds. */
const LIFETIMES = { 900: '15 minutes', 3600: '1 hour', 28800: '8 hours', 86400: '1 day', 604800: '7 days' };
const PRECISIONS = Object.entries({ approximate: 'Rough area', exact: 'Exact position' });
const PERMISSIONS = Object.entries({ realtime: 'Live', 'last-known': 'Last known' });

/** Nothing is pushed when a viewer comes or goes. */
const COUNT_VIEWERS_SECONDS = 15;

function NewLink({ onMade }: { onMade(link: Share): void }) {
  const { client, settings, write } = useMe();
  const [isLive, setLive] = useState(true);
  const isExact = settings.precision === 'exact';
  async function make(field: ReadField, form: HTMLFormElement) {
    const making = client.createShare({
      label: field('label'),
      expires_in_seconds: Number(field('lifetime')),
      // Left to its default, an exact link turns approximate if its owner does.
      precision: field('precision') !== 'exact' ? 'approximate' : isExact ? undefined : 'exact',
      permission: isLive ? 'realtime' : 'last-known',
      // The cap counts open streams, and a last-known link has none.
      max_viewers: isLive ? Number(field('viewers')) : undefined,
    });
    onMade(await write('links', making));
    (form.elements.namedItem('label') as HTMLInputElement).value = '';
  }
  return (
    <Form submit="Make a link" onSubmit={make}>
      <NameField label="Label, which only you see" name="label" placeholder="Who it is for" />
      <div class="fields">
        <SelectField label="Lasts" name="lifetime" options={Object.entries(LIFETIMES)} initial="3600" />
        <SelectField label="Shows" name="precision" options={PRECISIONS} initial={isExact ? 'exact' : 'approximate'} />
      </div>
      <div class="fields">
        <SelectField
          label="Updates"
          options={PERMISSIONS}
          onChange={(event) => setLive(event.currentTarget.value === 'realtime')}
        />
        {isLive && (
          <Field label="Viewers at once" name="viewers" type="number" required min={1} max={5000} defaultValue="10" />
        )}
      </div>
    </Form>
  );
}

function Links() {
  const { client, links, position, isPaused, connection, write } = useMe();
  const [chosen, show] = useState<Share>();
  const hasEnded = !links.error && !links.value?.some(({ share_code }) => share_code === chosen?.share_code);
  const shown = hasEnded ? undefined : chosen;
  useInterval(() => links.value?.length && connection.status === 'open' && links.reload(), COUNT_VIEWERS_SECONDS);
  const revoke = ({ share_code }: Share) => write('links', client.revokeShare(share_code));
  return (
    <Section title="Share links" hint="Anyone with a link sees where you are until it ends. They need no account.">
      <LoadedRows from={links} keyOf={({ share_code }) => share_code}>
        {(link) => (
          <div class="row">
            <Titled title={linkName(link)}>
              {describeLink(link)} · {link.permission === 'realtime' ? `${link.viewers} watching` : 'last known'}
            </Titled>
            <div class="buttons">
              <Button onClick={() => show(link)}>Show</Button>
              <ConfirmButton action="Revoke" title="Revoke this link?" onConfirm={() => revoke(link)}>
                <bdi class="quoted">{linkName(link)}</bdi> stops working at once, for everyone who has it.
              </ConfirmButton>
            </div>
          </div>
        )}
      </LoadedRows>
      <NewLink onMade={show} />
      {shown && (
        <Dialog title={shown.label ?? 'Your link'} onClose={() => show(undefined)}>
          <p>
            It works until {formatTime(shown.expires_at)}.{' '}
            {isPaused
              ? 'It shows nothing while sharing is paused.'
              : 'Your position reaches it while this page is open or a tracker app is running.'}
          </p>
          {position.source === 'none' && position.isStale && <SourceButtons />}
          <LinkHandover url={shown.url} />
        </Dialog>
      )}
    </Section>
  );
}

export const SharePanel = () => (
  <>
    <Links />
    <Devices />
  </>
);
