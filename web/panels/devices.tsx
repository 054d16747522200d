import { useEffect, useState } from 'preact/hooks';
import type { CreatedDevice, Device, DeviceKind } from '../../client/index.ts';
import { serverNow } from '../state/clock.ts';
import { useMe } from '../state/me.ts';
import { LoadedRows, Section, Titled } from '../ui/blocks.tsx';
import { Form, NameField, type ReadField, SelectField, Switch } from '../ui/controls.tsx';
import { ConfirmButton, Dialog } from '../ui/dialogs.tsx';
import { formatAgo } from '../ui/format.ts';
import { CopyField, QrCode } from '../ui/handover.tsx';
import { useEverySecond, useInterval } from '../ui/hooks.ts';
import { useSettling } from '../ui/steady.ts';
import { APPS, batteryOf, troubleOf } from './device-status.ts';

/** Nothing is pushed when a device is merely heard from again. */
const RECHECK_SECONDS = 15;

/** Their QR code is the bare address. Opened in a browser, it would pass for a report from the tracker. */
const TAKES_AN_ADDRESS: DeviceKind[] = ['osmand', 'gpslogger'];

function Setup({ device: { name, kind, setup }, onClose }: { device: CreatedDevice; onClose(): void }) {
  // Traccar's link is a web address, which only the app's own scanner understands.
  const opensApp = setup.config_link && !/^https?:/.test(setup.config_link);
  return (
    <Dialog title={`Set up ${name}`} onClose={onClose}>
      {kind !== 'api' && <p>First install {APPS[kind]} on the phone, and allow it to use your location always.</p>}
      <p>{setup.instructions}</p>
      <QrCode text={setup.config_link ?? setup.url} />
      {TAKES_AN_ADDRESS.includes(kind) && (
        <p>Scan this to copy the address into the app. Don't open it in a browser.</p>
      )}
      {opensApp && (
        <a class="button" href={setup.config_link}>
          Open the app on this phone
        </a>
      )}
      {Object.entries(setup.fields).map(([label, text]) => (
        <CopyField key={label} label={label} text={text} />
      ))}
      <p class="hint">This is shown only once. Whoever has it can report a position as you.</p>
    </Dialog>
  );
}

function DeviceRow({ device }: { device: Device }) {
  const { client, session, write } = useMe();
  const { device_id: id, name, kind, last_seen_at } = device;
  useEverySecond();
  const seen = last_seen_at ? `seen ${formatAgo(last_seen_at, serverNow(session) / 1000)}` : 'not heard from yet';
  const trouble = troubleOf(device);
  const apply = (change: Promise<unknown>) => write(['devices', 'location'], change);

  async function remove() {
    // Revoking alone would leave its last position on show for up to a day.
    await client.updateDevice(id, { role: 'history' });
    await client.revokeDevice(id);
  }

  return (
    <>
      <div class="row">
        <Titled title={name}>{[APPS[kind], seen, batteryOf(device)].filter(Boolean).join(' · ')}</Titled>
        <ConfirmButton action="Remove" title="Remove this tracker?" onConfirm={() => apply(remove())}>
          <bdi class="quoted">{name}</bdi> can no longer report your position, and its last one stops showing.
        </ConfirmButton>
      </div>
      {trouble && <p class="hint warning remark">{trouble}</p>}
      <Switch
        label="Moves my position"
        hint="Off, it only adds to your trail"
        checked={device.role === 'position'}
        onChange={(on) => apply(client.updateDevice(id, { role: on ? 'position' : 'history' }))}
      />
    </>
  );
}

export function Devices() {
  const { client, devices, connection, write } = useMe();
  const [created, setCreated] = useState<CreatedDevice>();
  const recheck = () => devices.value?.length && connection.status === 'open' && devices.reload();
  useEffect(() => void recheck(), []);
  useInterval(recheck, RECHECK_SECONDS);
  // A remark that comes or goes moves the rows under it.
  useSettling(devices.value?.map(troubleOf).join());

  async function add(field: ReadField, form: HTMLFormElement) {
    const wanted = { kind: field('kind') as DeviceKind, name: field('name') || undefined };
    setCreated(await write('devices', client.createDevice(wanted)));
    form.reset();
  }

  return (
    <Section title="Tracker apps" hint="A web page reports only while it is open. An app on your phone keeps going.">
      <LoadedRows from={devices} keyOf={({ device_id }) => device_id}>
        {(device) => <DeviceRow device={device} />}
      </LoadedRows>
      <Form submit="Set up a tracker" onSubmit={add}>
        <div class="fields">
          <SelectField label="App" name="kind" options={Object.entries(APPS)} />
          <NameField label="Device name" placeholder="My phone" />
        </div>
      </Form>
      {created && <Setup device={created} onClose={() => setCreated(undefined)} />}
    </Section>
  );
}
